//! What each service answers with a 400, from its SDK's request types and its documentation.

use std::collections::HashSet;

use axum::http::HeaderMap;
use serde_json::Value;

use crate::frames::Api;

type Verdict = Result<(), String>;

pub fn check(api: Api, path: &str, headers: &HeaderMap, body: &Value) -> Verdict {
    require(headers["content-type"] == "application/json", "not JSON")?;
    match api {
        Api::OpenAi => openai(body),
        Api::Gemini => gemini(path, body),
        Api::Anthropic => anthropic(headers, body),
    }
}

fn require(holds: bool, otherwise: &str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

fn only(object: &Value, keys: &str) -> Verdict {
    let mut present = object.as_object().ok_or("not an object")?.keys();
    let unknown = present.find(|key| !keys.split(' ').any(|known| known == *key));
    unknown.map_or(Ok(()), |key| Err(format!("unknown field {key}")))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn openai(body: &Value) -> Verdict {
    let model = text(&body["model"]);
    let common = "model messages stream stream_options tools seed max_completion_tokens";
    if model.starts_with("gpt-5") {
        only(body, &format!("{common} reasoning_effort"))?;
    } else if model.starts_with("gpt-4") {
        only(body, &format!("{common} max_tokens temperature top_p stop"))?;
    }
    let reasons = match body["reasoning_effort"].as_str() {
        Some(effort) => effort != "none" && ["gpt-5.4", "gpt-5.6-terra"].contains(&model),
        None => model == "gpt-5.6-terra",
    };
    require(!reasons || body["tools"].is_null(), "function tools with reasoning_effort")?;
    require(body.get("tools").is_none_or(|tools| !list(tools).is_empty()), "empty tools")?;
    for tool in list(&body["tools"]) {
        require(tool["function"]["parameters"]["type"] == "object", "not an object's schema")?;
    }
    let mut open = Vec::new();
    for message in list(&body["messages"]) {
        if message["role"] == "tool" {
            let call = open.iter().position(|id| *id == &message["tool_call_id"]);
            open.remove(call.ok_or("a result without a call")?);
            require(!text(&message["content"]).is_empty(), "a result that is no text")?;
            continue;
        }
        require(open.is_empty(), "a call without a result")?;
        if model.starts_with("gpt-") {
            only(message, "role content tool_calls")?;
        }
        for call in list(&message["tool_calls"]) {
            require((1..=40).contains(&text(&call["id"]).len()), "a bad call id")?;
            let arguments = serde_json::from_str::<Value>(text(&call["function"]["arguments"]));
            require(arguments.is_ok_and(|it| it.is_object()), "bad arguments")?;
            open.push(&call["id"]);
        }
        let (content, is_user) = (&message["content"], message["role"] == "user");
        let has_content = !text(content).is_empty() || (is_user && !list(content).is_empty());
        require(has_content || !open.is_empty(), "an empty message")?;
    }
    require(open.is_empty(), "a call without a result")
}

fn gemini(path: &str, body: &Value) -> Verdict {
    only(body, "contents systemInstruction tools generationConfig")?;
    let contents = list(&body["contents"]);
    let names = |content: &Value, kind: &str| -> Vec<Value> {
        list(&content["parts"])
            .iter()
            .filter_map(|it| Some(it.get(kind)?["name"].clone()))
            .collect()
    };
    let is_user_text = |content: &Value| {
        content["role"] == "user" && list(&content["parts"]).iter().any(|it| it["text"].is_string())
    };
    let turn = contents.iter().rposition(is_user_text).unwrap_or(0);
    require(contents.first().is_some_and(|it| it["role"] == "user"), "must start with the user")?;
    require(contents.last().is_some_and(|it| it["role"] == "user"), "must end with the user")?;
    let mut open = Vec::new();
    for (index, content) in contents.iter().enumerate() {
        let parts = list(&content["parts"]);
        require(!parts.is_empty(), "contents.parts must not be empty")?;
        require(names(content, "functionResponse") == open, "results do not match the calls")?;
        require(open.is_empty() || open.len() == parts.len(), "results mixed with other parts")?;
        open = names(content, "functionCall");
        for part in parts {
            only(
                part,
                "text thought thoughtSignature inlineData fileData functionCall functionResponse",
            )?;
            require(part["text"] != "" || part["thoughtSignature"].is_string(), "empty text")?;
            require(part.get("functionCall").is_none_or(|it| it["args"].is_object()), "bad args")?;
            let result = part.get("functionResponse");
            require(result.is_none_or(|it| it["response"].is_object()), "a bare response")?;
        }
        let first_call = parts.iter().find(|part| part.get("functionCall").is_some());
        let is_unsigned = first_call.is_some_and(|call| call["thoughtSignature"].is_null());
        require(!(is_unsigned && index > turn && path.contains("gemini-3")), "an unsigned call")?;
    }
    Ok(())
}

fn anthropic(headers: &HeaderMap, body: &Value) -> Verdict {
    require(headers["anthropic-version"] == "2026-10-21", "an unknown version")?;
    only(
        body,
        "model max_tokens messages stream system tools stop_sequences thinking output_config",
    )?;
    let max_tokens = body["max_tokens"].as_u64().ok_or("max_tokens is required")?;
    let budget = body["thinking"]["budget_tokens"].as_u64();
    require(budget.is_none_or(|budget| (1024..max_tokens).contains(&budget)), "a bad budget")?;
    let has_beta = headers.get("anthropic-beta").is_some_and(|it| it == BINDING_BETA);
    require(has_beta || body["thinking"]["block_binding"].is_null(), "a beta field")?;
    require(body.to_string().matches("cache_control").count() <= 4, "too many cache marks")?;
    let messages = list(&body["messages"]);
    require(messages.len() % 2 == 1, "must end with the user")?;
    let (mut open, mut ids) = (Vec::new(), HashSet::new());
    for (message, role) in messages.iter().zip(["user", "assistant"].iter().cycle()) {
        require(message["role"] == *role, "roles must alternate")?;
        let blocks = list(&message["content"]);
        let last = blocks.last().ok_or("an empty message")?;
        require(!text(&last["type"]).ends_with("thinking"), "ends with a thought")?;
        let results: Vec<_> = blocks.iter().map_while(|it| it.get("tool_use_id")).collect();
        require(results == std::mem::take(&mut open), "results do not match the calls")?;
        for block in &blocks[results.len()..] {
            anthropic_block(block, role)?;
            if block["type"] == "tool_use" {
                require(ids.insert(text(&block["id"])), "a repeated call id")?;
                open.push(&block["id"]);
            }
        }
    }
    Ok(())
}

const BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";

fn anthropic_block(block: &Value, role: &str) -> Verdict {
    match (text(&block["type"]), role) {
        ("text", _) => require(!text(&block["text"]).trim().is_empty(), "a blank text block"),
        ("thinking", "assistant") => {
            only(block, "type thinking signature")?;
            require(!text(&block["signature"]).is_empty(), "an unsigned thought")
        }
        ("redacted_thinking", "assistant") => only(block, "type data"),
        ("tool_use", "assistant") => {
            let id = text(&block["id"]);
            let is_fit = id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
            require(is_fit && !id.is_empty() && block["input"].is_object(), "a bad call")
        }
        ("image" | "document", "user") => only(&block["source"], "type media_type data url"),
        (kind, _) => Err(format!("a misplaced {kind} block")),
    }
}
