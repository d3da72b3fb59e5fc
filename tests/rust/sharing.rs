//! Share tokens, and copying what they show.

use forkline::{Artifact, Owner, SnapshotId, Status, TurnResult};

use crate::support::*;

#[tokio::test]
async fn a_token_shows_one_history_and_nothing_later_or_beside_it() {
    let rig = Rig::new();
    let chat = rig.chat();
    let a = say(&chat, "A").await;
    let b = say(&chat, "B").await;
    say(&rig.chat_from(a), "C").await;
    let token = rig.share(&b).await.unwrap().token;
    say(&chat, "later").await;

    let reader = rig.agent.client_for(Owner::new("reader"));
    assert_eq!(
        texts(&reader.get_shared(&token).await.unwrap().messages),
        ["A", "a: A", "B", "a: B"]
    );
    for id in [b, SnapshotId::from(token.as_str())] {
        assert_eq!(reader.get_snapshot(id.clone()).await.unwrap(), None);
        assert_eq!(reader.chat_from(id).send("append").await.unwrap_err().status, Status::NotFound);
    }
    assert_eq!(reader.get_snapshot(chat.session_id().unwrap()).await.unwrap(), None);
}

#[tokio::test]
async fn a_share_ends_when_its_owner_revokes_it_or_deletes_the_snapshot() {
    let rig = Rig::new();
    let id = say(&rig.chat(), "A").await;
    let (revoked, deleted) = (rig.share(&id).await.unwrap(), rig.share(&id).await.unwrap());
    let reader = rig.agent.client_for(Owner::new("reader"));
    assert_eq!(reader.unshare(&revoked.token).await.unwrap_err().status, Status::NotFound);
    assert_eq!(reader.shares().await.unwrap(), []);

    rig.unshare(&revoked.token).await.unwrap();
    assert_eq!(rig.shares().await.unwrap(), std::slice::from_ref(&deleted));
    assert_eq!((&deleted.snapshot_id, deleted.title.as_str()), (&id, "A"));
    reader.get_shared(&deleted.token).await.unwrap();
    rig.delete_branch(&id).await.unwrap();
    assert_eq!(rig.shares().await.unwrap(), []);
    for token in [&revoked.token, &deleted.token, "guess\0"] {
        assert_eq!(reader.get_shared(token).await.unwrap_err().status, Status::NotFound);
        assert_eq!(reader.continue_shared(token).await.unwrap_err().status, Status::NotFound);
    }
}

#[tokio::test]
async fn a_running_turn_cannot_be_shared() {
    let rig = Rig::new();
    let turn = rig.chat().send_stream("hold");
    let _call = rig.a.held().await;
    assert!(rig.share(&turn.snapshot_id()).await.unwrap_err().message.contains("still running"));
}

#[tokio::test]
async fn continuing_a_share_copies_its_history_without_the_custom_state() {
    let rig = Rig::with(|agent| {
        agent.custom(|turn| async move {
            turn.update_state(|count: &mut u32| *count += 1)?;
            turn.add_artifact(Artifact::text("note", "seen"))?;
            turn.generate().await.map(|_| TurnResult::default())
        })
    });
    let chat = rig.chat();
    say(&chat, "A").await;
    let last = say(&chat, "B").await;
    let token = rig.share(&last).await.unwrap().token;

    let reader = rig.agent.client_for(Owner::new("reader"));
    let copy = reader.continue_shared(&token).await.unwrap();
    assert_eq!((copy.messages(), copy.artifacts()), (chat.messages(), chat.artifacts()));
    assert_eq!((copy.state(), copy.branch().snapshots().len()), (None, 2));
    assert_ne!(copy.session_id(), chat.session_id());

    say(&copy, "C").await;
    assert_eq!((rig.head(&chat).await, rig.snapshot_count(&chat).await), (last, 2));
    rig.delete_session(&chat.session_id().unwrap()).await.unwrap();
    let kept = reader.get_snapshot(copy.session_id().unwrap()).await.unwrap().unwrap();
    assert_eq!(texts(&kept.state.messages), ["A", "a: A", "B", "a: B", "C", "a: C"]);
}
