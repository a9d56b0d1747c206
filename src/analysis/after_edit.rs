//! What an edit did to its own files and to those that use them.
//!
//! What must hold: a diagnostic stops being new only once the caller has heard of it. So the history
//! is brought up to date last, for the servers that answered, and a file whose server broke down stays due.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::fates::{insist_on, is_breakdown};
use super::impact::{Impact, Revision};
use crate::client::answer::{Diagnostic, Severity};
use crate::config::catalogue::CATALOGUE;
use crate::dialect::LanguageServer;
use crate::error::{Code, Error, Result};
use crate::fate::{Fate, Fates};
use crate::session::diagnostic_diff::{Fingerprint, are_new};
use crate::session::{Job, Share, WorkspaceSession};
use crate::wait::{Access, lock};
use crate::workspace::git::committed_text;
use crate::workspace::text::Text;
use crate::workspace::tree::Change;
use crate::workspace::words::words;

/// More changed files than this is a branch switch, and more users than this take too long to wait for.
const MAX_FILES: usize = 200;
const WAY_OUT: &str = "Use lsp_diagnostics on a directory.";

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    pub new: bool,
}

pub struct Aftermath {
    /// The new first, then the worst, then those in the changed files.
    pub findings: Vec<Finding>,
    /// The install hints of servers that the files lack.
    pub missing: Vec<String>,
    /// Set if a server broke down, and no other checked anything.
    pub failure: Option<Error>,
}

/// One server's errors and warnings in one file.
struct Look {
    findings: Vec<Finding>,
    /// Whether the server reported on its whole project, so that any file it left out is clean.
    is_of_whole_project: bool,
}

type Revisions = HashMap<PathBuf, Revision>;

/// Looks at `paths` and, `with_changed`, at all that changed since the last call.
pub fn examine(
    job: &Job,
    paths: Vec<PathBuf>,
    with_changed: bool,
    has_left: &dyn Fn() -> bool,
) -> Result<Aftermath> {
    let named: HashSet<_> = paths.iter().filter(|path| !path.is_dir()).cloned().collect();
    let changed = changed_files(job, paths, with_changed)?;
    let revisions =
        read_revisions(job, &changed).inspect_err(|_| keep_due(job, changed.iter().map(PathBuf::as_path)))?;
    let files: Vec<_> = changed.iter().filter(|file| revisions.contains_key(*file)).cloned().collect();
    let mut covered = job.fan_out(
        files.clone(),
        |_| true,
        Access::Exclusive,
        |server, files| {
            let revisions: Vec<_> = files.iter().map(|file| &revisions[file]).collect();
            look(job, server, &job.workspace_of(&files[0]), &revisions, &named)
        },
    );
    // Unlike the gate, this tells of a missing server for stray code too, since somebody is working on it.
    covered.coverage.excuse(|file, cause| {
        let is_unserved = cause.code == Code::NoServer && job.workspace_of(file).route(file).is_err();
        if is_unserved || (cause.code == Code::ServerNotFound && CATALOGUE.is_markup(file)) {
            return job.stray_reason(file, cause).or_else(|| Some(cause.to_string()));
        }
        None
    });
    let mut aftermath = Aftermath { findings: Vec::new(), missing: Vec::new(), failure: None };
    for (cause, files) in covered.coverage.failures() {
        if cause.code == Code::ServerNotFound {
            aftermath.missing.push(cause.message.clone());
        } else if is_breakdown(cause) {
            aftermath.failure.get_or_insert_with(|| cause.clone());
            keep_due(job, files.into_iter().filter(|file| changed.contains(*file)));
        }
    }
    let has_left = has_left();
    if has_left {
        keep_due(job, changed.iter().map(PathBuf::as_path));
    }
    for share in job.accept(covered) {
        if !has_left {
            remember(job, &share, &revisions);
        }
        for (file, look) in share.checked {
            aftermath.failure = None;
            let is_changed = revisions.contains_key(&file);
            let matters =
                |each: &Finding| is_changed || (each.new && each.diagnostic.severity == Severity::Error);
            aftermath.findings.extend(look.findings.into_iter().filter(matters));
        }
    }
    aftermath.findings.sort_by_cached_key(|Finding { diagnostic, new }| {
        (!new, diagnostic.severity, !changed.contains(&*diagnostic.at.path), diagnostic.at.clone())
    });
    Ok(aftermath)
}

