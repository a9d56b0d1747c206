//! Servers' quick fixes, where an error has just one that is evident.

use std::collections::BTreeMap;

use super::workbench::Workbench;
use crate::analysis::change::revision::text_in;
use crate::client::answer::Diagnostic;
use crate::client::{Action, Feature};
use crate::dialect::{Contents, LanguageServer};
use crate::edit::Draft;
use crate::error::{Code, Result};
use crate::session::Job;
use crate::wait::Access;
use crate::workspace::Workspace;
use crate::workspace::words::words;

/// Words in the title of a fix that hides an error, throws code away, or goes beyond the one error.
const NO_CURE: [&str; 9] =
    ["ignore", "disable", "suppress", "noqa", "remove", "delete", "organize", "convert", "all"];

/// Each round must leave fewer errors, and bring none. One that does not is dropped, and ends the work.
pub fn apply(bench: &mut Workbench) -> Result<()> {
    loop {
        let mut draft = Draft::default();
        for cure in cures(bench)? {
            // Fixes that meet are left for the next round.
            let mut both = draft.clone();
            if both.merge(cure)?.is_empty() {
                draft = both;
            }
        }
        if draft.files().next().is_none() || !bench.adopt_if_better(&draft)? {
            return Ok(());
        }
    }
}

/// An error that has none remains, and is listed.
fn cures(bench: &Workbench) -> Result<Vec<Draft>> {
    // Each server is shown the mended texts once.
    let mut by_servers = BTreeMap::<Vec<_>, Vec<&Diagnostic>>::new();
    for error in &bench.errors {
        let Ok(route) = bench.session.route(&error.at.path) else { continue };
        let servers = route.servers.iter().map(|launch| (launch.name().to_owned(), launch.root.clone()));
        by_servers.entry(servers.collect()).or_default().push(error);
    }
    let mut cures = Vec::new();
    for errors in by_servers.values() {
        let ask = |server: &LanguageServer| {
            let _overlay = server.show(&bench.mended);
            let mut found = Vec::new();
            for error in errors {
                found.extend(unless_refused(cure_of(server, &bench.mended, error, evident))?);
            }
            Ok(found)
        };
        let found = bench.job.ask(&errors[0].at.path, Feature::CODE_ACTIONS, Access::Exclusive, ask);
        cures.extend(unless_refused(found)?.unwrap_or_default());
    }
    cures.retain(|cure| edits_only_sources(cure, &bench.session.workspace));
    Ok(cures)
}

/// The only import on offer for an error that the files have with `contents` laid over the disk.
pub fn import_for(job: &Job, contents: &Contents, error: &Diagnostic) -> Result<Option<Draft>> {
    let file = &error.at.path;
    let found = job.ask(file, Feature::CODE_ACTIONS, Access::Exclusive, |server| {
        let _overlay = server.show(contents);
        cure_of(server, contents, error, |actions| evident(actions).filter(is_import))
    });
    Ok(unless_refused(found)?.filter(|cure| edits_only_sources(cure, &job.workspace_of(file).workspace)))
}

fn edits_only_sources(cure: &Draft, workspace: &Workspace) -> bool {
    cure.only_edits_text() && cure.files().all(|(path, _)| workspace.is_source(path))
}

/// Only an interruption ends the work.
fn unless_refused<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(cause) if cause.is_interruption() => Err(cause),
        other => Ok(other.ok()),
    }
}

/// The server must see `contents`.
fn cure_of(
    server: &LanguageServer,
    contents: &Contents,
    error: &Diagnostic,
    choose: fn(Vec<Action>) -> Option<Action>,
) -> Result<Draft> {
    let document = server.open(&error.at.path)?;
    let range = error.at.range_in(&document.text);
    let find = || {
        let about = std::slice::from_ref(error);
        let actions = server.code_actions(&document, Some(range.clone()), Some("quickfix"), about)?;
        choose(actions).ok_or_else(|| Code::Unsupported.because("No fix is evident"))
    };
    let (edit, _) = server.resolve_action(find)?;
    Draft::of(edit, |path| text_in(contents, path))
}

/// The only import on offer, or where there is none, the only fix that the server prefers.
fn evident(mut actions: Vec<Action>) -> Option<Action> {
    actions.retain(|action| !says(action, &NO_CURE));
    if actions.iter().any(is_import) {
        actions.retain(is_import);
    } else {
        actions.retain(|action| action.is_preferred);
    }
    if actions.len() == 1 { actions.pop() } else { None }
}

fn is_import(action: &Action) -> bool {
    says(action, &["import", "importing", "include"])
}

/// What a title quotes is the user's own name, which may be any word.
fn says(action: &Action, wanted: &[&str]) -> bool {
    let title = action.title.to_lowercase();
    title.split(['`', '\'', '"']).step_by(2).flat_map(words).any(|word| wanted.contains(&word))
}
