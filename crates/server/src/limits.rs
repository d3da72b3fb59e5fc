//! The limits that an operator can set.

use std::num::NonZeroU32;
use std::time::Duration;

/// What callers may use of one process. Those on turns and requests do not apply to the single
/// owner of a local server.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A larger request body gets status 413. 32 MiB by default.
    pub body_bytes: usize,
    /// A larger file to import gets status 413, and an archive may unpack to four times as much.
    /// 2 GiB by default.
    pub import_bytes: u64,
    /// How many turns one owner may have running. 32 by default.
    pub running_turns: NonZeroU32,
    /// How many turns all owners together may have running. 4,096 by default.
    pub total_running_turns: NonZeroU32,
    /// How many turns one owner may start in a minute. 120 by default.
    pub turns_per_minute: NonZeroU32,
    /// How many requests one owner may make in a minute. 1,200 by default.
    pub requests_per_minute: NonZeroU32,
    /// How many connections [`Api::serve`](crate::Api::serve) keeps open. 10,000 by default.
    pub connections: NonZeroU32,
    /// How long a client may take over its headers, stay idle, or pause in sending or reading.
    /// 75 seconds by default, which outlasts the 60 for which proxies often keep a connection.
    pub client_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let count = |count| NonZeroU32::new(count).expect("no default is zero");
        Self {
            body_bytes: 32 << 20,
            import_bytes: 2 << 30,
            running_turns: count(32),
            total_running_turns: count(4096),
            turns_per_minute: count(120),
            requests_per_minute: count(1200),
            connections: count(10_000),
            client_timeout: Duration::from_secs(75),
        }
    }
}
