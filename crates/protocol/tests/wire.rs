//! The careful writer and the tolerant reader.

use forkline_protocol::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, from_value, json, to_value};

fn decode(reads: &[&[u8]]) -> Vec<Frame> {
    let (mut decoder, mut frames) = (FrameDecoder::default(), Vec::new());
    for read in reads {
        decoder.feed(read, |frame| frames.push(frame)).unwrap();
    }
    decoder.finish(|frame| frames.push(frame));
    frames
}

fn text_chunk(text: &str) -> AgentStreamChunk {
    ModelChunk::new(Role::Model, 0, vec![Part::text(text)]).into()
}

fn text_frame(text: &str) -> Frame {
    Frame { message: Some(text_chunk(text)), ..Frame::default() }
}

const CHUNK: &str =
    r#"{"message":{"modelChunk":{"role":"model","index":0,"content":[{"text":"hé😀"}]}}}"#;

#[test]
fn a_character_split_across_reads_stays_whole() {
    let body = format!("data: {CHUNK}\n\n").into_bytes();
    for cut in 0..=body.len() {
        assert_eq!(decode(&[&body[..cut], &body[cut..]]), [text_frame("hé😀")], "cut at {cut}");
    }
}

#[test]
fn every_spelling_of_a_frame_reads_the_same() {
    for body in [
        format!("data:{CHUNK}\n\n"),
        format!("data: {CHUNK}\r\n\r\n"),
        format!(": ping\n\ndata: {CHUNK}\n\n"),
        format!("id: 1\nevent: message\ndata: {CHUNK}\n\n"),
        format!("data:\n\ndata: {CHUNK}"),
    ] {
        assert_eq!(decode(&[body.as_bytes()]), [text_frame("hé😀")], "{body:?}");
    }
}

