//! What one owner can learn of another's chats, or do to them: nothing, at any endpoint.

use std::future::ready;

use forkline::protocol::Endpoint::{self, *};
use forkline::{Api, ApiError, Auth, Owner, Status};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::support::Rig;

/// Whether a request reaches Ann's chat when somebody else sends it.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// It is answered as if Ann did not exist.
    OwnerOnly,
    /// Its answer has nothing of any owner's.
    Nobody,
    /// It presents Ann's token.
    TokenHolder,
}

/// Ann's session `chat` has the variants `one` and `two`, and `running` after `one`.
fn table(token: &Value) -> Vec<(Endpoint, Reach, Value)> {
    use Reach::*;
    let hello = json!({"message": {"role": "user", "content": [{"text": "Hello"}]}});
    let fan = |entry: Value| json!({"input": hello, "entries": [entry]});
    let replay = |onto| json!({"from": "one", "to": "one", "onto": onto, "snapshotIds": ["new"]});
    let (snapshot, session) = (json!({"snapshotId": "one"}), json!({"sessionId": "chat"}));
    let reply = json!({"role": "model", "content": [{"text": "Mine"}]});
    let beside = |key: &str, value| json!({"entries": [{"snapshotId": "new", "base": {"beside": "one"}, key: value}]});
    let genkit_snapshot = json!({
        "snapshotId": "one", "sessionId": "chat", "createdAt": "2026-01-01T00:00:00.000Z",
        "state": {"messages": [hello["message"], reply]},
    });
    let private = [
        (GetSnapshot, snapshot.clone()),
        (GetSnapshot, session.clone()),
        (Abort, json!({"snapshotId": "running"})),
        (Fan, fan(json!({"snapshotId": "new", "base": {"after": "one"}}))),
        (
            Fan,
            json!({"input": hello, "sessionId": "chat", "entries": [{"snapshotId": "new", "base": "head"}]}),
        ),
        (
            Fan,
            json!({"input": hello, "sessionId": "other", "entries": [{"snapshotId": "running", "base": "root"}]}),
        ),
        (Fan, beside("model", json!("test/b"))),
        (Fan, beside("merge", json!(["one", "two"]))),
        (Fan, beside("reply", reply)),
        (Attach, json!({"snapshotIds": ["running"]})),
        (Attach, json!({"snapshotIds": ["one"]})),
        (Replay, replay(None)),
        (Replay, replay(Some("two"))),
        (Pick, json!({"snapshotId": "two"})),
        (History, json!({"to": snapshot})),
        (History, json!({"to": session})),
        (Tree, session.clone()),
        (Siblings, json!({"snapshotIds": ["one"]})),
        (Compare, json!({"a": "one", "b": "two"})),
        (Sessions, json!({})),
        (Search, json!({"query": "secret"})),
        (RenameSession, json!({"sessionId": "chat", "title": "Mine"})),
        (DeleteBranch, snapshot.clone()),
        (DeleteSession, session.clone()),
        (Share, snapshot.clone()),
        (Shares, json!({})),
        (Export, json!({"format": "forkline"})),
        (Export, json!({"format": "dpo-trl", "sessionId": "chat"})),
        (Export, json!({"format": "forkline", "snapshotId": "one"})),
        (Unshare, json!({"token": token})),
    ];
    let others = [
        (Turn, OwnerOnly, json!({"data": hello, "init": snapshot})),
        (Turn, OwnerOnly, json!({"data": hello, "init": session})),
        (Import, OwnerOnly, genkit_snapshot),
        (Info, Nobody, json!({"data": {}})),
        (GetShared, TokenHolder, json!({"data": {"token": token}})),
        (CopyShared, TokenHolder, json!({"data": {"token": token}})),
    ];
    let private = private.map(|(endpoint, data)| (endpoint, OwnerOnly, json!({"data": data})));
    private.into_iter().chain(others).collect()
}

/// A server whose users name themselves in a header.
struct Server {
    rig: Rig,
    url: String,
    http: reqwest::Client,
}

impl Server {
    async fn start() -> Self {
        let auth = Auth::custom(|request| {
            let user = request.headers.get("user").map(|user| user.to_str().unwrap().to_owned());
            ready(user.ok_or(ApiError::new(Status::Unauthenticated, "who are you?")))
        });
        let rig = Rig::new();
        let http = reqwest::Client::builder().tls_certs_only([]).no_proxy().build().unwrap();
        Self { url: rig.serve_with(Api::default().auth(auth)).await, rig, http }
    }

    async fn post(
        &self,
        user: Option<&str>,
        endpoint: Endpoint,
        body: &Value,
    ) -> reqwest::Response {
        let url = format!("{}{}?newSnapshotId=new&early=true", self.url, endpoint.path());
        let request = self.http.post(url).body(body.to_string());
        user.iter()
            .fold(request, |request, user| request.header("user", *user))
            .send()
            .await
            .unwrap()
    }

