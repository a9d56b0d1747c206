//! Putting lspipe into harnesses' files, and taking it out.
//!
//! What must hold: every other byte of those files stays, and all files change or none does.

mod approval;
mod content;
mod files;
pub mod harness;
mod invocation;
mod json;
mod notes;
pub mod servers;
mod toml_table;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::edit::commit::Lock;
use crate::edit::node::{Difference, Node};
use crate::edit::plan::Plan;
use crate::error::{Code, Error, Result};
use crate::platform::writing::Ownership;
use crate::printing::printable;
use crate::wait::Deadline;
use crate::workspace::paths;
use content::Content;
use files::{File, Files, refusal, text_on_disk};
use harness::{Harness, INSTRUCTIONS, INSTRUCTIONS_WITH_POINTER, Owner, Piece};
pub use invocation::OUR_NAME;
use servers::{Registration, Server, registration};

/// What a run of `lspipe setup` does to the disk.
pub struct Amendments {
    pub plan: Plan,
    /// Files in which a removal leaves entries for lspipe, since they may be the user's.
    pub adjusted: Vec<PathBuf>,
    /// The entries that already ran lspipe under another name, and so stand in for ours.
    pub adopted: Vec<(Harness, Server)>,
    /// Further entries that run lspipe, as where one harness reads the file that another needs.
    pub twins: Vec<(Harness, Server)>,
    files: Files,
    is_removal: bool,
}

impl Amendments {
    pub fn adding(harnesses: &[Harness], scope: Owner) -> Result<Amendments> {
        let mut files = Files::default();
        for harness in harnesses {
            let needs_server = match registration(*harness, scope, &files) {
                Registration::Absent => true,
                // A project's entry is also for others who work on it, and replaces the user's of that name.
                Registration::Present(server) => server.name == OUR_NAME && !server.is_in_scope,
                Registration::NameTaken(server) => return Err(name_taken(*harness, &server)),
            };
            for piece in harness.pieces(scope).iter().filter(|piece| needs_server || !piece.is_server) {
                let place = place_for(piece);
                let content =
                    if hides_instructions(place) { &INSTRUCTIONS_WITH_POINTER } else { &piece.content };
                files.add(place, scope, content.clone())?;
            }
        }
        // Only now, since two harnesses may read one list of servers.
        let (mut adopted, mut twins) = (Vec::new(), Vec::new());
        for harness in harnesses {
            let Registration::Present(server) = registration(*harness, scope, &files) else { continue };
            if let Some((place, content)) = approval::of(*harness, scope, &server) {
                files.add(&place, scope, content)?;
            }
            twins.extend(
                servers::twins(&server, *harness, scope, &files).into_iter().map(|twin| (*harness, twin)),
            );
            if server.name != OUR_NAME {
                adopted.push((*harness, server));
            }
        }
        Ok(Amendments {
            plan: plan(&files, scope)?,
            adjusted: Vec::new(),
            adopted,
            twins,
            files,
            is_removal: false,
        })
    }

    pub fn removing(harnesses: &[Harness], scope: Owner) -> Result<Amendments> {
        let mut shared = Vec::new();
        for other in Harness::ALL.iter().filter(|other| !harnesses.contains(other)) {
            let pieces = other.pieces(scope);
            if pieces[0].content.is_in(&text_on_disk(&pieces[0].default)) {
                shared.extend(pieces.iter().flat_map(|piece| &piece.places).map(|place| paths::real(place)));
            }
        }
        let mut files = Files::default();
        let mut adjusted = Vec::new();
        for harness in harnesses {
            let registration = registration(*harness, scope, &Files::default());
            for (place, content) in written_by_setup(*harness, scope, &registration) {
                if !shared.contains(&paths::real(&place)) && may_hold_ours(&place) {
                    files.remove(&place, scope, content)?;
                }
            }
            if let Registration::Present(server) = registration
                && let Some((place, content)) = approval::of(*harness, scope, &server)
                && content.is_in(&files.text(&place))
            {
                adjusted.push(paths::real(&place));
            }
        }
        for (path, file) in &mut files.0 {
            if let Some(cleaned) = file.text.take_if(|text| *text != file.original) {
                let unless_empty = if cleaned.is_empty() { None } else { Some(cleaned.clone()) };
                file.text = notes::restore(path, &cleaned).or(unless_empty);
            }
            if file.contents.iter().any(|content| content.is_in(file.text.as_deref().unwrap_or_default())) {
                adjusted.push(path.clone());
            }
        }
        adjusted.sort();
        adjusted.dedup();
        Ok(Amendments {
            plan: plan(&files, scope)?,
            adjusted,
            adopted: Vec::new(),
            twins: Vec::new(),
            files,
            is_removal: true,
        })
    }

