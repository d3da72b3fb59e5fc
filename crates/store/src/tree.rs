//! The shape of a session: its tree, siblings, offers and picks.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use forkline_protocol::{
    Origin, PickRequest, SessionId, SessionTree, Siblings, SnapshotId, SnapshotStatus, TreeNode,
};

use crate::backend::{Key, NodeRow, Result, Rows, SessionRow, SnapshotRow};
use crate::store::{check_session, nearest};
use crate::{Scope, Store, StoreError};

const MAX_SIBLING_LOOKUPS: usize = 1000;

impl Store {
    /// Every snapshot of a session that is not hidden, without its content.
    pub async fn tree(&self, scope: &Scope, id: &SessionId) -> Result<SessionTree> {
        self.settle_lapsed().await;
        let (scope, id) = (scope.clone(), id.clone());
        self.read(move |rows: &mut dyn Rows| {
            let session = scope.session(rows, &id)?;
            let stored = in_order(rows.session_nodes(session.key)?);
            let mut shown_as: HashMap<Key, Option<SnapshotId>> =
                HashMap::with_capacity(stored.len());
            let mut nodes = NodeMaker::new(&stored);
            let mut shown = Vec::with_capacity(stored.len());
            for node in stored {
                let parent_id = node.row.parent.and_then(|parent| shown_as.get(&parent)?.clone());
                if node.row.hidden {
                    shown_as.insert(node.row.key, parent_id);
                } else {
                    shown_as.insert(node.row.key, Some(node.row.id.clone()));
                    shown.push(nodes.make(node, parent_id));
                }
            }
            let head = shown_as.remove(&session.head).flatten().unwrap_or_default();
            Ok(SessionTree { session_id: id, title: session.title, head, nodes: shown })
        })
        .await
    }

    /// The variants and edits of each of `ids`.
    pub async fn siblings(&self, scope: &Scope, ids: Vec<SnapshotId>) -> Result<Vec<Siblings>> {
        if ids.len() > MAX_SIBLING_LOOKUPS {
            let message =
                format!("ask for the siblings of at most {MAX_SIBLING_LOOKUPS} snapshots at once");
            return Err(StoreError::Invalid(message));
        }
        self.settle_lapsed().await;
        let scope = scope.clone();
        self.read(move |rows: &mut dyn Rows| all_siblings(rows, &scope, &ids)).await
    }

    /// Records that a variant was chosen over others, and makes it the head.
    pub async fn pick(&self, scope: &Scope, request: PickRequest) -> Result<()> {
        self.settle_lapsed().await;
        let (scope, now) = (scope.clone(), self.now());
        self.write(move |rows: &mut dyn Rows| {
            let chosen = scope.snapshot(rows, &request.snapshot_id)?;
            if chosen.status == SnapshotStatus::Failed {
                return Err(StoreError::CannotContinue(chosen.id, chosen.status));
            }
            let mut shown = Vec::new();
            for id in request.over.iter().flatten() {
                // One that was deleted after it was shown is no reason to refuse the pick.
                if let Some(other) = scope.any_snapshot(rows, id)? {
                    check_session(rows, &other, chosen.session)?;
                    shown.push(other);
                }
            }
            if request.over.is_none() {
                shown.extend(
                    rows.child_nodes(chosen.session, chosen.parent)?.into_iter().map(|it| it.row),
                );
            }
            let session = rows.session(chosen.session)?;
            let counter = session.counter + 1;
            rows.insert_pick(chosen.key, counter, &chosen.rivals_among(&shown))?;
            rows.update_session(&SessionRow {
                head: chosen.key,
                counter,
                updated_at: now,
                ..session
            })
        })
        .await
    }
}

impl SnapshotRow {
    /// The keys of its variants among `shown`, each once.
    pub(crate) fn rivals_among<'a>(&self, shown: impl IntoIterator<Item = &'a Self>) -> Vec<Key> {
        let is_rival = |other: &&Self| {
            other.key != self.key && (other.parent, other.input) == (self.parent, self.input)
        };
        let rivals: HashSet<Key> = shown.into_iter().filter(is_rival).map(|it| it.key).collect();
        Vec::from_iter(rivals)
    }
}

/// Parents come before their children.
fn in_order(mut nodes: Vec<NodeRow>) -> Vec<NodeRow> {
    nodes.sort_unstable_by_key(|node| node.row.order);
    nodes
}

/// Makes nodes with what only their siblings can tell.
struct NodeMaker {
    /// For each set of variants, by parent and input.
    latest_picks: HashMap<(Option<Key>, Key), u32>,
    input_ids: HashMap<(Option<Key>, Key), u32>,
}

impl NodeMaker {
    fn new(nodes: &[NodeRow]) -> Self {
        let mut latest_picks = HashMap::new();
        for NodeRow { row, .. } in nodes {
            if let Some(picked) = row.picked {
                let latest = latest_picks.entry((row.parent, row.input)).or_insert(picked);
                *latest = picked.max(*latest);
            }
        }
        Self { latest_picks, input_ids: HashMap::new() }
    }

