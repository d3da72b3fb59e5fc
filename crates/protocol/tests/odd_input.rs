//! Inputs that break a property of the fuzz targets unless they are handled.

use forkline_protocol::*;
use serde_json::{Value, from_value, json};

/// The document once `patch` has been applied so often that it is refused, and why it was.
fn repeated_until_refused(patch: Value, at_most: usize) -> (Value, String) {
    let (mut document, patch) = (json!({}), from_value::<Vec<PatchOp>>(patch).unwrap());
    let error = (0..at_most).find_map(|_| apply_patch(&mut document, &patch).err());
    (document, error.expect("it was never refused").to_string())
}

#[test]
fn a_patch_cannot_nest_a_document_deeper_than_json_is_read() {
    let deep_add = json!({"op": "add", "path": "/a".repeat(127), "value": []});
    let wrapping = |op| json!({"op": op, "from": "", "path": "/a"});
    for step in [deep_add, wrapping("move"), wrapping("copy")] {
        let (document, error) = repeated_until_refused(json!([step]), 200);
        assert!(error.contains("too deep"), "{error}");
        assert_eq!(parse_json::<Value>(&document.to_string()).unwrap(), document);
    }
}

#[test]
fn copies_cannot_double_a_document_without_end() {
    let copy = |path| json!({"op": "copy", "from": "", "path": path});
    let (_, error) = repeated_until_refused(json!([copy("/a"), copy("/b")]), 13);
    assert!(error.contains("too large"), "{error}");
}

#[test]
fn a_shared_message_has_one_role_however_it_is_read() {
    for json in [r#"{"role":"\u0075ser"}"#, r#"{"role":"user","content":5}"#] {
        let message: SharedMessage = parse_json(json).unwrap();
        assert_eq!([message.role(), message.to_message().role], [Role::User, Role::User]);
    }
}

#[test]
fn a_message_that_was_read_from_several_lines_fits_in_a_frame() {
    let json = "{\"result\":{\"message\":{\"role\":\"user\",\r\n\"content\":[]}}}";
    let frame: Frame = parse_json(json).unwrap();
    let (mut body, mut read_back) = (Vec::new(), Vec::new());
    frame.write(&mut body);
    FrameDecoder::default().feed(&body, |frame| read_back.push(frame)).unwrap();
    assert_eq!(read_back, [frame]);
}
