//! Asking a server for code actions.

use std::cell::RefCell;
use std::ops::Range;

use lsp_types::request::{self, Request as _};
use lsp_types::{CodeActionTriggerKind, TextDocumentIdentifier};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::commands::Command;
use super::edits::{self, edit_on_known_text};
use crate::client::answer::Diagnostic;
use crate::client::capabilities::Feature;
use crate::client::documents::Document;
use crate::client::lease::Lease;
use crate::client::ready::Reach;
use crate::client::wire::{self, List, WithOriginal, question};
use crate::edit::Edit;
use crate::error::{Result, fail};
use crate::workspace::text::Span;

question!(
    CodeActions,
    request::CodeActionRequest::METHOD,
    CodeActionParams => List<WithOriginal<WireAction>>
);
question!(ResolveAction, request::CodeActionResolveRequest::METHOD, Box<RawValue> => WireAction);

/// Not that of `lsp-types`, so that diagnostics go back exactly as they came.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct CodeActionParams {
    text_document: TextDocumentIdentifier,
    range: lsp_types::Range,
    context: CodeActionContext,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct CodeActionContext {
    diagnostics: Vec<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    only: Option<[String; 1]>,
    trigger_kind: CodeActionTriggerKind,
}

/// A `CodeAction`, or a bare `Command`.
#[derive(Deserialize)]
struct WireAction {
    title: String,
    kind: Option<String>,
    #[serde(rename = "isPreferred")]
    is_preferred: Option<bool>,
    disabled: Option<IgnoredAny>,
    edit: Option<Box<RawValue>>,
    command: Option<WireCommand>,
    arguments: Option<Vec<Value>>,
    /// From which the server works out the rest, when asked to.
    data: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum WireCommand {
    /// The action is itself the command.
    Name(String),
    Whole {
        command: String,
        arguments: Option<Vec<Value>>,
    },
}

impl WireAction {
    /// `None` also for a command that is the editor's, such as one that moves the cursor.
    fn own_command(&self, lease: &Lease) -> Option<Command> {
        let (name, arguments) = match self.command.as_ref()? {
            WireCommand::Name(command) => (command, &self.arguments),
            WireCommand::Whole { command, arguments } => (command, arguments),
        };
        Command::of_server(lease, name, arguments.clone().unwrap_or_default())
    }

    fn needs_an_editor(&self, lease: &Lease) -> bool {
        let may_edit = self.edit.is_some() || self.data.is_some();
        !may_edit && self.command.is_some() && self.own_command(lease).is_none()
    }
}

#[derive(Default, Deserialize, Serialize)]
pub struct Action {
    pub title: String,
    pub kind: Option<String>,
    #[serde(skip)]
    pub is_preferred: bool,
    #[serde(skip)]
    source: Author,
}

enum Author {
    /// As the server sent it.
    Server(Box<RawValue>),
    Compiler(Edit),
}

impl Default for Author {
    fn default() -> Author {
        Author::Compiler(Edit::default())
    }
}

/// `range` is `None` for the whole file. `diagnostics` are this server's own for the file.
pub fn code_actions(
    lease: &Lease,
    document: &Document,
    range: Option<Range<usize>>,
    kind: Option<&str>,
    diagnostics: &[Diagnostic],
) -> Result<Vec<Action>> {
    let text = &*document.text;
    let line = range.as_ref().map(|range| text.position(range.start).line);
    let is_near =
        |each: &&Diagnostic| line.is_none_or(|line| (each.at.line..=each.at.end_line).contains(&line));
    let near: Vec<_> = diagnostics.iter().filter(is_near).collect();
    let question = |range: &Range<usize>, about: &[&Diagnostic], only: Option<&str>| CodeActionParams {
        text_document: wire::identifier(&document.path),
        range: wire::range(Span {
            start: lease.point(document, range.start),
            end: lease.point(document, range.end),
        }),
        context: CodeActionContext {
            diagnostics: about.iter().filter_map(|each| each.original.clone()).collect(),
            only: only.map(|kind| [kind.to_owned()]),
            trigger_kind: CodeActionTriggerKind::INVOKED,
        },
    };
    let whole = 0..text.as_str().len();
    let mut questions = vec![question(range.as_ref().unwrap_or(&whole), &near, kind)];
    let mut actions = Vec::new();
    // Servers offer a fix only for the exact range of its diagnostic, and whole-file actions only by kind.
    if kind.is_none_or(|kind| kind.starts_with("quickfix")) {
        for each in &near {
            let range = each.at.range_in(text);
            questions.push(question(&range, &[each], Some(kind.unwrap_or("quickfix"))));
            actions.extend(each.suggestions.iter().map(|suggestion| Action {
                title: suggestion.title.clone(),
                kind: Some("quickfix".into()),
                is_preferred: false,
                source: Author::Compiler(suggestion.edit.clone()),
            }));
        }
    }
    if range.is_none() && kind.is_none() {
        questions.push(question(&whole, &near, Some("source")));
    }
    for response in lease.try_ask_all::<CodeActions>(Reach::Project, questions)? {
        let reply = response.map_err(|error| lease.refused(CodeActions::METHOD, &error))?;
        for WithOriginal { item, original } in reply.read(lease)?.0 {
            if item.disabled.is_none() && !item.needs_an_editor(lease) {
                actions.push(Action {
                    title: item.title,
                    kind: item.kind,
                    is_preferred: item.is_preferred == Some(true),
                    source: Author::Server(original),
                });
            }
        }
    }
    let mut titles = std::collections::HashSet::new();
    actions.retain(|action| is_of_kind(action, kind) && titles.insert(action.title.clone()));
    Ok(actions)
}

/// Kinds nest, as `refactor.extract` does in `refactor`. An action with none passes for any.
fn is_of_kind(action: &Action, wanted: Option<&str>) -> bool {
    match (&action.kind, wanted) {
        (Some(own), Some(wanted)) => {
            own.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        }
        _ => true,
    }
}

/// The edit of the action that `find` picks, and the command that is to follow it.
pub fn resolve_action(lease: &Lease, find: impl Fn() -> Result<Action>) -> Result<(Edit, Option<Command>)> {
    let command = RefCell::new(None);
    let edit = edit_on_known_text(lease, || {
        let original = match find()?.source {
            Author::Compiler(edit) => return Ok(edit),
            Author::Server(original) => original,
        };
        let action = resolve(lease, original)?;
        let own_command = action.own_command(lease);
        if action.edit.is_none() && action.command.is_some() && own_command.is_none() {
            fail!(Unsupported, "The action {:?} needs a command that only an editor can run", action.title);
        }
        command.replace(own_command);
        edits::decode(lease, action.edit.as_deref().unwrap_or(RawValue::NULL))
    })?;
    Ok((edit, command.into_inner()))
}

/// Fetches an action's edit, if the server leaves that until it is wanted.
fn resolve(lease: &Lease, original: Box<RawValue>) -> Result<WireAction> {
    let action: WireAction = serde_json::from_str(original.get()).map_err(|cause| lease.malformed(cause))?;
    let resolves = lease.offer(Feature::CODE_ACTIONS).is_some_and(|offer| offer["resolveProvider"] == true);
    if resolves && action.edit.is_none() && !matches!(action.command, Some(WireCommand::Name(_))) {
        return lease.request::<ResolveAction>(original)?.read(lease);
    }
    Ok(action)
}
