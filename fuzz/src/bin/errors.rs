//! Any body reads as an error that says something, and repairing JSON changes no valid JSON.

#![no_main]

use forkline_protocol::{ApiError, Status, parse_json};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|body: &str| {
    for code in [200, 404, 503] {
        let error = ApiError::from_http(code, body);
        assert!(!error.message.is_empty());
        assert_eq!(ApiError::from_http(code, &serde_json::to_string(&error).unwrap()), error);
    }

    let own = ApiError::new(Status::DataLoss, format!("cause: {body}"));
    assert_eq!(ApiError::from_http(500, &serde_json::to_string(&own).unwrap()), own);

    // The lone surrogate has the whole text repaired. The brackets add a level of nesting.
    if let Ok([value]) = serde_json::from_str::<[Value; 1]>(&format!("[{body}]")) {
        let repaired = parse_json::<(Value, String)>(&format!(r#"[{body},"\ud83d"]"#));
        assert_eq!(repaired.unwrap(), (value, "\u{fffd}".into()));
    }
});
