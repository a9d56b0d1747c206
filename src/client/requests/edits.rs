//! Getting an edit from a server that refers only to text that we know it has.

use std::path::{Path, PathBuf};

use serde_json::value::RawValue;

use crate::client::documents::Document;
use crate::client::lease::Lease;
use crate::client::{wire, wire_edit};
use crate::config::notebook::is_notebook;
use crate::edit::{Edit, Step, TextEdit};
use crate::error::{Result, fail};
use crate::wait::lock;
use crate::workspace::paths;
use crate::workspace::stamp::may_have_changed_since;
use crate::workspace::text::{Span, Text};

/// Each round may name further files, though in practice the second never does.
const MAX_ROUNDS: usize = 4;

/// A `WorkspaceEdit`, or null for none.
pub fn decode(lease: &Lease, json: &RawValue) -> Result<Edit> {
    let edit = wire_edit::decode(json.get(), lease.encoding).map_err(|cause| lease.malformed(cause))?;
    let mut steps = Vec::new();
    for step in edit.map(|edit| edit.steps).unwrap_or_default() {
        let Step::Text { path, version, edits } = step else {
            steps.push(step);
            continue;
        };
        if let Some(path) = wire::file_meant(path) {
            steps.push(in_file(lease, Step::Text { path, version, edits })?);
        }
    }
    Ok(Edit { steps, encoding: lease.encoding })
}

/// Turns a step that edits a notebook's code into one that edits the notebook. Any other stays as it is.
pub(super) fn in_file(lease: &Lease, mut step: Step) -> Result<Step> {
    if let Step::Text { path, edits, .. } = &mut step
        && is_notebook(path)
        && let Document { text, notebook: Some(notebook), .. } = lease.hold(path)?
    {
        for each in edits {
            let code = notebook.code.range(each.span, lease.encoding);
            let Some((range, new)) = notebook.replacement(code, &each.text) else {
                fail!(EditRefused, "Edit refused, nothing was changed: it spans cells of {}", path.display());
            };
            let [start, end] = [range.start, range.end].map(|offset| text.point(offset, lease.encoding));
            *each = TextEdit { span: Span { start, end }, text: new };
        }
    }
    Ok(step)
}

/// Runs `ask` until the edit refers only to text that we know the server has. For a closed file that
/// is so if it is older than the server and reads alike everywhere; any other is sent first.
pub fn edit_on_known_text(lease: &Lease, ask: impl Fn() -> Result<Edit>) -> Result<Edit> {
    for _ in 0..MAX_ROUNDS {
        let mut edit = ask()?;
        if edit.only_edits_text() {
            let deleted = &lock(&lease.server.files).deleted;
            edit.steps.retain(|step| !matches!(step, Step::Text { path, .. } if deleted.contains(path)));
        }
        if !send_doubtful_files(lease, &edit)? {
            return Ok(edit);
        }
    }
    let name = lease.server.name();
    fail!(EditRefused, "Edit refused, nothing was changed: files kept changing while {name} worked it out")
}

/// For a question that cannot be asked twice: sends beforehand the closed files that have changed lately.
pub(super) fn send_recent_sources(lease: &Lease) {
    for path in lease.sources() {
        if is_recent(lease, &path) && lease.text_of(&path).is_none() {
            send(lease, path);
        }
    }
}

fn is_recent(lease: &Lease, path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| may_have_changed_since(&metadata, lease.server.started))
}

/// Returns whether it could be sent.
fn send(lease: &Lease, path: PathBuf) -> bool {
    let is_sent = lease.server.rules.can_open(&path) && lease.hold(&path).is_ok();
    lease.reindex([path]);
    is_sent
}

/// Returns whether there were any. All of the edit's open files stay open until the lease ends.
pub(super) fn send_doubtful_files(lease: &Lease, edit: &Edit) -> Result<bool> {
    let mut any_sent = false;
    for step in &edit.steps {
        let Step::Text { path, version, .. } = step else { continue };
        let path = paths::real(path);
        let sent = lock(&lease.server.files).get(&path).map(|document| i64::from(document.version));
        match (sent, *version) {
            // gopls writes 0 for a file that it read from disk.
            (Some(sent), Some(named)) if named != sent && named != 0 => fail!(
                EditRefused,
                "Edit refused, nothing was changed: {}: \
                 the server edited version {named} of it, not the current {sent}",
                path.display()
            ),
            (Some(_), _) => drop(lease.hold(&path)?),
            (None, _) => {
                if Text::read(&path)
                    .is_ok_and(|text| is_recent(lease, &path) || !text.reads_alike_everywhere())
                {
                    any_sent |= send(lease, path);
                }
            }
        }
    }
    Ok(any_sent)
}
