//! Working out an edit's whole effect in memory. Nothing here writes.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::node::{Difference, Node};
use super::{Edit, IfExisting, Step, TextEdit, refusal, splice::splice};
use crate::error::{Result, fail};
use crate::workspace::paths::{self, below};
use crate::workspace::text::{Encoding, Text};

/// Moved and deleted files are held whole, so that they can be put back.
const MAX_PLAN_BYTES: usize = 256 << 20;

pub struct Plan {
    pub workspace: PathBuf,
    /// Sorted, so a folder comes before its contents.
    pub differences: Vec<Difference>,
    /// How many places changed in each file, by its final path.
    pub changes: HashMap<PathBuf, usize>,
    /// Where each moved file was, by its final path.
    pub origins: HashMap<PathBuf, PathBuf>,
}

struct Planner<'a> {
    workspace: &'a Path,
    /// The text that the edit's author saw, where we know it.
    seen: &'a dyn Fn(&Path) -> Option<Arc<Text>>,
    before: BTreeMap<PathBuf, Node>,
    after: BTreeMap<PathBuf, Node>,
    changes: HashMap<PathBuf, usize>,
    origins: HashMap<PathBuf, PathBuf>,
    /// Folders already found to be open to edits.
    allowed: std::collections::HashSet<PathBuf>,
    held_bytes: usize,
}

impl Plan {
    pub fn new(edit: &Edit, workspace: &Path, seen: &dyn Fn(&Path) -> Option<Arc<Text>>) -> Result<Plan> {
        let (before, after, changes, origins, allowed) = Default::default();
        let mut planner =
            Planner { workspace, seen, before, after, changes, origins, allowed, held_bytes: 0 };
        for step in &edit.steps {
            match step {
                Step::Text { path, edits, .. } => planner.edit_text(path, edits, edit.encoding)?,
                Step::Create { path, existing } => planner.create(&paths::real_parent(path), *existing)?,
                Step::Rename { from, to, existing } => {
                    planner.rename(&paths::real_parent(from), &paths::real_parent(to), *existing)?
                }
                Step::Delete { path, recursive, may_be_missing } => {
                    planner.delete(&paths::real_parent(path), *recursive, *may_be_missing)?
                }
            }
        }
        let pairs = planner.before.into_iter().zip(planner.after.into_values());
        let differences = pairs.map(|((path, before), after)| Difference { path, before, after });
        let is_kept = |each: &Difference| {
            each.before == each.after || (each.before.is_folder() && each.after.is_folder())
        };
        let differences: Vec<_> = differences.filter(|each| !is_kept(each)).collect();
        if let Some(locked) = differences.iter().find(|each| each.before.is_read_only()) {
            return Err(refusal(&locked.path, "the file is read-only"));
        }
        Ok(Plan {
            workspace: workspace.to_owned(),
            differences,
            changes: planner.changes,
            origins: planner.origins,
        })
    }

    /// The differences of files and links, without the folders that merely hold them.
    pub fn files(&self) -> impl Iterator<Item = &Difference> {
        let is_file = |node: &Node| !node.is_folder() && *node != Node::Absent;
        self.differences.iter().filter(move |each| is_file(&each.before) || is_file(&each.after))
    }

    pub fn difference_at(&self, path: &Path) -> Option<&Difference> {
        self.differences
            .binary_search_by(|each| each.path.as_path().cmp(path))
            .ok()
            .map(|index| &self.differences[index])
    }
}

