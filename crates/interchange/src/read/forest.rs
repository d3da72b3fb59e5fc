//! Makes a forest of parent links, which may form cycles.

use super::Reason;

/// Nodes by index, with every cycle broken.
pub struct Forest {
    pub parents: Vec<Option<usize>>,
    /// Every node, depth first, so each after its parent.
    pub order: Vec<usize>,
}

impl Forest {
    /// Orders siblings by `key`, and then by index. Each cycle's first node becomes a root.
    pub fn new<K: Ord>(
        mut parents: Vec<Option<usize>>,
        key: impl Fn(usize) -> K,
        notes: &mut Vec<Reason>,
    ) -> Self {
        let mut sorted: Vec<usize> = (0..parents.len()).collect();
        sorted.sort_by_cached_key(|&node| key(node));
        let mut reached_from = vec![None; parents.len()];
        for start in 0..parents.len() {
            let mut next = Some(start);
            while let Some(node) = next.filter(|&node| reached_from[node].is_none()) {
                reached_from[node] = Some(start);
                next = parents[node];
            }
            if let Some(entry) = next.filter(|&node| reached_from[node] == Some(start)) {
                let around = |&node: &usize| parents[node].filter(|&parent| parent != entry);
                let cycle = std::iter::successors(Some(entry), around);
                let first = cycle.min_by_key(|&node| (key(node), node)).unwrap_or(entry);
                parents[first] = None;
                notes.push("parent links formed a cycle, which was cut at its first message");
            }
        }
        let (mut children, mut stack) = (vec![Vec::new(); parents.len()], Vec::new());
        for node in sorted.into_iter().rev() {
            parents[node].map_or(&mut stack, |parent| &mut children[parent]).push(node);
        }
        let mut order = Vec::with_capacity(parents.len());
        while let Some(node) = stack.pop() {
            order.push(node);
            stack.append(&mut children[node]);
        }
        Self { parents, order }
    }
}
