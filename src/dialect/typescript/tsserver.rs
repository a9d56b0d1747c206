//! tsserver's own requests, passed through the server that wraps it.
//!
//! The wrapper's pushes carry no version, and none comes for a file that stays clean.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::ExecuteCommandParams;
use lsp_types::request::{ExecuteCommand, Request as _};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::client::answer::{Diagnostic, Severity};
use crate::client::requests::diagnostics::{Subject, read_diagnostic};
use crate::client::wire::question;
use crate::client::{Lease, Reach, Reply};
use crate::edit::TextEdit;
use crate::error::Result;
use crate::fate::Fate;
use crate::workspace::paths::to_uri;
use crate::workspace::text::{Point, Span, Text};

/// tsserver takes a closed JavaScript file that is larger than this for empty.
const MAX_SCRIPT_BYTES: u64 = 4 << 20;

question!(Passed, ExecuteCommand::METHOD, ExecuteCommandParams => Response<'a>);

#[derive(Deserialize)]
struct Response<'a> {
    #[serde(borrow)]
    body: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProjectInfo {
    pub config_file_name: PathBuf,
    #[serde(default)]
    pub file_names: Vec<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Problem {
    start: Option<LineAndOffset>,
    end: Option<LineAndOffset>,
    #[serde(alias = "message")]
    text: String,
    code: Option<u64>,
    category: String,
    #[serde(default)]
    related_information: Vec<Note>,
}

#[derive(Deserialize)]
struct Note {
    span: Option<FileSpan>,
    message: String,
}

#[derive(Deserialize)]
struct FileSpan {
    file: PathBuf,
    start: LineAndOffset,
    end: LineAndOffset,
}

/// Both count from 1.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct LineAndOffset {
    line: u32,
    offset: u32,
}

impl LineAndOffset {
    pub fn point(self) -> Point {
        Point { line: self.line.saturating_sub(1), character: self.offset.saturating_sub(1) }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Refactoring {
    pub edits: Vec<FileEdits>,
    pub not_applicable_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileEdits {
    pub file_name: PathBuf,
    text_changes: Vec<TextChange>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextChange {
    start: LineAndOffset,
    end: LineAndOffset,
    new_text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProjectReport {
    info: ProjectState,
    #[serde(default)]
    project_errors: Vec<ProjectError>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProjectState {
    project_name: PathBuf,
    #[serde(default)]
    language_service_disabled: bool,
}

#[derive(Deserialize)]
struct ProjectError {
    #[serde(alias = "messageText")]
    message: Value,
    code: u64,
}

impl FileEdits {
    /// The text of a new file is at line 0.
    pub fn is_new(&self) -> bool {
        self.text_changes.iter().any(|change| change.start.line == 0)
    }

    pub fn text_edits(&self) -> Vec<TextEdit> {
        let edit = |change: &TextChange| TextEdit {
            span: span(change.start, change.end),
            text: change.new_text.clone(),
        };
        self.text_changes.iter().map(edit).collect()
    }
}

fn span(start: LineAndOffset, end: LineAndOffset) -> Span {
    Span { start: start.point(), end: end.point() }
}

fn command(name: &str, arguments: Value) -> ExecuteCommandParams {
    ExecuteCommandParams {
        command: "typescript.tsserverRequest".into(),
        arguments: vec![name.into(), arguments],
        ..Default::default()
    }
}

fn body<T: DeserializeOwned>(lease: &Lease, reply: &Reply<Passed>) -> Result<T> {
    serde_json::from_str(reply.read(lease)?.body.get()).map_err(|cause| lease.malformed(cause))
}

/// Never from memory, since loading a project changes what tsserver says without changing any file.
pub fn ask<T: DeserializeOwned>(lease: &Lease, name: &str, arguments: Value) -> Result<T> {
    let response = lease.try_ask_all::<Passed>(Reach::File, [command(name, arguments)])?.swap_remove(0);
    body(lease, &lease.accept(response)?)
}

/// Has it read a file's present text. That it refuses a file which is gone or in no project is no failure.
pub fn parse(lease: &Lease, file: &Path) -> Result<()> {
    let question = command("syntacticDiagnosticsSync", json!({ "file": file.to_string_lossy() }));
    lease.try_ask_all::<Passed>(Reach::File, [question]).map(drop)
}

pub fn is_too_large_to_read(file: &Path) -> bool {
    let is_script = file.extension().is_some_and(|extension| extension.to_string_lossy().contains("js"));
    is_script && file.metadata().is_ok_and(|metadata| metadata.len() > MAX_SCRIPT_BYTES)
}

/// The file must be open.
pub fn project_info(lease: &Lease, file: &Path) -> Result<ProjectInfo> {
    ask(lease, "projectInfo", json!({ "file": file.to_string_lossy(), "needFileNameList": true }))
}

/// Loads the project of a config file, and keeps it loaded though none of its files is open.
pub fn load_project(lease: &Lease, config: &Path) -> Result<()> {
    let name = config.to_string_lossy();
    let project = json!({
        "projectFileName": format!("{name}.lspipe"),
        "rootFiles": [{ "fileName": name }],
        "options": {},
    });
    ask::<Value>(lease, "openExternalProject", project).map(drop)
}

pub fn edits_for_refactor(lease: &Lease, arguments: Value) -> Result<Refactoring> {
    ask(lease, "getEditsForRefactor", arguments)
}

pub fn diagnose(
    lease: &Lease,
    subjects: &[Subject],
    mildest: Severity,
) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
    let mut kinds = vec!["syntacticDiagnosticsSync", "semanticDiagnosticsSync"];
    if mildest == Severity::Hint {
        kinds.push("suggestionDiagnosticsSync");
    }
    let questions = subjects.iter().flat_map(|subject| {
        kinds.iter().map(|kind| command(kind, json!({ "file": subject.path.to_string_lossy() })))
    });
    let responses = lease.try_ask_all::<Passed>(Reach::File, questions)?;
    let read = |(subject, responses): (&Subject, &[Result<Reply<Passed>, _>])| {
        let mut found = Vec::new();
        for response in responses {
            let reply = response.as_ref().map_err(|error| lease.refused(Passed::METHOD, error))?;
            for problem in body::<Vec<Problem>>(lease, reply)? {
                found.push(convert(lease, &problem, &subject.path, &subject.text)?);
            }
        }
        Ok(found)
    };
    Ok(subjects.iter().zip(responses.chunks(kinds.len())).map(read).map(Fate::from).collect())
}

pub fn config_problems(lease: &Lease, config: &Arc<Path>) -> Result<Vec<Diagnostic>> {
    let name = config.to_string_lossy();
    let mut problems: Vec<Problem> =
        ask(lease, "semanticDiagnosticsSync", json!({ "file": name, "projectFileName": name }))?;
    // Problems with no place in the file, such as a missing source or base config, are only in these reports.
    problems.extend(ask::<Vec<Problem>>(
        lease,
        "compilerOptionsDiagnostics-full",
        json!({ "projectFileName": name }),
    )?);
    let reports: Vec<ProjectReport> = ask(lease, "synchronizeProjectList", json!({ "knownProjects": [] }))?;
    for report in reports.into_iter().filter(|report| *report.info.project_name == **config) {
        if report.info.language_service_disabled {
            let text =
                "It holds more JavaScript than tsserver will read. Exclude some, or set `disableSizeLimit`.";
            problems.push(Problem { text: text.into(), ..Problem::default() });
        }
        for error in report.project_errors {
            let text = error.message.as_str().map_or_else(|| error.message.to_string(), str::to_owned);
            problems.push(Problem { text, code: Some(error.code), ..Problem::default() });
        }
    }
    let text = Text::read(config)?;
    problems.iter().map(|problem| convert(lease, problem, config, &text)).collect()
}

/// By way of LSP's shape, which is what the server expects back when asked for fixes.
fn convert(lease: &Lease, problem: &Problem, path: &Arc<Path>, text: &Text) -> Result<Diagnostic> {
    let severity = match problem.category.as_str() {
        "warning" => Severity::Warning,
        "message" => Severity::Information,
        "suggestion" => Severity::Hint,
        _ => Severity::Error,
    };
    let notes = problem.related_information.iter().filter_map(|note| {
        let at = note.span.as_ref()?;
        let location = json!({ "uri": to_uri(&at.file), "range": span(at.start, at.end) });
        Some(json!({ "location": location, "message": note.message }))
    });
    let item = json!({
        "range": span(problem.start.unwrap_or_default(), problem.end.unwrap_or_default()),
        "severity": severity as u8 + 1,
        "code": problem.code,
        "source": "typescript",
        "message": problem.text,
        "relatedInformation": notes.collect::<Vec<_>>(),
    });
    let item = serde_json::value::to_raw_value(&item).map_err(|cause| lease.malformed(cause))?;
    read_diagnostic(lease, &item, path, text)
}
