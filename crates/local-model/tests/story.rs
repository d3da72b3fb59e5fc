//! Runs the default model, which is downloaded on first use.

use forkline_local_model::{LocalModel, Source};
use forkline_model::{Model, ModelConfig, ModelRequest, Sink};
use forkline_protocol::{FinishReason, Message, Part, SharedMessage, Usage};

const SYSTEM: &str = "You are a helpful assistant. Remember what the user tells you about \
                      themselves, and answer briefly.";

struct Unheard;

impl Sink for Unheard {
    fn text(&mut self, _: &str) {}

    fn reasoning(&mut self, _: &str) {}

    fn parts(&mut self, _: Vec<Part>) {}
}

#[derive(Default)]
struct Turn {
    history: Vec<SharedMessage>,
    reply: String,
    usage: Usage,
}

impl Turn {
    async fn say(&self, model: &LocalModel, config: &ModelConfig, text: &str) -> Self {
        let mut history = [&self.history[..], &[Message::user(text).into()]].concat();
        let request = ModelRequest {
            owner: "local",
            system: Some(SYSTEM),
            messages: &history,
            tools: &[],
            config,
        };
        let response = model.generate(request, &mut Unheard).await.unwrap();
        assert_eq!(response.finish_reason, FinishReason::Stop);
        let reply = response.message.text();
        history.push(response.message.into());
        Self { history, reply, usage: response.usage.unwrap() }
    }
}

#[tokio::test]
async fn each_branch_knows_its_own_name_and_reuses_the_shared_history() {
    let model = LocalModel::start(Source::default()).unwrap();
    let sampled = ModelConfig { seed: Some(1), ..ModelConfig::default() };
    let say = async |turn: &Turn, text| turn.say(&model, &sampled, text).await;

    let hello = say(&Turn::default(), "Hello!").await;
    let (bob, john) = tokio::join!(say(&hello, "My name is Bob."), say(&hello, "My name is John."));
    let question = "What is my name?";
    let (asked_bob, asked_john) = tokio::join!(say(&bob, question), say(&john, question));
    for (asked, own, other) in [(&asked_bob, "Bob", "John"), (&asked_john, "John", "Bob")] {
        assert!(asked.reply.contains(own) && !asked.reply.contains(other), "{}", asked.reply);
    }

    assert_eq!(hello.usage.cached_tokens, 0);
    for (parent, child) in [(&hello, &bob), (&hello, &john), (&bob, &asked_bob)] {
        // The token that ends a reply is the only one that was never read.
        let shared = parent.usage.input_tokens + parent.usage.output_tokens - 1;
        assert!(child.usage.cached_tokens >= shared, "{:?} < {shared}", child.usage);
    }

    let greedy = ModelConfig { temperature: Some(0.0), ..ModelConfig::default() };
    let question = "Name my cat, in one sentence.";
    let warm = bob.say(&model, &greedy, question).await;
    drop(model);
    let cold = bob.say(&LocalModel::start(Source::default()).unwrap(), &greedy, question).await;
    assert!(warm.usage.cached_tokens > 0 && cold.usage.cached_tokens == 0);
    assert_eq!(warm.reply, cold.reply);
}