fn changed_files(job: &Job, paths: Vec<PathBuf>, with_changed: bool) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for path in paths {
        let session = job.workspace_of(&path);
        session.workspace.collect();
        lock(&session.edited).0.retain(|due, _| !due.starts_with(&path));
        files.extend(if path.is_dir() { job.source_files(&path)? } else { vec![path] });
    }
    if !with_changed {
        return Ok(files);
    }
    for session in job.session.workspaces() {
        let config = session.config()?;
        session.workspace.collect();
        let mut due: Vec<_> = std::mem::take(&mut lock(&session.edited).0).into_keys().collect();
        due.retain(|path| {
            config.knows(path) && !path.is_symlink() && !path.is_dir() && session.workspace.is_source(path)
        });
        due.sort_by_cached_key(|path| {
            std::cmp::Reverse(path.metadata().and_then(|metadata| metadata.modified()).ok())
        });
        files.extend(job.cap(due, MAX_FILES, |count| {
            format!("{count} files changed, and only the latest {MAX_FILES} were checked. {WAY_OUT}")
        }));
    }
    Ok(files)
}

/// Makes the next call report on these files.
fn keep_due<'a>(job: &Job, files: impl Iterator<Item = &'a Path>) {
    for file in files {
        lock(&job.workspace_of(file).edited).add(file.to_owned(), Change::Changed);
    }
}

/// A file that gets no revision gets a fate.
fn read_revisions(job: &Job, changed: &BTreeSet<PathBuf>) -> Result<Revisions> {
    let mut revisions = HashMap::new();
    for path in changed {
        let session = job.workspace_of(path);
        if !session.config()?.knows(path) {
            job.record(path.clone(), Fate::Excluded("No language server is enabled".into()));
            continue;
        }
        let now = match Text::read(path) {
            Ok(text) => Some(Arc::new(text)),
            Err(cause) if cause.code == Code::FileNotFound => None,
            Err(cause) => {
                job.record(
                    path.clone(),
                    job.stray_reason(path, &cause).map_or(Fate::Failed(cause), Fate::Excluded),
                );
                continue;
            }
        };
        let last = lock(&session.history).texts.get(path);
        let was_seen = last.is_some();
        let before = last.or_else(|| committed_text(path).map(Arc::new));
        revisions.insert(path.clone(), Revision { path: path.clone(), before, now, was_seen });
    }
    Ok(revisions)
}

fn remember(job: &Job, share: &Share<Look>, revisions: &Revisions) {
    let Some((first, look)) = share.checked.first() else { return };
    let files: Vec<_> = share.checked.iter().map(|(file, _)| file.clone()).collect();
    let findings = share.checked.iter().flat_map(|(_, look)| &look.findings);
    let found: Vec<_> = findings.map(|each| each.diagnostic.clone()).collect();
    let session = job.workspace_of(first);
    let mut history = lock(&session.history);
    if look.is_of_whole_project {
        history.record_whole(share.launch.name(), &share.launch.root, &found);
    } else {
        history.record(share.launch.name(), &files, &found);
    }
    for revision in files.iter().filter_map(|file| revisions.get(file)) {
        let text = revision.now.clone().unwrap_or_default();
        history.texts.keep(revision.path.clone(), &text, text.as_str().len());
        history.used.insert(revision.path.clone());
    }
}

/// One server's look at the changed files and at those that use them.
fn look(
    job: &Job,
    server: &LanguageServer,
    session: &WorkspaceSession,
    revisions: &[&Revision],
    named: &HashSet<PathBuf>,
) -> Result<Fates<Look>> {
    let (present, deleted): (Vec<&Revision>, Vec<_>) =
        revisions.iter().partition(|revision| revision.now.is_some());
    let present: Vec<_> = present.iter().map(|revision| revision.path.clone()).collect();
    let mut fates = server.check(&present, Severity::Warning)?;
    insist_on(named, server, &mut fates);
    fates.extend(deleted.iter().map(|revision| (revision.path.clone(), Fate::Checked(Vec::new()))));

    let is_of_whole_project = server.diagnoses_the_disk();
    let mut found = Vec::new();
    if is_of_whole_project {
        found = server.diagnose_project()?;
        found.retain(|each| each.severity <= Severity::Warning);
    } else if !server.diagnoses_files_alone() {
        let (users, mut others) = server.select(users(job, server, session, revisions)?)?;
        others.extend(server.check(&users, Severity::Warning)?);
        // A user that its project leaves out is no part of the question.
        fates.extend(others.into_iter().filter(|(_, fate)| !matches!(fate, Fate::Excluded(_))));
    }
    let empty = || Look { findings: Vec::new(), is_of_whole_project };
    let mut looks = HashMap::new();
    for (file, fate) in fates {
        let fate = fate.map(|diagnostics| {
            found.extend(diagnostics);
            empty()
        });
        looks.insert(file, fate);
    }
    Diagnostic::sort(&mut found);
    let new = which_are_new(server, session, revisions, &found)?;
    for (diagnostic, new) in found.into_iter().zip(new) {
        let fate = looks.entry(diagnostic.at.path.to_path_buf()).or_insert_with(|| Fate::Checked(empty()));
        if let Fate::Checked(look) = fate {
            look.findings.push(Finding { diagnostic, new });
        }
    }
    Ok(looks.into_iter().collect())
}

