//! The one way to send many files to their servers.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::coverage::{Coverage, Covered};
use super::job::{Attempt, Job, explain};
use super::workspace::WorkspaceSession;
use crate::client::answer::{Diagnostic, Severity};
use crate::config::launch::LaunchPlan;
use crate::dialect::{Contents, LanguageServer};
use crate::error::{Code, Error, Result};
use crate::fate::{Fate, Fates};
use crate::wait::{Access, in_parallel};

/// One server's part of a fan-out.
pub struct Share<T> {
    pub launch: Arc<LaunchPlan>,
    /// The files that it checked, each with its result.
    pub checked: Vec<(PathBuf, T)>,
}

/// What diagnostics are wanted of.
pub struct Examination<'a> {
    /// Laid over the disk.
    pub contents: &'a Contents,
    pub mildest: Severity,
    /// Somebody asked about these files by name.
    pub named: &'a HashSet<PathBuf>,
}

/// Files on their way to one server.
struct Group {
    workspace: Arc<WorkspaceSession>,
    launch: Arc<LaunchPlan>,
    files: Vec<PathBuf>,
}

/// A server's name, root and program.
type ServerKey = (String, PathBuf, PathBuf);

impl Job<'_> {
    /// Runs `work` with each of the files' servers that is `chosen`, side by side, each with its share.
    ///
    /// Every file gets a fate. It fails if it has no server, if `work` fails for its share, or if
    /// `work` says nothing about it. One server's failure costs no other server's files.
    pub fn fan_out<T: Send>(
        &self,
        files: Vec<PathBuf>,
        chosen: impl Fn(&LaunchPlan) -> bool,
        access: Access,
        work: impl Fn(&LanguageServer, &[PathBuf]) -> Result<Fates<T>> + Sync,
    ) -> Covered<Vec<Share<T>>> {
        self.distribute(files, chosen, |group| self.attempt_group(group, access, &work))
    }

    /// As `fan_out`, for diagnostics. `work` has to show the contents to its server.
    /// Where a compiler gives the diagnostics, it is asked instead, and no server is started.
    pub fn fan_out_diagnoses(
        &self,
        files: Vec<PathBuf>,
        chosen: impl Fn(&LaunchPlan) -> bool,
        Examination { contents, mildest, named }: Examination,
        work: impl Fn(&LanguageServer, &[PathBuf]) -> Result<Fates<Vec<Diagnostic>>> + Sync,
    ) -> Covered<Vec<Share<Vec<Diagnostic>>>> {
        let access = if contents.is_empty() { Access::Shared } else { Access::Exclusive };
        self.distribute(files, chosen, |group| {
            let mut attempt = match group.workspace.compiler(&group.launch) {
                Ok(Some(compiler)) => Attempt::Done(compiler.check(
                    &group.files,
                    contents,
                    mildest,
                    &self.deadline_of_attempt(),
                )),
                Ok(None) => self.attempt_group(group, access, &work),
                Err(cause) => Attempt::Done(Err(cause)),
            };
            if let Attempt::Done(Ok((fates, _))) = &mut attempt {
                insist_on(named, &group.launch, fates);
            }
            attempt
        })
    }

    fn attempt_group<T>(
        &self,
        group: &Group,
        access: Access,
        work: impl Fn(&LanguageServer, &[PathBuf]) -> Result<T>,
    ) -> Attempt<T> {
        let focus = if let [only] = &group.files[..] { Some(only.as_path()) } else { None };
        self.attempt(&group.workspace, &group.launch, access, focus, |server| work(server, &group.files))
    }

    fn distribute<T: Send>(
        &self,
        files: Vec<PathBuf>,
        chosen: impl Fn(&LaunchPlan) -> bool,
        attempt: impl Fn(&Group) -> Attempt<Fates<T>> + Sync,
    ) -> Covered<Vec<Share<T>>> {
        let (mut shares, mut coverage) = (Vec::new(), Coverage::default());
        // A program may prove to be a stub.
        // Its files are then routed again, to the servers that have not had them.
        let (mut waiting, mut stub) = (files, None);
        let mut sent = HashSet::<(ServerKey, PathBuf)>::new();
        while !waiting.is_empty() {
            let groups = self.group(std::mem::take(&mut waiting), &chosen, &sent, &stub, &mut coverage);
            let attempts = in_parallel(&groups, &attempt);
            let reroutes = attempts.iter().any(|attempt| matches!(attempt, Attempt::Reroute(_)));
            for (Group { launch, files, .. }, attempt) in groups.into_iter().zip(attempts) {
                if reroutes {
                    sent.extend(files.iter().map(|file| (key_of(&launch), file.clone())));
                }
                match attempt {
                    Attempt::Reroute(said) => {
                        stub = Some(said);
                        waiting.extend(files);
                    }
                    Attempt::Done(Ok((fates, caveats))) => {
                        for caveat in caveats {
                            coverage.note(caveat);
                        }
                        shares.push(account_for(launch, files, fates, &mut coverage));
                    }
                    Attempt::Done(Err(cause)) => {
                        for file in files {
                            coverage.record(file, Fate::Failed(cause.clone()));
                        }
                    }
                }
            }
        }
        if stub.is_some() && coverage.failures().iter().any(|(cause, _)| cause.code == Code::ServerNotFound) {
            for workspace in self.session.workspaces() {
                workspace.forget_stubs();
            }
        }
        Covered { value: shares, coverage }
    }

    /// Sorts files by their servers, and records those that have none.
    fn group(
        &self,
        files: Vec<PathBuf>,
        chosen: impl Fn(&LaunchPlan) -> bool,
        sent: &HashSet<(ServerKey, PathBuf)>,
        stub: &Option<Error>,
        coverage: &mut Coverage,
    ) -> Vec<Group> {
        let mut groups = BTreeMap::<ServerKey, Group>::new();
        for file in files {
            let workspace = self.workspace_of(&file);
            let route = match workspace.route(&file) {
                Ok(route) => route,
                Err(cause) => {
                    coverage.record(file, Fate::Failed(explain(cause, stub.as_ref())));
                    continue;
                }
            };
            if let Some(missing) = &route.missing {
                coverage.record(file.clone(), Fate::Failed(explain(missing.clone(), stub.as_ref())));
            }
            let mut servers = route.servers.iter().filter(|launch| chosen(launch)).peekable();
            if servers.peek().is_none() {
                coverage
                    .record(file.clone(), Fate::Excluded("None of its servers answers this question".into()));
            }
            for launch in servers {
                let key = key_of(launch);
                if !sent.is_empty() && sent.contains(&(key.clone(), file.clone())) {
                    continue;
                }
                let empty =
                    || Group { workspace: workspace.clone(), launch: launch.clone(), files: Vec::new() };
                groups.entry(key).or_insert_with(empty).files.push(file.clone());
            }
        }
        groups.into_values().collect()
    }
}

