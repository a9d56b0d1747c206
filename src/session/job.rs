//! One request's way to its servers: routing, starting, and trying again after a crash.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::coverage::{Coverage, Covered};
use super::{Session, WorkspaceSession};
use crate::client::{Ending, Feature};
use crate::config::catalogue::CATALOGUE;
use crate::config::launch::LaunchPlan;
use crate::dialect::LanguageServer;
use crate::edit::commit;
use crate::error::{Code, Error, Result};
use crate::fate::Caveat;
use crate::fate::Fate;
use crate::wait::{Access, Deadline, lock};
use crate::workspace::Workspace;

pub struct Job<'a> {
    pub session: &'a Session,
    pub deadline: Deadline,
    /// Give each server the whole timeout for each answer, rather than for all its work.
    pub per_answer: bool,
    /// Refuse to write the files that decide what an agent may do.
    pub guards_settings: bool,
    /// All that the request has gathered so far.
    coverage: Mutex<Coverage>,
    collected: Mutex<HashSet<PathBuf>>,
}

pub(super) enum Attempt<T> {
    /// With the reasons why the answer is less than certain.
    Done(Result<(T, Vec<Caveat>)>),
    /// The program was only a stand-in, so the route has changed.
    Reroute(Error),
}

impl<'a> Job<'a> {
    pub fn new(session: &'a Session, deadline: Deadline) -> Job<'a> {
        let job = Job::unattended(session, deadline);
        job.recover(&session.home.workspace);
        job
    }

    /// For work in the home workspace whose answer nobody reads.
    /// It leaves an interrupted edit to one who is told.
    pub(super) fn unattended(session: &'a Session, deadline: Deadline) -> Job<'a> {
        Job {
            session,
            deadline,
            per_answer: false,
            guards_settings: false,
            coverage: Mutex::default(),
            collected: Mutex::default(),
        }
    }

    pub fn note(&self, caveat: Caveat) {
        lock(&self.coverage).note(caveat);
    }

    /// For a file that a request gives up on before any server sees it.
    pub fn record(&self, file: PathBuf, fate: Fate) {
        lock(&self.coverage).record(file, fate);
    }

    /// Takes a result, and makes its coverage part of the request's.
    pub fn accept<T>(&self, covered: Covered<T>) -> T {
        lock(&self.coverage).absorb(covered.coverage);
        covered.value
    }

    /// Makes the coverage of a result that was taken apart part of the request's.
    pub fn absorb(&self, coverage: Coverage) {
        lock(&self.coverage).absorb(coverage);
    }

    /// Joins a result to all the coverage gathered so far, which starts afresh.
    pub fn cover<T>(&self, value: T) -> Covered<T> {
        Covered { value, coverage: std::mem::take(&mut lock(&self.coverage)) }
    }

    /// Looks at the coverage gathered so far.
    pub fn with_coverage<R>(&self, look: impl FnOnce(&Coverage) -> R) -> R {
        look(&lock(&self.coverage))
    }

    /// The source files at and below `folder` that some enabled server takes. What could not be
    /// listed, or is left out of the listing, is recorded.
    pub fn source_files(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let session = self.workspace_of(folder);
        let (files, config) = (session.known_files(folder)?, session.config()?);
        for (path, fate) in session.workspace.omissions(folder, |file| config.knows(file)) {
            self.record(path, fate);
        }
        Ok(files)
    }

    /// Why nobody would expect a file to be checked that failed with `cause`, if that is so.
    /// For `Coverage::excuse`, on files that were found rather than named.
    pub fn stray_reason(&self, file: &Path, cause: &Error) -> Option<String> {
        let is_expected =
            || self.workspace_of(file).config().is_ok_and(|config| config.expects_server_for(file));
        match cause.code {
            Code::NoServer => Some("No language server is enabled".to_owned()),
            // Without the install hint, which `doctor` gives.
            Code::ServerNotFound if !is_expected() => cause.message.lines().next().map(str::to_owned),
            Code::FileNotFound => Some("It was deleted meanwhile".to_owned()),
            Code::UnreadableFile | Code::TooLarge if CATALOGUE.is_markup(file) => Some(cause.message.clone()),
            _ => None,
        }
    }

    /// The workspace of a path, with every change made before this request collected.
    pub fn workspace_of(&self, path: &Path) -> Arc<WorkspaceSession> {
        // A change may have made a folder of the home workspace a repository of its own.
        if path.starts_with(&self.session.home.workspace.root) {
            self.collect_once(&self.session.home);
        }
        let session = self.session.workspace_of(path);
        self.collect_once(&session);
        session
    }

    fn collect_once(&self, session: &Arc<WorkspaceSession>) {
        let mut collected = lock(&self.collected);
        if !collected.contains(&session.workspace.root) {
            if !Arc::ptr_eq(session, &self.session.home) {
                self.recover(&session.workspace);
            }
            session.workspace.collect_unless_unlisted();
            collected.insert(session.workspace.root.clone());
        }
    }

    /// Deals with an edit that a killed process left, so that no answer is about half of one.
    fn recover(&self, workspace: &Workspace) {
        match commit::recover(&workspace.root) {
            Ok(None) => {}
            Ok(Some(done)) => lock(&self.coverage).notices.push(done),
            Err(stuck) => self.note(Caveat::partial(stuck.message)),
        }
    }

    /// Runs `work` with the first of the file's servers that offers `feature`.
    pub fn ask<T>(
        &self,
        file: &Path,
        feature: Feature,
        access: Access,
        work: impl Fn(&LanguageServer) -> Result<T>,
    ) -> Result<T> {
        let (workspace, mut stub) = (self.workspace_of(file), None);
        'routing: loop {
            let route = workspace.route(file).map_err(|error| {
                if stub.is_some() {
                    workspace.forget_stubs();
                }
                explain(error, stub.as_ref())
            })?;
            for launch in &route.servers {
                match self.attempt(&workspace, launch, access, Some(file), |lease| {
                    if lease.will_offer(feature)? { work(lease).map(Some) } else { Ok(None) }
                }) {
                    Attempt::Done(Ok((None, _))) => {}
                    Attempt::Done(Ok((Some(answer), caveats))) => {
                        for caveat in caveats {
                            self.note(caveat);
                        }
                        return Ok(answer);
                    }
                    Attempt::Done(Err(error)) => return Err(error),
                    Attempt::Reroute(said) => {
                        stub = Some(said);
                        continue 'routing;
                    }
                }
            }
            let names: Vec<_> = route.servers.iter().map(|launch| launch.name()).collect();
            let unsupported = || {
                Code::Unsupported.because(format!(
                    "No server for {} offers {} (asked: {})",
                    file.display(),
                    feature.title,
                    names.join(", ")
                ))
            };
            return Err(route.missing.clone().unwrap_or_else(unsupported));
        }
    }

    pub(super) fn deadline_of_attempt(&self) -> Deadline {
        if self.per_answer { self.deadline.per_answer() } else { self.deadline.clone() }
    }

    pub(super) fn attempt<T>(
        &self,
        workspace: &WorkspaceSession,
        launch: &Arc<LaunchPlan>,
        access: Access,
        focus: Option<&Path>,
        work: impl Fn(&LanguageServer) -> Result<T>,
    ) -> Attempt<T> {
        let deadline = self.deadline_of_attempt();
        let mut may_retry = true;
        loop {
            let server = match deadline.check("its turn").and_then(|()| workspace.server(launch)) {
                Ok(server) => server,
                Err(error) => return Attempt::Done(Err(error)),
            };
            let compiler = match workspace.compiler(launch) {
                Ok(compiler) => compiler,
                Err(error) => return Attempt::Done(Err(error)),
            };
            let result = match server.lease(compiler.as_deref(), &deadline, access, focus) {
                Ok(Some(lease)) => work(&lease).map(|answer| (answer, lease.take_caveats())),
                // It gives way to a new one.
                Ok(None) => continue,
                Err(error) => Err(error),
            };
            if result.as_ref().is_err_and(|error| error.code == Code::Timeout) {
                server.note_timeout();
            }
            match (&result, server.ending()) {
                (Ok(_), _) => workspace.supervisor(launch).note_success(),
                (Err(_), Some(Ending::Stub(said))) => {
                    workspace.note_stub(&launch.program);
                    return Attempt::Reroute(
                        said.after(format_args!("{} is only a stand-in: ", launch.program.display())),
                    );
                }
                // Work that fails has left nothing on disk, so it is safe to repeat.
                (Err(error), Some(Ending::Crashed(_)))
                    if error.code == Code::ServerFailed && std::mem::take(&mut may_retry) =>
                {
                    continue;
                }
                _ => {}
            }
            return Attempt::Done(result);
        }
    }
}

/// Adds to "not found" what the stand-in that was found had to say.
pub(super) fn explain(error: Error, stub: Option<&Error>) -> Error {
    match stub {
        Some(said) if error.code == Code::ServerNotFound => error.code.because(format!("{error}\n{said}")),
        _ => error,
    }
}
