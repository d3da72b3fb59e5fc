//! What a model's name says about it.

/// A major and a minor version.
pub type Version = (u8, u8);

/// Stands for a name without a version, such as `gemini-flash-latest`.
const NEWEST: Version = (u8::MAX, 0);

/// A line of models from one maker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Gpt(Version),
    /// OpenAI's o1, o3 and o4.
    OSeries,
    Claude(Version),
    Gemini(Version),
    Other,
}

impl Family {
    /// The family of `name`, which may start with a maker, as in `anthropic/claude-opus-4.5`.
    pub fn of(name: &str) -> Self {
        let name = name.rsplit('/').next().unwrap_or(name);
        let is_numbered = |prefix| {
            name.strip_prefix(prefix)
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        if name.starts_with("gpt-35") {
            // Azure's spelling.
            Self::Gpt((3, 5))
        } else if is_numbered("gpt-") {
            Self::Gpt(version(name))
        } else if is_numbered("o") {
            Self::OSeries
        } else if name.starts_with("claude-") {
            Self::Claude(version(name))
        } else if name.starts_with("gemini-") {
            Self::Gemini(version(name))
        } else {
            Self::Other
        }
    }

    /// Whether the model refuses a call of the current turn that has no thought signature.
    pub fn needs_signed_calls(self) -> bool {
        matches!(self, Self::Gemini((3.., _)))
    }
}

/// The first short number in `name`, with the one straight after it. Dates are longer.
fn version(name: &str) -> Version {
    let number = |word: &str| word.trim_end_matches('o').parse().ok().filter(|_| word.len() <= 2);
    let mut words = name.split(['-', '.']);
    let major = words.find_map(number);
    major.map_or(NEWEST, |major| (major, words.next().and_then(number).unwrap_or(0)))
}

/// The window of the model called `name`. Where input has a lower limit of its own, it is that.
pub fn window(name: &str) -> u32 {
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    match Family::of(name) {
        Family::Gpt((..=3, _)) => 16_385,
        Family::Gpt((4, 0)) if has(&["32k"]) => 32_768,
        Family::Gpt((4, 0)) if !has(&["4o", "turbo", "preview"]) => 8_192,
        Family::Gpt((4, 1)) => 1_047_576,
        Family::Gpt((5.., _)) if has(&["chat"]) => 128_000,
        Family::Gpt(version @ (5.., _)) if version < (5, 4) || has(&["mini", "nano"]) => 272_000,
        Family::Gpt((5.., _)) => 922_000,
        Family::OSeries if !has(&["o1-mini", "o1-preview"]) => 200_000,
        Family::Claude(version) if version < (4, 6) => 200_000,
        Family::Claude(_) => 1_000_000,
        Family::Gemini(_) if has(&["image", "banana"]) => 32_768,
        Family::Gemini(_) => 1_048_576,
        _ => 128_000,
    }
}

/// Whether the model called `name` reads images. One that is not known is taken to.
pub fn reads_images(name: &str) -> bool {
    match Family::of(name) {
        Family::Gpt(_) => window(name) >= 128_000,
        Family::OSeries => !["o1-mini", "o1-preview", "o3-mini"].iter().any(|o| name.contains(o)),
        _ => true,
    }
}

/// Whether the model called `name` heeds `temperature`, `topP` and `topK`. The newer ones refuse
/// or ignore them.
pub fn takes_sampling(name: &str) -> bool {
    match Family::of(name) {
        Family::Gpt(version) => version < (5, 0),
        Family::OSeries => false,
        Family::Claude(version) => version < (4, 7),
        Family::Gemini((3, 5)) => !name.contains("lite"),
        Family::Gemini(version) => version < (3, 6),
        Family::Other => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_family_and_window() {
        for (name, family, tokens) in [
            ("gpt-35-turbo", Family::Gpt((3, 5)), 16_385),
            ("gpt-4-0613", Family::Gpt((4, 0)), 8_192),
            ("gpt-4o-2024-08-06", Family::Gpt((4, 0)), 128_000),
            ("gpt-4.1-mini", Family::Gpt((4, 1)), 1_047_576),
            ("gpt-5-2025-08-07", Family::Gpt((5, 0)), 272_000),
            ("gpt-oss:20b", Family::Other, 128_000),
            ("o3-mini", Family::OSeries, 200_000),
            ("olmo2", Family::Other, 128_000),
            ("claude-3-5-haiku-latest", Family::Claude((3, 5)), 200_000),
            ("claude-opus-4-20250514", Family::Claude((4, 0)), 200_000),
            ("anthropic/claude-sonnet-4.6", Family::Claude((4, 6)), 1_000_000),
            ("gemini-2.5-flash", Family::Gemini((2, 5)), 1_048_576),
            ("gemini-flash-latest", Family::Gemini(NEWEST), 1_048_576),
        ] {
            assert_eq!((Family::of(name), window(name)), (family, tokens), "{name}");
        }
    }
}
