use forkline_model::ModelConfig;
use forkline_protocol::Status;
use indicatif::ProgressBar;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::*;
use crate::checkpoint::Checkpoint;
use crate::{Source, tiny_model};

fn engine() -> Engine {
    let folder = tiny_model::folder();
    let source = Source::Folder(folder.path().into());
    let checkpoint = Checkpoint::open(&source, &ProgressBar::hidden()).unwrap();
    Engine::new(Llama::load(checkpoint.architecture, &checkpoint.weights).unwrap())
}

struct Reply {
    events: UnboundedReceiver<Event>,
    text: String,
    end: Option<Result<Usage, ApiError>>,
}

impl Reply {
    fn read(&mut self) -> &Self {
        while let Ok(event) = self.events.try_recv() {
            match event {
                Event::Text(text) => self.text.push_str(&text),
                Event::Finished { usage, .. } => self.end = Some(Ok(usage)),
                Event::Failed(error) => self.end = Some(Err(error)),
            }
        }
        self
    }

    fn cached_tokens(&mut self) -> u32 {
        self.read().end.clone().unwrap().unwrap().cached_tokens
    }
}

/// Asks for ten tokens.
fn ask(engine: &mut Engine, prompt: impl IntoIterator<Item = u32>, seed: u32) -> Reply {
    let (sender, events) = unbounded_channel();
    engine.waiting.push_back(Job {
        root: Root::of("ann"),
        prompt: Prompt { tokens: prompt.into_iter().collect(), omitted_messages: 0 },
        max_output_tokens: 10,
        sampler: Sampler::new(&ModelConfig { seed: Some(seed), ..ModelConfig::default() }),
        text: ReplyText::new(Arc::new(tiny_model::tokenizer()), Vec::new()),
        events: sender,
    });
    Reply { events, text: String::new(), end: None }
}

fn finish(engine: &mut Engine) {
    while !(engine.waiting.is_empty() && engine.running.is_empty()) {
        engine.step();
    }
}

#[test]
fn an_owner_finds_nothing_of_another_in_the_cache() {
    let mut engine = engine();
    let ask_as = |engine: &mut Engine, owner| {
        let reply = ask(engine, 3..13, 1);
        engine.waiting.back_mut().unwrap().root = Root::of(owner);
        reply
    };
    let mut at_once = ["ann", "bob"].map(|owner| ask_as(&mut engine, owner));
    finish(&mut engine);
    let mut later = ["eve", "bob"].map(|owner| ask_as(&mut engine, owner));
    finish(&mut engine);
    assert_eq!(at_once.each_mut().map(Reply::cached_tokens), [0, 0]);
    assert_eq!(later.each_mut().map(Reply::cached_tokens), [0, 10]);
}

#[test]
fn variants_read_their_prompt_once_and_stream_side_by_side() {
    let mut engine = engine();
    let mut variants = [1, 2, 3, 4].map(|seed| ask(&mut engine, 0..60, seed));
    for length in [0, 0, 1, 2, 3] {
        engine.step();
        assert_eq!(variants.each_mut().map(|reply| reply.read().text.len()), [length; 4]);
    }
    finish(&mut engine);
    assert_eq!(variants.each_mut().map(Reply::cached_tokens), [0, 60, 60, 60]);
    assert_ne!(variants[0].text, variants[1].text);
}

#[test]
fn neither_the_cache_nor_other_replies_change_a_seeded_reply() {
    let (mut idle, mut busy) = (engine(), engine());
    let mut alone = ask(&mut idle, 0..60, 1);
    finish(&mut idle);

    let _sibling = ask(&mut busy, (0..41).chain([7]), 2);
    finish(&mut busy);
    let _others = [ask(&mut busy, 5..9, 3), ask(&mut busy, 9..99, 4)];
    let mut forked = ask(&mut busy, 0..60, 1);
    finish(&mut busy);

    assert_eq!((alone.cached_tokens(), forked.cached_tokens()), (0, 41));
    assert_eq!((alone.text.len(), &alone.text), (10, &forked.text));
}

#[test]
fn a_long_prompt_does_not_hold_up_a_short_one() {
    let mut engine = engine();
    let (mut long, mut short) = (ask(&mut engine, 0..200, 1), ask(&mut engine, 5..9, 1));
    (0..5).for_each(|_| engine.step());
    assert_eq!((long.read().text.len(), short.read().text.len()), (0, 5));
}

#[test]
fn a_stop_takes_effect_in_one_step_and_a_variant_takes_over_the_prompt() {
    let mut engine = engine();
    let (stopped, mut other) = (ask(&mut engine, 0..200, 1), ask(&mut engine, 0..200, 2));
    engine.step();
    drop(stopped);
    engine.step();
    assert_eq!(engine.running.len(), 1);
    finish(&mut engine);
    assert_eq!(other.cached_tokens(), TOKENS_PER_STEP as u32);
}

#[test]
fn more_replies_than_can_run_wait_their_turn() {
    let mut engine = engine();
    let mut replies: Vec<_> = (0..20).map(|seed| ask(&mut engine, [seed], seed)).collect();
    engine.step();
    assert_eq!((engine.running.len(), engine.waiting.len()), (MAX_RUNNING, 4));
    finish(&mut engine);
    assert!(replies.iter_mut().all(|reply| reply.read().text.len() == 10));
}

#[test]
fn a_panic_fails_only_the_running_replies() {
    let mut engine = engine();
    let mut broken = ask(&mut engine, [1, 2, 1_000_000], 1);
    finish(&mut engine);
    assert_eq!(broken.read().end.clone().unwrap().unwrap_err().status, Status::Internal);
    let mut next = ask(&mut engine, [1, 2, 3], 1);
    finish(&mut engine);
    assert_eq!(next.read().text.len(), 10);
}
