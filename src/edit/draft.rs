//! An edit in the making, to which several authors add: servers, and lspipe itself.
//!
//! What must hold: every replacement refers to a file's text as it was before the whole edit, and no
//! two overlap. So any offset of the old text can be followed into the new one.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::failure::refusal;
use super::plan::Plan;
use super::splice::replacements;
use super::steps::{Edit, IfExisting, Step, TextEdit, separate};
use crate::error::Result;
use crate::workspace::paths;
use crate::workspace::text::{Encoding, Span, Text};

#[derive(Clone, Default)]
pub struct Draft {
    files: BTreeMap<PathBuf, FileDraft>,
    /// What follows the replacements: creating, moving and deleting files, and editing the new ones.
    operations: Vec<Step>,
    /// Of the text edits among `operations`.
    encoding: Encoding,
}

#[derive(Clone)]
pub struct FileDraft {
    pub text: Arc<Text>,
    /// By start and end.
    replacements: BTreeMap<(usize, usize), String>,
}

impl FileDraft {
    /// In order.
    pub fn replacements(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        self.replacements.iter().map(|((start, end), new)| (*start..*end, new.as_str()))
    }

    /// Those that overlap `range`, or insert at either end of it.
    fn touching(&self, range: &Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let earlier = self.replacements.range(..=(range.end, range.end)).rev().map(|(place, _)| *place);
        earlier
            .take_while(|(_, end)| *end >= range.start)
            .filter(|(start, end)| start == end || *end > range.start)
    }

    /// Each replaced range, with the range of what stands for it in the new text.
    pub fn shifts(&self) -> Vec<(Range<usize>, Range<usize>)> {
        let (mut added, mut removed) = (0, 0);
        let mut shifts = Vec::new();
        for (range, new) in self.replacements() {
            let new_start = range.start + added - removed;
            added += new.len();
            removed += range.len();
            shifts.push((range, new_start..new_start + new.len()));
        }
        shifts
    }

    /// Tells where each offset of the old text comes to lie. One inside a replacement goes to its start.
    pub fn follower(&self) -> impl Fn(usize) -> usize + use<> {
        let shifts = self.shifts();
        move |offset| match shifts[..shifts.partition_point(|(old, _)| old.start <= offset)].last() {
            Some((old, new)) if offset < old.end => new.start,
            Some((old, new)) => new.end + offset - old.end,
            None => offset,
        }
    }
}

impl Draft {
    /// `seen` gives the text that the edit's author had for a file, if that was not the disk's.
    pub fn of(edit: Edit, seen: impl Fn(&Path) -> Option<Arc<Text>>) -> Result<Draft> {
        let (texts, operations) = separate(edit.steps);
        let mut draft = Draft { files: BTreeMap::new(), operations, encoding: edit.encoding };
        for (named, edits) in texts {
            let path = paths::real(&named);
            let text = match seen(&path) {
                Some(text) => text,
                None => Arc::new(Text::read(&path).map_err(|cause| refusal(&path, cause))?),
            };
            let (found, _) =
                replacements(&text, &edits, edit.encoding).map_err(|cause| refusal(&path, cause))?;
            let mut file = FileDraft { text: text.clone(), replacements: BTreeMap::new() };
            for (range, new) in found {
                file.replacements.entry((range.start, range.end)).or_default().push_str(&new);
            }
            // A server may name one file twice, once by way of a symlink.
            let part = Draft { files: BTreeMap::from([(path.clone(), file)]), ..Draft::default() };
            if !draft.merge(part)?.is_empty() {
                return Err(refusal(&path, "it has two names, and the edits under each differ"));
            }
        }
        Ok(draft)
    }

    pub fn files(&self) -> impl Iterator<Item = (&Path, &FileDraft)> {
        self.files.iter().map(|(path, file)| (path.as_path(), file))
    }

    pub fn file(&self, path: &Path) -> Option<&FileDraft> {
        self.files.get(path)
    }

    pub fn only_edits_text(&self) -> bool {
        self.operations.is_empty()
    }

    pub fn touches(&self, path: &Path, range: &Range<usize>) -> bool {
        self.files.get(path).is_some_and(|file| file.touching(range).next().is_some())
    }

    /// It takes the place of the replacements that `range` touches.
    pub fn replace(&mut self, path: &Path, text: &Arc<Text>, range: Range<usize>, new: &str) -> Result<()> {
        let file = self.file_with(path, text)?;
        for place in file.touching(&range).collect::<Vec<_>>() {
            file.replacements.remove(&place);
        }
        file.replacements.insert((range.start, range.end), new.to_owned());
        Ok(())
    }

    /// Moves a file or a folder once the texts are edited, unless the draft does so already.
    pub fn move_file(&mut self, from: &Path, to: &Path) {
        if self.destination(from) == from {
            let existing = IfExisting::Refuse;
            self.operations.push(Step::Rename { from: from.to_owned(), to: to.to_owned(), existing });
        }
    }

    pub fn create_file(&mut self, path: &Path, text: String) {
        self.operations.push(Step::Create { path: path.to_owned(), existing: IfExisting::Refuse });
        if !text.is_empty() {
            let edits = vec![TextEdit { span: Span::default(), text }];
            self.operations.push(Step::Text { path: path.to_owned(), version: None, edits });
        }
    }

