//! Asking a server for the edit that renames a symbol, or that follows a moved file.

use std::path::Path;

use lsp_server::ErrorCode;
use lsp_types::request::{PrepareRenameRequest, Rename, Request as _, WillRenameFiles};
use lsp_types::{FileRename, RenameFilesParams, RenameParams};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::edits::{self, edit_on_known_text};
use super::locate;
use crate::client::answer::Location;
use crate::client::capabilities::Feature;
use crate::client::documents::Document;
use crate::client::lease::Lease;
use crate::client::ready::Reach;
use crate::client::wire::question;
use crate::edit::{Edit, IfExisting, Step};
use crate::error::{Result, fail};
use crate::rpc::ResponseError;
use crate::workspace::paths::to_uri;
use crate::workspace::text::{Point, Span};
use crate::workspace::words::{is_word_char, word_at};

question!(PrepareRenameRequest => Option<Prepared>);
question!(Rename => &'a RawValue);
question!(WillRenameFiles => &'a RawValue);

pub enum Renamable {
    Yes(Location, String),
    /// With the server's reason, if it gave one.
    No(Option<String>),
}

/// A range, a range with a placeholder, or "use the word there".
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Prepared {
    start: Option<Point>,
    end: Option<Point>,
    range: Option<Span>,
    default_behavior: Option<bool>,
}

/// Whether an error reply is the server's verdict on the request, rather than a fault of its own.
fn is_verdict(error: &ResponseError) -> bool {
    ![ErrorCode::InternalError, ErrorCode::MethodNotFound].iter().any(|code| *code as i64 == error.code)
}

pub fn prepare_rename(lease: &Lease, document: &Document, offset: usize) -> Result<Renamable> {
    let text = &*document.text;
    let mut range = word_at(text.as_str(), offset);
    if lease.offer(Feature::RENAME).is_some_and(|offer| offer["prepareProvider"] == true) {
        let reply = match lease.try_ask::<PrepareRenameRequest>(Reach::Project, lease.at(document, offset))? {
            Ok(reply) => reply,
            Err(error) if is_verdict(&error) => return Ok(Renamable::No(Some(error.message))),
            Err(error) => return Err(lease.refused(PrepareRenameRequest::METHOD, &error)),
        };
        range = match reply.read(lease)? {
            Some(Prepared { range: Some(span), .. }) => Some(lease.range(&document.path, text, span)),
            Some(Prepared { start: Some(start), end: Some(end), .. }) => {
                Some(lease.range(&document.path, text, Span { start, end }))
            }
            Some(Prepared { default_behavior: Some(true), .. }) => range,
            _ => None,
        };
    }
    let Some(range) = range else {
        // A server that could not load the project says no more than this.
        let errors = if lease.server.spec.no_project_says.is_empty() {
            String::new()
        } else {
            lease.manifest_errors()
        };
        return if errors.is_empty() { Ok(Renamable::No(None)) } else { Err(lease.not_loaded(&errors)) };
    };
    let name = text.as_str()[range.clone()].to_owned();
    Ok(Renamable::Yes(Location::new(document.path.clone(), text, range), name))
}

pub fn rename(lease: &Lease, document: &Document, offset: usize, new: &str) -> Result<Edit> {
    edit_on_known_text(lease, || {
        let params = RenameParams {
            text_document_position: lease.at(document, offset),
            new_name: new.to_owned(),
            work_done_progress_params: Default::default(),
        };
        match lease.try_ask_all::<Rename>(Reach::Project, [params])?.swap_remove(0) {
            Ok(reply) => edits::decode(lease, reply.read(lease)?),
            Err(error) if is_verdict(&error) => {
                fail!(EditRefused, "{} refused the rename: {}", lease.server.name(), error.message)
            }
            Err(error) => Err(lease.refused(Rename::METHOD, &error)),
        }
    })
}

/// The last guard against a server that counts lines or columns otherwise, or holds older text.
pub fn ensure_replaces_old_name(lease: &Lease, edit: &Edit, old: &str, new: &str) -> Result<()> {
    // A name's sigil, as in `$name` or `'name`, may lie inside the range or outside.
    let bare = old.trim_start_matches(|sigil| !is_word_char(sigil)).to_lowercase();
    // Markup may write `userName` as `user-name`.
    let is_spelling = |text: &str| text.to_lowercase().replace('-', "").contains(&bare.replace('-', ""));
    for step in &edit.steps {
        let Step::Text { path, edits, .. } = step else { continue };
        let Some(text) = locate::file(lease, path.clone()).and_then(|file| file.text) else { continue };
        for each in edits.iter().filter(|each| each.text == new) {
            let range = text.range(each.span, lease.encoding);
            let replaced = &text.as_str()[range.clone()];
            if !replaced.is_empty() && !is_spelling(replaced) {
                fail!(
                    EditRefused,
                    "Edit refused, nothing was changed: {}:{}: \
                     the server would replace `{replaced}`, not `{old}`",
                    path.display(),
                    text.position(range.start)
                );
            }
        }
    }
    Ok(())
}

/// The move itself, after the edits that keep imports working.
pub fn move_file(lease: &Lease, from: &Path, to: &Path) -> Result<Edit> {
    let mut edit = edit_on_known_text(lease, || {
        let params =
            RenameFilesParams { files: vec![FileRename { old_uri: to_uri(from), new_uri: to_uri(to) }] };
        edits::decode(lease, lease.ask::<WillRenameFiles>(Reach::Project, params)?.read(lease)?)
    })?;
    if edit.steps.iter().any(|step| matches!(step, Step::Rename { from: moved, .. } if moved == from)) {
        return Ok(edit);
    }
    // Servers name a moved file by its old path or by its new one.
    let names_new_path = |step: &Step| matches!(step, Step::Text { path, .. } if path.starts_with(to));
    let (later, earlier): (Vec<_>, Vec<_>) = edit.steps.into_iter().partition(names_new_path);
    edit.steps = earlier;
    edit.steps.push(Step::Rename { from: from.to_owned(), to: to.to_owned(), existing: IfExisting::Refuse });
    edit.steps.extend(later);
    Ok(edit)
}
