//! Diagnosing many files at once. Each gets a fate in the job's coverage.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::fates::{gravest, is_breakdown};
use super::recheck::Recheck;
use crate::client::answer::{Diagnostic, Severity};
use crate::dialect::{Contents, LanguageServer};
use crate::error::{Code, Error, Result, fail};
use crate::fate::{Fate, Fates};
use crate::session::{Examination, Job};
use crate::wait::{Access, lock};
use crate::workspace::paths;
use crate::workspace::store::stable_hash;

#[derive(Default)]
pub struct Files {
    /// These are checked whatever their project says, or else they fail.
    pub named: Vec<PathBuf>,
    /// These come from listing a folder. Their project may leave them out, and a stray needs no server.
    pub found: Vec<PathBuf>,
}

pub struct CheckRun {
    pub diagnostics: Vec<Diagnostic>,
    pub checked: Vec<Checked>,
    /// Why there is no answer at all: no server checked anything, or none of the files escaped a breakdown.
    pub failure: Option<Error>,
}

/// How many files one server checked.
#[derive(Deserialize, Serialize)]
pub struct Checked {
    pub server: String,
    #[serde(serialize_with = "paths::serialize")]
    pub root: PathBuf,
    pub files: usize,
}

pub fn run(job: &Job, files: Files, mildest: Severity) -> CheckRun {
    let recheck = Recheck::begin(job.workspace_of(&job.session.home.workspace.root));
    diagnose(job, files, mildest, None, |server, files| recheck.check(server, files, mildest))
}

/// As `run`, and it counts as a look by which a later edit's diagnostics are told to be new.
pub fn run_and_remember(job: &Job, files: Files, mildest: Severity, conversation: &str) -> CheckRun {
    diagnose(job, files, mildest, Some(conversation), |server, files| server.check(files, mildest))
}

fn diagnose(
    job: &Job,
    files: Files,
    mildest: Severity,
    conversation: Option<&str>,
    check: impl Fn(&LanguageServer, &[PathBuf]) -> Result<Fates<Vec<Diagnostic>>> + Sync,
) -> CheckRun {
    let (all, named) = files.merged();
    let examination = Examination { contents: &Contents::new(), mildest, named: &named };
    let work = |server: &LanguageServer, share: &[PathBuf]| {
        let (wanted, mut fates) = select(server, share, &named)?;
        if !wanted.is_empty() {
            fates.extend(check(server, &wanted)?);
        }
        Ok(fates)
    };
    let mut covered = job.fan_out_diagnoses(all, |_| true, examination, work);
    let stray_obstacle = gravest(&covered.coverage);
    covered
        .coverage
        .excuse(|file, cause| if named.contains(file) { None } else { job.stray_reason(file, cause) });
    let obstacle = gravest(&covered.coverage).or(stray_obstacle);
    let is_any_whole = covered.coverage.files().any(|(_, fate)| *fate == Fate::Checked(()));

    let failed: HashSet<_> =
        covered.coverage.failures().into_iter().flat_map(|(_, files)| files).map(Path::to_owned).collect();
    let mut seen = HashMap::<_, Vec<_>>::new();
    let mut run = CheckRun { diagnostics: Vec::new(), checked: Vec::new(), failure: None };
    for share in job.accept(covered) {
        let (files, found): (Vec<_>, Vec<_>) = share.checked.into_iter().unzip();
        if files.is_empty() {
            continue;
        }
        if conversation.is_some() {
            for (file, found) in files.iter().zip(&found).filter(|(file, _)| !failed.contains(*file)) {
                seen.entry(file.clone()).or_default().extend(found.iter().cloned());
            }
        }
        let server = share.launch.name();
        run.diagnostics.extend(found.into_iter().flatten());
        run.checked.push(Checked {
            server: server.to_owned(),
            root: share.launch.root.clone(),
            files: files.len(),
        });
        // A stray whose main server is missing was just excused,
        // but it counts as checked if a linter did that.
        for file in files {
            job.record(file, Fate::Checked(()));
        }
    }
    if let Some(name) = conversation {
        for (file, found) in seen {
            let conversation = lock(&job.workspace_of(&file).history).conversation(name);
            lock(&conversation).record(&file, &found);
        }
    }
    Diagnostic::sort(&mut run.diagnostics);
    if run.checked.is_empty() || (!is_any_whole && obstacle.as_ref().is_some_and(is_breakdown)) {
        run.failure = obstacle;
    }
    run
}

