//! A diff turns one document into the other, and any patch leaves a document that can be read back.

#![no_main]

use forkline_protocol::{PatchOp, apply_patch, diff};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((first, second)) = text.split_once('\n') else { return };
    let Ok(before) = serde_json::from_str::<Value>(first) else { return };
    if let Ok(after) = serde_json::from_str(second) {
        check_diff(&before, &after);
    }
    if let Ok(patch) = serde_json::from_str::<Vec<PatchOp>>(second) {
        let mut after = before.clone();
        // A stream may send the same step again and again.
        if (0..64).all(|_| apply_patch(&mut after, &patch).is_ok()) {
            assert_eq!(serde_json::from_str::<Value>(&after.to_string()).unwrap(), after);
            check_diff(&before, &after);
        }
    }
});

fn check_diff(before: &Value, after: &Value) {
    let patch = diff(before, after);
    assert_eq!(patch.is_empty(), before == after);
    let sent: Vec<PatchOp> = serde_json::from_value(serde_json::to_value(patch).unwrap()).unwrap();
    let mut patched = before.clone();
    apply_patch(&mut patched, &sent).unwrap();
    assert_eq!(&patched, after);
}
