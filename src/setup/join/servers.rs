//! The MCP servers that a harness's files name, and which of them is lspipe.
//!
//! What must hold: lspipe is known by what an entry runs, never by its name. Approvals go by name, so a name
//! counts as lspipe's only if no file of that harness gives it to another program.

use std::path::PathBuf;

use serde_json::Value;

use super::files::Files;
use super::harness::{Harness, Owner, ServerList};
use super::invocation::{OUR_NAME, runs_lspipe};
use super::{json, toml_table};
use crate::config::placeholders::quote_bare;

pub struct Server {
    pub name: String,
    pub file: PathBuf,
    /// False for one in the user's files, while a project is set up.
    pub is_in_scope: bool,
    pub fields: Value,
}

/// What a harness's files say of lspipe's server.
pub enum Registration {
    Absent,
    Present(Server),
    /// No entry runs lspipe, and this one has its name.
    NameTaken(Server),
}

pub fn registration(harness: Harness, scope: Owner, files: &Files) -> Registration {
    let mut all = all_servers(harness, scope, files);
    all.sort_by_key(|server| (!server.is_in_scope, server.name != OUR_NAME));
    let is_taken = |name: &str| all.iter().any(|other| other.name == name && other.is_another_program());
    if let Some(index) = all.iter().position(|server| server.is_lspipe() && !is_taken(&server.name)) {
        return Registration::Present(all.swap_remove(index));
    }
    all.retain(|server| server.name == OUR_NAME && !server.is_lspipe());
    // One of the user's that only adjusts a project's entry, as by turning it off, is no obstacle.
    let obstacle = all.into_iter().find(|server| server.is_in_scope || server.is_another_program());
    obstacle.map_or(Registration::Absent, Registration::NameTaken)
}

/// The entries that run lspipe under another name than this one.
pub fn twins(server: &Server, harness: Harness, scope: Owner, files: &Files) -> Vec<Server> {
    let mut all = all_servers(harness, scope, files);
    all.retain(|other| other.name != server.name && other.is_lspipe());
    all
}

fn all_servers(harness: Harness, scope: Owner, files: &Files) -> Vec<Server> {
    let mut all: Vec<_> = harness.server_lists(scope).iter().flat_map(|list| read(list, files)).collect();
    all.retain(|server| server.name == OUR_NAME || !server.is_for_another_purpose(scope));
    all
}

/// A file that does not parse names none. It is refused if it has to be changed.
fn read(list: &ServerList, files: &Files) -> Vec<Server> {
    let text = files.text(&list.file);
    let text = text.trim_start_matches('\u{feff}');
    let is_toml = list.file.extension().is_some_and(|extension| extension == "toml");
    let document = if is_toml { toml_table::decode(text).ok() } else { json::decode(&quote_bare(text)) };
    let mut holder = document.unwrap_or_default();
    for key in &list.keys {
        holder = holder.get_mut(key).map(Value::take).unwrap_or_default();
    }
    let Value::Object(entries) = holder else { return Vec::new() };
    let server =
        |(name, fields)| Server { name, file: list.file.clone(), is_in_scope: list.is_in_scope, fields };
    entries.into_iter().map(server).collect()
}

impl Server {
    /// It is turned off, or the user has tied it to one project.
    fn is_for_another_purpose(&self, scope: Owner) -> bool {
        let is_users = matches!(scope, Owner::User) || !self.is_in_scope;
        let has_root = self.command_line().contains(" --root");
        self.is_lspipe()
            && (self.fields["enabled"] == false || self.fields["disabled"] == true || (is_users && has_root))
    }

    fn is_lspipe(&self) -> bool {
        runs_lspipe(&self.command_line(), "mcp")
    }

    fn command_line(&self) -> String {
        let mut words = Vec::new();
        for part in [&self.fields["command"], &self.fields["args"]] {
            match part {
                Value::Array(items) => words.extend(items.iter().filter_map(Value::as_str)),
                single => words.extend(single.as_str()),
            }
        }
        words.join(" ")
    }

    /// An entry that names no program only adjusts the one of that name in another file.
    fn is_another_program(&self) -> bool {
        !self.is_lspipe() && ["command", "url", "httpUrl"].iter().any(|key| self.fields.get(key).is_some())
    }
}
