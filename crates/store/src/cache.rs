//! Bounded caches of settled content. Nothing in them can go stale, since it never changes and its
//! key is never used again.

use std::sync::Arc;

use forkline_protocol::SideState;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};

use crate::Content;
use crate::backend::Key;
use crate::stretch::Stretch;

/// Few, since an entry must fit into one shard and a message with an image is large.
const SHARDS: usize = 2;
const USUAL_ENTRY_BYTES: u64 = 2048;

#[derive(Clone)]
struct StatedWeight;

impl<T> Weighter<Key, (Arc<T>, usize)> for StatedWeight {
    fn weight(&self, _: &Key, (_, bytes): &(Arc<T>, usize)) -> u64 {
        (size_of::<T>() + bytes) as u64
    }
}

pub(crate) struct Bounded<T>(Cache<Key, (Arc<T>, usize), StatedWeight>);

impl<T> Bounded<T> {
    fn new(bytes: u64) -> Self {
        let options = OptionsBuilder::new()
            .shards(SHARDS)
            .weight_capacity(bytes)
            .estimated_items_capacity((bytes / USUAL_ENTRY_BYTES) as usize)
            .build()
            .expect("both capacities are set");
        let (hasher, lifecycle) = (DefaultHashBuilder::default(), DefaultLifecycle::default());
        Self(Cache::with_options(options, StatedWeight, hasher, lifecycle))
    }

    pub(crate) fn get(&self, key: Key) -> Option<Arc<T>> {
        self.0.get(&key).map(|(value, _)| value)
    }
}

pub(crate) struct Caches {
    pub(crate) contents: Bounded<Content>,
    /// Custom state and artifacts, under the key of the snapshot that last changed them.
    pub(crate) side_states: Bounded<SideState>,
    /// Under the key of their last snapshot, which is deleted if any of the others is.
    pub(crate) stretches: Bounded<Stretch>,
}

impl Caches {
    pub(crate) fn new(bytes: u64) -> Self {
        Self {
            contents: Bounded::new(bytes / 2),
            side_states: Bounded::new(bytes / 4),
            stretches: Bounded::new(bytes / 4),
        }
    }

    /// Keeps `content` if it is settled.
    pub(crate) fn keep(&self, content: Content) -> Arc<Content> {
        let content = Arc::new(content);
        if !content.is_pending() {
            // Ids and allocations, beside the JSON itself.
            let bytes = content.bytes + 400;
            self.contents.0.insert(content.key, (content.clone(), bytes));
        }
        content
    }

    pub(crate) fn keep_side_state(&self, key: Key, state: Arc<SideState>) {
        let json = serde_json::to_vec(&(&state.custom, &state.artifacts)).expect("state is JSON");
        // A parsed value takes a few times the room of its text.
        self.side_states.0.insert(key, (state, 3 * json.len()));
    }

    pub(crate) fn keep_stretch(&self, key: Key, stretch: Stretch) -> Arc<Stretch> {
        let stretch = Arc::new(stretch);
        self.stretches.0.insert(key, (stretch.clone(), stretch.bytes()));
        stretch
    }

    pub(crate) fn forget(&self, key: Key) {
        self.stretches.0.remove(&key);
        self.contents.0.remove(&key);
        self.side_states.0.remove(&key);
    }
}
