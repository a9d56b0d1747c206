//! Finishing a move that was begun by hand. In a scratch copy the files are put back, and moved properly.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::workbench::{Workbench, rewrite};
use crate::analysis::change::cause::Cause;
use crate::analysis::moves::{Moved, move_file};
use crate::analysis::refusal::Stop;
use crate::analysis::unresolved::Unresolved;
use crate::analysis::write::EditMode;
use crate::dialect::Contents;
use crate::edit::Draft;
use crate::error::Result;
use crate::fate::Caveat;
use crate::session::WorkspaceCopy;
use crate::workspace::text::Text;
use crate::workspace::versions::on_disk;

pub fn finish(bench: &mut Workbench) -> Result<()> {
    let mut origins = BTreeMap::<PathBuf, PathBuf>::new();
    let mut is_called_for = false;
    for cause in &bench.causes {
        if let Cause::Moved { from, to } = cause {
            origins.insert(to.clone(), from.clone());
            // The errors of a folder's move may name only the folder.
            let names_its_folder = |error: &_| {
                from.parent().is_some_and(|folder| {
                    !folder.exists() && Cause::Deleted { path: folder.to_owned() }.explains(error)
                })
            };
            is_called_for |=
                bench.errors.iter().any(|error| cause.explains(error) || names_its_folder(error));
        }
    }
    if !is_called_for {
        return Ok(());
    }
    let mut undone = Contents::new();
    for (to, from) in &origins {
        undone.extend([(from.clone(), on_disk(to)), (to.clone(), None)]);
    }
    let files: Vec<_> = origins.keys().cloned().collect();
    let copy = WorkspaceCopy::make(bench.job, bench.session, &undone, &files, true)?;
    let mode = EditMode { dry_run: false, verify: false, unresolved: Unresolved::Keep };
    // Each edited file's text on disk, by its present path.
    let mut edited = BTreeMap::new();
    for (to, from) in &origins {
        match move_file(&copy.job(bench.job), &copy.path_of(from), &copy.path_of(to), &mode) {
            Ok(Moved { plan, .. }) => {
                for path in plan.files().map(|each| copy.original_of(&each.path)) {
                    if let Ok(text) = Text::read(&path) {
                        edited.entry(path).or_insert(Arc::new(text));
                    }
                }
            }
            Err(Stop::Failed(cause)) => {
                let cause = copy.translate(&cause.message);
                bench
                    .job
                    .note(Caveat::partial(format!("Could not finish the move to {}: {cause}", to.display())));
            }
            // Its errors remain, and are listed.
            Err(Stop::Refused(_)) => {}
        }
    }
    let mut draft = Draft::default();
    for (path, old) in &edited {
        let Ok(new) = Text::read(&copy.path_of(path)) else { continue };
        rewrite(&mut draft, path, old, &new)?;
    }
    drop(copy);
    bench.adopt(&draft)
}
