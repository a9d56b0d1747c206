//! One request's way to its servers: routing, starting, and trying again after a crash.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{Pool, Session};
use crate::config::launch::Launch;
use crate::error::{Code, Error, Result};
use crate::lsp::answer::Caveat;
use crate::lsp::{Ending, Feature, Lease};
use crate::wait::{Access, Budget, in_parallel, lock};

pub struct Job<'a> {
    pub session: &'a Session,
    pub budget: Budget,
    /// Give each server the whole timeout for each answer, rather than for all its work.
    pub per_answer: bool,
    caveats: Mutex<Vec<Caveat>>,
    collected: Mutex<HashSet<PathBuf>>,
}

/// What became of some files.
pub struct Outcome<T> {
    /// `None` if no server would take them.
    pub launch: Option<Arc<Launch>>,
    pub files: Vec<PathBuf>,
    pub result: Result<T>,
}

enum Attempt<T> {
    Done(Result<T>),
    /// The program was only a stand-in, so the route has changed.
    Reroute(Error),
}

impl<'a> Job<'a> {
    pub fn new(session: &'a Session, budget: Budget) -> Job<'a> {
        Job { session, budget, per_answer: false, caveats: Mutex::default(), collected: Mutex::default() }
    }

    pub fn note(&self, caveat: Caveat) {
        let mut caveats = lock(&self.caveats);
        if !caveats.contains(&caveat) {
            caveats.push(caveat);
        }
    }

    pub fn caveats(&self) -> Vec<Caveat> {
        let mut caveats = lock(&self.caveats).clone();
        caveats.sort_unstable_by(|a, b| a.reason.cmp(&b.reason));
        caveats
    }

    /// The workspace of a path, with every change made before this request collected.
    pub fn pool_of(&self, path: &Path) -> Arc<Pool> {
        let pool = self.session.pool_of(path);
        let mut collected = lock(&self.collected);
        if !collected.contains(&pool.workspace.root) {
            pool.workspace.collect_unless_unlisted();
            collected.insert(pool.workspace.root.clone());
        }
        drop(collected);
        pool
    }

    /// Runs `work` with the first of the file's servers that offers `feature`.
    pub fn ask<T>(
        &self,
        file: &Path,
        feature: Feature,
        access: Access,
        work: impl Fn(&Lease) -> Result<T>,
    ) -> Result<T> {
        let (pool, mut stub) = (self.pool_of(file), None);
        'routing: loop {
            let route = pool.route(file).map_err(|error| explain(&pool, error, stub.take()))?;
            for launch in &route.servers {
                match self.attempt(&pool, launch, access, Some(file), |lease| {
                    lease.offers(feature).then(|| work(lease)).transpose()
                }) {
                    Attempt::Done(Ok(None)) => {}
                    Attempt::Done(Ok(Some(answer))) => return Ok(answer),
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

    /// Runs `work` with every server of these files, side by side, each with its own share of them.
    pub fn ask_each<T: Send>(
        &self,
        files: Vec<PathBuf>,
        access: Access,
        work: impl Fn(&Lease, &[PathBuf]) -> Result<T> + Sync,
    ) -> Vec<Outcome<T>> {
        self.ask_chosen(files, |_| true, access, work)
    }

    /// As `ask_each`, for the servers that pass `chosen`.
    pub fn ask_chosen<T: Send>(
        &self,
        mut files: Vec<PathBuf>,
        chosen: impl Fn(&Launch) -> bool,
        access: Access,
        work: impl Fn(&Lease, &[PathBuf]) -> Result<T> + Sync,
    ) -> Vec<Outcome<T>> {
        let (mut outcomes, mut asked, mut stub) = (Vec::new(), HashSet::new(), None);
        while !files.is_empty() {
            let mut groups = BTreeMap::new();
            for file in std::mem::take(&mut files) {
                let pool = self.pool_of(&file);
                let route = pool.route(&file);
                for launch in route.iter().flat_map(|route| &route.servers).filter(|launch| chosen(launch)) {
                    let key = (launch.name().to_owned(), launch.root.clone(), launch.program.clone());
                    if !asked.contains(&key) {
                        groups
                            .entry(key)
                            .or_insert_with(|| (pool.clone(), launch.clone(), Vec::new()))
                            .2
                            .push(file.clone());
                    }
                }
                if let Some(error) = route.map_or_else(Some, |route| route.missing.clone()) {
                    outcomes.push(Outcome {
                        launch: None,
                        files: vec![file],
                        result: Err(explain(&pool, error, stub.clone())),
                    });
                }
            }
            asked.extend(groups.keys().cloned());
            let groups: Vec<_> = groups.into_values().collect();
            let attempts = in_parallel(&groups, |(pool, launch, share)| {
                let focus = share.first().filter(|_| share.len() == 1);
                self.attempt(pool, launch, access, focus.map(PathBuf::as_path), |lease| work(lease, share))
            });
            for ((_, launch, share), attempt) in groups.into_iter().zip(attempts) {
                match attempt {
                    Attempt::Done(result) => {
                        outcomes.push(Outcome { launch: Some(launch), files: share, result })
                    }
                    Attempt::Reroute(said) => {
                        stub = Some(said);
                        files.extend(share);
                    }
                }
            }
        }
        outcomes
    }

    fn attempt<T>(
        &self,
        pool: &Pool,
        launch: &Arc<Launch>,
        access: Access,
        focus: Option<&Path>,
        work: impl Fn(&Lease) -> Result<T>,
    ) -> Attempt<T> {
        let budget = if self.per_answer { self.budget.per_answer() } else { self.budget.clone() };
        let mut may_retry = true;
        loop {
            let server = match budget.check("its turn").and_then(|()| pool.server(launch)) {
                Ok(server) => server,
                Err(error) => return Attempt::Done(Err(error)),
            };
            let result = server.lease(&budget, access, focus).and_then(|lease| {
                let answer = work(&lease)?;
                lease.take_caveats().into_iter().for_each(|caveat| self.note(caveat));
                Ok(answer)
            });
            match (&result, server.ending()) {
                (Ok(_), _) => pool.slot(launch).note_success(),
                (Err(_), Some(Ending::Stub(said))) => {
                    pool.note_stub(&launch.program);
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
fn explain(pool: &Pool, error: Error, stub: Option<Error>) -> Error {
    match stub.filter(|_| error.code == Code::ServerNotFound) {
        Some(said) => {
            pool.forget_stubs();
            error.code.because(format!("{error}\n{said}"))
        }
        None => error,
    }
}
