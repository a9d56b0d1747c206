//! How files differ between two states.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use similar::DiffTag;

use super::inputs;
use super::links::Detours;
use crate::dialect::Contents;
use crate::error::Result;
use crate::session::WorkspaceSession;
use crate::workspace::compare::compare;
use crate::workspace::text::Text;
use crate::workspace::versions::{Listing, Version, Versions, on_disk};
use crate::workspace::words::is_word_char;

/// After this a comparison of two texts gets coarser.
const DIFF_TIME: Duration = Duration::from_millis(200);

/// A file that was edited, created or deleted.
#[derive(Clone)]
pub struct Revision {
    pub before: Version,
    pub after: Version,
    /// False if the file may have had other texts in between, on which others came to depend.
    pub is_exact: bool,
}

impl Revision {
    pub fn comes_or_goes(&self) -> bool {
        self.before.is_none() || self.after.is_none()
    }
}

pub type Revisions = BTreeMap<PathBuf, Revision>;

/// Where each moved file was, by its new path.
pub type Origins = BTreeMap<PathBuf, PathBuf>;

pub fn decode(version: &Version, path: &Path) -> Option<Arc<Text>> {
    Text::decode(version.as_ref()?.to_vec(), path).ok().map(Arc::new)
}

/// A file's text with `contents` laid over the disk.
pub fn text_in(contents: &Contents, path: &Path) -> Option<Arc<Text>> {
    match contents.get(path) {
        Some(version) => decode(version, path),
        None => Text::read(path).ok().map(Arc::new),
    }
}

/// Those of `paths` that a server checks or reads.
pub fn relevant(session: &WorkspaceSession, paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let config = session.config()?;
    let (mut known, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| config.knows(path));
    let readers = inputs::readers(session, &others)?;
    let is_read = |path: &PathBuf| readers.contains_key(path) || inputs::is_any_setting(&config, path);
    known.extend(others.into_iter().filter(is_read));
    known.retain(|path| !path.is_dir());
    Ok(known)
}

/// What has to be laid over the disk to give the relevant files of `listing`.
pub fn contents_of(session: &WorkspaceSession, versions: &Versions, listing: &Listing) -> Result<Contents> {
    let detours = Detours::of(&session.workspace, &versions.links(listing)?);
    let mut wanted: HashSet<_> = relevant(session, listing.keys().cloned().collect())?.into_iter().collect();
    // A link may give a file the name by which it is of interest.
    wanted.extend(listing.keys().filter(|path| detours.lead_to(path)).cloned());
    let mut listing = listing.clone();
    listing.retain(|path, _| wanted.contains(path));
    let mut contents = versions.read(&listing)?;
    contents.extend(detours.contents(&contents, |aliases| relevant(session, aliases))?);
    contents.retain(|path, version| *version != on_disk(path));
    Ok(contents)
}

/// What has to be laid over the disk to give `commit`.
pub fn as_committed(session: &WorkspaceSession, versions: &Versions, commit: &str) -> Result<Contents> {
    contents_of(session, versions, &versions.unlike_disk(commit, |path| session.workspace.is_source(path))?)
}

/// Both states are laid over the disk.
pub fn between(before: &Contents, after: &Contents) -> Revisions {
    let mut revisions = Revisions::new();
    for path in before.keys().chain(after.keys()) {
        let version = |state: &Contents| state.get(path).cloned().unwrap_or_else(|| on_disk(path));
        let revision = Revision { before: version(before), after: version(after), is_exact: true };
        if revision.before != revision.after {
            revisions.insert(path.clone(), revision);
        }
    }
    revisions
}

/// Pairs created files with deleted ones. As for git, a pair shares at least half of its text.
pub fn origins(revisions: &Revisions) -> Origins {
    let deleted = revisions.iter().filter(|(_, each)| each.after.is_none());
    let deleted: Vec<_> = deleted.filter_map(|(path, each)| Some((path, each.before.as_ref()?))).collect();
    let mut holders = HashMap::<&[u8], Vec<usize>>::new();
    let mut weights = Vec::new();
    for (number, (_, bytes)) in deleted.iter().enumerate() {
        let lines = lines_of(bytes);
        weights.push(lines.iter().map(|line| line.len()).sum::<usize>());
        for line in lines {
            holders.entry(line).or_default().push(number);
        }
    }
    let mut pairs = Vec::new();
    for (path, revision) in revisions {
        let (None, Some(bytes)) = (&revision.before, &revision.after) else { continue };
        let (mut shared, mut weight) = (HashMap::<usize, usize>::new(), 0);
        for line in lines_of(bytes) {
            weight += line.len();
            for number in holders.get(line).into_iter().flatten() {
                *shared.entry(*number).or_default() += line.len();
            }
        }
        for (number, shared) in shared {
            let (old, percent) = (deleted[number].0, 100 * shared / weight.max(weights[number]));
            if percent >= 50 {
                let keeps_name = old.file_name() == path.file_name();
                pairs.push((std::cmp::Reverse((percent, keeps_name)), path, old));
            }
        }
    }
    pairs.sort_unstable();
    let (mut origins, mut taken) = (Origins::new(), HashSet::new());
    for (_, new, old) in pairs {
        if !origins.contains_key(new) && taken.insert(old) {
            origins.insert(new.clone(), old.clone());
        }
    }
    origins
}

