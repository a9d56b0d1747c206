//! `lsp_after_edit`: what an edit did to its own files and to those that use them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::call::{Call, Reply};
use super::impact::{Impact, Revision};
use super::table::{ALSO_CHANGED, PATHS};
use crate::client::answer::{Diagnostic, Severity};
use crate::config::catalogue::CATALOGUE;
use crate::dialect::LanguageServer;
use crate::error::{Code, Error, Result};
use crate::fate::Caveat;
use crate::printing::{fold, shorten};
use crate::session::WorkspaceSession;
use crate::session::diagnostic_diff::{Fingerprint, are_new};
use crate::wait::{Access, lock};
use crate::workspace::git::committed_text;
use crate::workspace::text::Text;
use crate::workspace::tree::Change;
use crate::workspace::words::words;

const MAX_ENTRIES: usize = 20;
const MAX_MESSAGE_CHARACTERS: usize = 300;
/// More changed files than this is a branch switch, and more users than this take too long to wait for.
const MAX_FILES: usize = 200;

#[derive(Serialize)]
struct Finding {
    #[serde(flatten)]
    diagnostic: Diagnostic,
    new: bool,
}

#[derive(Serialize)]
struct Findings {
    diagnostics: Vec<Finding>,
    total: usize,
    /// The install hints of servers that these files lack.
    missing: BTreeSet<String>,
}

pub fn report(call: &mut Call) -> Result<Reply> {
    let unchecked = |error: Error| error.after("The edit was saved, but could not be checked: ");
    let changed = changed_files(call).map_err(unchecked)?;
    let result = look(call, &changed);
    // Unless the caller hears of them now, they are due again, so that the next call reports on them.
    for path in changed.iter().filter(|_| result.is_err() || call.caller.has_left()) {
        lock(&call.job.workspace_of(path).edited).add(path.clone(), Change::Changed);
    }
    let (mut found, missing) = result.map_err(unchecked)?;
    found.sort_by_cached_key(|Finding { diagnostic: each, new }| {
        (!new, each.severity, !changed.iter().any(|path| **path == *each.at.path), each.at.clone())
    });
    let total = found.len();
    found.truncate(MAX_ENTRIES);
    let entry = |Finding { diagnostic: each, new }: &Finding| {
        let (age, message) = (if *new { "new" } else { "existing" }, fold(&each.message));
        format!(
            "\n{}: {age} {}: {}",
            call.show_place(&each.at),
            each.severity.name(),
            shorten(&message, MAX_MESSAGE_CHARACTERS)
        )
    };
    let mut output = found.iter().map(entry).collect::<String>();
    if total > 0 {
        output.insert_str(0, "The edit was saved. Language server diagnostics:");
    }
    if total > MAX_ENTRIES {
        output += &format!("\n...and {} more", total - MAX_ENTRIES);
    }
    call.reply_without_notes(output, Findings { diagnostics: found, total, missing })
}

fn changed_files(call: &Call) -> Result<Vec<PathBuf>> {
    let given = call.args.get(&PATHS);
    let mut files = BTreeSet::new();
    for path in given.iter().flatten().map(|path| call.path(path)) {
        let pool = call.job.workspace_of(&path);
        pool.workspace.collect();
        lock(&pool.edited).0.retain(|due, _| !due.starts_with(&path));
        files.extend(if path.is_dir() { pool.known_files(&path)? } else { vec![path] });
    }
    for pool in call
        .job
        .session
        .workspaces()
        .iter()
        .filter(|_| given.is_none() || call.args.get(&ALSO_CHANGED) == Some(true))
    {
        let config = pool.config()?;
        pool.workspace.collect();
        let mut due: Vec<_> = std::mem::take(&mut lock(&pool.edited).0)
            .into_keys()
            .filter(|path| config.knows(path) && !path.is_symlink() && !path.is_dir())
            .collect();
        due.retain(|path| pool.workspace.is_source(path));
        if due.len() > MAX_FILES {
            call.job.note(Caveat::partial(format!("{} files changed, and only the latest {MAX_FILES} were checked. Use lsp_diagnostics on a directory.", due.len())));
            due.sort_by_cached_key(|path| {
                std::cmp::Reverse(path.metadata().and_then(|metadata| metadata.modified()).ok())
            });
            due.truncate(MAX_FILES);
        }
        files.extend(due);
    }
    Ok(files.into_iter().collect())
}

