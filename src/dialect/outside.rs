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
    /// Configured folders that hold the workspace. These are too broad to follow whole.
    above: Vec<PathBuf>,
}

impl OutsideInputs {
    pub fn note_change(&self, file: &Path) {
        lock(&self.0).unread.insert(file.to_owned());
    }

    /// `configured` gives what the project's configuration names, and is called once. `named_by` gives
    /// what a source names, from its path, its text, and the configured folders that hold the workspace.
    pub fn follow(
        &self,
        launch: &LaunchPlan,
        workspace: &Workspace,
        since: SystemTime,
        configured: impl FnOnce() -> Vec<Input>,
        named_by: impl Fn(&Path, &str, &[PathBuf]) -> Vec<Input> + Sync,
    ) {
        // Held throughout, so that no other request gets ahead of the watches.
        let mut progress = lock(&self.0);
        let mut inputs = Vec::new();
        let mut unread: Vec<_> = progress.unread.drain().filter(|file| launch.config.handles(file)).collect();
        if !std::mem::replace(&mut progress.has_begun, true) {
            inputs = configured();
            for input in &inputs {
                if let Input::Folder(folder) = input
                    && folder != &workspace.root
                    && workspace.root.starts_with(folder)
                {
                    progress.above.push(folder.clone());
                }
            }
            unread.extend(
                workspace.sources(|file| file.starts_with(&launch.root) && launch.config.handles(file)),
            );
        }
        while !(unread.is_empty() && inputs.is_empty()) {
            let above = &progress.above;
            let named = search::scan(&unread, |file, text| Some(named_by(file, text.as_str(), above)));
            unread.clear();
            for input in inputs.drain(..).chain(named.into_iter().flatten()) {
                let (Input::File(path) | Input::Folder(path)) = &input;
                if path.starts_with(&launch.root) || !progress.followed.insert(path.clone()) {
                    continue;
                }
                if !paths::looks_installed(&path.join("")) {
                    unread.extend(want(launch, workspace, input, since));
                }
            }
        }
    }
}

/// Returns the files that may name further ones.
fn want(launch: &LaunchPlan, workspace: &Workspace, input: Input, since: SystemTime) -> Vec<PathBuf> {
    match input {
        Input::Folder(folder) => {
            workspace.want(&paths::real(&folder), Depth::Recursive, since);
            if workspace.root.starts_with(&folder) || paths::is_too_broad(&folder) {
                return Vec::new();
            }
            let is_own = |entry: &ignore::DirEntry| !paths::holds_packages(entry.file_name(), |_| false);
            let walk = ignore::WalkBuilder::new(folder)
                .standard_filters(false)
                .hidden(true)
                .filter_entry(is_own)
                .build();
            walk.flatten()
                .map(ignore::DirEntry::into_path)
                .filter(|file| launch.config.handles(file))
                .collect()
        }
        Input::File(file) => {
            // A folder's watch costs a request nothing, but not every folder can have one.
            let Some(folder) = file.parent() else { return Vec::new() };
            workspace.want(folder, Depth::Entries, since);
            // One that is wanted is followed once it appears.
            if folder.is_dir() {
                workspace.want_file(&file, since);
            }
            vec![file]
        }
    }
}
