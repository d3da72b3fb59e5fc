// Serves Genkit Go agents on loopback: /agents/assistant with a store, /agents/stateless without.
// Their model follows a part of the commands of fixture-server.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/firebase/genkit/go/ai"
	aix "github.com/firebase/genkit/go/ai/exp"
	"github.com/firebase/genkit/go/ai/exp/localstore"
	"github.com/firebase/genkit/go/ai/exp/tool"
	"github.com/firebase/genkit/go/core"
	"github.com/firebase/genkit/go/genkit"
	genkitx "github.com/firebase/genkit/go/genkit/exp"
)

type notebook struct {
	Notes []string `json:"notes,omitempty"`
	Count int      `json:"count,omitempty"`
}

type argument struct {
	Text string `json:"text"`
}

type answer = map[string]any

func main() {
	g := genkit.Init(context.Background(), genkit.WithExperimental())
	supports := &ai.ModelSupports{Multiturn: true, Tools: true, SystemRole: true}
	model := genkit.DefineModel(g, "fixture/a", &ai.ModelOptions{Supports: supports}, generate)
	prompt := aix.InlinePrompt{ai.WithModel(model), ai.WithTools(defineTools(g)...)}
	store := localstore.NewInMemorySessionStore[notebook]()
	genkitx.DefineAgent(g, "assistant", prompt, aix.WithSessionStore[notebook](store))
	genkitx.DefineAgent[notebook](g, "stateless", prompt)

	mux := http.NewServeMux()
	for _, route := range genkitx.AllAgentRoutes(g) {
		mux.HandleFunc(route.Pattern(), route.Handler())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, mux))
}

// Each tool is named after the command that calls it.
func defineTools(g *genkit.Genkit) []ai.ToolRef {
	weather := func(_ context.Context, city argument) (string, error) {
		return "Sunny in " + city.Text, nil
	}
	ask := func(call *ai.ToolContext, _ argument) (answer, error) {
		return nil, call.Interrupt(&ai.InterruptOptions{})
	}
	confirm := func(_ context.Context, action argument, resumed *answer) (string, error) {
		if resumed == nil {
			return "", tool.Interrupt(answer{"requiresConfirmation": true})
		}
		return fmt.Sprintf("%s by %v", action.Text, (*resumed)["by"]), nil
	}
	note := func(ctx context.Context, note argument) (string, error) {
		session := aix.SessionFromContext[notebook](ctx)
		session.UpdateCustom(func(it notebook) notebook {
			return notebook{Notes: append(it.Notes, note.Text), Count: it.Count}
		})
		session.UpdateCustom(func(it notebook) notebook {
			return notebook{Notes: it.Notes, Count: len(it.Notes)}
		})
		return "noted", nil
	}
	forget := func(ctx context.Context, _ argument) (string, error) {
		session := aix.SessionFromContext[notebook](ctx)
		session.UpdateCustom(func(it notebook) notebook { return notebook{Count: it.Count} })
		session.UpdateCustom(func(notebook) notebook { return notebook{} })
		return "forgotten", nil
	}
	write := func(ctx context.Context, document argument) (string, error) {
		name, text, _ := strings.Cut(document.Text, " ")
		artifact := &aix.Artifact{Name: name, Parts: []*ai.Part{ai.NewTextPart(text)}}
		aix.SessionFromContext[notebook](ctx).AddArtifacts(artifact)
		return "written", nil
	}
	return []ai.ToolRef{
		genkitx.DefineTool(g, "weather", "Tells the weather", weather),
		genkit.DefineTool(g, "ask", "Asks the user", ask),
		genkitx.DefineInterruptibleTool(g, "confirm", "Acts once confirmed", confirm),
		genkitx.DefineTool(g, "note", "Adds a note to the state", note),
		genkitx.DefineTool(g, "forget", "Empties the state", forget),
		genkitx.DefineTool(g, "write", "Writes a document", write),
	}
}

func generate(ctx context.Context, request *ai.ModelRequest, stream ai.ModelStreamCallback) (*ai.ModelResponse, error) {
	reply := func(parts ...*ai.Part) (*ai.ModelResponse, error) {
		message := ai.NewModelMessage(parts...)
		return &ai.ModelResponse{Request: request, Message: message, FinishReason: ai.FinishReasonStop}, nil
	}
	say := func(text string) (*ai.ModelResponse, error) {
		for _, word := range strings.SplitAfter(text, " ") {
			if err := stream(ctx, &ai.ModelResponseChunk{Content: []*ai.Part{ai.NewTextPart(word)}}); err != nil {
				return nil, err
			}
		}
		return reply(ai.NewTextPart(text))
	}

	last := request.Messages[len(request.Messages)-1]
	if last.Role == ai.RoleTool {
		return say("Tools said: " + outputs(last))
	}
	switch command, rest, _ := strings.Cut(last.Text(), " "); command {
	case "weather", "ask", "confirm", "note", "forget", "write":
		return reply(ai.NewToolRequestPart(&ai.ToolRequest{Name: command, Ref: "call-0", Input: argument{rest}}))
	case "history":
		return say(questions(request.Messages))
	case "nothing":
		return say("")
	case "fail":
		return nil, core.NewError(core.UNAVAILABLE, "the model is down")
	case "slow":
		time.Sleep(200 * time.Millisecond)
	case "hang":
		if _, err := say("Working…"); err != nil {
			return nil, err
		}
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return say("You said: " + last.Text())
}

func outputs(results *ai.Message) string {
	var values []any
	for _, part := range results.Content {
		values = append(values, part.ToolResponse.Output)
	}
	text, err := json.Marshal(values)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func questions(history []*ai.Message) string {
	var texts []string
	for _, message := range history {
		if message.Role == ai.RoleUser {
			texts = append(texts, message.Text())
		}
	}
	return strings.Join(texts, ", ")
}