fn look(call: &Call, changed: &[PathBuf]) -> Result<(Vec<Finding>, BTreeSet<String>)> {
    let mut revisions = HashMap::new();
    for path in changed {
        let pool = call.job.workspace_of(path);
        if pool.config()?.knows(path) {
            let now = match Text::read(path) {
                Ok(text) => Some(Arc::new(text)),
                Err(error) if error.code == Code::FileNotFound => None,
                Err(error) => {
                    call.job.note(Caveat::partial(error.message));
                    continue;
                }
            };
            let last = lock(&pool.history).texts.get(path);
            revisions.insert(
                path.clone(),
                Revision {
                    path: path.clone(),
                    was_seen: last.is_some(),
                    before: last.or_else(|| committed_text(path).map(Arc::new)),
                    now,
                },
            );
        }
    }
    let outcomes = call.job.ask_each(
        changed.iter().filter(|path| revisions.contains_key(*path)).cloned().collect(),
        Access::Exclusive,
        |server, files| {
            let revisions: Vec<_> = files.iter().map(|file| &revisions[file]).collect();
            Look::take(call, server, &call.job.workspace_of(&files[0]), &revisions)
        },
    );
    let (mut looks, mut missing) = (Vec::new(), BTreeSet::new());
    for outcome in outcomes {
        match outcome.result {
            Ok(look) => looks.push((look, outcome.launch, outcome.files)),
            Err(error) if error.code == Code::NoServer => {}
            Err(error) if error.code == Code::ServerNotFound => {
                missing.extend((!CATALOGUE.is_markup(&outcome.files[0])).then_some(error.message))
            }
            Err(error) => return Err(error),
        }
    }
    // Only now, so that what a failed call had found is still new the next time.
    let (mut findings, has_left) = (Vec::new(), call.caller.has_left());
    for (look, launch, files) in looks {
        let (pool, Some(launch)) = (call.job.workspace_of(&files[0]), launch) else { continue };
        let mut history = lock(&pool.history);
        match &look.files {
            _ if has_left => {}
            Some(looked_at) => history.record(launch.name(), looked_at, &look.found),
            None => history.record_whole(launch.name(), &launch.root, &look.found),
        }
        for revision in files.iter().filter(|_| !has_left).map(|file| &revisions[file]) {
            let text = revision.now.clone().unwrap_or_default();
            history.texts.keep(revision.path.clone(), &text, text.as_str().len());
            history.used.insert(revision.path.clone());
        }
        let all = look.found.into_iter().zip(look.new).map(|(diagnostic, new)| Finding { diagnostic, new });
        findings.extend(all.filter(|each| {
            revisions.contains_key(&*each.diagnostic.at.path)
                || (each.new && each.diagnostic.severity == Severity::Error)
        }));
    }
    Ok((findings, missing))
}

/// One server's errors and warnings after an edit.
struct Look {
    /// `None` if it reported on the whole project.
    files: Option<Vec<PathBuf>>,
    found: Vec<Diagnostic>,
    new: Vec<bool>,
}