/// The main server of a named file cannot just leave it out. A linter may.
fn insist_on<T>(named: &HashSet<PathBuf>, launch: &LaunchPlan, fates: &mut Fates<T>) {
    if launch.config.spec.linter {
        return;
    }
    for (file, fate) in fates {
        if let Fate::Excluded(reason) = fate
            && named.contains(file)
        {
            *fate = Fate::Failed(
                Code::NoServer.because(format!("{} does not check it. {reason}", launch.name())),
            );
        }
    }
}

fn key_of(launch: &LaunchPlan) -> ServerKey {
    (launch.name().to_owned(), launch.root.clone(), launch.program.clone())
}

/// Records what a server made of the files that it was `sent`. It may tell of further files too.
fn account_for<T>(
    launch: Arc<LaunchPlan>,
    sent: Vec<PathBuf>,
    fates: Fates<T>,
    coverage: &mut Coverage,
) -> Share<T> {
    let mut not_reached: HashSet<_> = sent.into_iter().collect();
    let mut checked = Vec::new();
    for (file, fate) in fates {
        not_reached.remove(&file);
        let fate = fate.map(|found| checked.push((file.clone(), found)));
        coverage.record(file, fate);
    }
    for file in not_reached {
        let cause =
            Code::Internal.because(format!("A bug in lspipe kept it from reaching {}", launch.name()));
        coverage.record(file, Fate::Failed(cause));
    }
    Share { launch, checked }
}
