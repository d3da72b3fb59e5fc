//! A session's tree, indexed for walking.

use std::collections::HashMap;
use std::ops::Deref;

use forkline_protocol::{SessionTree, SnapshotId, TreeNode};

/// A session's snapshots with their links. It dereferences to its [`SessionTree`].
#[derive(Clone, Debug, Default)]
pub struct Tree {
    tree: SessionTree,
    positions: HashMap<SnapshotId, usize>,
    /// By the parent's position; roots are under `None`.
    children: HashMap<Option<usize>, Vec<usize>>,
}

impl Tree {
    /// Indexes a tree whose nodes may come in any order.
    pub fn new(mut tree: SessionTree) -> Self {
        tree.nodes.sort_by_key(|node| node.order);
        let numbered = || tree.nodes.iter().enumerate();
        let positions: HashMap<_, _> =
            numbered().map(|(position, node)| (node.snapshot_id.clone(), position)).collect();
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for (position, node) in numbered() {
            let parent = node.parent_id.as_ref().and_then(|id| positions.get(id).copied());
            children.entry(parent).or_default().push(position);
        }
        Self { tree, positions, children }
    }

    /// One node.
    pub fn get(&self, id: &SnapshotId) -> Option<&TreeNode> {
        self.positions.get(id).map(|position| &self.nodes[*position])
    }

    /// The nodes without a parent, oldest first.
    pub fn roots(&self) -> Vec<&TreeNode> {
        self.nodes_under(None)
    }

    /// A node's children, oldest first.
    pub fn children(&self, id: &SnapshotId) -> Vec<&TreeNode> {
        let position = self.positions.get(id);
        position.map(|position| self.nodes_under(Some(*position))).unwrap_or_default()
    }

    /// The nodes from a root down to `id`.
    pub fn path(&self, id: &SnapshotId) -> Vec<&TreeNode> {
        let upwards =
            std::iter::successors(self.get(id), |node| self.get(node.parent_id.as_ref()?));
        let mut path: Vec<_> = upwards.collect();
        path.reverse();
        path
    }

    /// A node and all that follows it, which is what deleting it removes.
    pub fn subtree(&self, id: &SnapshotId) -> Vec<&TreeNode> {
        let mut nodes: Vec<_> = self.get(id).into_iter().collect();
        let mut next = 0;
        while let Some(node) = nodes.get(next) {
            nodes.extend(self.children(&node.snapshot_id));
            next += 1;
        }
        nodes
    }

    fn nodes_under(&self, parent: Option<usize>) -> Vec<&TreeNode> {
        let positions = self.children.get(&parent).into_iter().flatten();
        positions.map(|position| &self.nodes[*position]).collect()
    }
}

impl Deref for Tree {
    type Target = SessionTree;

    fn deref(&self) -> &SessionTree {
        &self.tree
    }
}
