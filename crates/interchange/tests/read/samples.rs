//! Small conversations in each product's format.

use serde_json::{Value, json};

pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\npixels";
pub const PNG_URL: &str = "data:image/png;base64,iVBORw0KGgpwaXhlbHM=";

/// A message of ChatGPT's.
pub fn said(role: &str, text: &str) -> Value {
    json!({"author": {"role": role}, "content": {"content_type": "text", "parts": [text]}})
}

/// `value` with the fields of `more`.
pub fn with(mut value: Value, more: Value) -> Value {
    value.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    value
}

/// A ChatGPT conversation of nodes given as id, parent and message.
pub fn chatgpt(title: &str, nodes: &[(&str, &str, Value)]) -> Value {
    let node = |(id, parent, message): &(&str, &str, Value)| {
        (id.to_string(), json!({"parent": parent, "message": message}))
    };
    json!({"id": title, "title": title, "mapping": Value::from_iter(nodes.iter().map(node))})
}

/// A ChatGPT conversation without forks.
pub fn chain(title: &str, messages: &[Value]) -> Value {
    let ids = Vec::from_iter((0..=messages.len()).map(|index| "n".repeat(index)));
    let nodes = ids.windows(2).zip(messages).map(|(ids, it)| (&*ids[1], &*ids[0], it.clone()));
    chatgpt(title, &Vec::from_iter(nodes))
}

pub fn greeting(title: &str) -> Value {
    chain(title, &[said("user", "Grüß \"dich\" [{\\"), said("assistant", "Servus 👋")])
}

pub fn showing(role: &str, pointers: &[&str]) -> Value {
    let image = |it| json!({"content_type": "image_asset_pointer", "asset_pointer": it});
    let parts = Value::from_iter(pointers.iter().map(image));
    json!({"author": {"role": role}, "content": {"content_type": "multimodal_text", "parts": parts}})
}

pub fn claude() -> Value {
    json!({"uuid": "c", "name": "Sums", "created_at": "2026-02-01T09:00:00.000000Z", "chat_messages": [
        {"uuid": "q", "parent_message_uuid": "00000000-0000-4000-8000-000000000000",
         "sender": "human", "text": "Add these",
         "attachments": [{"file_name": "n.txt", "extracted_content": "1 2"}],
         "files": [{"file_name": "shot.png"}]},
        {"uuid": "new", "parent_message_uuid": "q", "sender": "assistant", "text": "",
         "created_at": "2026-02-01T09:05:00Z", "content": [
            {"type": "thinking", "thinking": "Use the tool"},
            {"type": "tool_use", "id": "t1", "name": "repl", "input": {"code": "1+2"}},
            {"type": "tool_result", "tool_use_id": "t1", "content": [{"type": "text", "text": "3"}]},
            {"type": "text", "text": "Three"}]},
        {"uuid": "old", "parent_message_uuid": "q", "sender": "assistant", "text": "Four",
         "created_at": "2026-02-01T09:01:00Z"},
    ]})
}

pub fn open_webui() -> Value {
    let details = "<details type=\"reasoning\" done=\"true\">\n<summary>Thought</summary>\n\
        &gt; a &lt; b\n</details>\n<details type=\"tool_calls\" id=\"t\" name=\"clock\" \
        arguments=\"&quot;{}&quot;\" result=\"&quot;noon&quot;\">\n</details>\nNoon";
    json!({"id": "w", "title": "Time", "created_at": 1_700_000_000, "chat": {"history": {
        "currentId": "b",
        "messages": {
            "q": {"role": "user", "content": "When?", "childrenIds": ["b", "a", "c"],
                  "timestamp": 1_700_000_001_000_i64},
            "a": {"parentId": "q", "role": "assistant", "content": "Late", "model": "one",
                  "merged": {"status": true, "content": "Late noon"}},
            "b": {"parentId": "q", "role": "assistant", "content": details, "model": "arena",
                  "selectedModelId": "two", "usage": {"prompt_tokens": 5, "completion_tokens": 7}},
            "c": {"parentId": "q", "role": "assistant", "content": "", "error": {"content": "Busy"}},
        },
    }}})
}

pub fn librechat() -> Value {
    json!({"conversationId": "l", "title": "Story", "options": {"model": "m", "promptPrefix": "Be brief"},
        "messagesTree": [{"messageId": "q", "isCreatedByUser": true, "text": "Tell",
            "parentMessageId": "00000000-0000-0000-0000-000000000000", "children": [
        {"messageId": "a", "text": "Once", "unfinished": true, "tokenCount": 2},
        {"messageId": "b", "text": "Quota", "error": true, "children": [
            {"messageId": "q2", "isCreatedByUser": true, "text": "Again", "children": [
                {"messageId": "c", "text": "", "content": [
                    null,
                    {"type": "tool_call",
                     "tool_call": {"id": "t", "name": "find", "args": "{\"q\":1}", "output": "x"}},
                    {"type": "text", "text": {"value": "The end"}}]}]}]},
    ]}]})
}

pub fn openai() -> Value {
    let call = |id| json!({"id": id, "function": {"name": "look", "arguments": "{\"at\":1}"}});
    json!({"messages": [
        {"role": "developer", "content": "Be kind"},
        {"role": "user", "content": [
            {"type": "text", "text": "See"},
            {"type": "image_url", "image_url": {"url": PNG_URL}},
            {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}]},
        {"role": "assistant", "content": null, "tool_calls": [call("x"), call("y"), call("z")]},
        {"role": "tool", "tool_call_id": "y", "content": "why"},
        {"role": "tool", "tool_call_id": "x", "content": "ex"},
        {"role": "assistant", "content": "Seen"},
    ]})
}

/// A Genkit snapshot whose messages alternate, starting with the user's.
pub fn snapshot(id: &str, parent: &str, texts: &[&str]) -> Value {
    let roles = ["user", "model"].into_iter().cycle();
    let messages =
        roles.zip(texts).map(|(role, it)| json!({"role": role, "content": [{"text": it}]}));
    let second = id.as_bytes()[0] - b'a';
    json!({"snapshotId": id, "sessionId": "s", "parentId": parent,
        "createdAt": format!("2026-01-01T02:00:{second:02}.123456789+02:00"),
        "state": {"messages": Value::from_iter(messages)}})
}
