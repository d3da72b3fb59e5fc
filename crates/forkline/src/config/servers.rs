//! `[mcp.NAME]`: a server that has tools.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use forkline::{Mcp, McpError, McpServer};
use serde::Deserialize;

use super::file::Place;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    command: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: HashMap<String, String>,
    url: Option<String>,
    #[serde(default)]
    headers: HashMap<String, String>,
    tools: Option<Vec<String>>,
    start_timeout_ms: Option<NonZeroU32>,
    call_timeout_ms: Option<NonZeroU32>,
}

/// A server whose table has been checked, and that has not been started.
pub struct Server<'a> {
    place: Place<'a>,
    mcp: Mcp,
    tools: Vec<String>,
}

impl<'a> Server<'a> {
    pub fn read(name: &str, place: Place<'a>) -> Result<Self> {
        super::agent::check_name(name, &place)?;
        let table: Table = place.read_table(&[])?;
        let mut mcp = match (&table.command, &table.url) {
            (Some(program), None) => command(name, program, &table, &place)?,
            (None, Some(url)) => http(name, url, &table, &place)?,
            (None, None) => return Err(place.mistake("needs a `command` or a `url`")),
            _ => return Err(place.at("url").mistake("set this or `command`, not both")),
        };
        if let Some(tools) = &table.tools {
            if tools.is_empty() {
                return Err(place.at("tools").mistake("is empty; leave it out to take every tool"));
            }
            mcp = mcp.only(tools);
        }
        let duration = |milliseconds: NonZeroU32| Duration::from_millis(milliseconds.get().into());
        if let Some(milliseconds) = table.start_timeout_ms {
            mcp = mcp.start_timeout(duration(milliseconds));
        }
        if let Some(milliseconds) = table.call_timeout_ms {
            mcp = mcp.call_timeout(duration(milliseconds));
        }
        Ok(Self { place, mcp, tools: table.tools.unwrap_or_default() })
    }

    pub async fn start(self) -> Result<McpServer> {
        let Self { place, mcp, tools } = self;
        mcp.connect().await.map_err(|error| match &error {
            McpError::BadHeader(name) => place.at("headers").at(name).mistake(error),
            McpError::UnknownTool { tool, .. } => {
                let index = tools.iter().position(|name| name == tool).unwrap_or_default();
                place.at("tools").items()[index].mistake(error)
            }
            McpError::Unavailable { .. } => {
                place.at(if place.at("url").exists() { "url" } else { "command" }).mistake(error)
            }
        })
    }
}

fn command(name: &str, program: &str, table: &Table, place: &Place<'_>) -> Result<Mcp> {
    refuse(&place.at("headers"), "url")?;
    let program = expand(program, &place.at("command"))?;
    // A bare name is looked up in PATH.
    let is_path = Path::new(&program).components().count() > 1;
    let path = if is_path { place.folder().join(&program) } else { program.clone().into() };
    if program.contains(' ') && !path.exists() {
        return Err(place.at("command").mistake("no such program; its arguments go in `args`"));
    }
    let args = table.args.iter().zip(place.at("args").items());
    let args = args.map(|(arg, place)| expand(arg, &place)).collect::<Result<Vec<_>>>()?;
    let mut mcp = Mcp::command(name, path, args).current_dir(place.folder());
    for (name, place) in place.at("env").entries() {
        mcp = mcp.env(name, expand(&table.env[name], &place)?);
    }
    Ok(mcp)
}

fn http(name: &str, url: &str, table: &Table, place: &Place<'_>) -> Result<Mcp> {
    refuse(&place.at("args"), "command")?;
    refuse(&place.at("env"), "command")?;
    let mut mcp = Mcp::http(name, expand(url, &place.at("url"))?);
    for (name, place) in place.at("headers").entries() {
        mcp = mcp.header(name, expand(&table.headers[name], &place)?.trim());
    }
    Ok(mcp)
}

fn refuse(place: &Place<'_>, kind: &str) -> Result<()> {
    if place.exists() {
        return Err(place.mistake(format!("applies only to a server with a `{kind}`")));
    }
    Ok(())
}

fn expand(text: &str, place: &Place<'_>) -> Result<String> {
    fill_in(text, |name| std::env::var(name).ok()).map_err(|problem| place.mistake(problem))
}

/// `text` with each `${NAME}` replaced by that variable. `$${` stands for `${` itself.
fn fill_in(mut text: &str, variable: impl Fn(&str) -> Option<String>) -> Result<String> {
    let is_in_name = |char: char| char.is_ascii_alphanumeric() || char == '_';
    let mut filled = String::new();
    while let Some((before, after)) = text.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            filled.extend([before, "${"]);
            text = after;
            continue;
        }
        let closed = after.split_once('}');
        let Some((name, rest)) =
            closed.filter(|(name, _)| !name.is_empty() && name.chars().all(is_in_name))
        else {
            bail!("write a variable as ${{NAME}}, or $${{ for the characters themselves");
        };
        let Some(value) = variable(name).filter(|value| !value.trim().is_empty()) else {
            bail!("the variable {name} is not set");
        };
        filled.extend([before, &value]);
        text = rest;
    }
    Ok(filled + text)
}

#[cfg(test)]
mod tests {
    use super::fill_in;

    #[test]
    fn a_variable_is_filled_in_once_and_can_be_escaped() {
        let fill = |text| fill_in(text, |name| (name == "A").then(|| "${A}é".to_owned()));
        assert_eq!(fill("$1 ${A}${A} $${A} $").unwrap(), "$1 ${A}é${A}é ${A} $");
        assert_eq!(fill("${B}").unwrap_err().to_string(), "the variable B is not set");
        for malformed in ["${", "${}", "${A", "${env:A}"] {
            assert!(fill(malformed).unwrap_err().to_string().starts_with("write a variable"));
        }
    }
}