    pub fn write(&self) -> Result<()> {
        if self.plan.differences.is_empty() {
            return Ok(());
        }
        Lock::take(&self.plan.workspace, &Deadline::new(Duration::from_secs(60)))?
            .write(&self.plan)?
            .keep()?;
        for Difference { path, after, .. } in self.plan.files() {
            if self.is_removal {
                notes::forget(path);
            } else {
                take_notes(path, &self.files.0[path]);
            }
            if *after == Node::Absent {
                remove_emptied_folders(path, &self.plan.workspace);
            }
        }
        Ok(())
    }
}

fn plan(files: &Files, scope: Owner) -> Result<Plan> {
    let mut differences = BTreeMap::new();
    for (path, file) in &files.0 {
        let text = file.text.as_deref();
        if text.map(str::as_bytes) == file.node.bytes() {
            continue;
        }
        if file.node.is_read_only() {
            return Err(refusal(path, "it is read-only"));
        }
        // A harness may later keep credentials in the user's files.
        let private = if matches!(scope, Owner::User) { Some(Ownership::private()) } else { None };
        let access = file.node.access().or(private);
        let with_bytes = |text: &str| Node::File { bytes: Arc::new(text.into()), access };
        differences.insert(path.clone(), (file.node.clone(), text.map_or(Node::Absent, with_bytes)));
        for folder in path.ancestors().skip(1).take_while(|folder| !folder.exists()) {
            differences.insert(folder.to_owned(), (Node::Absent, Node::Folder(None)));
        }
    }
    let differences: Vec<_> =
        differences.into_iter().map(|(path, (before, after))| Difference { path, before, after }).collect();
    let top = top_of(scope);
    let holds_all = |folder: &&Path| differences.iter().all(|each| each.path.starts_with(folder));
    let workspace = top.ancestors().find(holds_all).unwrap_or(&top).to_owned();
    Ok(Plan { workspace, differences, changes: Default::default(), origins: Default::default() })
}

fn top_of(scope: Owner) -> PathBuf {
    match scope {
        Owner::Project(top) => top.to_owned(),
        Owner::User => paths::real(&paths::expand_home(Path::new("~"))),
    }
}

fn name_taken(harness: Harness, server: &Server) -> Error {
    Code::ConfigError.because(printable(&format!(
        "Cannot set up {}: in {}, the MCP server named `{OUR_NAME}` does not run `lspipe mcp`. \
         Rename or remove it, or add lspipe yourself under another name, and run this again. \
         Nothing was written.",
        harness.title(),
        server.file.display()
    )))
}

fn place_for(piece: &Piece) -> &Path {
    let holder = piece.places.iter().find(|place| piece.content.is_in(&text_on_disk(place)));
    holder.or(piece.places.iter().find(|place| place.exists())).unwrap_or(&piece.default)
}

/// Whether it is an `AGENTS.md` with only our lines, beside a `CLAUDE.md` with the user's.
fn hides_instructions(place: &Path) -> bool {
    let has_own_text =
        |file: &Path| INSTRUCTIONS.remove_from(&text_on_disk(file)).is_ok_and(|rest| !rest.trim().is_empty());
    place.ends_with("AGENTS.md") && !has_own_text(place) && has_own_text(&place.with_file_name("CLAUDE.md"))
}

/// All that a run may have put in this harness's files, and where.
fn written_by_setup(harness: Harness, scope: Owner, registration: &Registration) -> Vec<(PathBuf, Content)> {
    let mut all = Vec::new();
    for piece in harness.pieces(scope) {
        all.extend(piece.places.into_iter().map(|place| (place, piece.content.clone())));
    }
    // Approvals in JSON lie in the file of the hooks.
    let settings = all[0].0.clone();
    match notes::approvals(&paths::real(&settings)) {
        Some(noted) => all.push((settings, Content::Approvals(noted))),
        None => all.extend(approval::presumed(harness, scope, registration)),
    }
    all
}

/// Any other file needs no removal, even if it is broken.
fn may_hold_ours(place: &Path) -> bool {
    let text = text_on_disk(place);
    text.contains("lspipe") || text.contains("lsp_apply_edit")
}

fn take_notes(path: &Path, file: &File) {
    let mut contents = file.contents.clone();
    contents.extend(notes::approvals(path).map(Content::Approvals));
    let clean = |text: &str| {
        contents
            .iter()
            .try_fold(text.to_owned(), |text, content| content.remove_from(&text))
            .unwrap_or_default()
    };
    // Otherwise the note of an earlier run still describes the file as it was before that.
    if clean(&file.original) == file.original {
        let cleaned = clean(file.text.as_deref().unwrap_or_default());
        if file.node != Node::Absent && (cleaned != file.original || cleaned.is_empty()) {
            notes::note_layout(path, &file.original, &cleaned);
        } else {
            notes::forget_layout(path);
        }
    }
    for content in &file.contents {
        if let Content::Approvals(added) = content {
            notes::note_approvals(path, added);
        }
    }
}

/// An empty `.cursor` would go on saying that the project uses Cursor.
fn remove_emptied_folders(deleted: &Path, top: &Path) {
    for folder in deleted.ancestors().skip(1).take_while(|folder| *folder != top) {
        if std::fs::remove_dir(folder).is_err() {
            break;
        }
    }
}
