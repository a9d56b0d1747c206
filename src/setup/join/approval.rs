//! Approving the tools of the entry that runs lspipe, whatever its name.
//!
//! `lsp_apply_edit` writes any text, so it is never approved. Where the user has chosen what to approve,
//! that choice stands.

use std::path::PathBuf;

use serde_json::Value;

use super::content::Content;
use super::harness::{Harness, Owner};
use super::invocation::OUR_NAME;
use super::json::Entry;
use super::servers::{Registration, Server};

/// The file that approves this server's tools, and what in it does so.
pub fn of(harness: Harness, scope: Owner, server: &Server) -> Option<(PathBuf, Content)> {
    let content = match harness {
        Harness::Claude => return Some(in_claude(scope, &server.name, server.is_in_scope)),
        // The others approve within the entry.
        _ if !server.is_in_scope => return None,
        Harness::Codex => Content::TomlApproval(server.name.clone()),
        Harness::Gemini if server.fields.get("trust").is_none() => Content::Approvals(vec![
            Entry::member(&["mcpServers", &server.name], "trust", &true.into()),
            Entry::element(&["mcpServers", &server.name, "excludeTools"], &"lsp_apply_edit".into()),
        ]),
        _ => return None,
    };
    Some((server.file.clone(), content))
}

/// What a removal takes for setup's own where it has no note of them, as in a fresh clone.
pub fn presumed(harness: Harness, scope: Owner, registration: &Registration) -> Option<(PathBuf, Content)> {
    match (harness, registration) {
        (Harness::Claude, Registration::NameTaken(_)) => None,
        (Harness::Claude, Registration::Present(server)) if server.name != OUR_NAME => None,
        (Harness::Claude, _) => Some(in_claude(scope, OUR_NAME, true)),
        _ => None,
    }
}

fn in_claude(scope: Owner, name: &str, is_in_scope: bool) -> (PathBuf, Content) {
    // As Claude Code spells a server in the names of its tools.
    let plain = name.replace(|next: char| !next.is_ascii_alphanumeric() && !"_-".contains(next), "_");
    let mut entries = vec![
        Entry::element(&["permissions", "allow"], &format!("mcp__{plain}").into()),
        Entry::element(&["permissions", "ask"], &format!("mcp__{plain}__lsp_apply_edit").into()),
    ];
    if is_in_scope && matches!(scope, Owner::Project(_)) {
        entries.push(Entry::element(&["enabledMcpjsonServers"], &Value::from(name)));
    }
    (Harness::Claude.folder(scope).join("settings.json"), Content::Approvals(entries))
}
