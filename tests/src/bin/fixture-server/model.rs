//! A model that follows the commands listed in `main.rs`.

use std::time::Duration;

use forkline::model::{Capabilities, Model, ModelRequest, ModelResponse, Sink, async_trait};
use forkline::protocol::{SharedMessage, ToolRequest, Usage};
use forkline::{ApiError, FinishReason, Message, Part, Role, Status};
use serde_json::json;

const SLOW_PAUSE: Duration = Duration::from_millis(50);
const DOT: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42\
                   mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

/// The model of this name.
pub struct CommandModel(pub &'static str);

#[async_trait]
impl Model for CommandModel {
    fn name(&self) -> &str {
        self.0
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { window: u32::MAX, images: true, tools: true }
    }

    async fn generate(
        &self,
        request: ModelRequest<'_>,
        sink: &mut dyn Sink,
    ) -> Result<ModelResponse, ApiError> {
        let mut reply = Reply { sink, message: Message::default() };
        reply.answer(request.messages).await?;
        let input_tokens = 10 * request.messages.len() as u32;
        Ok(ModelResponse {
            message: reply.message,
            finish_reason: FinishReason::Stop,
            usage: Some(Usage { input_tokens, output_tokens: 5, ..Usage::default() }),
            ..ModelResponse::default()
        })
    }
}

/// A message that is streamed as it is written.
struct Reply<'a> {
    sink: &'a mut dyn Sink,
    message: Message,
}

impl Reply<'_> {
    async fn answer(&mut self, history: &[SharedMessage]) -> Result<(), ApiError> {
        let last = history.last().map(SharedMessage::to_message).unwrap_or_default();
        let text = last.text();
        let calls: Option<Vec<Part>> = text.split(" & ").enumerate().map(tool_call).collect();
        if last.role == Role::Tool {
            let results = last.content.into_iter().filter_map(|part| part.tool_response);
            let outputs: Vec<_> = results.map(|result| result.output).collect();
            self.say(&format!("Tools said: {}", json!(outputs)));
        } else if let Some(calls) = calls {
            self.add(calls);
        } else {
            self.follow(&text, history).await?;
        }
        Ok(())
    }

    async fn follow(&mut self, text: &str, history: &[SharedMessage]) -> Result<(), ApiError> {
        match first_word(text) {
            ("history", "") => {
                let questions = history.iter().filter(|message| message.role() == Role::User);
                let texts: Vec<_> = questions.map(|it| it.to_message().text()).collect();
                self.say(&texts.join(", "));
            }
            ("slow", count) => {
                for number in 1..=count.parse().unwrap_or(20_u32) {
                    tokio::time::sleep(SLOW_PAUSE).await;
                    self.say(&format!("{number} "));
                }
            }
            ("hang", "") => {
                self.say("Working…");
                std::future::pending().await
            }
            ("fail", "") => {
                self.say("Half a ");
                return Err(ApiError::new(Status::Unavailable, "the model is down"));
            }
            ("panic", "") => panic!("the model was told to panic"),
            ("think", topic) => {
                let reasoning = format!("Thinking about {topic}");
                self.sink.reasoning(&reasoning);
                self.message.append(Part::reasoning(reasoning));
                self.say(&format!("You said: {topic}"));
            }
            ("image", "") => {
                self.say("A dot:");
                self.add(vec![Part::media(DOT, "image/png")]);
            }
            _ => self.say(&format!("You said: {text}")),
        }
        Ok(())
    }

    fn say(&mut self, text: &str) {
        text.split_inclusive(' ').for_each(|word| self.sink.text(word));
        self.message.append(Part::text(text));
    }

    fn add(&mut self, parts: Vec<Part>) {
        self.message.content.extend(parts.clone());
        self.sink.parts(parts);
    }
}

fn tool_call((position, command): (usize, &str)) -> Option<Part> {
    let (name, input) = match first_word(command) {
        ("weather", city) => ("weather", json!({ "city": city })),
        ("email", to) => ("sendEmail", json!({ "to": to })),
        ("emails", "") => ("countEmails", json!({})),
        ("ask", query) => ("interruptTool", json!({ "query": query })),
        ("confirm", action) => ("restartTool", json!({ "action": action })),
        ("note", text) => ("addNote", json!({ "text": text })),
        ("write", rest) => {
            let (name, text) = first_word(rest);
            ("writeArtifact", json!({ "name": name, "text": text }))
        }
        _ => return None,
    };
    let reference = Some(format!("call-{position}"));
    Some(ToolRequest { name: name.into(), reference, input: Some(input), partial: None }.into())
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}
