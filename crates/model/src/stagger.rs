//! Lets one of several equal requests go first, so that the others read its prompt cache.
//!
//! Anthropic's cache entry can be read only once its response has started. Variants that are sent
//! at one instant would each pay for a write.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;

/// A shorter request is under most models' minimum for caching.
const MIN_BYTES: usize = 8 * 1024;
/// The messages end a request, so its end tells it from others. A false match costs only a wait.
const COMPARED_BYTES: usize = 4 * 1024;
const MAX_WAIT: Duration = Duration::from_secs(5);

/// The requests of one model whose responses have not started.
#[derive(Default)]
pub struct Stagger {
    leaders: Mutex<HashMap<u64, watch::Sender<()>>>,
    hasher: RandomState,
}

/// Holds equal requests back until it is dropped.
pub struct Lead<'a> {
    stagger: &'a Stagger,
    key: u64,
}

impl Stagger {
    /// Takes the lead for `body`, or waits for the request that has it.
    pub async fn enter(&self, body: &[u8]) -> Option<Lead<'_>> {
        if body.len() < MIN_BYTES {
            return None;
        }
        let key = self.hasher.hash_one(&body[body.len() - COMPARED_BYTES..]);
        let mut leader = match self.leaders.lock().entry(key) {
            Entry::Occupied(leader) => leader.get().subscribe(),
            Entry::Vacant(place) => {
                place.insert(watch::Sender::new(()));
                return Some(Lead { stagger: self, key });
            }
        };
        tokio::time::timeout(MAX_WAIT, leader.changed()).await.ok();
        None
    }
}

impl Drop for Lead<'_> {
    fn drop(&mut self) {
        self.stagger.leaders.lock().remove(&self.key);
    }
}
