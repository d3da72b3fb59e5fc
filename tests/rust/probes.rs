//! Readiness follows the store.

use forkline::Store;

use crate::support::Rig;

#[tokio::test]
async fn a_server_is_not_ready_while_its_store_fails() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chats.db");
    let probes = forkline::probes(vec![Rig::on(Store::open(&path).unwrap()).agent]);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, probes).into_future());
    let http = reqwest::Client::builder().tls_certs_only([]).no_proxy().build().unwrap();
    let status = async |path| http.get(format!("{url}{path}")).send().await.unwrap().status();
    let database = rusqlite::Connection::open(&path).unwrap();

    assert_eq!(status("/readyz").await, 200);
    database.execute_batch("ALTER TABLE scopes RENAME TO hidden").unwrap();
    assert_eq!(status("/readyz").await, 503);
    assert_eq!(status("/healthz").await, 200);
    database.execute_batch("ALTER TABLE hidden RENAME TO scopes").unwrap();
    assert_eq!(status("/readyz").await, 200);
}
