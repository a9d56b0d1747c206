//! Running the command of a code action, and collecting the edits that the server asks for meanwhile.
//!
//! A command can do anything, as gopls's "Run tests" shows. Only one that the catalogue calls harmless
//! may be sent twice, or in a dry run.

use lsp_types::ExecuteCommandParams;
use lsp_types::request::ExecuteCommand;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::edits::{self, edit_on_known_text, send_doubtful_files, send_recent_sources};
use crate::client::capabilities::Feature;
use crate::client::lease::Lease;
use crate::client::wire::question;
use crate::edit::Edit;
use crate::error::{Result, fail};

question!(ExecuteCommand => IgnoredAny);

pub struct Command {
    pub name: String,
    pub arguments: Vec<Value>,
    /// It does nothing but ask for edits.
    pub is_harmless: bool,
}

#[derive(Deserialize)]
struct ApplyEditParams<'a> {
    #[serde(borrow)]
    edit: &'a RawValue,
}

impl Command {
    /// `None` for one that only an editor can run or show the result of.
    pub(super) fn of_server(lease: &Lease, name: &str, arguments: Vec<Value>) -> Option<Command> {
        let is_among = |names: &[String]| names.iter().any(|each| each == name);
        let is_offered = lease.state(|state| {
            let lists = state.offers(Feature::COMMANDS).filter_map(|offer| offer["commands"].as_array());
            lists.flatten().any(|each| each == name)
        });
        let spec = lease.server.spec;
        if !is_offered || is_among(&spec.editor_commands) {
            return None;
        }
        Some(Command { name: name.to_owned(), arguments, is_harmless: is_among(&spec.harmless_commands) })
    }
}

/// Needs an exclusive lease.
pub fn edit_of_command(lease: &Lease, command: &Command) -> Result<Edit> {
    if command.is_harmless {
        return edit_on_known_text(lease, || run(lease, command));
    }
    send_recent_sources(lease);
    let edit = run(lease, command)?;
    if send_doubtful_files(lease, &edit)? {
        let name = lease.server.name();
        fail!(EditRefused, "Edit refused: {name} may have worked it out from other text than is on disk");
    }
    Ok(edit)
}

fn run(lease: &Lease, command: &Command) -> Result<Edit> {
    let params = ExecuteCommandParams {
        command: command.name.clone(),
        arguments: command.arguments.clone(),
        ..Default::default()
    };
    let state = &lease.server.channel.state;
    state.update(|state| state.offered_edits = Some(Vec::new()));
    let done = lease.request::<ExecuteCommand>(params);
    let offered = state.update(|state| state.offered_edits.take()).unwrap_or_default();
    done?;
    let mut whole = Edit { steps: Vec::new(), encoding: lease.encoding };
    for params in &offered {
        let params: ApplyEditParams = params.decode().map_err(|cause| lease.malformed(cause))?;
        whole.steps.extend(edits::decode(lease, params.edit)?.steps);
    }
    Ok(whole)
}
