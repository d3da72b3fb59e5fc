//! The thread that loads the model, then tokenizes each request and hands it to the engine.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use forkline_model::ModelConfig;
use forkline_protocol::{ApiError, SharedMessage};
use indicatif::ProgressBar;
use tokio::sync::mpsc::UnboundedSender;

use crate::LoadError;
use crate::cache::Root;
use crate::checkpoint::Checkpoint;
use crate::engine::{Engine, Event, Job, MAX_WINDOW};
use crate::error::{contain_panic, internal};
use crate::network::Llama;
use crate::prompt::ChatFormat;
use crate::reply::ReplyText;
use crate::sampler::Sampler;

const DEFAULT_OUTPUT_TOKENS: u32 = 512;

/// One call of the model.
pub(crate) struct Request {
    pub owner: String,
    pub system: Option<String>,
    pub messages: Vec<SharedMessage>,
    pub config: ModelConfig,
    pub events: UnboundedSender<Event>,
}

/// What other threads can see of the model.
pub(crate) struct State {
    pub is_loading: AtomicBool,
    /// The file that is being downloaded, or was last.
    pub download: ProgressBar,
    pub window: AtomicU32,
}

impl State {
    pub fn new() -> Self {
        Self { is_loading: true.into(), download: ProgressBar::hidden(), window: MAX_WINDOW.into() }
    }

    /// A reply may take half the window, so that the history keeps the other half.
    pub fn output_limit(&self, wanted: Option<u32>) -> u32 {
        wanted.unwrap_or(DEFAULT_OUTPUT_TOKENS).min(self.window.load(Ordering::Relaxed) / 2)
    }
}

/// Starts the thread, which ends when the returned sender is dropped. `open` is called once for
/// each attempt to load.
pub(crate) fn start(
    open: impl FnMut(&ProgressBar) -> Result<Checkpoint, LoadError> + Send + 'static,
    state: Arc<State>,
) -> Result<mpsc::Sender<Request>, LoadError> {
    let (sender, requests) = mpsc::channel();
    spawn("local-model-intake", move || serve(open, &state, &requests))?;
    Ok(sender)
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), LoadError> {
    let spawned = thread::Builder::new().name(name.into()).spawn(work);
    spawned.map(drop).map_err(|error| LoadError::Thread(error.into()))
}

/// A failed load fails the requests that waited for it, and the next request tries again.
fn serve(
    mut open: impl FnMut(&ProgressBar) -> Result<Checkpoint, LoadError>,
    state: &State,
    requests: &mpsc::Receiver<Request>,
) {
    let mut waiting = Vec::new();
    let (format, jobs) = loop {
        state.is_loading.store(true, Ordering::Relaxed);
        let loaded = contain_panic(|| Ok(start_engine(open(&state.download)?, state)?));
        waiting.extend(requests.try_iter());
        state.is_loading.store(false, Ordering::Relaxed);
        let error = match loaded {
            Ok(loaded) => break loaded,
            Err(error) => error,
        };
        tracing::warn!("{error}");
        for request in waiting.drain(..) {
            let _ = request.events.send(Event::Failed(error.clone()));
        }
        let Ok(request) = requests.recv() else { return };
        waiting.push(request);
    };
    let all = waiting.into_iter().chain(requests);
    for request in all.filter(|request| !request.events.is_closed()) {
        let queue = || jobs.send(job(&request, &format, state)?).map_err(internal);
        if let Err(error) = contain_panic(queue) {
            let _ = request.events.send(Event::Failed(error));
        }
    }
}

fn start_engine(
    checkpoint: Checkpoint,
    state: &State,
) -> Result<(ChatFormat, mpsc::Sender<Job>), LoadError> {
    let window = checkpoint.architecture.max_position_embeddings.min(MAX_WINDOW);
    state.window.store(window, Ordering::Relaxed);
    let engine = Engine::new(Llama::load(checkpoint.architecture, &checkpoint.weights)?);
    let pool = rayon::ThreadPoolBuilder::new().thread_name(|index| format!("local-model-{index}"));
    let pool = pool.build().map_err(|error| LoadError::Thread(error.into()))?;
    let (sender, jobs) = mpsc::channel();
    spawn("local-model", move || engine.serve(&jobs, &pool))?;
    Ok((checkpoint.format, sender))
}

fn job(request: &Request, format: &ChatFormat, state: &State) -> Result<Job, ApiError> {
    let max_output_tokens = state.output_limit(request.config.max_output_tokens);
    let budget = state.window.load(Ordering::Relaxed) - max_output_tokens;
    let stop_sequences = request.config.stop_sequences.clone().unwrap_or_default();
    Ok(Job {
        root: Root::of(&request.owner),
        prompt: format.prompt(request.system.as_deref(), &request.messages, budget)?,
        max_output_tokens,
        sampler: Sampler::new(&request.config),
        text: ReplyText::new(Arc::clone(&format.tokenizer), stop_sequences),
        events: request.events.clone(),
    })
}