    /// Call it in order: an input is numbered by the first sibling that has it.
    fn make(&mut self, node: NodeRow, parent_id: Option<SnapshotId>) -> TreeNode {
        let NodeRow { row, model, preview, question } = node;
        let variants = (row.parent, row.input);
        TreeNode {
            snapshot_id: row.id,
            parent_id,
            order: row.order,
            input_id: *self.input_ids.entry(variants).or_insert(row.order),
            status: row.status,
            origin: row.origin,
            model,
            question,
            preview,
            picked: row.picked.is_some() && self.latest_picks.get(&variants) == row.picked.as_ref(),
        }
    }
}

/// Reads them in a few statements for each session, however many `ids` there are.
fn all_siblings(rows: &mut dyn Rows, scope: &Scope, ids: &[SnapshotId]) -> Result<Vec<Siblings>> {
    let found = rows.scope(scope)?.map_or(Ok(Vec::new()), |key| rows.snapshots_by_id(key, ids))?;
    let mut parents: HashMap<Key, BTreeSet<Option<Key>>> = HashMap::new();
    for row in &found {
        parents.entry(row.session).or_default().insert(row.parent);
    }
    let mut children: HashMap<(Key, Option<Key>), Vec<NodeRow>> = HashMap::new();
    let mut shown_as: HashMap<Key, Option<SnapshotId>> = HashMap::new();
    for (session, parents) in parents {
        let keys = Vec::from_iter(parents.iter().flatten().copied());
        let mut nodes = rows.nodes_after(session, &keys)?;
        if parents.contains(&None) {
            nodes.append(&mut rows.child_nodes(session, None)?);
        }
        for node in in_order(nodes) {
            children.entry((session, node.row.parent)).or_default().push(node);
        }
        let mut parents = rows.snapshots(&keys)?;
        parents.sort_unstable_by_key(|parent| parent.order);
        for SnapshotRow { key, id, hidden, parent, .. } in parents {
            let shown = match parent.and_then(|above| shown_as.get(&above)) {
                _ if !hidden => Some(id),
                Some(known) => known.clone(),
                None => nearest(rows, parent, |row| !row.hidden)?.map(|row| row.id),
            };
            shown_as.insert(key, shown);
        }
    }
    let found: HashMap<_, _> = found.iter().map(|row| (&row.id, row)).collect();
    let siblings_of = |id: &SnapshotId| {
        let own = *found.get(id).ok_or_else(|| StoreError::NotFound(id.clone()))?;
        let stored = children.get(&(own.session, own.parent)).cloned().unwrap_or_default();
        Ok(siblings(own, own.parent.and_then(|key| shown_as.get(&key)?.clone()), stored))
    };
    ids.iter().map(siblings_of).collect()
}

/// `stored` has the children of the parent of `own`, in order.
fn siblings(own: &SnapshotRow, parent_id: Option<SnapshotId>, stored: Vec<NodeRow>) -> Siblings {
    let mut nodes = NodeMaker::new(&stored);
    let (mut variants, mut edits) = (Vec::new(), BTreeMap::<u32, TreeNode>::new());
    for node in stored {
        let is_variant = node.row.input == own.input;
        let node = nodes.make(node, parent_id.clone());
        let rank = |node: &TreeNode| (node.snapshot_id == own.id, node.picked, node.order);
        if edits.get(&node.input_id).is_none_or(|best| rank(best) < rank(&node)) {
            edits.insert(node.input_id, node.clone());
        }
        if is_variant {
            variants.push(node);
        }
    }
    Siblings { variants, edits: edits.into_values().collect() }
}

/// The fan of `tip` while it is still open: lanes until one is picked, and variants until one is
/// picked or continued.
pub(crate) fn offered(rows: &mut dyn Rows, tip: &SnapshotRow) -> Result<Vec<SnapshotId>> {
    let mut members = tip.fan.map_or(Ok(Vec::new()), |fan| rows.fan(tip.session, fan))?;
    for member in &members {
        let is_continued =
            tip.origin != Origin::Lane && rows.count_children(tip.session, member.key)? > 0;
        if member.picked.is_some() || member.hidden || is_continued {
            return Ok(Vec::new());
        }
    }
    members.sort_unstable_by_key(|member| member.order);
    let ids: Vec<_> = members.into_iter().map(|member| member.id).collect();
    Ok(if ids.len() > 1 { ids } else { Vec::new() })
}

/// The snapshot at or below `top` that was visited last, or else where the head last stood.
pub(crate) fn last_left(
    rows: &mut dyn Rows,
    top: SnapshotRow,
    visits: &[SnapshotRow],
) -> Result<SnapshotRow> {
    let mut candidates = rows.subtree(top.key)?;
    candidates.retain(|row| !row.hidden);
    let below: HashSet<Key> = candidates.iter().map(|row| row.key).collect();
    if let Some(visited) = visits.iter().find(|row| below.contains(&row.key)) {
        return Ok(visited.clone());
    }
    let became_head = |row: &SnapshotRow| {
        (row.picked.or(row.fan).unwrap_or(row.order), std::cmp::Reverse(row.order))
    };
    // A pick of a snapshot that was continued long ago still leads to the end of its branch.
    let parents: HashSet<Key> = candidates.iter().filter_map(|row| row.parent).collect();
    candidates.retain(|row| !parents.contains(&row.key));
    Ok(candidates.into_iter().max_by_key(became_head).unwrap_or(top))
}
