//! Prints the model's tokens per second, and how much sooner a fork starts than a cold prompt.
//!
//! `cargo run --release -p forkline-local-model --example speed [-- local/OWNER/REPO]`

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use forkline_local_model::{LocalModel, Source};
use forkline_model::{Model, ModelConfig, ModelRequest, Sink};
use forkline_protocol::{ApiError, Message, Part, SharedMessage, Usage};
use futures_util::future::try_join_all;

const FORK_TURN: usize = 20;

/// When each chunk arrived.
struct Arrivals(Vec<Instant>);

impl Sink for Arrivals {
    fn text(&mut self, _: &str) {
        self.0.push(Instant::now());
    }

    fn reasoning(&mut self, _: &str) {}

    fn parts(&mut self, _: Vec<Part>) {}
}

struct Timing {
    seconds_to_first_token: f64,
    tokens_per_second: f64,
    usage: Usage,
}

async fn time(
    model: &LocalModel,
    history: &[SharedMessage],
    question: &str,
    max_output_tokens: u32,
) -> Result<Timing, ApiError> {
    let messages = [history, &[Message::user(question).into()]].concat();
    let max_output_tokens = Some(max_output_tokens);
    let config = ModelConfig { max_output_tokens, seed: Some(1), ..ModelConfig::default() };
    let request = ModelRequest {
        owner: "local",
        system: None,
        messages: &messages,
        tools: &[],
        config: &config,
    };
    let (start, mut arrivals) = (Instant::now(), Arrivals(Vec::new()));
    let usage = model.generate(request, &mut arrivals).await?.usage.unwrap_or_default();
    let first = *arrivals.0.first().ok_or_else(|| ApiError::invalid("the reply was empty"))?;
    Ok(Timing {
        seconds_to_first_token: (first - start).as_secs_f64(),
        tokens_per_second: f64::from(usage.output_tokens - 1) / first.elapsed().as_secs_f64(),
        usage,
    })
}

/// The turns before the fork.
fn history() -> Vec<SharedMessage> {
    let turn = |day| {
        let question = format!("What should I do on day {day} of my walking holiday?");
        let answer = format!(
            "On day {day}, set out early, follow the river to the next village, and stop there \
             for lunch before the climb."
        );
        [Message::user(question).into(), Message::model(answer).into()]
    };
    (1..FORK_TURN).flat_map(turn).collect()
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let outcome = measure().await.inspect_err(|error| eprintln!("error: {error}"));
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn measure() -> Result<(), Box<dyn Error>> {
    let name = std::env::args().nth(1).unwrap_or_else(|| "local".into());
    let model = LocalModel::start(Source::parse(&name)?)?;
    let loading = time(&model, &[], "Hello!", 1).await?.seconds_to_first_token;
    println!("{}: first token {loading:.2} s after start-up", model.name());

    for replies in [1, 2, 4] {
        // Equal replies would share their tokens, so each has a question of its own.
        let questions: Vec<_> = (0..replies)
            .map(|more| format!("Tell a long story of {} cats.", replies + more))
            .collect();
        let timings =
            try_join_all(questions.iter().map(|text| time(&model, &[], text, 64))).await?;
        let total: f64 = timings.iter().map(|timing| timing.tokens_per_second).sum();
        println!(
            "{replies} at once: {:.1} tokens/s each, {total:.1} in all",
            total / replies as f64
        );
    }

    let history = history();
    let cold = time(&model, &history, "Describe the last day at length.", 1).await?;
    let fork = time(&model, &history, "Explain what to pack, at length.", 32).await?;
    for (label, timing) in [("cold", &cold), ("forked", &fork)] {
        let Usage { input_tokens, cached_tokens, .. } = timing.usage;
        let seconds = timing.seconds_to_first_token;
        println!(
            "turn {FORK_TURN}, {label}: first token in {seconds:.3} s \
             ({cached_tokens} of {input_tokens} tokens cached)"
        );
    }
    let ratio = cold.seconds_to_first_token / fork.seconds_to_first_token;
    println!("the fork starts {ratio:.1} times sooner, at {:.1} tokens/s", fork.tokens_per_second);
    Ok(())
}