#[test]
fn half_a_frame_at_the_end_is_no_frame() {
    assert_eq!(decode(&[br#"data: {"result":{"finishRea"#]), []);
}

#[test]
fn an_unreadable_frame_is_an_error() {
    let error = FrameDecoder::default().feed(b"data: {bad\n\n", |_| ()).unwrap_err();
    assert!(error.message.contains("unreadable frame"), "{error}");
}

#[test]
fn a_written_frame_is_one_line_of_ascii() {
    let mut body = Vec::new();
    text_frame("hé😀\n\u{2028}").write(&mut body);
    let expected = r#"data: {"message":{"modelChunk":{"role":"model","index":0,"content":[{"text":"h\u00e9\ud83d\ude00\n\u2028"}]}}}"#;
    assert_eq!(String::from_utf8(body.clone()).unwrap(), format!("{expected}\n\n"));
    assert_eq!(decode(&[&body]), [text_frame("hé😀\n\u{2028}")]);
}

#[test]
fn an_error_reads_the_same_however_it_is_wrapped() {
    let bare = r#"{"status":"NOT_FOUND","message":"gone"}"#;
    let expected = ApiError::new(Status::NotFound, "gone");
    for body in [
        format!("error: {{\"error\":{bare}}}\n\n"),
        format!("data: {{\"error\":{bare}}}\n\n"),
        format!("data: {{\"error\":{{\"error\":{bare}}}}}\n\n"),
    ] {
        assert_eq!(decode(&[body.as_bytes()])[0].error.as_ref(), Some(&expected), "{body}");
    }
    for body in [bare, r#"{"error":"gone"}"#, r#""gone""#, "gone\n"] {
        assert_eq!(ApiError::from_http(404, body), expected, "{body}");
    }
    assert_eq!(
        ApiError::from_http(400, "failed precondition\n").status,
        Status::FailedPrecondition
    );
    assert_eq!(ApiError::from_http(418, "").message, "the server answered with HTTP 418");
}

#[test]
fn the_oddities_of_go_and_python_are_absorbed() {
    let chunk = json!({
        "modelChunk": {"index": 1.0, "content": null, "new": 1},
        "customPatch": [{"op": "add", "path": "/a"}, {"op": "remove", "path": "/b", "value": null}],
        "turnEnd": {"finishReason": "tired"},
    });
    let written = json!({
        "modelChunk": {"role": "model", "index": 1, "content": []},
        "customPatch": [{"op": "add", "path": "/a", "value": null}, {"op": "remove", "path": "/b"}],
        "turnEnd": {"finishReason": "tired"},
    });
    assert_eq!(to_value(from_value::<AgentStreamChunk>(chunk).unwrap()).unwrap(), written);

    for parent in ["", "a"] {
        let snapshot =
            json!({"snapshotId": "a", "parentId": parent, "state": null, "status": null});
        let snapshot: SessionSnapshot = from_value(snapshot).unwrap();
        assert_eq!((snapshot.parent(), &snapshot.status), (None, &SnapshotStatus::Completed));
    }
}

#[test]
fn only_a_message_of_one_bare_text_is_plain() {
    let tricky = r#"a"}]},{"text":"b\"#;
    let plain = SharedMessage::from(Message::user(tricky));
    assert_eq!(plain.plain_text(), Some((Role::User, json!(tricky).to_string().as_str())));
    for parts in [vec![Part::text("a"), Part::text("b")], vec![Part::text("a").with_meta("k", "v")]]
    {
        assert_eq!(SharedMessage::from(Message::new(Role::Model, parts)).plain_text(), None);
    }
}

#[test]
fn a_restarted_stream_adds_only_what_is_new() {
    let mut seen = Seen::default();
    let mut passed = |chunks: &[&str]| -> Vec<String> {
        seen.restart();
        let new = chunks.iter().filter_map(|text| seen.filter(text_chunk(text)));
        new.map(|chunk| chunk.model_chunk.unwrap().content.text()).collect()
    };
    assert_eq!(passed(&["a", "é", "c"]), ["a", "é", "c"]);
    assert_eq!(passed(&["aé"]), [""; 0]);
    assert_eq!(passed(&["aé", "cd", "ef"]), ["d", "ef"]);
}

fn patched(mut document: Value, patch: Value) -> Result<Value, PatchError> {
    apply_patch(&mut document, &from_value::<Vec<PatchOp>>(patch).unwrap()).map(|()| document)
}

#[test]
fn a_patch_is_applied_as_leniently_as_genkit_does() {
    let patch = json!([
        {"op": "add", "path": "/new/a~1b", "value": 1},
        {"op": "remove", "path": "/missing/too"},
        {"op": "add", "path": "/list/-", "value": 3},
        {"op": "add", "path": "/list/0", "value": 0},
        {"op": "replace", "path": "/list/1", "value": "one"},
        {"op": "copy", "from": "/list/0", "path": "/zero"},
        {"op": "move", "from": "/zero", "path": "/moved"},
        {"op": "test", "path": "/moved", "value": 0},
    ]);
    let expected = json!({"new": {"a/b": 1}, "list": [0, "one", 2, 3], "moved": 0});
    assert_eq!(patched(json!({"list": [1, 2]}), patch), Ok(expected));
    assert!(
        patched(json!({}), json!([{"op": "add", "path": "/__proto__/x", "value": 1}])).is_err()
    );
    assert!(patched(json!({"a": 1}), json!([{"op": "test", "path": "/a", "value": 2}])).is_err());
}

#[test]
fn a_diff_appends_with_a_dash() {
    let patch = diff(&json!({"list": [1]}), &json!({"list": [1, 2]}));
    assert_eq!(to_value(patch).unwrap(), json!([{"op": "add", "path": "/list/-", "value": 2}]));
}

fn any_json() -> impl Strategy<Value = Value> {
    let key = prop::sample::select(vec!["a", "b", "", "-", "0", "x/~y", "constructor"]);
    let leaf = prop_oneof![Just(Value::Null), (0..3).prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        let field = (key.clone().prop_map(String::from), inner.clone());
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            prop::collection::vec(field, 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Config::default() })]

    #[test]
    fn a_diff_turns_one_value_into_the_other(before in any_json(), after in any_json()) {
        prop_assert_eq!(patched(before.clone(), to_value(diff(&before, &after)).unwrap()), Ok(after));
    }
}
