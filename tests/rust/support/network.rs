//! A way to an agent that a test can watch, cut and take down.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use forkline::client::{Reply, Transport};
use forkline::protocol::{Call, Endpoint};
use forkline::{Agent, ApiError, RemoteAgent, Status};
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};

#[derive(Clone)]
pub struct Network {
    agent: Agent,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    calls: Vec<Endpoint>,
    bytes: usize,
    /// How many more frames pass before the connection is cut, once.
    frames_left: Option<usize>,
    cuts: usize,
    lose_reply: bool,
    is_down: bool,
}

impl Network {
    pub fn to(agent: &Agent) -> (Self, RemoteAgent) {
        let network = Self { agent: agent.clone(), state: Arc::default() };
        (network.clone(), RemoteAgent::over(network))
    }

    pub fn cut_after(&self, frames: usize) {
        self.state.lock().unwrap().frames_left = Some(frames);
    }

    /// The next request reaches the agent, and nothing comes back.
    pub fn lose_next_reply(&self) {
        self.state.lock().unwrap().lose_reply = true;
    }

    pub fn set_down(&self, is_down: bool) {
        self.state.lock().unwrap().is_down = is_down;
    }

    pub fn cuts(&self) -> usize {
        self.state.lock().unwrap().cuts
    }

    /// The calls made, and the bytes moved both ways, since this was last asked.
    pub fn take_traffic(&self) -> (Vec<Endpoint>, usize) {
        let mut state = self.state.lock().unwrap();
        (std::mem::take(&mut state.calls), std::mem::take(&mut state.bytes))
    }

    fn passes(&self, piece: &Bytes) -> bool {
        let mut state = self.state.lock().unwrap();
        state.bytes += piece.len();
        let is_cut = piece.starts_with(b"data:") && {
            state
                .frames_left
                .as_mut()
                .is_some_and(|left| std::mem::replace(left, left.saturating_sub(1)) == 0)
        };
        if is_cut {
            state.frames_left = None;
            state.cuts += 1;
        }
        !is_cut && !state.is_down
    }
}

fn frames(read: Bytes) -> Vec<Bytes> {
    let text = std::str::from_utf8(&read).unwrap();
    text.split_inclusive("\n\n").map(|frame| read.slice_ref(frame.as_bytes())).collect()
}

impl Transport for Network {
    fn call(&self, call: Call, body: String) -> BoxFuture<'_, Result<Reply, ApiError>> {
        Box::pin(async move {
            let unreachable = Err(ApiError::new(Status::Unavailable, "the network is down"));
            let lose_reply = {
                let mut state = self.state.lock().unwrap();
                state.calls.push(call.endpoint);
                state.bytes += body.len();
                if state.is_down {
                    return unreachable;
                }
                std::mem::take(&mut state.lose_reply)
            };
            let reply = self.agent.call(call, body).await?;
            if lose_reply {
                return unreachable;
            }
            let network = self.clone();
            let pieces = reply.body.flat_map(|read| stream::iter(frames(read.unwrap())));
            let body = pieces.take_while(move |piece| std::future::ready(network.passes(piece)));
            Ok(Reply { body: body.map(Ok).boxed(), ..reply })
        })
    }
}
