//! Maps a tree of messages onto a tree of snapshots.
//!
//! A snapshot ends at each message that has no children, or that a question follows. It holds the
//! messages back to the nearest question, so variants repeat the steps that they share.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use forkline_protocol::{
    ApiError, FinishReason, Input, JsonObject, Message, Origin, Output, Provenance, Role,
    SessionRecord, SharedMessage, SnapshotId, SnapshotRecord, Status,
};

use super::replies::replies;
use super::{Chat, Ending, Node, Parent, append, is_words, words};
use crate::read::Reason;
use crate::read::forest::Forest;
use crate::read::record::{self, derived_id};

/// How much of its session's id a snapshot's id starts with.
const SHARED_ID_DIGITS: usize = 8;

/// What each use of a message counts for, beside its JSON.
const MESSAGE_OVERHEAD: usize = 32;

/// What is known of a message that is kept.
#[derive(Clone, Default)]
struct Kept {
    /// Its nearest ancestor that is kept.
    parent: Option<usize>,
    last_child: Option<usize>,
    has_question_after: bool,
    fingerprint: String,
    /// The message, if it is a question.
    question: Option<SharedMessage>,
    /// The snapshot that ends at it.
    snapshot: Option<SnapshotId>,
}

impl Chat {
    /// Its record, or none if it holds no message. The snapshots may take `max_bytes` in all.
    pub fn build(&mut self, format: &str, max_bytes: u64) -> Result<Option<SessionRecord>, Reason> {
        if self.nodes.iter().all(|node| node.carries_nothing() || node.role == Role::System) {
            return Ok(None);
        }
        let session_id =
            derived_id([format, &self.id.clone().unwrap_or_else(|| self.content_id())]);
        let (forest, open) = self.link();
        let (mut kept, order, open) = self.splice(&forest, open);
        let (mut snapshots, mut ids, mut bytes) = (Vec::new(), HashSet::new(), 0);
        for &end in &order {
            if kept[end].last_child.is_some() && !kept[end].has_question_after {
                continue;
            }
            let (snapshot, steps) = self.snapshot(&session_id, &kept, end);
            let messages = snapshot.input.message.iter().chain(&snapshot.output.replies);
            bytes += steps * MESSAGE_OVERHEAD + messages.map(|it| it.json().len()).sum::<usize>();
            if bytes as u64 > max_bytes {
                return Err(record::TOO_LARGE);
            }
            kept[end].snapshot = Some(snapshot.snapshot_id.clone());
            // A message that is listed twice makes the same snapshot twice.
            if ids.insert(snapshot.snapshot_id.clone()) {
                snapshots.push(snapshot);
            }
        }
        let leaves = order.iter().copied().filter(|&node| kept[node].last_child.is_none());
        let open = open.or_else(|| leaves.max_by_key(|&node| self.nodes[node].time));
        let head = successors(open, |&node| kept[node].last_child)
            .find_map(|node| kept[node].snapshot.clone());
        let mut record = SessionRecord {
            session_id: session_id.into(),
            title: self.title.clone(),
            created_at: self.created_at,
            updated_at: self.updated_at,
            head: head.unwrap_or_default(),
            snapshots,
            ..SessionRecord::default()
        };
        record::finish(&mut record);
        Ok(Some(record))
    }

    fn content_id(&self) -> String {
        derived_id(self.nodes.iter().map(|node| {
            let mut content = serde_json::json!([node.id, node.role, node.parts]);
            content.sort_all_objects();
            content.to_string()
        }))
    }

    /// The forest of all nodes, and the open one.
    fn link(&mut self) -> (Forest, Option<usize>) {
        let system = self.system.take().and_then(words).map(|part| {
            self.nodes.push(Node { role: Role::System, parts: vec![part], ..Node::default() });
            self.nodes.len() - 1
        });
        let Self { nodes, notes, ranks, .. } = self;
        let mut by_id = HashMap::new();
        for (index, node) in nodes.iter().enumerate() {
            if node.id.as_ref().is_some_and(|id| *by_id.entry(id).or_insert(index) != index) {
                notes.push("two messages had one id, and their children went to the first");
            }
        }
        let parents = nodes.iter().enumerate().map(|(index, node)| match &node.parent {
            Parent::Nothing => system.filter(|&system| system != index),
            Parent::Node(parent) => Some(*parent),
            Parent::Id(id) => by_id.get(id).copied().or_else(|| {
                notes.push("a message whose parent is missing starts a branch of its own");
                system
            }),
        });
        let key = |index: usize| {
            let rank = nodes[index].id.as_ref().and_then(|id| ranks.get(id));
            (rank.copied().unwrap_or(usize::MAX), nodes[index].time)
        };
        let open = self.open.as_ref().and_then(|id| by_id.get(id)).copied();
        (Forest::new(parents.collect(), key, notes), open)
    }

