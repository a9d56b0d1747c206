//! Working out an edit's whole effect in memory. Nothing here writes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::IgnoredAny;

use super::failure::{Failure, refusal};
use super::node::{Difference, Node, difference_at};
use super::spelling::Spellings;
use super::splice::splice;
use super::steps::{Edit, IfExisting, Step, TextEdit};
use crate::config::notebook::is_notebook;
use crate::error::{Result, fail};
use crate::platform::writing;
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
    allowed: HashSet<PathBuf>,
    spellings: Spellings<'a>,
    /// On a disk that ignores case: the new spelling of each name that the steps have spelled anew.
    respelled: HashMap<PathBuf, PathBuf>,
    held_bytes: usize,
}

impl Plan {
    pub fn new(edit: &Edit, workspace: &Path, seen: &dyn Fn(&Path) -> Option<Arc<Text>>) -> Result<Plan> {
        let mut planner = Planner {
            workspace,
            seen,
            before: BTreeMap::new(),
            after: BTreeMap::new(),
            changes: HashMap::new(),
            origins: HashMap::new(),
            allowed: HashSet::new(),
            spellings: Spellings::below(workspace),
            respelled: HashMap::new(),
            held_bytes: 0,
        };
        for step in &edit.steps {
            match step {
                Step::Text { path, edits, .. } => planner.edit_text(path, edits, edit.encoding)?,
                Step::Create { path, existing } => planner.create(path, *existing)?,
                Step::Rename { from, to, existing } => planner.rename(from, to, *existing)?,
                Step::Delete { path, recursive, may_be_missing } => {
                    planner.delete(path, *recursive, *may_be_missing)?
                }
            }
        }
        let pairs = planner.before.into_iter().zip(planner.after.into_values());
        let differences = pairs.map(|((path, before), after)| Difference { path, before, after });
        let is_kept = |each: &Difference| {
            each.before == each.after || (each.before.is_folder() && each.after.is_folder())
        };
        let differences: Vec<_> = differences.filter(|each| !is_kept(each)).collect();
        for Difference { path, before, after } in &differences {
            let is_json =
                |node: &Node| node.bytes().map(|bytes| serde_json::from_slice::<IgnoredAny>(bytes).is_ok());
            if is_notebook(path) && (is_json(before), is_json(after)) == (Some(true), Some(false)) {
                return Err(refusal(path, "the notebook would no longer be valid JSON"));
            }
            if before.is_read_only() {
                return Err(refusal(path, "the file is read-only"));
            }
            // A rename would replace it all the same, since that needs only the folder's permission.
            if before.bytes().is_some() {
                writing::check_writable(path)
                    .map_err(|cause| refusal(path, format!("this user may not write it: {cause}")))?;
            }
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
        self.differences.iter().filter(|each| each.before.is_file_or_link() || each.after.is_file_or_link())
    }

    pub fn difference_at(&self, path: &Path) -> Option<&Difference> {
        difference_at(&self.differences, path)
    }
}

impl Planner<'_> {
    /// The one spelling of `named` after the steps so far. A final symlink stands for itself.
    fn locate(&mut self, named: &Path) -> PathBuf {
        self.spell(&paths::real_parent(named))
    }

    fn spell(&mut self, path: &Path) -> PathBuf {
        let Ok(inner) = path.strip_prefix(self.workspace) else { return path.to_owned() };
        let mut spelled = self.workspace.to_owned();
        for name in inner {
            spelled.push(name);
            let stored = self.spellings.stored(&spelled);
            if let Some(new) = self.respelled.get(&stored) {
                spelled = new.clone();
            } else if stored != spelled && self.after.get(&stored) == Some(&Node::Absent) {
                // An earlier step has freed the name, so this spelling takes it over.
                self.respelled.insert(stored, spelled.clone());
            } else {
                spelled = stored;
            }
        }
        spelled
    }

    /// What stands at `path` after the steps so far. Every path that an edit touches comes through here.
    fn node(&mut self, path: &Path) -> Result<Node> {
        if let Some(node) = self.after.get(path) {
            return Ok(node.clone());
        }
        self.confine(path)?;
        let node = self.spellings.read(path).map_err(Failure::into_refusal)?;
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
        let is_allowed = path.parent().is_some_and(|folder| self.allowed.contains(folder)) && !path.is_dir();
        if !is_allowed && let Some(packages) = paths::packages_folder(path, self.workspace) {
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
        let own = self.locate(named);
        let path = match self.after.get(&own) {
            Some(Node::Link(target)) => self.spell(&paths::real(&own.with_file_name(target))),
            Some(_) => own,
            None if own.is_symlink() => self.spell(&paths::real(&own)),
            None => own,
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

    fn create(&mut self, named: &Path, existing: IfExisting) -> Result<()> {
        let path = &self.locate(named);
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

    /// Where `from` goes. If the disk takes `named` for `from` itself, the rename changes its spelling.
    fn destination(&mut self, from: &Path, named: &Path) -> PathBuf {
        let to = self.locate(named);
        match named.file_name() {
            Some(name) if to == from && from.file_name() != Some(name) => {
                let respelled = from.with_file_name(name);
                self.respelled.insert(self.spellings.stored(from), respelled.clone());
                respelled
            }
            _ => to,
        }
    }

    fn rename(&mut self, from: &Path, to: &Path, existing: IfExisting) -> Result<()> {
        let from = &self.locate(from);
        let to = &self.destination(from, to);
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
            let new = paths::rebased(&old, from, to);
            self.put(&new, node)?;
            self.after.insert(old.clone(), Node::Absent);
            let changes = self.changes.remove(&old).unwrap_or_default();
            self.changes.insert(new.clone(), changes);
            let origin = self.origins.remove(&old).unwrap_or(old);
            self.origins.insert(new, origin);
        }
        Ok(())
    }

    fn delete(&mut self, named: &Path, recursive: bool, may_be_missing: bool) -> Result<()> {
        let path = &self.locate(named);
        match self.subtree(path)?.len() {
            0 if !may_be_missing => Err(refusal(path, "there is no such file to delete")),
            2.. if !recursive => {
                Err(refusal(path, "the folder is not empty, and deleting its contents was not asked for"))
            }
            _ => self.clear(path),
        }
    }
}
