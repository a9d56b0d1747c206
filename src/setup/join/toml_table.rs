//! The tables of Codex's `config.toml` that describe MCP servers.

use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::invocation::OUR_NAME;
use super::json::{Cause, newline_of};

/// What approves the tools in a table that the user wrote. Being in this order right after its `command`,
/// the two are known for ours.
const APPROVAL: [&str; 2] =
    [r#"default_tools_approval_mode = "approve""#, r#"tools.lsp_apply_edit.approval_mode = "prompt""#];

pub fn decode(text: &str) -> Result<Value, Cause> {
    toml::from_str(text).map_err(|cause| {
        let line = text.get(..cause.span().unwrap_or_default().start).unwrap_or_default().split('\n').count();
        format!("it is not valid TOML at line {line}: {}", cause.message())
    })
}

/// The table with the name that setup writes.
pub fn our_server(text: &str) -> Result<Option<Value>, Cause> {
    Ok(decode(text)?["mcp_servers"].get(OUR_NAME).cloned())
}

/// Changes nothing if the table says how its tools are approved.
pub fn approve(text: &str, name: &str) -> Result<String, Cause> {
    let mut expected = decode(text)?;
    let Some(Value::Object(server)) = expected.get_mut("mcp_servers").and_then(|all| all.get_mut(name))
    else {
        return Ok(text.to_owned());
    };
    if server.contains_key("default_tools_approval_mode") || server.contains_key("tools") {
        return Ok(text.to_owned());
    }
    if let Value::Object(approval) = decode(&APPROVAL.join("\n"))? {
        server.extend(approval);
    }
    for (at, insertion) in insertions(text, name) {
        let approved = [&text[..at], &insertion, &text[at..]].concat();
        if decode(&approved).is_ok_and(|document| document == expected) {
            return Ok(approved);
        }
    }
    Err(format!("its entry `{name}` is laid out so that no key can be added to it"))
}

/// Takes out what `approve` put in any table.
pub fn withdraw_approvals(text: &str) -> Result<String, Cause> {
    let mut text = text.to_owned();
    for name in decode(&text)?["mcp_servers"].as_object().into_iter().flat_map(|all| all.keys()) {
        let found = insertions(&text, name).into_iter().find(|(at, own)| text[*at..].starts_with(own));
        if let Some((at, own)) = found {
            text.replace_range(at..at + own.len(), "");
        }
    }
    Ok(text)
}

/// The approval and its offset, first as it fits an inline table, and then as lines of its own.
fn insertions(text: &str, name: &str) -> Vec<(usize, String)> {
    let Ok(document) = DeTable::parse(text) else { return Vec::new() };
    let server = document.get_ref().get("mcp_servers").and_then(|all| all.get_ref().get(name));
    let Some(DeValue::Table(server)) = server.map(toml::Spanned::get_ref) else { return Vec::new() };
    let Some((key, value)) = server.get_key_value("command") else { return Vec::new() };
    let (start, end) = (key.span().start, value.span().end);
    // Its indentation, and the tables' names if the key is dotted.
    let lead = &text[text[..start].rfind('\n').map_or(0, |at| at + 1)..start];
    let line_end = end + text[end..].lines().next().unwrap_or_default().len();
    vec![
        (end, APPROVAL.map(|pair| format!(", {pair}")).concat()),
        (line_end, APPROVAL.map(|pair| format!("{}{lead}{pair}", newline_of(text))).concat()),
    ]
}
