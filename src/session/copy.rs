//! Servers of their own for a scratch copy of a workspace.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Session;
use super::job::Job;
use super::setup::Setup;
use super::workspace::{Provenance, WorkspaceSession};
use crate::client::answer::{Diagnostic, Location};
use crate::dialect::{Contents, signposts};
use crate::error::Result;
use crate::workspace::replica::{self, Blueprint, Replica};

/// Dropping it stops its servers and removes its files.
pub struct WorkspaceCopy {
    session: Arc<Session>,
    replica: Replica,
}

impl WorkspaceCopy {
    /// The workspace with `contents` laid over it, for questions about `files`.
    /// One that `will_change` follows its own files.
    pub fn make(
        job: &Job,
        original: &WorkspaceSession,
        contents: &Contents,
        files: &[PathBuf],
        will_change: bool,
    ) -> Result<WorkspaceCopy> {
        let (mut known, mut found) = (HashSet::new(), BTreeSet::new());
        for route in files.iter().filter_map(|file| original.route(file).ok()) {
            for launch in &route.servers {
                if known.insert((launch.name().to_owned(), launch.root.clone())) {
                    found.extend(signposts(launch));
                }
            }
        }
        let workspace = &original.workspace;
        let replica = Replica::make(&Blueprint { workspace, contents, signposts: found }, &job.deadline)?;
        let setup = &job.session.setup;
        let root = if setup.workspace() == workspace.root { &setup.root } else { &workspace.root };
        let setup = Setup { root: replica.copy_of(root), trust: original.is_trusted(), ..setup.clone() };
        let session = Session::start(setup, will_change)?;
        let replaced = contents.keys().map(|file| replica.copy_of(file)).collect();
        session.home.provenance.get_or_init(|| Provenance { top: replica.top().to_owned(), replaced });
        Ok(WorkspaceCopy { session, replica })
    }

    /// For work in the copy, within the time that `outer` has.
    pub fn job(&self, outer: &Job) -> Job<'_> {
        let mut job = Job::unattended(&self.session, outer.deadline.clone());
        job.per_answer = outer.per_answer;
        job
    }

    pub fn path_of(&self, original: &Path) -> PathBuf {
        self.replica.copy_of(original)
    }

    pub fn original_of(&self, copy: &Path) -> PathBuf {
        replica::original_of(self.replica.top(), copy)
    }

    /// Makes the paths in a message those of the originals.
    pub fn translate(&self, message: &str) -> String {
        message.replace(&*self.replica.top().to_string_lossy(), "")
    }

    /// Makes it a diagnostic of the original file.
    pub fn bring_back(&self, diagnostic: &mut Diagnostic) {
        let restate = |at: &mut Location, message: &mut String| {
            at.path = self.original_of(&at.path).into();
            *message = self.translate(message);
        };
        restate(&mut diagnostic.at, &mut diagnostic.message);
        for note in &mut diagnostic.related {
            restate(&mut note.at, &mut note.message);
        }
    }
}

impl Drop for WorkspaceCopy {
    fn drop(&mut self) {
        self.session.close();
    }
}
