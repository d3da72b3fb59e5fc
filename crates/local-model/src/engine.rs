//! Advances all running replies together, one step at a time.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, mpsc};

use forkline_protocol::{ApiError, FinishReason, Usage};
use rayon::ThreadPool;
use tokio::sync::mpsc::UnboundedSender;

use crate::cache::{Node, PrefixCache, Root, edge};
use crate::error::{contain_panic, internal};
use crate::network::{Llama, Run, TokenState};
use crate::prompt::Prompt;
use crate::reply::ReplyText;
use crate::sampler::Sampler;

/// The longest prompt and reply together. On a CPU, a longer history takes minutes to read.
pub(crate) const MAX_WINDOW: u32 = 4096;

/// The bound on the cache, running replies included. Four variants always fit.
const CACHE_TOKENS: usize = 4 * MAX_WINDOW as usize;

/// A long prompt is read in slices, so that other replies flow and a stop is noticed.
const TOKENS_PER_STEP: usize = 24;

/// Fewer than the tokens of a step, so that prompts always advance.
const MAX_RUNNING: usize = 16;

/// What a reply's caller is told. Closing the channel cancels the reply.
pub(crate) enum Event {
    Text(String),
    Finished { reason: FinishReason, usage: Usage, omitted_messages: u32 },
    Failed(ApiError),
}

/// A reply to generate.
pub(crate) struct Job {
    pub root: Root,
    pub prompt: Prompt,
    pub max_output_tokens: u32,
    pub sampler: Sampler,
    pub text: ReplyText,
    pub events: UnboundedSender<Event>,
}

impl Job {
    fn most_tokens(&self) -> usize {
        self.prompt.tokens.len() + self.max_output_tokens as usize
    }

    fn send(&self, event: Event) {
        // A caller that has left is noticed before the next step.
        let _ = self.events.send(event);
    }
}

/// A reply that is being generated.
struct Sequence {
    job: Job,
    /// The prompt, then the reply so far.
    tokens: Vec<u32>,
    /// The tokens that have been computed.
    path: Vec<Arc<Node<TokenState>>>,
    usage: Usage,
    has_ended: bool,
}

impl Sequence {
    fn new(job: Job) -> Self {
        let tokens = job.prompt.tokens.clone();
        let usage = Usage { input_tokens: tokens.len() as u32, ..Usage::default() };
        Self { job, tokens, path: Vec::new(), usage, has_ended: false }
    }

    fn uncomputed(&self) -> &[u32] {
        &self.tokens[self.path.len()..]
    }

    fn follow(&mut self, cache: &PrefixCache<TokenState>) {
        let prompt_left = self.job.prompt.tokens.len().saturating_sub(self.path.len());
        let found = cache.follow(self.job.root, &mut self.path, &self.tokens);
        self.usage.cached_tokens += found.min(prompt_left) as u32;
    }

    fn add_token(&mut self, logits: &[f32]) -> Result<(), ApiError> {
        let token = self.job.sampler.sample(logits);
        let token =
            token.ok_or_else(|| internal("its weights give scores that are not numbers"))?;
        self.tokens.push(token);
        self.usage.output_tokens += 1;
        let mut piece = self.job.text.push(token).map_err(internal)?;
        let has_ended = piece.is_last || self.usage.output_tokens >= self.job.max_output_tokens;
        if has_ended {
            piece.text.push_str(&self.job.text.finish());
        }
        if !piece.text.is_empty() {
            self.job.send(Event::Text(piece.text));
        }
        if has_ended {
            let reason = if piece.is_last { FinishReason::Stop } else { FinishReason::Length };
            let omitted_messages = self.job.prompt.omitted_messages;
            self.end(Event::Finished { reason, usage: self.usage, omitted_messages });
        }
        Ok(())
    }

    fn end(&mut self, event: Event) {
        self.job.send(event);
        self.has_ended = true;
    }
}

pub(crate) struct Engine {
    network: Llama,
    cache: PrefixCache<TokenState>,
    waiting: VecDeque<Job>,
    running: Vec<Sequence>,
}

impl Engine {
    pub fn new(network: Llama) -> Self {
        let cache = PrefixCache::new(CACHE_TOKENS);
        Self { network, cache, waiting: VecDeque::new(), running: Vec::new() }
    }

