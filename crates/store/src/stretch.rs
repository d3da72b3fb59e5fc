//! A history in cached stretches, so that reading a long one visits few snapshots.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use forkline_protocol::SharedMessage;

use crate::backend::{Key, Result};
use crate::history::Walk;
use crate::{Content, Store};

/// A stretch starts at a depth that is a multiple of this, so all branches below it share it.
const LENGTH: u32 = 32;

/// What a run of snapshots adds to the history above it.
pub(crate) struct Stretch {
    /// The key and depth of the snapshot above it.
    above: Option<(Key, u32)>,
    /// How many messages it takes off the end of the history above it.
    dropped: usize,
    messages: Vec<SharedMessage>,
    /// The messages, each after a comma.
    json: OnceLock<Bytes>,
    /// Its snapshots that change the custom state or the artifacts, newest first.
    pub(crate) side_changes: Vec<Arc<Content>>,
}

impl Stretch {
    /// Takes the snapshots of `walk` up to the start of a stretch.
    async fn read(walk: &mut Walk<'_>) -> Result<Self> {
        let mut chain = Vec::new();
        while let Some(content) = walk.next().await? {
            if chain.push_mut(content).depth.is_multiple_of(LENGTH) {
                break;
            }
        }
        Ok(Self::of(chain, walk.next))
    }

    /// `chain` is newest first. A pending snapshot adds only its question.
    fn of(mut chain: Vec<Arc<Content>>, above: Option<(Key, u32)>) -> Self {
        let (mut messages, mut dropped) = (Vec::with_capacity(2 * chain.len()), 0);
        for content in chain.iter().rev() {
            if content.is_pending() {
                messages.extend(content.input.message.clone());
            } else {
                dropped += (content.output.dropped as usize).saturating_sub(messages.len());
                content.output.extend_history(&content.input, &mut messages);
            }
        }
        chain.retain(|content| !content.is_pending() && content.output.changes_side_state());
        Self { above, dropped, messages, json: OnceLock::new(), side_changes: chain }
    }

    /// About how much memory it can keep in use.
    pub(crate) fn bytes(&self) -> usize {
        let held: usize = self.side_changes.iter().map(|content| content.bytes).sum();
        2 * json_length(&self.messages) + 100 * self.messages.len() + held
    }

    /// The JSON of its first `count` messages.
    fn json(&self, count: usize) -> Bytes {
        let json = self.json.get_or_init(|| {
            let mut json = String::with_capacity(json_length(&self.messages));
            json.extend(self.messages.iter().flat_map(|message| [",", message.json()]));
            json.into()
        });
        json.slice(..json.len() - json_length(&self.messages[count..]))
    }
}

fn json_length(messages: &[SharedMessage]) -> usize {
    messages.iter().map(|message| ",".len() + message.json().len()).sum()
}

impl Store {
    /// The history up to and including `tip`, newest first.
    pub(crate) async fn stretches_to(&self, tip: &Arc<Content>) -> Result<Vec<Arc<Stretch>>> {
        let mut stretches = self.stretches_above(tip).await?;
        stretches.insert(0, Arc::new(Stretch::of(vec![tip.clone()], None)));
        Ok(stretches)
    }

    /// The history that `content` continues, newest first.
    pub(crate) async fn stretches_above(&self, content: &Content) -> Result<Vec<Arc<Stretch>>> {
        let (mut walk, mut stretches) = (Walk::above(self, content), Vec::new());
        while let Some((key, depth)) = walk.next {
            let caches = &self.0.caches;
            let stretch = if depth % LENGTH != LENGTH - 1 {
                Arc::new(Stretch::read(&mut walk).await?)
            } else if let Some(cached) = caches.stretches.get(key) {
                cached
            } else {
                caches.keep_stretch(key, Stretch::read(&mut walk).await?)
            };
            walk.next = stretch.above;
            stretches.push(stretch);
        }
        Ok(stretches)
    }
}

/// Oldest first, each stretch with how many of its messages no later one drops, if there are any.
fn kept(stretches: &[Arc<Stretch>]) -> Vec<(&Stretch, usize)> {
    let (mut kept, mut to_drop) = (Vec::with_capacity(stretches.len()), 0);
    for stretch in stretches {
        let count = stretch.messages.len().saturating_sub(to_drop);
        to_drop = to_drop.saturating_sub(stretch.messages.len()) + stretch.dropped;
        kept.extend((count > 0).then_some((&**stretch, count)));
    }
    kept.reverse();
    kept
}

pub(crate) fn messages(stretches: &[Arc<Stretch>]) -> Vec<SharedMessage> {
    let kept = kept(stretches);
    // With room for a turn's own.
    let mut messages = Vec::with_capacity(kept.iter().map(|(_, count)| count).sum::<usize>() + 4);
    kept.iter().for_each(|(it, count)| messages.extend_from_slice(&it.messages[..*count]));
    messages
}

/// Pieces that join into the messages' JSON, with commas between them.
pub(crate) fn json_pieces(stretches: &[Arc<Stretch>]) -> Vec<Bytes> {
    let mut pieces: Vec<_> = kept(stretches).iter().map(|(it, count)| it.json(*count)).collect();
    if let Some(first) = pieces.first_mut() {
        *first = first.slice(",".len()..);
    }
    pieces
}
