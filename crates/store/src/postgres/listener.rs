//! Carries signals between nodes with LISTEN and NOTIFY.
//!
//! They are sent apart from the writes that cause them, since a transaction that notifies holds a
//! lock on the whole server while it commits.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::{self, Receiver, Sender};

use super::address::Address;
use super::connection::{Connection, PATIENCE, within};
use crate::StoreError;
use crate::backend::Result;
use crate::queue::spawn;
use crate::signals::{Signal, Watchers};

/// Signals beyond this many are dropped.
const BACKLOG: usize = 16_384;

/// This many fit into a notification's 8,000 bytes.
const BATCH: usize = 256;

const RECONNECT_PAUSE: Duration = Duration::from_millis(500);

pub(super) struct Listener {
    pub(super) watchers: Arc<Watchers>,
    outbox: Sender<Signal>,
}

impl Listener {
    /// Returns once it listens. Its thread ends after it is dropped.
    pub(super) fn start(address: Arc<Address>) -> Result<Self> {
        let (outbox, mut unsent) = mpsc::channel(BACKLOG);
        let listener = Self { watchers: Arc::default(), outbox };
        let (watchers, mut listening) = (listener.watchers.clone(), Some(listen(&address)?));
        spawn("forkline-listen", move || {
            while !unsent.is_closed() {
                if let Some(mut connection) = listening.take().or_else(|| listen(&address).ok()) {
                    // Whatever was announced while nobody listened is lost.
                    watchers.wake_all();
                    relay(&mut connection, &address.schema, &mut unsent, &watchers);
                }
                std::thread::sleep(RECONNECT_PAUSE);
            }
        })?;
        Ok(listener)
    }

    pub(super) fn send(&self, signal: Signal) {
        let _dropped = self.outbox.try_send(signal);
    }
}

fn listen(address: &Address) -> Result<Connection> {
    let connection = Connection::open(address);
    let mut connection = connection.map_err(|cause| StoreError::Unavailable(cause.into()))?;
    connection.execute(&format!("LISTEN \"{}\"", address.schema))?;
    Ok(connection)
}

/// Sends and receives until the connection is lost or the listener is dropped.
fn relay(connection: &mut Connection, channel: &str, unsent: &mut Receiver<Signal>, to: &Watchers) {
    let Connection { client, notifications, runtime, .. } = connection;
    runtime.block_on(async {
        loop {
            let mut batch = Vec::new();
            tokio::select! {
                notification = notifications.recv() => {
                    let Some(notification) = notification else { return };
                    notification.payload().split(' ').filter_map(decode).for_each(|it| to.wake(it));
                }
                count = unsent.recv_many(&mut batch, BATCH) => {
                    let words: Vec<_> = batch.into_iter().map(encode).collect();
                    let notify = format!("NOTIFY \"{channel}\", '{}'", words.join(" "));
                    if count == 0 || within(PATIENCE, client.batch_execute(&notify)).await.is_err() {
                        return;
                    }
                }
            }
        }
    });
}

fn encode(signal: Signal) -> String {
    match signal {
        Signal::Stop(key) => format!("stop:{key}"),
        Signal::Change(key) => format!("change:{key}"),
    }
}

fn decode(word: &str) -> Option<Signal> {
    match word.split_once(':')? {
        ("stop", key) => key.parse().ok().map(Signal::Stop),
        ("change", key) => key.parse().ok().map(Signal::Change),
        _ => None,
    }
}
