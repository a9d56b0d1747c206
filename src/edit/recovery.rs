//! Deciding what becomes of the edit that a killed process left.
//!
//! It is undone unless somebody has built on it, by changing a file that it had reached or by committing
//! one. From then on the tree is theirs, and no file in it is changed. If the edit was not whole, the files
//! that it had taken away do come back, since the journal may hold their only copy.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::apply::{Direction, Venue};
use super::failure::{Failure, shown};
use super::journal::Progress;
use super::node::{Difference, Node, difference_at};
use super::spelling::Spellings;
use super::switch::Switch;
use super::undo::{Remains, has_other_entries, undo};
use crate::workspace::text::Text;
use crate::workspace::{git, paths};

const MAX_NAMED: usize = 8;

/// The edit's paths, by what they hold now.
#[derive(Default)]
struct Survey<'a> {
    /// As the edit left them.
    new: Vec<&'a Difference>,
    /// As before the edit, or changed by somebody before it reached them.
    old: Vec<&'a Difference>,
    /// Emptied for a file of another kind, or partly rewritten. `after` is what they hold.
    midway: Vec<Difference>,
    /// Changed by somebody since.
    changed: Vec<&'a Difference>,
}

/// Returns what it did, for people. `written` is when the journal last was.
pub fn recover(
    site: Venue,
    written: SystemTime,
    before_undoing: impl FnOnce() -> Result<(), Failure>,
) -> Result<String, Failure> {
    let Venue { workspace, journal, .. } = site;
    let mut remains = Remains::default();
    let mut doing = site.writer(&journal.differences, Direction::Do);
    let mut undoing = site.writer(&journal.differences, Direction::Undo);
    // The killed process may have set files aside, and had no time to say so.
    let unreported: BTreeSet<_> = doing.switches.iter().flat_map(Switch::kept_files).collect();
    undoing.mend(&mut remains.aside)?;
    doing.mend(&mut remains.aside)?;
    let mut survey = Survey::of(site);
    // A save that an undo had displaced was made on top of the edit.
    for path in undoing.tidy(&mut remains.aside)? {
        survey.new.retain(|each| each.path != path);
        survey.old.retain(|each| each.path != path);
        survey.changed.extend(difference_at(&journal.differences, path));
    }

    let names = |differences: &[&Difference]| name_files(differences, workspace);
    let all = names(&journal.differences.iter().collect::<Vec<_>>());
    let lacks_nothing = survey.old.is_empty() && survey.midway.is_empty();
    let is_whole = match journal.progress {
        Progress::Whole => true,
        Progress::Unknown => lacks_nothing,
        Progress::Staging | Progress::Switching => lacks_nothing && survey.changed.is_empty(),
    };
    let shows = !survey.new.is_empty() || !survey.midway.is_empty();
    let mut to_undo: Vec<_> = survey.midway.iter().collect();
    let mut sentence = if !shows && (survey.changed.is_empty() || journal.progress == Progress::Staging) {
        format!("An interrupted edit of {all} was dropped; none of it is on disk.")
    } else if !survey.is_built_on(workspace, is_whole, written) {
        to_undo.extend(&survey.new);
        format!("An interrupted edit of {all} was undone.")
    } else if is_whole {
        format!("An interrupted edit of {all} was left as it stood, unverified: it has been built on since.")
    } else {
        let removed: Vec<_> = survey.new.iter().copied().filter(|each| each.after == Node::Absent).collect();
        let mut sentence = format!(
            "An interrupted edit of {all} was not finished, and was left as it stood: it has been built on."
        );
        if !lacks_nothing {
            sentence += &format!(" It is missing from {}.", names(&[&survey.old[..], &to_undo].concat()));
        }
        if !removed.is_empty() {
            sentence += &format!(" What it had removed is back: {}.", names(&removed));
        }
        to_undo.extend(removed);
        sentence
    };

    if !to_undo.is_empty() {
        before_undoing()?;
        to_undo.sort_by_key(|each| &each.path);
        undo(site, to_undo, &HashSet::new(), &mut remains)?;
    }
    doing.tidy(&mut remains.aside)?;
    for kept in unreported {
        sentence += &format!(" A version that could not go back is kept as {}.", shown(&kept, workspace));
    }
    Ok(sentence + &remains.describe(workspace))
}

impl<'a> Survey<'a> {
    fn of(site: Venue<'a>) -> Survey<'a> {
        let differences = &site.journal.differences;
        let mut spellings = Spellings::below(site.workspace);
        let mut survey = Survey::default();
        for each in differences {
            let doing = site.switch(each, Direction::Do);
            let Ok(now) = spellings.read(&each.path) else {
                let kind = if doing.is_waiting() { &mut survey.old } else { &mut survey.changed };
                kind.push(each);
                continue;
            };
            let is_torn = || doing.is_torn(&now) || site.switch(each, Direction::Undo).is_torn(&now);
            let is_planned = |entry: &Path| difference_at(differences, entry).is_some();
            let was_whole = site.journal.progress == Progress::Whole;
            if now.holds_same(&each.before) {
                survey.old.push(each);
            } else if now.is_folder() && has_other_entries(&each.path, is_planned) {
                survey.changed.push(each);
            } else if now.holds_same(&each.after) {
                survey.new.push(each);
            } else if (now == Node::Absent && each.removes() && !was_whole) || is_torn() {
                survey.midway.push(Difference { after: now, ..each.clone() });
            } else if doing.is_waiting() {
                survey.old.push(each);
            } else {
                survey.changed.push(each);
            }
        }
        survey
    }

    fn is_built_on(&self, workspace: &Path, is_whole: bool, written: SystemTime) -> bool {
        if !self.changed.is_empty() || (is_whole && !self.old.is_empty()) {
            return true;
        }
        let Some(repository) = paths::repository_of(workspace) else { return false };
        let mut unstaged: HashSet<PathBuf> = git::unstaged(repository).into_iter().collect();
        let mut is_committed = false;
        for each in &self.new {
            let is_unstaged = unstaged.remove(&each.path);
            is_committed = is_committed || (!is_unstaged && head_has_result(each));
        }
        if is_whole {
            // Work in any other file may rely on the edit too.
            let is_later = |path: &PathBuf| {
                path.symlink_metadata().and_then(|it| it.modified()).is_ok_and(|time| time > written)
            };
            return is_committed || unstaged.iter().any(is_later);
        }
        // If the commit also has what was never written, it is an older one, which the edit was returning to.
        let unwritten = self.old.iter().find(|each| each.after.bytes().is_some());
        is_committed && !unwritten.is_some_and(|each| head_has_result(each))
    }
}

fn head_has_result(difference: &Difference) -> bool {
    let Difference { path, after, .. } = difference;
    let Some(Ok(text)) = after.bytes().map(|bytes| Text::decode(bytes.to_vec(), path)) else { return false };
    git::committed_text(path).is_some_and(|committed| committed == text)
}

/// Folders are named only where there is no file to name.
fn name_files(differences: &[&Difference], workspace: &Path) -> String {
    let mut named = differences.to_vec();
    let is_file = |each: &&Difference| each.before.is_file_or_link() || each.after.is_file_or_link();
    if named.iter().any(is_file) {
        named.retain(is_file);
    }
    let names: Vec<_> = named.iter().take(MAX_NAMED).map(|each| shown(&each.path, workspace)).collect();
    match named.len() - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}