/// One server's part of a check. The `named` files are checked even if their project would leave them out.
pub fn check_share(
    server: &LanguageServer,
    share: &[PathBuf],
    named: &HashSet<PathBuf>,
    mildest: Severity,
) -> Result<Fates<Vec<Diagnostic>>> {
    let (wanted, mut fates) = select(server, share, named)?;
    if !wanted.is_empty() {
        fates.extend(server.check(&wanted, mildest)?);
    }
    Ok(fates)
}

/// The files of a server's share that are to be checked, and the fates of the others.
fn select<T>(
    server: &LanguageServer,
    share: &[PathBuf],
    named: &HashSet<PathBuf>,
) -> Result<(Vec<PathBuf>, Fates<T>)> {
    let (mut wanted, found): (Vec<_>, Vec<_>) = share.iter().cloned().partition(|file| named.contains(file));
    if found.is_empty() {
        return Ok((wanted, Vec::new()));
    }
    let (selected, fates) = server.select(found)?;
    wanted.extend(selected);
    Ok((wanted, fates))
}

/// Whether `run` would have anything to check. These files are not part of the job's answer, and get no fate.
pub fn would_check_any(job: &Job, files: Files) -> bool {
    let (all, named) = files.merged();
    let covered = job.fan_out(
        all,
        |_| true,
        Access::Shared,
        |server, share| {
            let (wanted, mut fates) = select(server, share, &named)?;
            fates.extend(wanted.into_iter().map(|file| (file, Fate::Checked(()))));
            Ok(fates)
        },
    );
    let (shares, _) = covered.into_parts();
    shares.iter().any(|share| !share.checked.is_empty())
}

/// The workspaces' own files that requests have named so far, and that some server is meant for.
pub fn used_files(job: &Job) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for session in job.session.workspaces() {
        let root = &session.workspace.root;
        let mut history = lock(&session.history);
        history.used.retain(|file| file.is_file());
        let mut used: Vec<_> = history.used.iter().cloned().collect();
        drop(history);
        used.retain(|file| file.starts_with(root) && paths::packages_folder(file, root).is_none());
        used.retain(|file| !session.route(file).is_err_and(|cause| cause.code == Code::NoServer));
        files.extend(used);
    }
    files
}

impl Files {
    /// Returns those of the other shards.
    pub fn keep_shard(&mut self, shard: Shard, workspace: &Path) -> Files {
        let is_other = |file: &mut PathBuf| !shard.holds(file, workspace);
        Files {
            named: self.named.extract_if(.., is_other).collect(),
            found: self.found.extract_if(.., is_other).collect(),
        }
    }

    /// Each file once, and which of them are named.
    pub(super) fn merged(self) -> (Vec<PathBuf>, HashSet<PathBuf>) {
        let mut all = self.found;
        all.extend(self.named.iter().cloned());
        all.sort();
        all.dedup();
        (all, self.named.into_iter().collect())
    }
}

/// One of several equal shares of a workspace's files.
#[derive(Clone, Copy)]
pub struct Shard {
    number: u64,
    count: u64,
}

impl std::str::FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Shard> {
        match text.split_once('/').map(|(number, count)| (number.parse(), count.parse())) {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => Ok(Shard { number, count }),
            _ => fail!(BadRequest, "A shard is K/N with K from 1 to N, such as 2/4, not `{text}`"),
        }
    }
}

impl Shard {
    /// By the path within the workspace, so that every machine agrees.
    pub fn holds(self, file: &Path, workspace: &Path) -> bool {
        // The low bits of FNV are poorly mixed.
        let hash = stable_hash(file.strip_prefix(workspace).unwrap_or(file).as_os_str().as_encoded_bytes());
        (hash ^ (hash >> 29)) % self.count == self.number - 1
    }
}
