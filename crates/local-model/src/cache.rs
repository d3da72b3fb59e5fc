//! A tree of computed tokens, which an owner's sequences with the same beginning share.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

/// One token of a sequence, with what was computed for it.
pub(crate) struct Node<T> {
    id: u64,
    pub state: T,
}

/// Where one owner's sequences begin. A hit shows in counts and timing, so owners share nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Root(u64);

impl Root {
    pub fn of(owner: &str) -> Self {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(HASHER.hash_one(owner))
    }
}

/// A token, with its root and the node that it follows.
pub(crate) type Edge = (Root, Option<u64>, u32);

/// The edge by which `token` continues `path`.
pub(crate) fn edge<T>(root: Root, path: &[Arc<Node<T>>], token: u32) -> Edge {
    (root, path.last().map(|node| node.id), token)
}

struct Entry<T> {
    node: Arc<Node<T>>,
    /// The clock when it was computed, or when the last sequence through it ended.
    last_used: u64,
}

/// Holds the states of at most `capacity` tokens, unless more than that are in use.
///
/// A sequence holds its own path from the root, and nothing on such a path is evicted.
pub(crate) struct PrefixCache<T> {
    entries: HashMap<Edge, Entry<T>>,
    capacity: usize,
    clock: u64,
}

impl<T> PrefixCache<T> {
    pub fn new(capacity: usize) -> Self {
        Self { entries: HashMap::new(), capacity, clock: 0 }
    }

    /// Extends `path` along `tokens` as far as they are cached, and returns by how many.
    pub fn follow(&self, root: Root, path: &mut Vec<Arc<Node<T>>>, tokens: &[u32]) -> usize {
        let before = path.len();
        while let Some(&token) = tokens.get(path.len())
            && let Some(entry) = self.entries.get(&edge(root, path, token))
        {
            path.push(Arc::clone(&entry.node));
        }
        path.len() - before
    }

    /// Extends `path` by a token that was just computed.
    pub fn push(&mut self, root: Root, path: &mut Vec<Arc<Node<T>>>, token: u32, state: T) {
        self.clock += 1;
        let node = Arc::new(Node { id: self.clock, state });
        let entry = Entry { node, last_used: self.clock };
        let entry = self.entries.entry(edge(root, path, token)).or_insert(entry);
        path.push(Arc::clone(&entry.node));
    }

    /// Takes back the path of a sequence that has ended, as the most recently used.
    pub fn release(&mut self, root: Root, path: &[Arc<Node<T>>], tokens: &[u32]) {
        self.clock += 1;
        for (depth, &token) in tokens.iter().enumerate().take(path.len()) {
            if let Some(entry) = self.entries.get_mut(&edge(root, &path[..depth], token)) {
                entry.last_used = self.clock;
            }
        }
    }

    /// Evicts the least recently used tokens until `count` more fit. A branch shrinks from its
    /// end, since a node is never older than its children and always has a lower id.
    pub fn make_room(&mut self, count: usize) {
        let excess = (self.entries.len() + count).saturating_sub(self.capacity);
        if excess == 0 {
            return;
        }
        let mut unused: Vec<_> = (self.entries.iter())
            .filter(|(_, entry)| Arc::strong_count(&entry.node) == 1)
            .map(|(&edge, entry)| (entry.last_used, Reverse(entry.node.id), edge))
            .collect();
        unused.sort_unstable();
        for (.., edge) in unused.into_iter().take(excess) {
            self.entries.remove(&edge);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Cache = PrefixCache<Vec<u32>>;

    /// Computes what is missing of `tokens`. The state of a token is the prefix that it ends.
    fn start(cache: &mut Cache, tokens: &[u32]) -> Vec<Arc<Node<Vec<u32>>>> {
        let mut path = Vec::new();
        for index in cache.follow(Root(0), &mut path, tokens)..tokens.len() {
            cache.make_room(1);
            cache.push(Root(0), &mut path, tokens[index], tokens[..=index].to_vec());
        }
        path
    }

    fn run(cache: &mut Cache, tokens: &[u32]) {
        let path = start(cache, tokens);
        cache.release(Root(0), &path, tokens);
    }

    fn cached(cache: &Cache, tokens: &[u32]) -> usize {
        cache.follow(Root(0), &mut Vec::new(), tokens)
    }

    #[test]
    fn branches_share_their_longest_prefix_and_store_it_once() {
        let mut cache = Cache::new(100);
        run(&mut cache, &[1, 2, 3, 4]);
        run(&mut cache, &[1, 2, 5]);
        assert_eq!(cache.entries.len(), 5);
        assert_eq!(cached(&cache, &[1, 2, 3, 9]), 3);
        assert_eq!(cached(&cache, &[1, 2, 5, 4]), 3);
        assert_eq!(cached(&cache, &[2, 3]), 0);
    }

    #[test]
    fn the_least_recently_used_branch_shrinks_from_its_end() {
        let mut cache = Cache::new(7);
        for tokens in [&[1, 2, 3, 4][..], &[1, 5, 6, 7], &[1, 2, 3, 4], &[8, 9]] {
            run(&mut cache, tokens);
        }
        assert_eq!(cached(&cache, &[1, 2, 3, 4]), 4);
        assert_eq!(cached(&cache, &[1, 5, 6, 7]), 2);
    }

    #[test]
    fn a_running_sequence_is_never_evicted() {
        let mut cache = Cache::new(5);
        let _running = start(&mut cache, &[1, 2, 3]);
        run(&mut cache, &[4, 5]);
        run(&mut cache, &[6, 7]);
        assert_eq!((cached(&cache, &[1, 2, 3]), cached(&cache, &[4, 5])), (3, 0));
    }

    #[test]
    fn any_use_stays_in_bounds_with_the_right_states_and_no_orphans() {
        use rand::prelude::*;
        let mut random = StdRng::seed_from_u64(1);
        let mut cache = Cache::new(20);
        for _ in 0..500 {
            let length = random.random_range(1..10);
            let tokens: Vec<u32> = (0..length).map(|_| random.random_range(0..2)).collect();
            let path = start(&mut cache, &tokens);
            assert!(path.iter().enumerate().all(|(index, node)| node.state == tokens[..=index]));
            cache.release(Root(0), &path, &tokens);
            assert!(cache.entries.len() <= 20);
            let mut prefixes = cache.entries.values().map(|entry| &entry.node.state);
            assert!(prefixes.all(|prefix| cached(&cache, prefix) == prefix.len()));
        }
    }
}
