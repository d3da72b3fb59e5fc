//! Finding questions and replies by their words.

use std::collections::HashSet;
use std::num::NonZeroU32;

use forkline::protocol::{SearchHit, SearchRequest};
use forkline::{Message, Owner, Part, RemoteAgent, Role, SnapshotId, Status};

use crate::support::*;

async fn hits(client: &RemoteAgent, query: impl Into<SearchRequest>) -> Vec<SearchHit> {
    client.search(query).await.unwrap().hits
}

/// A snippet with its marks in brackets.
fn marked(hit: &SearchHit) -> String {
    let spans = hit.snippet.iter();
    spans.map(|it| if it.marked { format!("[{}]", it.text) } else { it.text.clone() }).collect()
}

async fn snippets(client: &RemoteAgent, query: impl Into<SearchRequest>) -> Vec<String> {
    hits(client, query).await.iter().map(marked).collect()
}

/// Starts a chat whose reply is `text`.
async fn reply_with(rig: &Rig, text: &str) -> SnapshotId {
    let turn = rig.chat().send_stream("hold");
    rig.a.held().await.finish(text);
    turn.response().await.unwrap();
    turn.snapshot_id()
}

#[tokio::test]
async fn what_branches_and_variants_share_is_one_hit() {
    let rig = Rig::new();
    let root = reply_with(&rig, "Try a tabby.").await;
    let chat = rig.chat_from(root.clone());
    let [_, continued, _] =
        finished(chat.variants("Siamese", ["test/a", "test/b", "test/c"])).await;
    say(&rig.chat_from(continued.clone()), "More").await;

    let [hit] = &hits(&rig, "tabby").await[..] else { panic!("not one hit") };
    assert_eq!((&hit.snapshot_id, &hit.role, &*hit.title), (&root, &Role::Model, "hold"));
    assert_eq!(Some(&hit.session_id), chat.session_id().as_ref());
    let found = hits(&rig, "siamese").await;
    let questions: Vec<_> = found.iter().filter(|hit| hit.role == Role::User).collect();
    assert_eq!((found.len(), questions.len(), &questions[0].snapshot_id), (4, 1, &continued));

    rig.delete_branch(&continued).await.unwrap();
    assert_eq!(snippets(&rig, "siamese").await.len(), 3);
    assert_eq!(snippets(&rig, "more").await, [""; 0]);
    rig.delete_session(&hit.session_id).await.unwrap();
    assert_eq!(snippets(&rig, "siamese").await, [""; 0]);
}

#[tokio::test]
async fn words_match_whatever_their_accents_case_width_or_script() {
    let rig = Rig::new();
    let texts = [
        "Crème BRÛLE\u{301}E, ＡＢＣ!",
        "我想去北京大学看猫",
        "東京タワーでRustのｶﾞｲﾄﾞを読む",
        "北京 京大",
        "서울에서 🎉",
        "<b>this</b>\n\nOR\0that",
    ];
    for text in texts {
        reply_with(&rig, text).await;
    }
    let cases: [(&str, &[&str]); 16] = [
        ("brulee CREME", &["[Crème] [BRÛLE\u{301}E], ＡＢＣ!"]),
        ("brûle", &[]),
        ("abc", &["Crème BRÛLE\u{301}E, [ＡＢＣ]!"]),
        ("creme rust", &[]),
        ("猫", &["我想去北京大学看[猫]"]),
        ("北京大", &["我想去[北京大]学看猫"]),
        ("北京 京大", &["[北京] [京大]", "我想去[北京大]学看猫"]),
        ("ガイド rust", &["東京タワーで[Rust]の[ｶﾞｲﾄﾞ]を読む"]),
        ("カイト", &[]),
        ("ﾀﾜｰ", &["東京[タワー]でRustのｶﾞｲﾄﾞを読む"]),
        ("🎉 서울", &["[서울]에서 [🎉]"]),
        ("\"this\" OR (that*", &["<b>[this]</b> [OR] [that]"]),
        ("this OR creme", &[]),
        ("-this & !that:* '\\\0", &["<b>[this]</b> OR [that]"]),
        ("\" * ()", &[]),
        ("", &[]),
    ];
    for (query, expected) in cases {
        assert_eq!(snippets(&rig, query).await, expected, "{query}");
    }
    let typed = |query: &str| SearchRequest { prefix: true, ..query.into() };
    assert_eq!(snippets(&rig, typed("abc crè")).await, ["[Crè]me BRÛLE\u{301}E, [ＡＢＣ]!"]);
    assert_eq!(snippets(&rig, typed("crè abc")).await, [""; 0]);
}

