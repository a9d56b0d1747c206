//! What lasts between requests: their order, the workspaces, and each one's servers.

mod copy;
pub mod coverage;
pub mod diagnostic_diff;
pub mod enclosures;
mod fan_out;
pub mod history;
pub mod ignored;
mod job;
mod setup;
mod supervisor;
mod upkeep;
pub mod verdicts;
mod warm;
mod workspace;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use crossbeam_channel::Sender;

pub use copy::WorkspaceCopy;
pub use fan_out::{Examination, Share};
pub use job::Job;
pub use setup::Setup;
pub use upkeep::idle_limit;
pub use workspace::WorkspaceSession;

pub use crate::platform::process::own_program;

use crate::config::marker::{Marker, nearest};
use crate::dialect::RunningServer;
use crate::error::Result;
use crate::platform::files::file_clock;
use crate::rpc::Log;
use crate::wait::{self, Access, Canceller, Deadline, FairRwLock, Progress, Turn, in_parallel, lock};
use crate::workspace::paths;
use crate::workspace::tree::Following;

pub struct Session {
    setup: Setup,
    log: Log,
    following: Following,
    launched: SystemTime,
    pub home: Arc<WorkspaceSession>,
    /// Other repositories, worktrees and loose projects that requests have reached into.
    others: Mutex<HashMap<PathBuf, Arc<WorkspaceSession>>>,
    order: FairRwLock,
    /// Dropping one cancels its request. `None` once the session is closing.
    running: Mutex<Option<HashMap<u64, Canceller>>>,
    /// Wakes the thread that stops servers, and ends it when dropped.
    activity: Sender<()>,
}

/// A request's place in the order of effects.
pub struct Admission {
    pub number: u64,
    pub deadline: Deadline,
    pub turn: Turn,
    session: Arc<Session>,
}

impl Session {
    /// Fails as `start` would, for a session that will start where nobody can see it.
    pub fn vet(setup: &Setup) -> Result<()> {
        setup.log.as_deref().map(Log::open).transpose().map(drop)
    }

    /// A `lasting` session follows the disk; one for a single command has no need to.
    pub fn start(setup: Setup, lasting: bool) -> Result<Arc<Session>> {
        let launched = file_clock();
        let following = match std::env::var_os("LSPIPE_WATCH") {
            _ if !lasting => Following::No,
            Some(way) if way == "scan" => Following::Scanning,
            _ => Following::Notified,
        };
        let log = setup.log.as_deref().map(Log::open).transpose()?.unwrap_or_default();
        let home = WorkspaceSession::new(setup.workspace(), &setup, following, launched, log.clone());
        let (activity, heard) = crossbeam_channel::bounded(1);
        let (others, order, running) =
            (Mutex::default(), FairRwLock::default(), Mutex::new(Some(HashMap::new())));
        let session =
            Arc::new(Session { setup, log, following, launched, home, others, order, running, activity });
        if lasting {
            let (workspace, weak) = (session.home.workspace.clone(), Arc::downgrade(&session));
            wait::spawn("upkeep", move || {
                workspace.collect();
                upkeep::run(
                    || weak.upgrade().map(|session| session.workspaces()).unwrap_or_default(),
                    &heard,
                );
            })?;
        }
        Ok(session)
    }

    /// Call in the order in which requests arrive.
    pub fn admit(
        self: &Arc<Self>,
        access: Access,
        timeout: Duration,
        progress: Option<Progress>,
    ) -> Admission {
        let (turn, (deadline, canceller)) =
            (self.order.enqueue(access), Deadline::cancellable(timeout, progress));
        let number = turn.number;
        if let Some(running) = lock(&self.running).as_mut() {
            running.insert(number, canceller);
        }
        Admission { number, deadline, turn, session: self.clone() }
    }

    pub fn cancel(&self, number: u64) {
        lock(&self.running).as_mut().and_then(|running| running.remove(&number));
    }

    pub fn workspaces(&self) -> Vec<Arc<WorkspaceSession>> {
        [self.home.clone()].into_iter().chain(lock(&self.others).values().cloned()).collect()
    }

    pub fn servers(&self) -> Vec<Arc<RunningServer>> {
        self.workspaces().iter().flat_map(|workspace| workspace.servers()).collect()
    }

    /// The workspace that serves a file or folder.
    pub fn workspace_of(&self, path: &Path) -> Arc<WorkspaceSession> {
        let home = &self.home.workspace.root;
        if self.home.workspace.is_known_source(path) {
            return self.home.clone();
        }
        let is_inside = path.starts_with(home) && !paths::is_too_broad(home);
        let repository = paths::repository_of(paths::packages_folder(path, home).unwrap_or(path));
        let root = match repository {
            // A submodule is part of the project around it.
            Some(inner) if is_inside && (home.starts_with(inner) || paths::is_submodule(inner)) => home,
            None if is_inside => home,
            _ if !is_inside && paths::looks_installed(path) => home,
            Some(repository) => repository,
            None if self.home.has_pointed_to(path) => home,
            None => loose_project(path),
        };
        if root == home {
            return self.home.clone();
        }
        let start =
            || WorkspaceSession::new(root, &self.setup, self.following, self.launched, self.log.clone());
        lock(&self.others).entry(root.to_owned()).or_insert_with(start).clone()
    }

    /// Cancels every request, lets a commit finish, and stops the servers.
    pub fn close(&self) {
        lock(&self.running).take();
        let _turn =
            self.order.take(Access::Exclusive, &Deadline::new(Duration::from_secs(600)), "the last edit");
        let servers: Vec<_> =
            self.workspaces().iter().flat_map(|workspace| workspace.retire(|_| true)).collect();
        in_parallel(&servers, |server| server.stop());
        for workspace in self.workspaces() {
            workspace.stop_compilers();
        }
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        self.session.cancel(self.number);
        // If it is full, the thread is due to wake anyway.
        let _ = self.session.activity.try_send(());
    }
}

/// The folder that stands for the workspace of a file in no repository.
fn loose_project(path: &Path) -> &Path {
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let manifests: &[Marker] = crate::config::catalogue::CATALOGUE
        .language_of(path)
        .map_or(&[], |(language, _)| &language.manifests);
    nearest(manifests, folder, Path::new("/"))
        .filter(|project| !paths::is_too_broad(project))
        .unwrap_or(folder)
}