    /// Leaves out the nodes that carry nothing. Gives the order of the rest, and the open one.
    fn splice(
        &self,
        forest: &Forest,
        open: Option<usize>,
    ) -> (Vec<Kept>, Vec<usize>, Option<usize>) {
        let mut kept = vec![Kept::default(); self.nodes.len()];
        let (mut nearest, mut order) = (vec![None; self.nodes.len()], Vec::new());
        let mut asked = HashSet::new();
        for &index in &forest.order {
            let node = &self.nodes[index];
            let parent = forest.parents[index].and_then(|parent| nearest[parent]);
            nearest[index] = if node.carries_nothing() { parent } else { Some(index) };
            if node.carries_nothing() {
                continue;
            }
            order.push(index);
            let question = (node.role == Role::User).then(|| {
                let plain = question(node, false);
                let is_new = asked.insert((parent, blake3::hash(plain.json().as_bytes())));
                if is_new { plain } else { question(node, true) }
            });
            if let Some(parent) = parent {
                kept[parent].last_child = Some(index);
                kept[parent].has_question_after |= question.is_some();
            }
            kept[index] =
                Kept { parent, question, fingerprint: fingerprint(node), ..Kept::default() };
        }
        (kept, order, open.and_then(|open| nearest[open]))
    }

    /// The snapshot that ends at `end`, and how many nodes it holds.
    fn snapshot(&mut self, session_id: &str, kept: &[Kept], end: usize) -> (SnapshotRecord, usize) {
        let before = |&node: &usize| kept[node].parent.filter(|_| kept[node].question.is_none());
        let mut path: Vec<usize> = successors(Some(end), before).collect();
        path.reverse();
        let start = &kept[path[0]];
        let parent_id = start.parent.and_then(|parent| kept[parent].snapshot.clone());
        let added = path.iter().map(|&node| kept[node].fingerprint.as_str());
        let id = derived_id([parent_id.as_deref().unwrap_or(session_id)].into_iter().chain(added));
        // Ids that start alike are neighbours in a store's index, so a chat writes one page of it.
        let id = [&session_id[..SHARED_ID_DIGITS], &id[SHARED_ID_DIGITS..]].concat();
        let nodes: Vec<&Node> = path.iter().map(|&node| &self.nodes[node]).collect();
        let times = || nodes.iter().filter_map(|node| node.time);
        let snapshot = SnapshotRecord {
            snapshot_id: id.into(),
            parent_id,
            created_at: times().next(),
            updated_at: times().max(),
            input: Input { message: start.question.clone(), resume: None },
            output: output(&nodes[usize::from(start.question.is_some())..], &mut self.notes),
            ..SnapshotRecord::default()
        };
        (snapshot, path.len())
    }
}

/// Siblings with equal questions are variants, so an edit with the same words needs its id.
fn question(node: &Node, with_id: bool) -> SharedMessage {
    let mut message = Message::new(Role::User, Vec::new());
    node.parts.iter().for_each(|part| append(&mut message, part.clone()));
    let id = || JsonObject::from_iter([("sourceId".to_owned(), node.id.clone().into())]);
    message.metadata = with_id.then(id);
    message.into()
}

/// Covers the words, which some products change in place, but no image: an export may lack those.
fn fingerprint(node: &Node) -> String {
    let texts = node.parts.iter().filter(|it| is_words(it)).filter_map(|it| it.text.as_deref());
    let identity = [node.id.as_deref().unwrap_or_default(), node.role.as_str()];
    derived_id(identity.into_iter().chain(texts))
}

fn output(nodes: &[&Node], notes: &mut Vec<Reason>) -> Output {
    let is_usable = |node: &&Node| node.parts.iter().any(|part| part.reasoning.is_none());
    let (reason, error) = match nodes.last().map(|node| &node.ending) {
        Some(Ending::Whole) => (FinishReason::Stop, None),
        Some(Ending::TokenLimit) => (FinishReason::Length, None),
        Some(Ending::Stopped) | None => (FinishReason::Aborted, None),
        Some(Ending::Error(why)) if nodes.iter().any(is_usable) => {
            (FinishReason::Aborted, Some(why))
        }
        Some(Ending::Error(why)) => (FinishReason::Failed, Some(why)),
    };
    let error = error.map(|why| if why.is_empty() { "the export gives no reason" } else { why });
    let usage = nodes.iter().filter_map(|node| node.usage).reduce(|mut all, more| {
        all += more;
        all
    });
    let model = nodes.iter().rev().find_map(|node| node.model.clone());
    Output {
        finish_reason: Some(reason),
        error: error.map(|why| ApiError::new(Status::Unknown, why)),
        replies: replies(nodes, notes),
        provenance: Provenance { origin: Origin::Import, model, usage, ..Provenance::default() },
        ..Output::default()
    }
}
