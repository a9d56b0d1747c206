//! Putting lspipe into harnesses' files, and taking it out.
//!
//! What must hold: every other byte of those files stays, and all files change or none does.

mod content;
pub mod harness;
mod json;
mod remainder;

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
use harness::{Harness, INSTRUCTIONS, INSTRUCTIONS_WITH_POINTER, Owner};

/// What a run of `lspipe setup` does to the disk.
pub struct Amendments {
    pub plan: Plan,
    /// Files in which a removal leaves entries for lspipe, since they are not as we write them.
    pub adjusted: Vec<PathBuf>,
    files: BTreeMap<PathBuf, File>,
    is_removal: bool,
}

struct File {
    node: Node,
    original: String,
    /// `None` if it is to be deleted, or was never there.
    text: Option<String>,
    contents: Vec<Content>,
}

impl Amendments {
    pub fn adding(harnesses: &[Harness], scope: Owner) -> Result<Amendments> {
        let mut files = BTreeMap::new();
        for piece in harnesses.iter().flat_map(|harness| harness.pieces(scope)) {
            let holder = piece.places.iter().find(|place| holds(place, piece.content));
            let place = holder.or(piece.places.iter().find(|place| place.exists())).unwrap_or(&piece.default);
            let content = if hides_instructions(place) { INSTRUCTIONS_WITH_POINTER } else { piece.content };
            let file = open(&mut files, place, scope)?;
            let added = content.add_to(file.text.as_deref().unwrap_or_default());
            file.text = Some(added.map_err(|cause| refusal(place, &cause))?);
            file.contents.push(piece.content);
        }
        Amendments::of(files, scope, false)
    }

    pub fn removing(harnesses: &[Harness], scope: Owner) -> Result<Amendments> {
        let mut shared = Vec::new();
        for other in Harness::ALL.iter().filter(|other| !harnesses.contains(other)) {
            let pieces = other.pieces(scope);
            if holds(&pieces[0].default, pieces[0].content) {
                shared.extend(pieces.iter().flat_map(|piece| &piece.places).map(|place| paths::real(place)));
            }
        }
        let mut files = BTreeMap::new();
        for piece in harnesses.iter().flat_map(|harness| harness.pieces(scope)) {
            for place in &piece.places {
                if shared.contains(&paths::real(place)) || !mentions_lspipe(place) {
                    continue;
                }
                let file = open(&mut files, place, scope)?;
                let removed = piece.content.remove_from(file.text.as_deref().unwrap_or_default());
                file.text = Some(removed.map_err(|cause| refusal(place, &cause))?);
                file.contents.push(piece.content);
            }
        }
        for (path, file) in &mut files {
            if let Some(cleaned) = file.text.take_if(|text| *text != file.original) {
                let unless_empty = if cleaned.is_empty() { None } else { Some(cleaned.clone()) };
                file.text = remainder::restore(path, &cleaned).or(unless_empty);
            }
        }
        Amendments::of(files, scope, true)
    }

    fn of(files: BTreeMap<PathBuf, File>, scope: Owner, is_removal: bool) -> Result<Amendments> {
        let mut differences = BTreeMap::new();
        let mut adjusted = Vec::new();
        for (path, file) in &files {
            let text = file.text.as_deref();
            if is_removal && file.contents.iter().any(|content| content.is_in(text.unwrap_or_default())) {
                adjusted.push(path.clone());
            }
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
        let differences: Vec<_> = differences
            .into_iter()
            .map(|(path, (before, after))| Difference { path, before, after })
            .collect();
        let top = top_of(scope);
        let holds_all = |folder: &&Path| differences.iter().all(|each| each.path.starts_with(folder));
        let workspace = top.ancestors().find(holds_all).unwrap_or(&top).to_owned();
        let plan = Plan { workspace, differences, changes: Default::default(), origins: Default::default() };
        Ok(Amendments { plan, adjusted, files, is_removal })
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
                remainder::forget(path);
            } else {
                note_remainder(path, &self.files[path]);
            }
            if *after == Node::Absent {
                remove_emptied_folders(path, &self.plan.workspace);
            }
        }
        Ok(())
    }
}

fn top_of(scope: Owner) -> PathBuf {
    match scope {
        Owner::Project(top) => top.to_owned(),
        Owner::User => paths::real(&paths::expand_home(Path::new("~"))),
    }
}

fn refusal(path: &Path, cause: &str) -> Error {
    let message = format!("Cannot change {}: {cause}. Nothing was written.", path.display());
    Code::ConfigError.because(printable(&message))
}

fn read(path: &Path) -> Result<(Node, String)> {
    let node = Node::read(path).map_err(|failure| failure.into_refusal())?;
    if node.is_folder() || matches!(node, Node::Link(_)) {
        return Err(refusal(path, "it is not a file"));
    }
    let text = String::from_utf8(node.bytes().unwrap_or_default().to_vec());
    Ok((node, text.map_err(|_| refusal(path, "it is not in UTF-8"))?))
}

fn holds(place: &Path, content: Content) -> bool {
    read(&paths::real(place)).is_ok_and(|(_, text)| content.is_in(&text))
}

/// Whether it is an `AGENTS.md` with only our lines, beside a `CLAUDE.md` with the user's.
fn hides_instructions(place: &Path) -> bool {
    let has_own_text = |file: &Path| {
        let text = read(&paths::real(file)).map(|(_, text)| text).unwrap_or_default();
        INSTRUCTIONS.remove_from(&text).is_ok_and(|rest| !rest.trim().is_empty())
    };
    place.ends_with("AGENTS.md") && !has_own_text(place) && has_own_text(&place.with_file_name("CLAUDE.md"))
}

/// A file without the word needs no removal, even if it is broken.
fn mentions_lspipe(place: &Path) -> bool {
    read(&paths::real(place)).is_ok_and(|(_, text)| text.contains("lspipe"))
}

/// Links are followed, as `CLAUDE.md` often leads to `AGENTS.md`.
fn open<'a>(files: &'a mut BTreeMap<PathBuf, File>, place: &Path, scope: Owner) -> Result<&'a mut File> {
    let path = paths::real(place);
    if let Owner::Project(top) = scope {
        let is_git = |inner: &Path| inner.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        if path.strip_prefix(top).ok().is_none_or(is_git) {
            return Err(refusal(place, "it is a link that leads out of the project's own files"));
        }
    }
    let (node, original) = read(&path)?;
    let text = node.bytes().map(|_| original.clone());
    Ok(files.entry(path).or_insert(File { node, original, text, contents: Vec::new() }))
}

fn note_remainder(path: &Path, file: &File) {
    // A note from an earlier run still describes the file as it was before that.
    if file.contents.iter().any(|content| content.is_in(&file.original)) {
        return;
    }
    let mut cleaned = file.text.clone().unwrap_or_default();
    for content in &file.contents {
        cleaned = content.remove_from(&cleaned).unwrap_or_default();
    }
    if file.node != Node::Absent && (cleaned != file.original || cleaned.is_empty()) {
        remainder::note(path, &file.original, &cleaned);
    } else {
        remainder::forget(path);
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
