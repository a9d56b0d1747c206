//! Reading a `WorkspaceEdit`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::edit::{Edit, IfExisting, Step, TextEdit};
use crate::workspace::paths;
use crate::workspace::text::{Encoding, Span};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireEdit {
    changes: Option<BTreeMap<String, Vec<WireTextEdit>>>,
    document_changes: Option<Vec<WireStep>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WireTextEdit {
    range: Span,
    new_text: String,
    insert_text_format: Option<u8>,
}

/// A `TextDocumentEdit`, `CreateFile`, `RenameFile` or `DeleteFile`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireStep {
    kind: Option<String>,
    text_document: Option<WireDocument>,
    edits: Option<Vec<WireTextEdit>>,
    #[serde(alias = "oldUri")]
    uri: Option<String>,
    new_uri: Option<String>,
    options: Option<WireOptions>,
}

#[derive(Deserialize)]
struct WireDocument {
    uri: String,
    version: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireOptions {
    overwrite: Option<bool>,
    ignore_if_exists: Option<bool>,
    recursive: Option<bool>,
    ignore_if_not_exists: Option<bool>,
}

/// `None` for null, and for an object that lists no changes at all.
pub fn decode(json: &str, encoding: Encoding) -> Result<Option<Edit>, String> {
    let steps: Result<_, String> = match serde_json::from_str(json).map_err(|cause| cause.to_string())? {
        Some(WireEdit { document_changes: Some(steps), changes })
            if !steps.is_empty() || changes.is_none() =>
        {
            steps.into_iter().map(step).collect()
        }
        Some(WireEdit { changes: Some(changes), .. }) => {
            changes.into_iter().map(|(uri, edits)| text_step(path_of(&uri)?, None, edits)).collect()
        }
        _ => return Ok(None),
    };
    Ok(Some(Edit { steps: steps?, encoding }))
}

fn path_of(uri: &str) -> Result<PathBuf, String> {
    paths::from_uri(uri)
        .ok_or_else(|| format!("`{uri}` is not the URI of a local file, such as file:///src/a.ts"))
}

pub(super) fn text_step(
    path: PathBuf,
    version: Option<i64>,
    edits: Vec<WireTextEdit>,
) -> Result<Step, String> {
    const SNIPPET: u8 = 2;
    if edits.iter().any(|edit| edit.insert_text_format == Some(SNIPPET)) {
        return Err(format!("an edit of {} is a snippet, which needs an editor", path.display()));
    }
    Ok(Step::Text {
        path,
        version,
        edits: edits.into_iter().map(|edit| TextEdit { span: edit.range, text: edit.new_text }).collect(),
    })
}

fn step(wire: WireStep) -> Result<Step, String> {
    let options = wire.options.unwrap_or_default();
    let existing = match (options.overwrite, options.ignore_if_exists) {
        (Some(true), _) => IfExisting::Overwrite,
        (_, Some(true)) => IfExisting::Skip,
        _ => IfExisting::Refuse,
    };
    match (wire.kind.as_deref(), wire.text_document.zip(wire.edits), wire.uri, wire.new_uri) {
        (None, Some((document, edits)), ..) => text_step(path_of(&document.uri)?, document.version, edits),
        (Some("create"), _, Some(uri), _) => Ok(Step::Create { path: path_of(&uri)?, existing }),
        (Some("rename"), _, Some(from), Some(to)) => {
            Ok(Step::Rename { from: path_of(&from)?, to: path_of(&to)?, existing })
        }
        (Some("delete"), _, Some(uri), _) => Ok(Step::Delete {
            path: path_of(&uri)?,
            recursive: options.recursive == Some(true),
            may_be_missing: options.ignore_if_not_exists == Some(true),
        }),
        _ => Err("each of `documentChanges` needs `textDocument` and `edits`, \
                  or a `kind` of create, rename or delete with its URIs"
            .into()),
    }
}
