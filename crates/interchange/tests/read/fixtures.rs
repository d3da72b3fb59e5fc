//! Real exports, which are not in this repository. `FORKLINE_FIXTURES` names their folder.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;

use forkline_protocol::{Role, SessionRecord, SharedMessage};
use serde_json::Value;

use crate::genkit::assert_reads_back;
use crate::support::*;

fn folder(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("FORKLINE_FIXTURES").expect("set FORKLINE_FIXTURES")).join(name)
}

fn is_visible(message: &SharedMessage) -> bool {
    let mut own_parts = message.content.iter().filter(|part| part.meta("standIn").is_none());
    matches!(message.role(), Role::User | Role::Model)
        && own_parts.any(|part| part.text.as_ref().is_some_and(|text| !text.trim().is_empty()))
}

/// Users' messages, replies, branch points and leaves, in the tree of visible messages.
fn counts(record: &SessionRecord) -> [usize; 4] {
    // Variants share their question, but two replies with the same words are still two.
    let mut children: HashMap<String, HashSet<String>> = HashMap::new();
    let mut roles: HashMap<String, Role> = HashMap::new();
    for snapshot in &record.snapshots {
        let mut above = String::new();
        for turn in path(record, &snapshot.snapshot_id) {
            let question = turn.input.message.iter().map(|message| (message, ""));
            let replies = turn.output.replies.iter().map(|message| (message, &*turn.snapshot_id));
            for (message, id) in question.chain(replies).filter(|(it, _)| is_visible(it)) {
                let key = format!("{above}{id}{}", message.json());
                roles.insert(key.clone(), message.role());
                children.entry(above).or_default().insert(key.clone());
                above = key;
            }
        }
    }
    let users = roles.values().filter(|role| **role == Role::User).count();
    let forks = children.values().filter(|below| below.len() > 1).count();
    let leaves = roles.keys().filter(|key| !children.contains_key(*key)).count();
    [users, roles.len() - users, forks, leaves]
}

#[test]
#[ignore = "needs FORKLINE_FIXTURES"]
fn each_export_gives_the_counts_in_its_readme() {
    let readme = fs::read_to_string(folder("imports/README.md")).unwrap();
    let number = |cell: &str| cell.split_whitespace().next()?.parse::<usize>().ok();
    let rows = readme.lines().filter_map(|line| {
        let [_, name, _, figures @ .., _] = &Vec::from_iter(line.split('|'))[..] else {
            return None;
        };
        let figures: Vec<usize> = figures.iter().copied().map(number).collect::<Option<_>>()?;
        Some((name.trim().trim_matches('`'), figures))
    });
    let expected: HashMap<_, _> = rows.collect();
    let mut found = HashMap::new();
    for file in fs::read_dir(folder("imports")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        let Some((&name, _)) = expected.get_key_value(&*name) else {
            assert!(!name.contains(".json"), "{name} has no counts");
            continue;
        };
        let outcome = read_at(&folder("imports").join(name)).unwrap();
        assert!(outcome.failures.is_empty(), "{:?}", outcome.failures);
        let sum = |index| outcome.records.iter().map(|it| counts(it)[index]).sum::<usize>();
        let conversations = outcome.records.len() + outcome.empty;
        found.insert(name, vec![conversations, sum(0), sum(1), sum(2), sum(3)]);
    }
    assert!(!found.is_empty());
    assert_eq!(found, expected);
}

#[test]
#[ignore = "needs FORKLINE_FIXTURES"]
fn the_genkit_store_reads_back_equal() {
    let json_at =
        |path: PathBuf| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    let store = folder("genkit-js-file-store");
    let outcome = read_at(&store).unwrap();
    assert_eq!([&outcome.failures, &outcome.notes, &outcome.file_notes].map(Vec::len), [0; 3]);
    let mut snapshots = 0;
    for record in &outcome.records {
        let pointer = json_at(store.join(format!("global/.pointers/{}.json", record.session_id)));
        assert_eq!(pointer["currentSnapshotId"], &*record.head);
        for snapshot in &record.snapshots {
            let file = json_at(store.join(format!("global/{}.json", snapshot.snapshot_id)));
            assert_eq!(file["parentId"].as_str(), snapshot.parent_id.as_deref());
            assert_reads_back(record, &file);
            snapshots += 1;
        }
    }
    // The other entry is the folder of pointers.
    assert_eq!(snapshots, fs::read_dir(store.join("global")).unwrap().count() - 1);
}
