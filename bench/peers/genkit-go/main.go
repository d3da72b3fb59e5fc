// Command genkit-go serves a Genkit Go agent, with its file store in the folder given.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/firebase/genkit/go/ai"
	aix "github.com/firebase/genkit/go/ai/exp"
	"github.com/firebase/genkit/go/ai/exp/localstore"
	"github.com/firebase/genkit/go/genkit"
	genkitx "github.com/firebase/genkit/go/genkit/exp"
	"github.com/firebase/genkit/go/plugins/compat_oai"
)

// The plugin leaves the request out of a streamed response, and the agent takes its history from
// there. Without this, every turn would forget the ones before it.
type keepRequest struct{}

func (keepRequest) Name() string { return "keepRequest" }

func (keepRequest) New(context.Context) (*ai.Hooks, error) {
	wrap := func(ctx context.Context, params *ai.ModelParams, next ai.ModelNext) (*ai.ModelResponse, error) {
		response, err := next(ctx, params)
		if err == nil {
			response.Request = params.Request
		}
		return response, err
	}
	return &ai.Hooks{WrapModel: wrap}, nil
}

func main() {
	provider := &compat_oai.OpenAICompatible{
		Provider: "mock",
		BaseURL:  os.Getenv("OPENAI_BASE_URL"),
		APIKey:   os.Getenv("OPENAI_API_KEY"),
	}
	registry := genkit.Init(context.Background(), genkit.WithPlugins(provider), genkit.WithExperimental())

	store, err := localstore.NewFileSessionStore[any](os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	prompt := aix.InlinePrompt{
		ai.WithModelName("mock/bench"),
		ai.WithSystem("You are a helpful assistant."),
		ai.WithUse(keepRequest{}),
	}
	genkitx.DefineAgent(registry, "assistant", prompt, aix.WithSessionStore(store))

	routes := http.NewServeMux()
	for _, route := range genkitx.AllAgentRoutes(registry) {
		routes.HandleFunc(route.Pattern(), route.Handler())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, routes))
}
