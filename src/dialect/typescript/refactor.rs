//! Refactorings, straight from tsserver.
//!
//! The wrapper's own command creates each new file on disk before it asks for the edit. So it would write
//! in a dry run, leave files behind after a refusal, and pick another name each time that it is asked.

use std::path::PathBuf;

use lsp_types::ExecuteCommandParams;
use lsp_types::request::ExecuteCommand;
use serde::Deserialize;
use serde_json::Value;

use crate::client::Lease;
use crate::client::requests::edits::edit_on_known_text;
use crate::client::wire::question;
use crate::edit::{Edit, IfExisting, Step, TextEdit};
use crate::error::{Result, fail};
use crate::printing::fold;
use crate::workspace::text::{Point, Span};

pub const COMMAND: &str = "_typescript.applyRefactoring";

question!(EditsForRefactor, ExecuteCommand::METHOD, ExecuteCommandParams => Response);

#[derive(Deserialize)]
struct Response {
    body: Refactoring,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Refactoring {
    edits: Vec<FileEdits>,
    not_applicable_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileEdits {
    file_name: PathBuf,
    text_changes: Vec<TextChange>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextChange {
    start: Place,
    end: Place,
    new_text: String,
}

/// Both count from 1. The text of a new file is at line 0.
#[derive(Deserialize)]
struct Place {
    line: u32,
    offset: u32,
}

/// `arguments` are those of `COMMAND`.
pub fn edit_of_refactoring(lease: &Lease, arguments: &[Value]) -> Result<Edit> {
    let params = ExecuteCommandParams {
        command: "typescript.tsserverRequest".into(),
        arguments: [&["getEditsForRefactor".into()], arguments].concat(),
        ..Default::default()
    };
    edit_on_known_text(lease, || {
        let refactoring = lease.request::<EditsForRefactor>(params.clone())?.read(lease)?.body;
        if let Some(reason) = refactoring.not_applicable_reason {
            fail!(EditRefused, "Edit refused, nothing was changed: {}", fold(&reason));
        }
        let mut steps = Vec::new();
        for FileEdits { file_name: path, text_changes } in refactoring.edits {
            if text_changes.iter().any(|change| change.start.line == 0) {
                steps.push(Step::Create { path: path.clone(), existing: IfExisting::Refuse });
            }
            let edits = text_changes.into_iter().map(TextChange::into_edit).collect();
            steps.push(Step::Text { path, version: None, edits });
        }
        Ok(Edit { steps, encoding: lease.encoding })
    })
}

impl TextChange {
    fn into_edit(self) -> TextEdit {
        let point =
            |at: Place| Point { line: at.line.saturating_sub(1), character: at.offset.saturating_sub(1) };
        TextEdit { span: Span { start: point(self.start), end: point(self.end) }, text: self.new_text }
    }
}
