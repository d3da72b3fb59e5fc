//! JSON Patch in Genkit's dialect: lenient when applied, and with `/-` for appends when made.

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::JsonObject;
use crate::tolerant::open_enum;

/// Genkit's JavaScript client throws on a path with one of these.
const FORBIDDEN_KEYS: [&str; 3] = ["__proto__", "prototype", "constructor"];

/// As deep as JSON is parsed, so that a patched value can be read back.
const MAX_DEPTH: usize = 127;

/// A copy can double a document, so without a bound a short patch could take all memory.
const MAX_WEIGHT_FOR_COPY: usize = 1 << 20;

open_enum! {
    /// The operations of RFC 6902.
    PatchKind {
        /// Inserts `value`.
        Add = "add",
        /// Removes what is at `path`.
        Remove = "remove",
        /// Overwrites with `value`.
        #[default]
        Replace = "replace",
        /// Moves what is at `from`.
        Move = "move",
        /// Copies what is at `from`.
        Copy = "copy",
        /// Fails unless `value` is at `path`.
        Test = "test",
    }
}

/// One step of a JSON Patch.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct PatchOp {
    /// What it does.
    pub op: PatchKind,
    /// Where, as a JSON Pointer.
    #[serde(default)]
    pub path: String,
    /// The source of a move or copy.
    pub from: Option<String>,
    /// The value of an add, replace or test. Python leaves out a `null`.
    #[serde(default)]
    #[cfg_attr(feature = "ts", ts(as = "Option<Value>", optional))]
    pub value: Value,
}

impl PatchOp {
    fn new(op: PatchKind, path: &str, value: Value) -> Self {
        Self { op, path: path.to_owned(), from: None, value }
    }

    /// Replaces the whole document.
    pub fn replace_all(value: Value) -> Self {
        Self::new(PatchKind::Replace, "", value)
    }
}

impl Serialize for PatchOp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("op", &self.op)?;
        object.serialize_entry("path", &self.path)?;
        match self.op {
            PatchKind::Remove => {}
            PatchKind::Move | PatchKind::Copy => object.serialize_entry("from", &self.from)?,
            _ => object.serialize_entry("value", &self.value)?,
        }
        object.end()
    }
}

/// A step of a patch could not be applied.
#[derive(Clone, Debug, PartialEq)]
pub struct PatchError {
    path: String,
    reason: &'static str,
}

impl fmt::Display for PatchError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cannot apply the patch at '{}': {}", self.path, self.reason)
    }
}

impl std::error::Error for PatchError {}

/// Applies a patch in place. Missing parents are created, and removing nothing is no error.
pub fn apply_patch(document: &mut Value, patch: &[PatchOp]) -> Result<(), PatchError> {
    patch.iter().try_for_each(|step| {
        apply_step(document, step).map_err(|reason| PatchError { path: step.path.clone(), reason })
    })
}

fn apply_step(document: &mut Value, step: &PatchOp) -> Result<(), &'static str> {
    let path = segments(&step.path)?;
    let from = step.from.as_deref().unwrap_or_default();
    match step.op {
        PatchKind::Add => put(document, &path, step.value.clone(), true),
        PatchKind::Replace => put(document, &path, step.value.clone(), false),
        PatchKind::Remove => {
            take(document, &path);
            Ok(())
        }
        PatchKind::Move => {
            let value = take(document, &segments(from)?).unwrap_or_default();
            put(document, &path, value, true)
        }
        PatchKind::Copy if weight(document) > MAX_WEIGHT_FOR_COPY => {
            Err("the document is too large for a copy")
        }
        PatchKind::Copy => {
            let value = find(document, &segments(from)?).cloned().unwrap_or_default();
            put(document, &path, value, true)
        }
        PatchKind::Test if find(document, &path).is_some_and(|it| *it == step.value) => Ok(()),
        PatchKind::Test => Err("the test failed"),
        PatchKind::Unrecognized(_) => Err("the operation is unknown"),
    }
}

fn segments(pointer: &str) -> Result<Vec<String>, &'static str> {
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return Err("a path starts with '/'");
    }
    let segments: Vec<String> = pointer.split('/').skip(1).map(unescape).collect();
    if segments.iter().any(|segment| FORBIDDEN_KEYS.contains(&segment.as_str())) {
        return Err("the path has a forbidden segment");
    }
    Ok(segments)
}

