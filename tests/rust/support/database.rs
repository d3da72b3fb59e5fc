//! Where a test's store is: in SQLite, or in the PostgreSQL that `FORKLINE_TEST_POSTGRES` names.

use forkline::{Store, StoreOptions};
use tempfile::TempDir;

fn postgres_url() -> Option<String> {
    std::env::var("FORKLINE_TEST_POSTGRES").ok()
}

/// An empty store that is never opened again.
pub fn new_store(options: StoreOptions) -> Store {
    match postgres_url() {
        Some(_) => Database::new().open_with(options),
        None => Store::memory_with(options).unwrap(),
    }
}

/// A test's own file or schema. Each store opened on it is like another process.
pub enum Database {
    Sqlite(TempDir),
    Postgres { server: String, schema: String },
}

impl Database {
    pub fn new() -> Self {
        match postgres_url() {
            Some(_) => Self::postgres(),
            None => Self::Sqlite(tempfile::tempdir().unwrap()),
        }
    }

    pub fn postgres() -> Self {
        let server = postgres_url().expect("run `cargo xtask test postgres`");
        Self::Postgres { server, schema: format!("test_{}", uuid::Uuid::new_v4().simple()) }
    }

    pub fn open(&self) -> Store {
        self.open_with(StoreOptions::default())
    }

    pub fn open_with(&self, options: StoreOptions) -> Store {
        self.try_open(options).unwrap()
    }

    pub fn try_open(&self, options: StoreOptions) -> Result<Store, forkline::StoreError> {
        match self {
            Self::Sqlite(folder) => Store::open_with(folder.path().join("chats.db"), options),
            Self::Postgres { server, schema } => {
                Store::connect_with(&format!("{server}?schema={schema}"), options)
            }
        }
    }

    pub async fn execute(&self, statements: &str) {
        match self {
            Self::Sqlite(folder) => rusqlite::Connection::open(folder.path().join("chats.db"))
                .and_then(|connection| connection.execute_batch(statements))
                .unwrap(),
            Self::Postgres { .. } => self.client().await.batch_execute(statements).await.unwrap(),
        }
    }

    /// A connection of the test's own to the schema, which it creates if that is missing.
    pub async fn client(&self) -> tokio_postgres::Client {
        let Self::Postgres { server, schema } = self else { panic!("it is not PostgreSQL") };
        let (client, socket) =
            tokio_postgres::connect(server, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(socket);
        let enter = format!("CREATE SCHEMA IF NOT EXISTS {schema}; SET search_path = {schema}");
        client.batch_execute(&enter).await.unwrap();
        client
    }
}
