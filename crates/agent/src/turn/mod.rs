//! Running one turn, from its pending snapshot to its result.

mod budget;
mod calls;
mod context;
mod draft;
mod generate;
mod live;
mod resume;
mod run;
mod running;

pub(crate) use self::calls::announcement;
pub use self::context::{TurnContext, TurnResult};
pub(crate) use self::live::{Ending, Event, Live, Log, Stop};
pub(crate) use self::run::{Job, Task, ending_of, spawn_stateless, spawn_stored};
pub(crate) use self::running::Running;