    /// The status, and the JSON of the body or of each frame, without times.
    async fn answer(&self, user: &str, endpoint: Endpoint, body: &Value) -> (u16, Vec<Value>) {
        let response = self.post(Some(user), endpoint, body).await;
        let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
        let lines = text.lines().filter(|line| !line.is_empty());
        let json =
            lines.map(|line| serde_json::from_str(line.trim_start_matches("data: ")).unwrap());
        (status, json.map(timeless).collect())
    }

    async fn as_ann(&self, endpoint: Endpoint, data: Value) -> Vec<Value> {
        let (status, answer) = self.answer("ann", endpoint, &json!({"data": data})).await;
        assert_eq!(status, 200, "{answer:?}");
        answer
    }

    /// Her head, title, snapshots and their statuses, and shares.
    async fn all_of_anns(&self) -> [Vec<Value>; 2] {
        [
            self.as_ann(Tree, json!({"sessionId": "chat"})).await,
            self.as_ann(Shares, json!({})).await,
        ]
    }
}

fn timeless(json: Value) -> Value {
    let is_time = |key: &str| key.ends_with("At") || key.ends_with("Ms");
    match json {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(key, _)| !is_time(key))
            .map(|(key, it)| (key, timeless(it)))
            .collect(),
        Value::Array(items) => items.into_iter().map(timeless).collect(),
        other => other,
    }
}

async fn try_row(row: usize) {
    let (server, without_ann) = (Server::start().await, Server::start().await);
    let fan = |text: &str, entries: Value| {
        let input = json!({"message": {"role": "user", "content": [{"text": text}]}});
        json!({"input": input, "sessionId": "chat", "entries": entries})
    };
    let variants = ["one", "two"].map(|id| json!({"snapshotId": id, "base": "root"}));
    server.as_ann(Fan, fan("My secret", json!(variants))).await;
    let running = fan("hold", json!([{"snapshotId": "running", "base": {"after": "one"}}]));
    server.post(Some("ann"), Fan, &json!({"data": running})).await;
    let reply = server.rig.a.held().await;
    let share = server.as_ann(Share, json!({"snapshotId": "one"})).await;
    let (endpoint, reach, body) = table(&share[0]["result"]["token"]).remove(row);
    let before = server.all_of_anns().await;

    let (bobs, unknown) = tokio::join!(
        server.answer("bob", endpoint, &body),
        without_ann.answer("bob", endpoint, &body)
    );

    assert_eq!(server.all_of_anns().await, before, "{endpoint:?} {body}");
    reply.finish("Undisturbed");
    let ann = server.rig.agent.client_for(Owner::new("user:ann"));
    assert_eq!(ann.attach(&"running".into()).response().await.unwrap().text(), "Undisturbed");
    if reach == Reach::TokenHolder {
        assert_eq!((bobs.0, unknown.0), (200, 404), "{endpoint:?}");
        return;
    }
    assert_eq!(bobs, unknown, "{endpoint:?} {body}");
    // A row that not even Ann can use would prove nothing.
    let before = server.all_of_anns().await;
    let anns = server.answer("ann", endpoint, &body).await;
    let is_same = anns == unknown && server.all_of_anns().await == before;
    assert_eq!(is_same, reach == Reach::Nobody, "{endpoint:?} {body}: {anns:?}");
}

#[tokio::test]
async fn every_endpoint_answers_a_second_owner_as_if_the_first_did_not_exist() {
    let table = table(&Value::Null);
    for endpoint in Endpoint::ALL {
        assert!(table.iter().any(|row| row.0 == *endpoint), "{endpoint:?} is not in the table");
    }
    stream::iter(0..table.len()).for_each_concurrent(2, try_row).await;
}

#[tokio::test]
async fn only_reading_a_share_needs_no_sign_in() {
    let server = Server::start().await;
    for &endpoint in Endpoint::ALL {
        let response = server.post(None, endpoint, &json!({"data": {"token": "0"}})).await;
        let status = if endpoint == GetShared { 404 } else { 401 };
        assert_eq!(response.status(), status, "{endpoint:?}");
    }
}

#[tokio::test]
async fn a_user_named_like_the_local_owner_is_another_owner() {
    let server = Server::start().await;
    server.rig.chat().send("Hello").await.unwrap();
    let (_, answer) = server.answer(Owner::default().id(), Sessions, &json!({"data": {}})).await;
    assert_eq!(answer[0]["result"]["sessions"], json!([]));
}

#[tokio::test]
async fn a_client_that_was_refused_has_every_feature_once_it_signs_in() {
    let server = Server::start().await;
    let user = std::sync::Arc::new(std::sync::OnceLock::<String>::new());
    let signed_in = user.clone();
    let client = forkline::RemoteAgent::over(
        forkline::client::Http::new(&server.url).headers_from(move || {
            ready(Ok(signed_in.get().map(|it| ("user".into(), it.clone())).into_iter().collect()))
        }),
    );
    assert_eq!(client.info().await.unwrap_err().status, Status::Unauthenticated);
    for turn in client.chat().variants("Hello", 2) {
        assert_eq!(turn.response().await.unwrap_err().status, Status::Unauthenticated);
    }
    user.set("ann".into()).unwrap();
    assert_eq!(client.info().await.unwrap().unwrap().models.len(), 3);
}