    /// Adds what this lacks of `other`. Returns the places that both change, in different ways.
    /// There this draft's version stands.
    pub fn merge(&mut self, other: Draft) -> Result<Vec<(PathBuf, Range<usize>)>> {
        let mut conflicts = Vec::new();
        for (path, theirs) in other.files {
            let ours = self.file_with(&path, &theirs.text)?;
            let mut missing = Vec::new();
            for (range, new) in theirs.replacements() {
                let place = (range.start, range.end);
                if ours.touching(&range).next().is_none() {
                    missing.push((place, new.to_owned()));
                } else if ours.replacements.get(&place).is_none_or(|known| known != new) {
                    conflicts.push((path.clone(), range));
                }
            }
            ours.replacements.extend(missing);
        }
        if self.operations.is_empty() && !other.operations.is_empty() {
            self.encoding = other.encoding;
        }
        for step in other.operations {
            if !self.operations.contains(&step) {
                self.operations.push(step);
            }
        }
        Ok(conflicts)
    }

    fn file_with(&mut self, path: &Path, text: &Arc<Text>) -> Result<&mut FileDraft> {
        let empty = || FileDraft { text: text.clone(), replacements: BTreeMap::new() };
        let file = self.files.entry(path.to_owned()).or_insert_with(empty);
        if !Arc::ptr_eq(&file.text, text) {
            if file.text != *text {
                return Err(refusal(path, "it changed while the edit was worked out; ask again"));
            }
            file.text = text.clone();
        }
        Ok(file)
    }

    /// Where a file will be once the edit is done.
    pub fn destination(&self, path: &Path) -> PathBuf {
        let mut path = path.to_owned();
        for step in &self.operations {
            if let Step::Rename { from, to, .. } = step
                && path.starts_with(from)
            {
                path = paths::rebased(&path, from, to);
            }
        }
        path
    }

    /// Refused if a file no longer has the text that the draft refers to.
    pub fn plan(&self, workspace: &Path) -> Result<Plan> {
        let mut steps = Vec::new();
        for (path, file) in &self.files {
            let point = |offset| file.text.point(offset, self.encoding);
            let edits = file.replacements().map(|(range, new)| TextEdit {
                span: Span { start: point(range.start), end: point(range.end) },
                text: new.to_owned(),
            });
            steps.push(Step::Text { path: path.clone(), version: None, edits: edits.collect() });
        }
        steps.extend(self.operations.iter().cloned());
        let seen = |path: &Path| self.files.get(path).map(|file| file.text.clone());
        Plan::new(&Edit { steps, encoding: self.encoding }, workspace, &seen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::text::Point;

    fn draft(text: &Arc<Text>, changes: &[(Range<usize>, &str)]) -> Draft {
        let mut draft = Draft::default();
        for (range, new) in changes {
            draft.replace(Path::new("f"), text, range.clone(), new).unwrap();
        }
        draft
    }

    #[test]
    fn merging_keeps_what_agrees_and_tells_what_does_not() {
        let text = Arc::new(Text::new("ab ab ab ab".into()));
        let mut ours = draft(&text, &[(0..2, "x"), (3..5, "x: ab"), (9..9, "x: ")]);
        let theirs = draft(&text, &[(0..2, "x"), (3..5, "ab: x"), (6..8, "x"), (9..11, "x")]);
        assert_eq!(ours.merge(theirs).unwrap(), [("f".into(), 3..5), ("f".into(), 9..11)]);
        let merged: Vec<_> = ours.file(Path::new("f")).unwrap().replacements().collect();
        assert_eq!(merged, [(0..2, "x"), (3..5, "x: ab"), (6..8, "x"), (9..9, "x: ")]);
    }

    #[test]
    fn edits_under_a_symlink_s_name_join_those_under_the_file_s_own() {
        let scratch = tempfile::tempdir().unwrap();
        let (file, link) = (scratch.path().join("file"), scratch.path().join("link"));
        std::fs::write(&file, "ab ab").unwrap();
        crate::platform::writing::create_link(&file, &link).unwrap();
        let step = |path: &Path, start: u32, new: &str| {
            let point = |character| Point { line: 0, character };
            let edit =
                TextEdit { span: Span { start: point(start), end: point(start + 2) }, text: new.into() };
            Step::Text { path: path.into(), version: None, edits: vec![edit] }
        };
        let draft_of = |steps| Draft::of(Edit { steps, ..Edit::default() }, |_| None);

        let draft = draft_of(vec![step(&file, 0, "x"), step(&link, 3, "y")]).unwrap();
        let joined: Vec<_> = draft.file(&paths::real(&file)).unwrap().replacements().collect();
        assert_eq!(joined, [(0..2, "x"), (3..5, "y")]);
        assert!(draft_of(vec![step(&file, 0, "x"), step(&link, 0, "y")]).is_err());
    }

    #[test]
    fn text_that_is_kept_is_found_again() {
        let mut random = fastrand::Rng::with_seed(3);
        let text = Arc::new(Text::new(('a'..='z').collect()));
        for _ in 0..500 {
            let mut changes = Vec::new();
            for _ in 0..4 {
                let start = random.usize(0..24);
                changes.push((start..start + random.usize(0..3), &"---"[..random.usize(0..=3)]));
            }
            let draft = draft(&text, &changes);
            let file = draft.file(Path::new("f")).unwrap();
            let after =
                text.splice(&file.replacements().map(|(range, new)| (range, new.into())).collect::<Vec<_>>());
            let follow = file.follower();
            for (offset, letter) in
                text.as_str().bytes().enumerate().filter(|(_, letter)| after.contains(letter))
            {
                assert_eq!(after[follow(offset)], letter, "{changes:?}");
            }
        }
    }
}
