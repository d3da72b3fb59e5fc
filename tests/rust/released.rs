//! What each release stored must open whole in every later one. `tests/released` has a folder for
//! each release, with a store and an export that it made. Those files never change.

use std::fs;
use std::path::{Path, PathBuf};

use forkline::protocol::{ExportFormat, SessionsRequest};
use forkline::{
    Artifact, Message, Owner, Part, Role, SnapshotId, SnapshotStatus, Store, TurnResult,
};
use serde_json::{Value, json};

use crate::support::*;

fn released() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("released")
}

/// Each release's folder.
fn releases() -> Vec<PathBuf> {
    let folders = fs::read_dir(released()).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = folders.collect();
    assert!(!folders.is_empty());
    folders
}

async fn assert_holds_the_story(rig: &Rig) {
    let sessions = rig.sessions(SessionsRequest::default()).await.unwrap().sessions;
    assert_eq!(Vec::from_iter(sessions.iter().map(|it| &*it.title)), ["Cats"]);
    let tree = rig.tree(&"cats".into()).await.unwrap();
    let shape: Vec<_> = tree.nodes.iter().map(|it| (it.status.as_str(), it.picked)).collect();
    let done = ("completed", false);
    assert_eq!(
        shape,
        [done, done, ("completed", true), ("failed", false), ("aborted", false), done]
    );

    let head = rig.stored(&tree.head).await;
    let asked =
        ["Hello", "a: Hello", "猫の名前は?", "b: 猫の名前は?", "hold", "Half", "Café", "a: Café"];
    assert_eq!(
        (head.status, texts(&head.state.messages)),
        (SnapshotStatus::Completed, asked.map(String::from).into())
    );
    assert_eq!(
        head.state.messages[6].content[1].media.as_ref().unwrap().url,
        "data:image/png;base64,AA=="
    );
    assert_eq!(head.state.custom, Some(json!({"messages": 7})));
    assert_eq!(head.state.artifacts, [Artifact::text("notes", "7 so far")]);

    let pairs = String::from_utf8(exported(rig, ExportFormat::DpoTrl).await).unwrap();
    let pair: Value = serde_json::from_str(&pairs).unwrap();
    assert_eq!(pair["rejected"][0]["content"], "a: 猫の名前は?");
    for (query, hits) in [("名前", 3), ("cafe", 2), ("forgotten", 0)] {
        assert_eq!(rig.search(query).await.unwrap().hits.len(), hits, "{query}");
    }
    let next = say(&rig.chat_from(tree.head.clone()), "More").await;
    assert_eq!(rig.stored_texts(&next).await.len(), asked.len() + 2);
}

#[tokio::test]
async fn the_sqlite_store_of_every_release_opens_whole() {
    for release in releases() {
        let folder = tempfile::tempdir().unwrap();
        fs::copy(release.join("chats.db"), folder.path().join("chats.db")).unwrap();
        let store = Store::open(folder.path().join("chats.db")).unwrap();
        assert_eq!(store.check().await.unwrap().problems, [""; 0]);
        let rig = Rig::on(store);
        assert_holds_the_story(&rig).await;

        let token = rig.shares().await.unwrap().remove(0).token;
        assert_eq!(texts(&rig.get_shared(&token).await.unwrap().messages), ["Hello", "a: Hello"]);
        let ann = rig.agent.client_for(Owner::new("jwt:ann"));
        assert_eq!(ann.search("Ann").await.unwrap().hits.len(), 2);
    }
}

#[tokio::test]
async fn the_export_of_every_release_imports_whole() {
    for release in releases() {
        let rig = Rig::new();
        let report = rig.import(&*release.join("export.jsonl"), drop).await.unwrap();
        assert_eq!((report.failures, report.notes), (vec![], vec![]));
        assert_holds_the_story(&rig).await;
    }
}

#[tokio::test]
#[ignore = "run it once for each release"]
async fn write_the_sqlite_store_and_the_export_of_this_release() {
    let (release, folder) =
        (released().join(env!("CARGO_PKG_VERSION")), tempfile::tempdir().unwrap());
    fs::create_dir(&release).expect("this release has no files yet");
    let path = folder.path().join("chats.db");
    let rig = Rig::without_store(|agent| {
        agent.store(Store::open(&path).unwrap()).custom(|turn| async move {
            let count = turn.messages().len();
            turn.update_state(|state: &mut Value| *state = json!({"messages": count}))?;
            turn.add_artifact(Artifact::text("notes", format!("{count} so far")))?;
            turn.generate().await?;
            Ok(TurnResult::default())
        })
    });
    let chat = rig.chat_from(forkline::SessionId::from("cats"));
    rig.share(&say(&chat, "Hello").await).await.unwrap();
    let [_, picked]: [SnapshotId; 2] =
        finished(chat.variants("猫の名前は?", on(&["a", "b"]))).await;
    chat.pick(&picked).await.unwrap();
    chat.send("fail").await.unwrap_err();
    let stopped = chat.send_stream("hold");
    let reply = rig.a.held().await;
    reply.write("Half");
    streamed(&stopped, "Half").await;
    chat.abort().await.unwrap();
    let image = Part::media("data:image/png;base64,AA==", "image/png");
    chat.send(Message::new(Role::User, vec![Part::text("Café"), image])).await.unwrap();
    rig.delete_branch(&say(&chat, "Forgotten").await).await.unwrap();
    rig.rename_session(&"cats".into(), "Cats").await.unwrap();
    say(&rig.agent.client_for(Owner::new("jwt:ann")).chat(), "I am Ann").await;

    fs::write(release.join("export.jsonl"), exported(&rig, ExportFormat::Forkline).await).unwrap();
    Store::backup(&path, release.join("chats.db")).unwrap();
}
