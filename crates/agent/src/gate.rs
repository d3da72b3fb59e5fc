//! Lets a server limit the turns that a caller starts.

use std::sync::Arc;

use forkline_protocol::{ApiError, SnapshotId};
use forkline_store::Scope;

use crate::Agent;

/// One turn's place among those that may run at once. It is dropped when the turn ends.
pub type Seat = Box<dyn Send + Sync>;

/// Decides whether one caller may start more turns; see [`Agent::behind`].
pub trait Gate: Send + Sync + 'static {
    /// A seat for each of `turns`, or the reason that they may not start now.
    fn reserve(&self, turns: usize) -> Result<Vec<Seat>, ApiError>;

    /// Says that `turns` reserved turns did start. Those of a repeated request do not.
    fn started(&self, turns: usize);
}

impl Agent {
    /// The same agent, whose new turns must pass `gate`. Following a turn never has to.
    #[must_use]
    pub fn behind(&self, gate: impl Gate) -> Self {
        Self(self.0.clone(), Some(Arc::new(gate)))
    }

    pub(crate) fn reserve(&self, turns: usize) -> Result<Vec<Seat>, ApiError> {
        self.1.as_ref().map_or(Ok(Vec::new()), |gate| gate.reserve(turns))
    }

    /// With an id that is taken, a request is a repeat or a clash. It starts nothing either way.
    pub(crate) async fn reserve_unless_taken(
        &self,
        scope: &Scope,
        ids: impl ExactSizeIterator<Item = &SnapshotId>,
    ) -> Result<Vec<Seat>, ApiError> {
        let refusal = match self.reserve(ids.len()) {
            Ok(seats) => return Ok(seats),
            Err(refusal) => refusal,
        };
        for id in ids {
            if self.store()?.snapshot(scope, &id.clone().into()).await.is_ok() {
                return Ok(Vec::new());
            }
        }
        Err(refusal)
    }

    pub(crate) fn seat(&self, lives: &[Arc<crate::turn::Live>], seats: Vec<Seat>) {
        lives.iter().zip(seats).for_each(|(live, seat)| live.hold(seat));
        self.1.iter().for_each(|gate| gate.started(lives.len()));
    }
}
