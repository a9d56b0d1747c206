//! Taking an edit back, and accounting for whatever cannot be.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::apply::{Direction, SetAside, Venue};
use super::failure::{Failure, shown};
use super::merge;
use super::node::{Difference, Node};
use super::spelling::Spellings;

/// How often a path is tried while another writer keeps getting in the way. Then it is reported.
const ATTEMPTS: usize = 3;

/// What keeps "nothing was changed" from being true.
#[derive(Default)]
pub struct Remains {
    /// Paths that were switched, and are left as another writer has them.
    pub left: Vec<PathBuf>,
    pub aside: Vec<SetAside>,
}

impl Remains {
    pub fn is_empty(&self) -> bool {
        self.left.is_empty() && self.aside.is_empty()
    }

    /// Sentences that name all of it, each after a space.
    pub fn describe(&self, workspace: &Path) -> String {
        let mut text = String::new();
        if !self.left.is_empty() {
            let names: Vec<_> = self.left.iter().map(|path| shown(path, workspace)).collect();
            text += &format!(" Changed meanwhile, so part of the edit may remain in: {}.", names.join(", "));
        }
        for SetAside { path, kept } in &self.aside {
            let (path, kept) = (shown(path, workspace), shown(kept, workspace));
            text += &format!(" Another version of {path} is kept as {kept}.");
        }
        text
    }
}

/// Takes back the differences in `switched`, which is sorted. `moved` has both ends of each move.
pub fn undo(
    site: Venue,
    mut switched: Vec<&Difference>,
    moved: &HashSet<PathBuf>,
    remains: &mut Remains,
) -> Result<(), Failure> {
    let mut left = Vec::new();
    for _ in 0..ATTEMPTS {
        let reversal = reverse(site.workspace, &switched, moved, &mut left);
        let mut writer = site.writer(&reversal, Direction::Undo);
        let written = writer.stage().and_then(|()| writer.switch());
        if written.is_err() || !writer.raced.is_empty() {
            writer.mend(&mut remains.aside)?;
            writer.tidy(&mut remains.aside)?;
        }
        written?;
        switched.retain(|each| writer.raced.contains(each.path.as_path()));
    }
    left.extend(switched);
    left.sort_by_key(|each| &each.path);
    for each in left {
        remains.left.push(each.path.clone());
        // A save over edited text descends from the old text. Any other old file would be lost.
        if each.before.is_file_or_link() && !is_text_edit(each, moved) {
            match site.switch(each, Direction::Undo).set_old_file_aside() {
                Ok(kept) => remains.aside.push(SetAside { path: each.path.clone(), kept }),
                // The folder that held it has been deleted too.
                Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {}
                Err(cause) => return Err(Failure::at(&each.path, cause)),
            }
        }
    }
    Ok(())
}

fn is_text_edit(difference: &Difference, moved: &HashSet<PathBuf>) -> bool {
    let Difference { path, before, after } = difference;
    before.bytes().is_some() && after.bytes().is_some() && !moved.contains(path)
}

/// The way back from what is on disk now. The paths that have none are added to `left`.
fn reverse<'a>(
    workspace: &Path,
    switched: &[&'a Difference],
    moved: &HashSet<PathBuf>,
    left: &mut Vec<&'a Difference>,
) -> Vec<Difference> {
    let mut spellings = Spellings::below(workspace);
    let mut reversal = Vec::new();
    let mut undone = HashSet::new();
    for each in switched.iter().rev() {
        let Ok(now) = spellings.read(&each.path) else {
            left.push(each);
            continue;
        };
        if now.holds_same(&each.before) {
            continue;
        }
        let is_ours = now.holds_same(&each.after) || (now == Node::Absent && each.removes());
        let restored = if now.is_folder() && has_other_entries(&each.path, |entry| undone.contains(entry)) {
            None
        } else if is_ours {
            Some(each.before.clone())
        } else if is_text_edit(each, moved) {
            without_our_change(each, &now)
        } else {
            None
        };
        match restored {
            None => left.push(each),
            Some(restored) if restored == now => {}
            Some(restored) => {
                undone.insert(each.path.as_path());
                reversal.push(Difference { path: each.path.clone(), before: now, after: restored });
            }
        }
    }
    reversal.reverse();
    reversal
}

pub fn has_other_entries(folder: &Path, is_known: impl Fn(&Path) -> bool) -> bool {
    folder
        .read_dir()
        .is_ok_and(|mut entries| entries.any(|entry| !entry.is_ok_and(|it| is_known(&it.path()))))
}

fn without_our_change(difference: &Difference, saved: &Node) -> Option<Node> {
    let bytes = merge::take_out(difference.before.bytes()?, difference.after.bytes()?, saved.bytes()?)?;
    Some(Node::File { bytes: Arc::new(bytes), access: saved.access() })
}