#[tokio::test]
async fn a_phrase_ranks_first_and_then_the_text_that_is_most_about_the_words() {
    let rig = Rig::new();
    let filler = "and so on ".repeat(100);
    let best_first = [
        reply_with(&rig, "A red fox").await,
        reply_with(&rig, "fox, fox, red, red").await,
        reply_with(&rig, "The fox is red").await,
        reply_with(&rig, &format!("{filler}the fox is red {filler}")).await,
    ];
    let found = hits(&rig, "red fox").await;
    assert_eq!(Vec::from_iter(found.iter().map(|hit| hit.snapshot_id.clone())), best_first);
    let cut = marked(&found[3]);
    assert!(cut.contains("on the [fox] is [red] and") && cut.len() < 240, "{cut}");
    assert!(cut.starts_with('…') && cut.ends_with('…'), "{cut}");
}

#[tokio::test]
async fn pages_give_every_hit_once_while_chats_come_and_go() {
    let rig = Rig::new();
    let question = |number: usize| format!("common {}", "pad ".repeat(number % 7));
    let turns = (0..330).map(|number| rig.chat().send_stream(question(number))).collect();
    let ids: [_; 330] = finished(turns).await;

    let (mut seen, mut after) = (HashSet::new(), None);
    loop {
        let request = SearchRequest { after, limit: Some(100), .."common".into() };
        let page = rig.search(request).await.unwrap();
        assert_eq!(page.hits.len(), if page.next.is_some() { 100 } else { 60 });
        for hit in &page.hits {
            assert!(seen.insert((hit.snapshot_id.clone(), hit.role == Role::User)), "{hit:?}");
        }
        let Some(next) = page.next else { break };
        after = Some(next);
        say(&rig.chat(), "common and new").await;
        let is_done =
            |id: &&SnapshotId| [true, false].map(|it| seen.contains(&((*id).clone(), it)));
        let done = page.hits.iter().map(|hit| &hit.snapshot_id).find(|id| is_done(id) == [true; 2]);
        rig.delete_branch(done.unwrap()).await.unwrap();
    }
    assert_eq!(HashSet::<_>::from_iter(seen.into_iter().map(|it| it.0)), HashSet::from(ids));
}

#[tokio::test]
async fn a_query_that_is_too_long_and_a_made_up_page_are_refused() {
    let rig = Rig::new();
    assert_eq!(hits(&rig, &*"猫".repeat(500)).await, []);
    let error = rig.search(&*"a".repeat(501)).await.unwrap_err();
    assert!(error.status == Status::InvalidArgument && error.message.contains("500"), "{error}");
    for after in ["", "1.2.3", "1.-9223372036854775808.1.1", "2.1.-1.1"] {
        let request = SearchRequest { after: Some(after.into()), .."cat".into() };
        assert_eq!(rig.search(request).await.unwrap_err().status, Status::InvalidArgument);
    }
}

#[tokio::test]
async fn every_way_of_storing_text_makes_it_findable_from_another_process() {
    let database = Database::new();
    let (rig, other) = (Rig::on(database.open()), Rig::on(database.open()));
    let chat = rig.chat();
    let stopped = chat.send_stream("hold on");
    let call = rig.a.held().await;
    assert_eq!(snippets(&other, "hold").await, ["[hold] on"]);
    call.write("Halfway");
    streamed(&stopped, "Halfway").await;
    rig.abort(&stopped.snapshot_id()).await.unwrap();
    assert_eq!(snippets(&other, "halfway").await, ["[Halfway]"]);

    rig.chat().send("fail").await.unwrap_err();
    assert_eq!(snippets(&other, "far").await, ["so [far]"]);
    let edited = chat.edit_reply(&stopped.snapshot_id(), "Edited").await.unwrap();
    assert_eq!(snippets(&other, "edited").await, ["[Edited]"]);

    let bob = other.agent.client_for(Owner::new("bob"));
    say(&bob.chat(), "Hello").await;
    assert_eq!(snippets(&bob, "edited").await, [""; 0]);
    let share = rig.share(edited.snapshot_id().unwrap()).await.unwrap();
    let copy = bob.continue_shared(&share.token).await.unwrap();
    let [hit] = &hits(&bob, "edited").await[..] else { panic!("not one hit") };
    assert_eq!(Some(&hit.snapshot_id), copy.snapshot_id().as_ref());
    assert_eq!(hits(&rig, "edited").await.len(), 1);
    assert_eq!(database.open().check().await.unwrap().problems, [""; 0]);
}

