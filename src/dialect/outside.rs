//! Following the files outside a project that it takes in, for servers that do not say which those are.
//!
//! What must hold: a file that a source names by its path is followed before the server is next asked,
//! and so is each file that such a file names in turn. That includes a file that does not exist yet.
//! Naming too many costs only a watch, so the text is not parsed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use crate::config::launch::LaunchPlan;
use crate::wait::lock;
use crate::workspace::tree::Depth;
use crate::workspace::{Workspace, paths, search};

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub enum Input {
    File(PathBuf),
    /// With all below it.
    Folder(PathBuf),
}

#[derive(Default)]
pub struct OutsideInputs(Mutex<Progress>);

#[derive(Default)]
struct Progress {
    has_begun: bool,
    /// Files that may name something new.
    unread: HashSet<PathBuf>,
    followed: HashSet<PathBuf>,
}

impl OutsideInputs {
    pub fn note_change(&self, file: &Path) {
        lock(&self.0).unread.insert(file.to_owned());
    }

    /// `configured` gives what the project's configuration names, and is called once. `named_by` gives
    /// what a source names, from its path and text.
    pub fn follow(
        &self,
        launch: &LaunchPlan,
        workspace: &Workspace,
        since: SystemTime,
        configured: impl FnOnce() -> Vec<Input>,
        named_by: impl Fn(&Path, &str) -> Vec<Input> + Sync,
    ) {
        // Held throughout, so that no other request gets ahead of the watches.
        let mut progress = lock(&self.0);
        let mut inputs = Vec::new();
        let mut unread: Vec<_> = progress.unread.drain().filter(|file| launch.config.handles(file)).collect();
        if !std::mem::replace(&mut progress.has_begun, true) {
            inputs = configured();
            unread.extend(
                workspace.sources(|file| file.starts_with(&launch.root) && launch.config.handles(file)),
            );
        }
        while !(unread.is_empty() && inputs.is_empty()) {
            let named = search::scan(&unread, |file, text| Some(named_by(file, text.as_str())));
            unread.clear();
            for input in inputs.drain(..).chain(named.into_iter().flatten()) {
                let (Input::File(path) | Input::Folder(path)) = &input;
                if path.starts_with(&launch.root) || !progress.followed.insert(path.clone()) {
                    continue;
                }
                if !paths::looks_installed(&path.join("")) {
                    unread.extend(want(workspace, input, since));
                }
            }
        }
    }
}

/// Returns the file, if it is one.
fn want(workspace: &Workspace, input: Input, since: SystemTime) -> Option<PathBuf> {
    match input {
        Input::Folder(folder) => {
            workspace.want(&paths::real(&folder), Depth::Recursive, since);
            None
        }
        Input::File(file) => {
            // A folder's watch costs a request nothing, but not every folder can have one.
            let folder = file.parent()?;
            workspace.want(folder, Depth::Entries, since);
            // One that is wanted is followed once it appears.
            if folder.is_dir() {
                workspace.want_file(&file, since);
            }
            Some(file)
        }
    }
}
