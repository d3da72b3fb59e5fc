//! The names under which models see a server's tools.

use std::collections::HashMap;

/// The longest name that every provider takes.
const MAX_LENGTH: usize = 64;

/// `SERVER__TOOL` for each of `tools`, in the characters and the length that providers take.
///
/// Histories store these names, so none depends on the order of the list or on other servers.
pub(super) fn for_models(server: &str, tools: &[&str]) -> Vec<String> {
    // Gemini refuses a name that starts with a digit or a dash.
    let lead = if server.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "_" };
    let full = || tools.iter().map(|tool| format!("{lead}{server}__{tool}"));
    let mut uses = HashMap::<String, usize>::new();
    for name in full() {
        *uses.entry(plain(&name)).or_default() += 1;
    }
    let fit = |name: String| match plain(&name) {
        plain if plain.len() <= MAX_LENGTH && (plain == name || uses[&plain] == 1) => plain,
        plain => format!("{plain:.kept$}_{:08x}", fnv1a(&name), kept = MAX_LENGTH - 9),
    };
    full().map(fit).collect()
}

fn plain(name: &str) -> String {
    name.replace(|char: char| !char.is_ascii_alphanumeric() && char != '-', "_")
}

/// Unlike the standard library's hash, it is the same in every release.
fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gets_its_server_and_loses_what_providers_refuse() {
        assert_eq!(for_models("git", &["log", "repo.diff"]), ["git__log", "git__repo_diff"]);
        assert_eq!(for_models("1pass", &["get-item"]), ["_1pass__get-item"]);
    }

    #[test]
    fn names_that_would_collide_stay_apart_in_any_order() {
        let (long, longer) = ("x".repeat(70), "x".repeat(71));
        let mut tools = ["a.b", "a/b", "a_b", "读", "写", &long, &longer];
        let names = for_models("s", &tools);
        assert_eq!(names[2], "s__a_b");
        assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), tools.len());
        assert!(names.iter().all(|name| name.len() <= MAX_LENGTH && *name == plain(name)));
        tools.reverse();
        assert!(for_models("s", &tools).iter().rev().eq(&names));
    }
}