impl Look {
    fn take(
        call: &Call,
        server: &LanguageServer,
        pool: &WorkspaceSession,
        revisions: &[&Revision],
    ) -> Result<Look> {
        let mut files: Vec<_> = revisions
            .iter()
            .filter(|revision| revision.now.is_some())
            .map(|revision| revision.path.clone())
            .collect();
        let mut found = server.diagnose(&files, Severity::Warning)?;
        let whole = server.diagnoses_the_disk();
        if whole {
            found.extend(
                server.diagnose_project()?.into_iter().filter(|each| each.severity <= Severity::Warning),
            );
        } else if !server.diagnoses_files_alone() {
            let has_past = |path: &Path| {
                let was_seen = lock(&pool.history).last_seen(server.name(), path).is_some();
                was_seen || committed_text(path).is_some()
            };
            let mut users = Impact::of(server, revisions)?
                .or_unknown(revisions)
                .dependents(|| server.sources(), has_past);
            let is_served_here = |path: &PathBuf| {
                pool.route(path)
                    .is_ok_and(|route| route.servers.iter().any(|launch| launch.name() == server.name()))
            };
            users.retain(|path| !files.contains(path) && server.can_judge(path) && is_served_here(path));
            if users.len() > MAX_FILES {
                call.job.note(Caveat::partial(format!("{} files may use what changed, and only {MAX_FILES} were checked. Use lsp_diagnostics on a directory.", users.len())));
                users.truncate(MAX_FILES);
            }
            let (users, _) = server.split_by_project(users)?;
            found.extend(server.diagnose(&users, Severity::Warning)?);
            files.extend(users);
        }
        Diagnostic::sort(&mut found);

        let (mut before, mut unseen) = (Vec::new(), Vec::new());
        let is_edited = |path: &Path| revisions.iter().any(|revision| revision.path == path);
        for path in found
            .iter()
            .filter(|each| each.severity == Severity::Error || is_edited(&each.at.path))
            .map(|each| &*each.at.path)
            .collect::<HashSet<_>>()
        {
            match lock(&pool.history).last_seen(server.name(), path) {
                Some(seen) => before.extend(seen),
                None => unseen.push(path.to_owned()),
            }
        }
        if !unseen.is_empty() {
            let earlier = if server.diagnoses_unsaved_text() {
                diagnose_as_before(server, revisions, unseen)?
            } else {
                untouched_since_commit(server, revisions, &unseen, &found)?
            };
            before.extend(earlier.iter().map(Fingerprint::of));
        }
        let new = are_new(&before, &found.iter().map(Fingerprint::of).collect::<Vec<_>>());
        files.extend(revisions.iter().map(|revision| revision.path.clone()));
        Ok(Look { files: (!whole).then_some(files), found, new })
    }
}

/// Shows the server the files as they were, and asks about those that we had not looked at then.
fn diagnose_as_before(
    server: &LanguageServer,
    revisions: &[&Revision],
    mut unseen: Vec<PathBuf>,
) -> Result<Vec<Diagnostic>> {
    let edited = revisions.iter().filter(|revision| revision.before != revision.now);
    let knows_the_edit = revisions.iter().all(|revision| revision.was_seen);
    let earlier = |revision: &&Revision| (revision.path.clone(), revision.before.clone().unwrap_or_default());
    let mut texts: HashMap<_, _> = edited.map(earlier).collect();
    unseen.retain(|path| match revisions.iter().find(|revision| revision.path == *path) {
        Some(revision) => revision.before.is_some(),
        None => {
            knows_the_edit
                || committed_text(path).map(|text| texts.insert(path.clone(), Arc::new(text))).is_some()
        }
    });
    if unseen.is_empty() {
        return Ok(Vec::new());
    }
    let _overlay = server.overlay(texts);
    server.diagnose(&unseen, Severity::Warning)
}

/// A compiler cannot be shown earlier text. So a diagnostic counts as old if its line is committed,
/// and neither the line nor the message names anything that the edit touched.
fn untouched_since_commit(
    server: &LanguageServer,
    revisions: &[&Revision],
    unseen: &[PathBuf],
    found: &[Diagnostic],
) -> Result<Vec<Diagnostic>> {
    let (impact, mut old) = (Impact::of(server, revisions)?, Vec::new());
    for (path, committed) in unseen.iter().filter_map(|path| Some((path, committed_text(path)?))) {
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