#[tokio::test]
async fn media_is_not_searched_but_the_text_beside_it_is() {
    let rig = Rig::new();
    let image = Part::media("data:image/png;base64,c2VjcmV0", "image/png");
    let parts = vec![Part::text("before"), image, Part::text("after")];
    rig.chat().send(Message::new(Role::User, parts)).await.unwrap();
    assert_eq!(snippets(&rig, "after").await, ["before [after]"]);
    assert_eq!(snippets(&rig, "c2VjcmV0").await, [""; 0]);
}

#[tokio::test]
async fn huge_messages_and_huge_words_are_found() {
    let rig = Rig::new();
    let words: String = (0..40_000).map(|number| format!("{number:030} ")).collect();
    let long_word = "é".repeat(60) + &"z".repeat(40_000);
    let id = reply_with(&rig, &format!("aardvark {words} {long_word} zebra")).await;
    reply_with(&rig, &"e".repeat(70)).await;

    for query in ["aardvark zebra", &format!("zebra {:030}", 20_000), &long_word[..500]] {
        let found = hits(&rig, query).await;
        assert_eq!(Vec::from_iter(found.iter().map(|hit| &hit.snapshot_id)), [&id], "{query}");
        assert!(marked(&found[0]).len() < 300 && marked(&found[0]).contains('['));
    }
    assert_eq!(hits(&rig, "aardvark yak").await, []);
    rig.delete_branch(&id).await.unwrap();
    assert_eq!(hits(&rig, "zebra").await, []);
}

#[tokio::test]
async fn a_hit_in_a_hidden_snapshot_opens_at_the_first_that_is_shown() {
    let rig = Rig::with(|agent| agent.max_chain_length(NonZeroU32::new(2).unwrap()));
    let chat = rig.chat();
    let mut ids = Vec::new();
    for text in ["oldest", "2", "3", "4", "5"] {
        ids.push(say(&chat, text).await);
    }
    let found = hits(&rig, "oldest").await;
    let places: Vec<_> = found.iter().map(|it| (&it.snapshot_id, it.hidden_id.as_ref())).collect();
    assert_eq!(places, [(&ids[3], Some(&ids[0])); 2]);
    assert_eq!(rig.stored_texts(&ids[3]).await[0], "oldest");
}

#[tokio::test]
async fn a_check_finds_an_index_that_disagrees_with_its_entries() {
    let damages = [
        ("UPDATE search_entries SET scope = 9 WHERE input = 1", "an input has no search entry"),
        ("DELETE FROM search_entries WHERE snapshot = 1", "an output has no search entry"),
        ("DELETE FROM search_entries WHERE input = 1", "has words of no entry"),
        ("INSERT INTO search_entries (scope, input) VALUES (1, 9)", "is of no input or output"),
        ("", "lacks an entry"),
    ];
    for (damage, expected) in damages {
        let database = Database::new();
        let rig = Rig::on(database.open());
        say(&rig.chat(), "word").await;
        assert_eq!(hits(&rig, "word").await.len(), 2);
        let damage = match (damage, &database) {
            ("", Database::Sqlite(_)) => {
                "INSERT INTO search_index (search_index) VALUES ('delete-all')"
            }
            ("", _) => "DELETE FROM search_index",
            _ => damage,
        };
        database.execute(damage).await;
        let problems = database.open().check().await.unwrap().problems;
        assert!(problems.iter().any(|it| it.contains(expected)), "{damage}: {problems:?}");
    }
}

#[tokio::test]
async fn turns_are_found_in_a_sqlite_store_that_cannot_be_written() {
    let database = Database::Sqlite(tempfile::tempdir().unwrap());
    let rig = Rig::on(database.open());
    say(&rig.chat(), "waiting").await;
    say(&rig.chat(), "other").await;
    let refusal = "CREATE TRIGGER refusal BEFORE UPDATE ON search_entries
                   BEGIN SELECT raise(ABORT, 'full'); END";
    database.execute(refusal).await;
    assert_eq!(snippets(&rig, "waiting").await, ["[waiting]", "a: [waiting]"]);
}