/// The server's other files that may use what changed.
fn users(
    job: &Job,
    server: &LanguageServer,
    session: &WorkspaceSession,
    revisions: &[&Revision],
) -> Result<Vec<PathBuf>> {
    let has_past = |path: &Path| {
        let was_seen = lock(&session.history).last_seen(server.name(), path).is_some();
        was_seen || committed_text(path).is_some()
    };
    let is_served_here = |path: &Path| {
        session
            .route(path)
            .is_ok_and(|route| route.servers.iter().any(|launch| launch.name() == server.name()))
    };
    let mut users =
        Impact::of(server, revisions)?.or_unknown(revisions).dependents(|| server.sources(), has_past);
    users.retain(|path| !is_edited(revisions, path) && server.can_judge(path) && is_served_here(path));
    Ok(job.cap(users, MAX_FILES, |count| {
        format!("{count} files may use what changed, and only {MAX_FILES} were checked. {WAY_OUT}")
    }))
}

fn is_edited(revisions: &[&Revision], path: &Path) -> bool {
    revisions.iter().any(|revision| revision.path == path)
}

fn which_are_new(
    server: &LanguageServer,
    session: &WorkspaceSession,
    revisions: &[&Revision],
    found: &[Diagnostic],
) -> Result<Vec<bool>> {
    let matters =
        |each: &&Diagnostic| each.severity == Severity::Error || is_edited(revisions, &each.at.path);
    let files: HashSet<_> = found.iter().filter(matters).map(|each| &*each.at.path).collect();
    let mut before = Vec::new();
    let mut without_history = Vec::new();
    for file in files {
        match lock(&session.history).last_seen(server.name(), file) {
            Some(seen) => before.extend(seen),
            None => without_history.push(file.to_owned()),
        }
    }
    if !without_history.is_empty() {
        let earlier = if server.diagnoses_unsaved_text() {
            diagnose_as_before(server, revisions, without_history)?
        } else {
            untouched_since_commit(server, revisions, &without_history, found)?
        };
        before.extend(earlier.iter().map(Fingerprint::of));
    }
    Ok(are_new(&before, &found.iter().map(Fingerprint::of).collect::<Vec<_>>()))
}

/// Shows the server the files as they were, and asks about those that we had not looked at then.
fn diagnose_as_before(
    server: &LanguageServer,
    revisions: &[&Revision],
    mut without_history: Vec<PathBuf>,
) -> Result<Vec<Diagnostic>> {
    let edited = revisions.iter().filter(|revision| revision.before != revision.now);
    let knows_the_edit = revisions.iter().all(|revision| revision.was_seen);
    let earlier = |revision: &&Revision| (revision.path.clone(), revision.before.clone().unwrap_or_default());
    let mut texts: HashMap<_, _> = edited.map(earlier).collect();
    without_history.retain(|path| match revisions.iter().find(|revision| revision.path == *path) {
        Some(revision) => revision.before.is_some(),
        None => {
            knows_the_edit
                || committed_text(path).map(|text| texts.insert(path.clone(), Arc::new(text))).is_some()
        }
    });
    if without_history.is_empty() {
        return Ok(Vec::new());
    }
    let _overlay = server.overlay(texts);
    server.diagnose(&without_history, Severity::Warning)
}

/// A compiler cannot be shown earlier text. So a diagnostic counts as old if its line is committed,
/// and neither the line nor the message names anything that the edit touched.
fn untouched_since_commit(
    server: &LanguageServer,
    revisions: &[&Revision],
    without_history: &[PathBuf],
    found: &[Diagnostic],
) -> Result<Vec<Diagnostic>> {
    let (impact, mut old) = (Impact::of(server, revisions)?, Vec::new());
    for (path, committed) in without_history.iter().filter_map(|path| Some((path, committed_text(path)?))) {
        let lines: HashSet<_> = committed.as_str().lines().map(str::trim).collect();
        let is_old = |each: &&Diagnostic| {
            let quotes_the_edit = each
                .message
                .split('`')
                .skip(1)
                .step_by(2)
                .flat_map(words)
                .any(|word| impact.touched.contains(word));
            let uses_the_edit = each.severity == Severity::Error && impact.is_named_in(&each.at.text);
            *each.at.path == **path
                && lines.contains(each.at.text.trim())
                && !quotes_the_edit
                && !uses_the_edit
        };
        old.extend(found.iter().filter(is_old).cloned());
    }
    Ok(old)
}
