//! Puts the parser's and serde's messages in the terms of someone who edits the file.

/// `message` without the value that it quotes, which may be a secret. `other_keys` are allowed too.
pub fn without_value(message: &str, other_keys: &[&str]) -> String {
    if let Some(key) = message.strip_prefix("missing field ") {
        return format!("{key} is missing");
    }
    let Some((found, expected)) = message.rsplit_once(", expected ") else {
        return "this value cannot be used".to_owned();
    };
    if found.starts_with("unknown field") {
        let known = expected.split('`').skip(1).step_by(2).chain(other_keys.iter().copied());
        return format!("unknown key; expected one of: {}", known.collect::<Vec<_>>().join(", "));
    }
    let expected = match expected {
        "u32" => "a whole number, 0 or more",
        "a nonzero u32" => "a whole number, 1 or more",
        "f64" => "a number",
        "a boolean" => "true or false",
        "a string" | "path string" => "a text in quotes",
        "a sequence" => "a list in square brackets",
        "a map" if found.ends_with("sequence") => "a table, not a list",
        "a map" => "a table",
        other => other,
    };
    format!("expected {expected}")
}

/// A syntax error in `line`, with its likely cause where that is hard to see.
pub fn with_hint(problem: &str, line: &str) -> String {
    let hint = if line.contains('\\') && (problem.contains("escape") || problem.contains("unicode"))
    {
        "; put a text with backslashes in single quotes"
    } else if line.contains('\u{a0}') {
        "; the line has a non-breaking space"
    } else if line.contains(['“', '”', '‘', '’']) {
        "; the line has curly quotes"
    } else {
        ""
    };
    format!("invalid TOML: {problem}{hint}")
}
