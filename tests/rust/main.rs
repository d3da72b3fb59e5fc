//! The whole product in process and over HTTP, through the Rust client.

mod branching;
mod deleting;
mod exporting;
mod importing;
mod in_bulk;
mod lanes_and_replay;
mod limits;
mod live_turns;
mod model_check;
mod navigating;
mod nodes;
mod owners;
mod postgres;
mod probes;
mod released;
mod search;
mod sharing;
mod sqlite_upkeep;
mod storage;
mod support;
mod tools;
mod turns;
mod wire;
