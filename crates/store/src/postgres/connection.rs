//! One connection, used from one thread, and its transactions.

use std::collections::HashMap;
use std::error::Error;
use std::future::poll_fn;
use std::time::Duration;

use tokio::runtime::{self, Runtime};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_postgres::error::SqlState;
use tokio_postgres::{AsyncMessage, Client, Notification, Statement};

use super::address::Address;
use crate::backend::Result;
use crate::{Scope, StoreError};

/// A server that takes longer over one statement counts as lost.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

/// The timeouts free the locks of a node that froze or was cut off. Every statement has an index,
/// and a plan that was made while its table was small must not scan the table once it is large.
const SETTINGS: &str = "
    SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '20s';
    SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

pub(super) struct Connection {
    pub(super) client: Client,
    pub(super) notifications: UnboundedReceiver<Notification>,
    /// The connection makes progress only while this is blocked on.
    pub(super) runtime: Runtime,
    pub(super) statements: HashMap<&'static str, Statement>,
    pub(super) access: Access,
    /// The scope that this transaction has locked.
    pub(super) locked: Option<Scope>,
    /// Why a statement failed. After that nothing is committed, and the connection is replaced.
    failure: Option<Failure>,
}

#[derive(Clone, Default)]
pub(super) struct Failure {
    cause: String,
    is_disk_full: bool,
}

impl From<Failure> for StoreError {
    fn from(Failure { cause, is_disk_full }: Failure) -> Self {
        if is_disk_full { Self::Full(cause.into()) } else { Self::Unavailable(cause.into()) }
    }
}

impl Connection {
    pub(super) fn open(address: &Address) -> std::result::Result<Self, String> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| cause.to_string())?;
        let (notify, notifications) = unbounded_channel();
        let connect = async {
            let (client, mut socket) = address.config.connect(address.tls.clone()).await?;
            tokio::spawn(async move {
                while let Some(Ok(message)) = poll_fn(|context| socket.poll_message(context)).await
                {
                    if let AsyncMessage::Notification(notification) = message {
                        let _closing = notify.send(notification);
                    }
                }
            });
            let schema = &address.schema;
            client.batch_execute(&format!("SET search_path = \"{schema}\"; {SETTINGS}")).await?;
            Ok(client)
        };
        let client = runtime.block_on(within(PATIENCE, connect)).map_err(|it| it.cause)?;
        let (statements, access) = (HashMap::new(), Access::Read);
        Ok(Self { client, notifications, runtime, statements, access, locked: None, failure: None })
    }

    pub(super) fn begin(mut self, access: Access) -> std::result::Result<Self, String> {
        (self.access, self.locked) = (access, None);
        // A write must see what was committed while it waited for its lock.
        let begun = self.execute(match access {
            Access::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            Access::Write => "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE",
        });
        match begun {
            Ok(()) => Ok(self),
            Err(_) => Err(self.failure.unwrap_or_default().cause),
        }
    }

    /// If this fails for a lost connection, a write may have been committed all the same.
    pub(super) fn end(&mut self, is_kept: bool) -> Result<()> {
        self.execute(if is_kept { "COMMIT" } else { "ROLLBACK" })
    }

    pub(super) fn execute(&mut self, statements: &str) -> Result<()> {
        self.call(PATIENCE, async |client| client.batch_execute(statements).await)
    }

    pub(super) fn call<T>(
        &mut self,
        patience: Duration,
        call: impl AsyncFnOnce(&Client) -> std::result::Result<T, tokio_postgres::Error>,
    ) -> Result<T> {
        let result = match self.failure.take() {
            Some(failure) => Err(failure),
            None => self.runtime.block_on(within(patience, call(&self.client))),
        };
        result.map_err(|failure| self.failure.insert(failure).clone().into())
    }
}

pub(super) async fn within<T>(
    patience: Duration,
    call: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
) -> std::result::Result<T, Failure> {
    let silence = |_| Failure {
        cause: format!("no answer in {} seconds", patience.as_secs()),
        is_disk_full: false,
    };
    tokio::time::timeout(patience, call).await.map_err(silence)?.map_err(|error| Failure {
        cause: explain(&error),
        is_disk_full: error.code() == Some(&SqlState::DISK_FULL),
    })
}

/// Leaves out a server's details, which may quote a row.
pub(super) fn explain(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