fn unescape(segment: &str) -> String {
    segment.replace("~1", "/").replace("~0", "~")
}

fn child_path(path: &str, key: &str) -> String {
    format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// Whether `value` has more than `levels` arrays or objects inside one another.
pub fn is_deeper(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| is_deeper(item, levels - 1)),
        Value::Object(fields) => levels == 0 || fields.values().any(|it| is_deeper(it, levels - 1)),
        _ => false,
    }
}

/// Roughly the bytes that `value` takes in memory.
fn weight(value: &Value) -> usize {
    let inside = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, it)| key.len() + weight(it)).sum(),
        _ => 0,
    };
    size_of::<Value>() + inside
}

fn find<'a>(document: &'a mut Value, path: &[String]) -> Option<&'a mut Value> {
    path.iter().try_fold(document, |value, key| match value {
        Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?),
        other => other.get_mut(key),
    })
}

fn take(document: &mut Value, path: &[String]) -> Option<Value> {
    let Some((key, parents)) = path.split_last() else { return Some(document.take()) };
    match find(document, parents)? {
        Value::Object(object) => object.remove(key),
        Value::Array(items) => {
            key.parse().ok().filter(|index| *index < items.len()).map(|index| items.remove(index))
        }
        _ => None,
    }
}

fn put(
    document: &mut Value,
    path: &[String],
    value: Value,
    inserts: bool,
) -> Result<(), &'static str> {
    if MAX_DEPTH.checked_sub(path.len()).is_none_or(|levels| is_deeper(&value, levels)) {
        return Err("the result would be too deep");
    }
    let mut place = document;
    for (depth, key) in path.iter().enumerate() {
        if !place.is_array() && !place.is_object() {
            *place = Value::Object(JsonObject::new());
        }
        place = match place {
            Value::Array(items) => {
                let index = if key == "-" { Ok(items.len()) } else { key.parse() };
                let index = index.map_err(|_| "an array needs an index")?.min(items.len());
                if index == items.len() || (inserts && depth + 1 == path.len()) {
                    items.insert(index, Value::Null);
                }
                &mut items[index]
            }
            Value::Object(fields) => fields.entry(key).or_insert(Value::Null),
            _ => unreachable!(),
        };
    }
    *place = value;
    Ok(())
}

/// The patch that turns `before` into `after`; empty if they are equal.
pub fn diff(before: &Value, after: &Value) -> Vec<PatchOp> {
    let mut patch = Vec::new();
    diff_at("", before, after, &mut patch);
    patch
}

fn diff_at(path: &str, before: &Value, after: &Value, patch: &mut Vec<PatchOp>) {
    let child = |key: &str| child_path(path, key);
    match (before, after) {
        _ if before == after => {}
        (Value::Object(old), Value::Object(new))
            if FORBIDDEN_KEYS.iter().all(|key| old.get(*key) == new.get(*key)) =>
        {
            for key in old.keys().filter(|key| !new.contains_key(*key)) {
                patch.push(PatchOp::new(PatchKind::Remove, &child(key), Value::Null));
            }
            for (key, value) in new {
                match old.get(key) {
                    Some(old_value) if old_value == value => {}
                    Some(old_value) => diff_at(&child(key), old_value, value, patch),
                    None => patch.push(PatchOp::new(PatchKind::Add, &child(key), value.clone())),
                }
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            for (index, (old_item, item)) in old.iter().zip(new).enumerate() {
                if old_item != item {
                    diff_at(&format!("{path}/{index}"), old_item, item, patch);
                }
            }
            for index in (new.len()..old.len()).rev() {
                patch.push(PatchOp::new(
                    PatchKind::Remove,
                    &format!("{path}/{index}"),
                    Value::Null,
                ));
            }
            for item in new.iter().skip(old.len()) {
                patch.push(PatchOp::new(PatchKind::Add, &child("-"), item.clone()));
            }
        }
        _ => patch.push(PatchOp::new(PatchKind::Replace, path, after.clone())),
    }
}