    /// Generates on the threads of `pool` until nobody can send `jobs` any more.
    pub fn serve(mut self, jobs: &mpsc::Receiver<Job>, pool: &ThreadPool) {
        while let Ok(job) = jobs.recv() {
            self.waiting.push_back(job);
            while !(self.waiting.is_empty() && self.running.is_empty()) {
                self.waiting.extend(jobs.try_iter());
                pool.install(|| self.step());
            }
        }
    }

    /// An error or a panic fails the replies that are running, and no others.
    fn step(&mut self) {
        self.retire();
        self.admit();
        if let Err(error) = contain_panic(|| self.compute().and_then(|()| self.sample())) {
            for sequence in self.running.iter_mut().filter(|sequence| !sequence.has_ended) {
                sequence.end(Event::Failed(error.clone()));
            }
        }
    }

    fn retire(&mut self) {
        self.waiting.retain(|job| !job.events.is_closed());
        let is_over =
            |sequence: &mut Sequence| sequence.has_ended || sequence.job.events.is_closed();
        for sequence in self.running.extract_if(.., is_over) {
            self.cache.release(sequence.job.root, &sequence.path, &sequence.tokens);
        }
    }

    /// Starts waiting jobs in order, while the cache could hold all running replies at their longest.
    fn admit(&mut self) {
        let mut reserved: usize =
            self.running.iter().map(|running| running.job.most_tokens()).sum();
        while self.running.len() < MAX_RUNNING
            && let Some(job) =
                self.waiting.pop_front_if(|job| reserved + job.most_tokens() <= CACHE_TOKENS)
        {
            reserved += job.most_tokens();
            self.running.push(Sequence::new(job));
        }
    }

    /// Runs the network once, on the next tokens of as many sequences as fit in a step.
    fn compute(&mut self) -> Result<(), ApiError> {
        self.running.iter_mut().for_each(|sequence| sequence.follow(&self.cache));
        // Replies that are under way go first, then the shortest prompts.
        self.running.sort_by_key(|sequence| sequence.uncomputed().len());
        let counts = self.plan();
        let runs: Vec<Run> = (self.running.iter().zip(&counts))
            .filter(|&(_, &count)| count > 0)
            .map(|(sequence, &count)| Run {
                past: sequence.path.iter().map(|node| &node.state).collect(),
                tokens: &sequence.uncomputed()[..count],
            })
            .collect();
        if runs.is_empty() {
            return Ok(());
        }
        self.cache.make_room(counts.iter().sum());
        let mut states = self.network.forward(&runs).map_err(internal)?.into_iter();
        for (sequence, count) in self.running.iter_mut().zip(counts) {
            for state in states.by_ref().take(count) {
                let token = sequence.uncomputed()[0];
                self.cache.push(sequence.job.root, &mut sequence.path, token, state);
            }
        }
        self.running.iter_mut().for_each(|sequence| sequence.follow(&self.cache));
        Ok(())
    }

    /// How many tokens of each sequence to compute. Where several would begin with the same token
    /// in the same place, one computes it and the others find it in the cache.
    fn plan(&self) -> Vec<usize> {
        let (mut room, mut claimed) = (TOKENS_PER_STEP, HashSet::new());
        let count = |sequence: &Sequence| match sequence.uncomputed() {
            tokens @ [next, ..]
                if claimed.insert(edge(sequence.job.root, &sequence.path, *next)) =>
            {
                let count = tokens.len().min(room);
                room -= count;
                count
            }
            _ => 0,
        };
        self.running.iter().map(count).collect()
    }

    /// Adds a token to every sequence that is wholly computed.
    fn sample(&mut self) -> Result<(), ApiError> {
        let ready: Vec<_> = self.running.iter_mut().filter(|s| s.uncomputed().is_empty()).collect();
        if ready.is_empty() {
            return Ok(());
        }
        let states: Vec<_> = ready.iter().map(|s| &s.path[s.path.len() - 1].state).collect();
        let logits = self.network.logits(&states).map_err(internal)?;
        for (sequence, logits) in ready.into_iter().zip(logits) {
            if let Err(error) = sequence.add_token(&logits) {
                sequence.end(Event::Failed(error));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
