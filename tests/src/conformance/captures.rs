//! Values that one step captures, and later ones name as `{{name}}`.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

#[derive(Default)]
pub(super) struct Captures(HashMap<String, Value>);

impl Captures {
    pub(super) fn capture(&mut self, name: Option<String>, value: &Value) -> Result<()> {
        if let Some(name) = name {
            ensure!(!value.is_null(), "the output has nothing to capture as '{name}'");
            self.0.insert(name, value.clone());
        }
        Ok(())
    }

    /// Replaces every name in `json`.
    pub(super) fn fill(&self, json: &mut Value) -> Result<()> {
        match json {
            Value::String(text) => *json = self.filled(text)?,
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.fill(item))?,
            Value::Object(fields) => fields.values_mut().try_for_each(|field| self.fill(field))?,
            _ => {}
        }
        Ok(())
    }

    /// The value itself if its name is the whole of `text`, and else its text in the name's place.
    fn filled(&self, text: &str) -> Result<Value> {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, opened)) = rest.split_once("{{")
            && let Some((name, after)) = opened.split_once("}}")
        {
            let value = self.0.get(name).with_context(|| format!("'{name}' was not captured"))?;
            if name.len() + "{{}}".len() == text.len() {
                return Ok(value.clone());
            }
            filled += before;
            filled += &value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            rest = after;
        }
        Ok((filled + rest).into())
    }
}