impl Planner<'_> {
    /// What stands at `path` after the steps so far. Every path that an edit touches comes through here.
    fn node(&mut self, path: &Path) -> Result<Node> {
        if let Some(node) = self.after.get(path) {
            return Ok(node.clone());
        }
        self.confine(path)?;
        let node = Node::read(path)?;
        self.held_bytes += node.bytes().map_or(0, <[u8]>::len);
        if self.held_bytes > MAX_PLAN_BYTES {
            fail!(
                TooLarge,
                "The edit touches more than {} MiB of files; nothing was changed",
                MAX_PLAN_BYTES >> 20
            );
        }
        self.before.insert(path.to_owned(), node.clone());
        self.after.insert(path.to_owned(), node.clone());
        Ok(node)
    }

    fn confine(&mut self, path: &Path) -> Result<()> {
        let Some(inner) = path.strip_prefix(self.workspace).ok().filter(|inner| inner.file_name().is_some())
        else {
            return Err(refusal(path, format!("it is outside the workspace {}", self.workspace.display())));
        };
        if inner.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
            return Err(refusal(path, "it is inside .git"));
        }
        let unchecked =
            path.parent().filter(|folder| !path.is_dir() && self.allowed.contains(*folder)).is_none();
        if let Some(packages) = unchecked.then(|| paths::packages_folder(path, self.workspace)).flatten() {
            return Err(refusal(
                path,
                format!("it belongs to the installed dependencies in {}", packages.display()),
            ));
        }
        self.allowed.extend(path.parent().map(Path::to_owned));
        Ok(())
    }

    /// `path` and all that exists below it, folders first.
    fn subtree(&mut self, path: &Path) -> Result<Vec<(PathBuf, Node)>> {
        let mut pending = vec![path.to_owned()];
        while let Some(folder) = pending.pop() {
            self.node(&folder)?;
            if self.before[&folder].is_folder() {
                let listing =
                    folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
                pending.append(&mut listing.map_err(|cause| refusal(&folder, cause))?);
            }
        }
        let present = below(&self.after, path).filter(|(_, node)| **node != Node::Absent);
        Ok(present.map(|(path, node)| (path.clone(), node.clone())).collect())
    }

    fn put(&mut self, path: &Path, node: Node) -> Result<()> {
        self.node(path)?;
        let workspace = self.workspace;
        for folder in path.ancestors().skip(1).take_while(|folder| *folder != workspace) {
            match self.node(folder)? {
                Node::Folder(_) => break,
                Node::Absent => self.after.insert(folder.to_owned(), Node::Folder(None)),
                _ => return Err(refusal(path, format!("{} is not a folder", folder.display()))),
            };
        }
        self.after.insert(path.to_owned(), node);
        Ok(())
    }

    fn clear(&mut self, path: &Path) -> Result<()> {
        for (gone, _) in self.subtree(path)? {
            self.origins.remove(&gone);
            self.after.insert(gone, Node::Absent);
        }
        Ok(())
    }

    /// Whether a step that puts something at `path` goes ahead.
    fn make_room(&mut self, path: &Path, existing: IfExisting) -> Result<bool> {
        match (self.node(path)?, existing) {
            (Node::Absent, _) => Ok(true),
            (_, IfExisting::Skip) => Ok(false),
            (_, IfExisting::Overwrite) => self.clear(path).map(|()| true),
            (_, IfExisting::Refuse) => {
                Err(refusal(path, "it already exists, and overwriting it was not asked for"))
            }
        }
    }

    fn edit_text(&mut self, named: &Path, edits: &[TextEdit], encoding: Encoding) -> Result<()> {
        let own = paths::real_parent(named);
        let path = match self.after.get(&own) {
            Some(Node::Link(target)) => paths::real(&own.with_file_name(target)),
            Some(_) => own,
            None => paths::real(&own),
        };
        let Node::File { bytes, access } = self.node(&path)? else {
            return Err(refusal(&path, "there is no such file"));
        };
        let text = Text::decode(bytes.to_vec(), &path).map_err(|error| refusal(&path, error))?;
        let origin = self.origins.get(&path).unwrap_or(&path);
        let untouched = self.before.get(origin).and_then(Node::bytes) == Some(&bytes);
        if untouched && (self.seen)(origin).is_some_and(|seen| *seen != text) {
            return Err(refusal(&path, "it changed on disk after the server had read it; ask again"));
        }
        let (bytes, changes) = splice(&text, edits, encoding).map_err(|cause| refusal(&path, cause))?;
        *self.changes.entry(path.clone()).or_default() += changes;
        self.after.insert(path, Node::File { bytes: Arc::new(bytes), access });
        Ok(())
    }

    fn create(&mut self, path: &Path, existing: IfExisting) -> Result<()> {
        let access = match self.node(path)? {
            Node::Folder(_) if existing == IfExisting::Overwrite => {
                return Err(refusal(path, "it is a folder"));
            }
            Node::File { access, .. } => access,
            _ => None,
        };
        if self.make_room(path, existing)? {
            self.put(path, Node::File { bytes: Arc::default(), access })
        } else {
            Ok(())
        }
    }

    fn rename(&mut self, from: &Path, to: &Path, existing: IfExisting) -> Result<()> {
        if self.node(from)? == Node::Absent {
            return Err(refusal(from, "there is no such file to rename"));
        }
        if from != to && (to.starts_with(from) || from.starts_with(to)) {
            return Err(refusal(
                from,
                format!("it cannot move to {}, since one holds the other", to.display()),
            ));
        }
        if from == to || !self.make_room(to, existing)? {
            return Ok(());
        }
        for (old, node) in self.subtree(from)? {
            let new: PathBuf =
                to.components().chain(old.components().skip(from.components().count())).collect();
            self.put(&new, node)?;
            self.after.insert(old.clone(), Node::Absent);
            let changes = self.changes.remove(&old).unwrap_or_default();
            self.changes.insert(new.clone(), changes);
            let origin = self.origins.remove(&old).unwrap_or(old);
            self.origins.insert(new, origin);
        }
        Ok(())
    }

    fn delete(&mut self, path: &Path, recursive: bool, may_be_missing: bool) -> Result<()> {
        match self.subtree(path)?.len() {
            0 if !may_be_missing => Err(refusal(path, "there is no such file to delete")),
            2.. if !recursive => {
                Err(refusal(path, "the folder is not empty, and deleting its contents was not asked for"))
            }
            _ => self.clear(path),
        }
    }
}
