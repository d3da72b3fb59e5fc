//! Most servers wrap every piece of a reply in the same JSON, so that is parsed only once.

use crate::json::Str;

/// The JSON around the text of a chunk that had nothing but text.
#[derive(Default)]
pub struct Envelope {
    before: String,
    after: String,
}

impl Envelope {
    /// Remembers what is around `text`, unless that had escapes and so is no slice of `chunk`.
    pub fn learn(&mut self, chunk: &str, text: &str) {
        let start = text.as_ptr().addr().wrapping_sub(chunk.as_ptr().addr());
        if (1..chunk.len()).contains(&start) {
            chunk[..start - 1].clone_into(&mut self.before);
            chunk[start + text.len() + 1..].clone_into(&mut self.after);
        }
    }

    /// The text of `chunk`, if one JSON string is all that differs from the chunk last learnt.
    pub fn open<'a>(&self, chunk: &'a str) -> Option<Str<'a>> {
        let inside = chunk.strip_suffix(&self.after)?.strip_prefix(&self.before)?;
        if self.before.is_empty() { None } else { serde_json::from_str(inside).ok() }
    }
}

#[cfg(test)]
mod tests {
    use super::Envelope;

    #[test]
    fn only_a_chunk_that_differs_by_one_string_is_opened() {
        let (mut envelope, first) = (Envelope::default(), r#"{"content":"Hi","end":null}"#);
        assert!(envelope.open(r#""bare""#).is_none());
        envelope.learn(first, &first[12..14]);
        envelope.learn(r#"{"other":"\n"}"#, &String::from("\n"));
        let open = |chunk| envelope.open(chunk).map(|text| text.to_owned());
        assert_eq!(open(r#"{"content":"é\n\"","end":null}"#).unwrap(), "é\n\"");
        for other in [
            r#"{"content":"a","refusal":"b","end":null}"#,
            r#"{"content":"a","end":"stop"}"#,
            r#"{"content":null,"end":null}"#,
            r#"{"content":"a\","end":null}"#,
            r#"{"content":,"end":null}"#,
        ] {
            assert_eq!(open(other), None, "{other}");
        }
    }
}