fn lines_of(bytes: &[u8]) -> HashSet<&[u8]> {
    bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
}

/// A stretch of the old text, and what stands in its place in the new one.
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The runs of whole lines that differ.
pub fn changed_lines(old: &str, new: &str) -> Vec<Hunk> {
    let [old, new]: [Vec<_>; 2] = [old, new].map(|text| text.split_inclusive('\n').collect());
    hunks(&old, &new)
}

/// The runs of words and marks that differ.
pub fn changed_tokens(old: &str, new: &str) -> Vec<Hunk> {
    let mut found = Vec::new();
    for lines in changed_lines(old, new) {
        let inner = hunks(&tokens(&old[lines.old.clone()]), &tokens(&new[lines.new.clone()]));
        let shift = |range: Range<usize>, by: usize| range.start + by..range.end + by;
        found.extend(inner.into_iter().map(|each| Hunk {
            old: shift(each.old, lines.old.start),
            new: shift(each.new, lines.new.start),
        }));
    }
    found
}

/// Each word, each run of white space, and each other character.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let rest = if is_word_char(first) {
            text.trim_start_matches(is_word_char)
        } else if first.is_whitespace() {
            text.trim_start()
        } else {
            &text[first.len_utf8()..]
        };
        tokens.push(&text[..text.len() - rest.len()]);
        text = rest;
    }
    tokens
}

/// In bytes, for two texts that were cut into these pieces.
fn hunks(old: &[&str], new: &[&str]) -> Vec<Hunk> {
    let length = |pieces: &[&str]| pieces.iter().map(|piece| piece.len()).sum::<usize>();
    let (mut found, mut last) = (Vec::new(), Hunk { old: 0..0, new: 0..0 });
    for step in compare(old, new, Some(Instant::now() + DIFF_TIME)) {
        last.old = last.old.end..last.old.end + length(&old[step.old_range()]);
        last.new = last.new.end..last.new.end + length(&new[step.new_range()]);
        if step.tag() != DiffTag::Equal {
            found.push(Hunk { old: last.old.clone(), new: last.new.clone() });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::text::tests::random_string;

    #[test]
    fn the_changed_tokens_turn_one_text_into_the_other() {
        let mut random = fastrand::Rng::with_seed(15);
        let pieces = ["a", "bc", " ", "\n", "\r\n", "(", "é", "→"];
        for _ in 0..2000 {
            let [old, new] = [0, 1].map(|_| random_string(&mut random, &pieces, 14));
            let mut patched = old.clone();
            for hunk in changed_tokens(&old, &new).into_iter().rev() {
                patched.replace_range(hunk.old, &new[hunk.new]);
            }
            assert_eq!(patched, new, "from {old:?}");
        }
    }

    #[test]
    fn a_move_is_told_by_shared_text_and_then_by_name() {
        let version = |text: &str| if text.is_empty() { None } else { Some(Arc::new(text.into())) };
        let files = [
            ("old/a", "same\n", ""),
            ("old/b", "same\n", ""),
            ("new/b", "", "same\n"),
            ("x/a", "", "same\n"),
            ("edited", "first line\nsecond line\nthird\n", ""),
            ("moved", "", "first line\r\nsecond line\r\nother\r\n"),
            ("gone", "one thing\n}\n", ""),
            ("fresh", "", "another thing\n}\n"),
        ];
        let revision =
            |before, after| Revision { before: version(before), after: version(after), is_exact: true };
        let revisions = files.map(|(path, before, after)| (path.into(), revision(before, after))).into();
        let expected = [("new/b", "old/b"), ("x/a", "old/a"), ("moved", "edited")];
        assert_eq!(origins(&revisions), expected.map(|(new, old)| (new.into(), old.into())).into());
    }
}
