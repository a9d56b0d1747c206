//! Asking a server for code actions and formatting.

use std::cell::RefCell;
use std::ops::Range;

use lsp_types::request::{self, ExecuteCommand, Formatting, Request as _};
use lsp_types::{
    CodeActionTriggerKind, DocumentFormattingParams, ExecuteCommandParams, FormattingOptions,
    TextDocumentIdentifier,
};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::edits::{self, edit_on_known_text};
use crate::client::answer::Diagnostic;
use crate::client::capabilities::Feature;
use crate::client::documents::Document;
use crate::client::lease::Lease;
use crate::client::ready::Reach;
use crate::client::wire::{self, List, WithOriginal, question};
use crate::client::wire_edit::{self, WireTextEdit};
use crate::edit::Edit;
use crate::error::{Result, fail};
use crate::workspace::text::Span;

question!(CodeActions, request::CodeActionRequest::METHOD, CodeActionParams => List<WithOriginal<WireAction>>);
question!(ResolveAction, request::CodeActionResolveRequest::METHOD, Box<RawValue> => WireAction);
question!(ExecuteCommand => IgnoredAny);
question!(Formatting => List<WireTextEdit>);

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
    disabled: Option<IgnoredAny>,
    edit: Option<Box<RawValue>>,
    command: Option<WireCommand>,
    arguments: Option<Vec<Value>>,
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

#[derive(Deserialize)]
struct ApplyEditParams<'a> {
    #[serde(borrow)]
    edit: &'a RawValue,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Action {
    pub title: String,
    pub kind: Option<String>,
    #[serde(skip)]
    source: Source,
}

enum Source {
    /// As the server sent it.
    Server(Box<RawValue>),
    Compiler(Edit),
}

impl Default for Source {
    fn default() -> Source {
        Source::Compiler(Edit::default())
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
            start: text.point(range.start, lease.encoding),
            end: text.point(range.end, lease.encoding),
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
    // Servers offer a fix only for the exact range of its diagnostic, and actions on the whole file only by kind.
    if kind.is_none_or(|kind| kind.starts_with("quickfix")) {
        for each in &near {
            let range = text.offset_of(each.at.start())..text.offset_of(each.at.end());
            questions.push(question(&range, &[each], Some(kind.unwrap_or("quickfix"))));
            actions.extend(each.suggestions.iter().map(|suggestion| Action {
                title: suggestion.title.clone(),
                kind: Some("quickfix".into()),
                source: Source::Compiler(suggestion.edit.clone()),
            }));
        }
    }
    if range.is_none() && kind.is_none() {
        questions.push(question(&whole, &near, Some("source")));
    }
    for response in lease.try_ask_all::<CodeActions>(Reach::Project, questions)? {
        let reply = response.map_err(|error| lease.refused(CodeActions::METHOD, &error))?;
        for WithOriginal { item, original } in reply.read(lease)?.0 {
            if item.disabled.is_none() {
                actions.push(Action { title: item.title, kind: item.kind, source: Source::Server(original) });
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

/// The whole edit of the action that `find` picks. Needs an exclusive lease.
pub fn edit_of_action(lease: &Lease, find: impl Fn() -> Result<Action>) -> Result<Edit> {
    let follow_up = RefCell::new(None);
    let edit = edit_on_known_text(lease, || {
        let original = match find()?.source {
            Source::Compiler(edit) => return Ok(edit),
            Source::Server(original) => original,
        };
        let action = resolve(lease, original)?;
        let command = match action.command {
            Some(WireCommand::Name(command)) => Some((command, action.arguments)),
            Some(WireCommand::Whole { command, arguments }) => Some((command, arguments)),
            None => None,
        };
        follow_up.replace(
            command.map(|(command, arguments)| (action.title, command, arguments.unwrap_or_default())),
        );
        edits::decode(lease, action.edit.as_deref().unwrap_or(RawValue::NULL))
    })?;
    // Beside an edit, a command is a follow-up for an editor, such as moving the cursor.
    let has_edit = edit.text_edits().next().is_some() || !edit.only_edits_text();
    let Some((title, command, arguments)) = follow_up.into_inner().filter(|_| !has_edit) else {
        return Ok(edit);
    };
    let offer = lease.offer(Feature::COMMANDS).unwrap_or_default();
    if !offer["commands"].as_array().is_some_and(|names| names.iter().any(|name| *name == command)) {
        fail!(
            Unsupported,
            "The action {title:?} needs the command {command:?}, which only an editor can run"
        );
    }
    edit_of_command(lease, &ExecuteCommandParams { command, arguments, ..Default::default() })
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

fn edit_of_command(lease: &Lease, command: &ExecuteCommandParams) -> Result<Edit> {
    let state = &lease.server.channel.state;
    edit_on_known_text(lease, || {
        state.update(|state| state.offered_edits = Some(Vec::new()));
        let done = lease.request::<ExecuteCommand>(command.clone());
        let offered = state.update(|state| state.offered_edits.take()).unwrap_or_default();
        done?;
        let mut whole = Edit { steps: Vec::new(), encoding: lease.encoding };
        for params in &offered {
            let params: ApplyEditParams = params.decode().map_err(|cause| lease.malformed(cause))?;
            whole.steps.extend(edits::decode(lease, params.edit)?.steps);
        }
        Ok(whole)
    })
}

pub fn format(lease: &Lease, document: &Document) -> Result<Edit> {
    let text = document.text.as_str();
    let (tab_size, insert_spaces) = indentation(text);
    let insert_final_newline = Some(text.ends_with('\n'));
    let params = DocumentFormattingParams {
        text_document: wire::identifier(&document.path),
        options: FormattingOptions { tab_size, insert_spaces, insert_final_newline, ..Default::default() },
        work_done_progress_params: Default::default(),
    };
    let edits = lease.ask::<Formatting>(Reach::File, params)?.read(lease)?.0;
    let step = wire_edit::text_step(document.path.to_path_buf(), None, edits)
        .map_err(|cause| lease.malformed(cause))?;
    Ok(Edit { steps: vec![step], encoding: lease.encoding })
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
