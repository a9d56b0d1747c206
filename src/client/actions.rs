//! Asking a server for edits: code actions, formatting and moved files.

use std::ops::Range;
use std::path::Path;

use lsp_types::request::{self, Request as _};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::answer::Diagnostic;
use super::capabilities::Feature;
use super::documents::Document;
use super::lease::{Lease, Reach};
use super::wire_edit;
use crate::edit::{Edit, IfExisting, Step};
use crate::error::{Result, fail};
use crate::wait::lock;
use crate::workspace::paths::{self, to_uri};
use crate::workspace::stamp::may_have_changed_since;
use crate::workspace::text::{Span, Text};

/// Each round may name further files, though in practice the second never does.
const MAX_ROUNDS: usize = 4;

#[derive(Deserialize, Serialize)]
pub struct Action {
    pub title: String,
    pub kind: Option<String>,
    #[serde(skip)]
    original: Value,
}

#[derive(Deserialize)]
struct OfferedEdit<'a> {
    #[serde(borrow)]
    edit: &'a RawValue,
}

impl Lease<'_> {
    pub(super) fn decode_edit(&self, json: &str) -> Result<Edit> {
        let edit = wire_edit::decode(json, self.encoding).map_err(|cause| self.malformed(cause))?;
        Ok(edit.unwrap_or(Edit { steps: Vec::new(), encoding: self.encoding }))
    }

    /// Runs `ask` until the edit refers only to text that we know the server has. For a closed file that
    /// is so if it is older than the server and reads alike everywhere; any other is sent first.
    pub(super) fn edit_on_known_text(&self, ask: impl Fn() -> Result<Edit>) -> Result<Edit> {
        for _ in 0..MAX_ROUNDS {
            let (mut edit, mut vouched) = (ask()?, true);
            if edit.only_edits_text() {
                let deleted = &lock(&self.server.documents).deleted;
                edit.steps.retain(|step| !matches!(step, Step::Text { path, .. } if deleted.contains(path)));
            }
            for step in &edit.steps {
                let Step::Text { path, version, .. } = step else { continue };
                let path = paths::real(path);
                let sent = lock(&self.server.documents).get(&path).map(|document| document.version);
                match (sent, *version) {
                    // gopls writes 0 for a file that it read from disk.
                    (Some(sent), Some(named)) if named != sent && named != 0 => {
                        fail!(
                            EditRefused,
                            "Edit refused, nothing was changed: {}: the server edited version {named} of it, not the current {sent}",
                            path.display()
                        )
                    }
                    (Some(_), _) => _ = self.hold(&path)?,
                    (None, _) => {
                        let recent = path
                            .metadata()
                            .is_ok_and(|metadata| may_have_changed_since(&metadata, self.server.started));
                        if Text::read(&path).is_ok_and(|text| recent || !text.reads_alike_everywhere()) {
                            vouched &= self.hold_and_reread(&path).is_err();
                        }
                    }
                }
            }
            if vouched {
                return Ok(edit);
            }
        }
        fail!(
            EditRefused,
            "Edit refused, nothing was changed: files kept changing while {} worked it out",
            self.server.name()
        )
    }

    /// `range` is `None` for the whole file. `diagnostics` are this server's own for the file.
    pub fn code_actions(
        &self,
        document: &Document,
        range: Option<Range<usize>>,
        kind: Option<&str>,
        diagnostics: &[Diagnostic],
    ) -> Result<Vec<Action>> {
        let text = &*document.text;
        let span = |range: &Range<usize>| Span {
            start: text.point(range.start, self.encoding),
            end: text.point(range.end, self.encoding),
        };
        let range_of = |each: &Diagnostic| text.offset_of(each.at.start())..text.offset_of(each.at.end());
        let line = range.as_ref().map(|range| text.position(range.start).line);
        let near: Vec<_> = diagnostics
            .iter()
            .filter(|each| line.is_none_or(|line| (each.at.line..=each.at.end_line).contains(&line)))
            .collect();
        let question = |range: &Range<usize>, about: &[&Diagnostic], only: Option<&str>| {
            let mut context = json!({ "diagnostics": about.iter().filter_map(|each| each.original.as_deref()).collect::<Vec<_>>(), "triggerKind": 1 });
            only.iter().for_each(|kind| context["only"] = json!([kind]));
            json!({ "textDocument": document.identifier(), "range": span(range), "context": context })
        };
        let whole = 0..text.as_str().len();
        let mut questions = vec![question(range.as_ref().unwrap_or(&whole), &near, kind)];
        // Servers offer a fix only for the exact range of its diagnostic, and actions on the whole file only by kind.
        if kind.is_none_or(|kind| kind.starts_with("quickfix")) {
            questions.extend(
                near.iter()
                    .take(50)
                    .map(|each| question(&range_of(each), &[each], Some(kind.unwrap_or("quickfix")))),
            );
        }
        if range.is_none() && kind.is_none() {
            questions.push(question(&whole, &near, Some("source")));
        }
        let mut actions: Vec<Action> = Vec::new();
        for outcome in self.try_ask_all(Reach::Project, Feature::CODE_ACTIONS.method, &questions)? {
            let reply = outcome.map_err(|refusal| self.refused(Feature::CODE_ACTIONS.method, &refusal))?;
            for original in
                self.decode_list::<Value>(reply.json())?.into_iter().filter(|each| each["disabled"].is_null())
            {
                let action = Action::deserialize(&original).map_err(|cause| self.malformed(cause))?;
                let fits = kind.is_none_or(|kind| {
                    format!("{}.", action.kind.as_deref().unwrap_or(kind)).starts_with(&format!("{kind}."))
                });
                if fits && !actions.iter().any(|known| known.title == action.title) {
                    actions.push(Action { original, ..action });
                }
            }
        }
        Ok(actions)
    }

    /// The whole edit of the action that `find` picks. Needs an exclusive lease.
    pub fn edit_of_action(&self, find: impl Fn() -> Result<Action>) -> Result<Edit> {
        let chosen = std::cell::RefCell::new(Value::Null);
        let mut edit = self.edit_on_known_text(|| {
            let mut action = find()?.original;
            let resolves =
                self.offer(Feature::CODE_ACTIONS).is_some_and(|offer| offer["resolveProvider"] == true);
            if resolves && action["edit"].is_null() && !action["command"].is_string() {
                action =
                    self.decode(self.request(request::CodeActionResolveRequest::METHOD, action)?.json())?;
            }
            let edit = self.decode_edit(&action["edit"].to_string());
            chosen.replace(action);
            edit
        })?;
        let action = chosen.into_inner();
        let command = if action["command"].is_string() { &action } else { &action["command"] };
        let listed = self.offer(Feature::COMMANDS).is_some_and(|offer| {
            offer["commands"].as_array().is_some_and(|names| names.contains(&command["command"]))
        });
        // Beside an edit, a command is a follow-up for an editor, such as moving the cursor.
        if edit.text_edits().next().is_none() && edit.only_edits_text() && !command.is_null() {
            if !listed {
                fail!(
                    Unsupported,
                    "The action {} needs the command {}, which only an editor can run",
                    action["title"],
                    command["command"]
                );
            }
            edit = self.edit_of_command(command)?;
        }
        Ok(edit)
    }

    fn edit_of_command(&self, command: &Value) -> Result<Edit> {
        self.edit_on_known_text(|| {
            self.state(|state| state.offered_edits = Some(Vec::new()));
            let arguments = command["arguments"].as_array().cloned().unwrap_or_default();
            let done = self.request(
                Feature::COMMANDS.method,
                json!({ "command": command["command"], "arguments": arguments }),
            );
            let offered = self.state(|state| state.offered_edits.take()).unwrap_or_default();
            done?;
            let mut whole = Edit { steps: Vec::new(), encoding: self.encoding };
            for params in &offered {
                whole
                    .steps
                    .extend(self.decode_edit(self.decode::<OfferedEdit>(params.json())?.edit.get())?.steps);
            }
            Ok(whole)
        })
    }

    pub fn format(&self, document: &Document) -> Result<Edit> {
        let (tab_size, insert_spaces) = indentation(document.text.as_str());
        let insert_final_newline = Some(document.text.as_str().ends_with('\n'));
        let options = lsp_types::FormattingOptions {
            tab_size,
            insert_spaces,
            insert_final_newline,
            ..Default::default()
        };
        let reply = self.ask(
            Reach::File,
            Feature::FORMAT.method,
            json!({ "textDocument": document.identifier(), "options": options }),
        )?;
        let step = wire_edit::text_step(document.path.to_path_buf(), None, self.decode_list(reply.json())?);
        Ok(Edit { steps: vec![step.map_err(|cause| self.malformed(cause))?], encoding: self.encoding })
    }

    /// The move itself, after the edits that keep imports working.
    pub fn move_file(&self, from: &Path, to: &Path) -> Result<Edit> {
        self.reveal(&paths::import_name(from))?;
        let files = vec![lsp_types::FileRename { old_uri: to_uri(from), new_uri: to_uri(to) }];
        let params = json!(lsp_types::RenameFilesParams { files });
        let mut edit = self.edit_on_known_text(|| {
            self.decode_edit(self.ask(Reach::Project, Feature::MOVE_FILE.method, params.clone())?.json())
        })?;
        if !edit.steps.iter().any(|step| matches!(step, Step::Rename { from: moved, .. } if moved == from)) {
            // Servers name a moved file by its old path or by its new one.
            let names_new_path =
                |step: &Step| matches!(step, Step::Text { path, .. } if path.starts_with(to));
            let (later, earlier): (Vec<_>, Vec<_>) = edit.steps.into_iter().partition(names_new_path);
            edit.steps = [
                earlier,
                vec![Step::Rename { from: from.to_owned(), to: to.to_owned(), existing: IfExisting::Refuse }],
                later,
            ]
            .concat();
        }
        Ok(edit)
    }
}

/// The width and kind of the file's first indentation, so that a formatter with no config keeps it.
fn indentation(text: &str) -> (u32, bool) {
    let indented = text.lines().filter(|line| {
        line.starts_with([' ', '\t']) && !line.trim_start().starts_with('*') && !line.trim().is_empty()
    });
    match indented.map(|line| line.len() - line.trim_start_matches(' ').len()).next() {
        Some(0) => (4, false),
        Some(2) => (2, true),
        _ => (4, true),
    }
}
