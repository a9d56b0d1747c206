//! `lsp_diagnostics`.

use std::path::PathBuf;

use serde::Serialize;

use super::call::{Call, Reply};
use super::check::CheckRun;
use super::table::{AURA_PATH, FILE, SEVERITY};
use crate::client::answer::{Diagnostic, Severity};
use crate::error::{Code, Result, fail};
use crate::fate::Caveat;
use crate::printing::fold;
use crate::wait::lock;

#[derive(Serialize)]
struct Diagnostics<'a> {
    diagnostics: &'a [Diagnostic],
    total: usize,
}

pub fn list(call: &mut Call) -> Result<Reply> {
    let only = call.args.get(&SEVERITY).and_then(|name| Severity::named(&name));
    report(call, call.args.get(&FILE), only.map_or(Severity::Error..=Severity::Hint, |only| only..=only))
}

pub fn list_for_aura(call: &mut Call) -> Result<Reply> {
    report(call, call.args.get(&AURA_PATH), Severity::Error..=Severity::Warning)
}

fn report(call: &Call, given: Option<String>, wanted: std::ops::RangeInclusive<Severity>) -> Result<Reply> {
    let given = given.filter(|path| !path.is_empty());
    let folder = given.as_deref().map(|path| call.path(path)).filter(|path| path.is_dir());
    let (named, walked) = match (&given, &folder) {
        (_, Some(folder)) => (Vec::new(), call.job.workspace_of(folder).known_files(folder)?),
        (Some(file), None) => (vec![call.file(file)?], Vec::new()),
        (None, None) => (used_files(call), Vec::new()),
    };
    // Warnings are needed to tell later which are new.
    let mut survey = CheckRun::take(call, &named, walked, Severity::Warning.max(*wanted.end()), true);
    if let Some(error) = survey.failures.pop() {
        return Err(error);
    }
    if let (true, Some(given)) = (survey.checked.is_empty(), &given) {
        match survey.gaps.into_iter().max_by_key(|gap| gap.serious) {
            Some(gap) => return Err(gap.cause),
            None => fail!(NoServer, "No file in {given} belongs to a project that has a language server"),
        }
    }
    for gap in
        survey.gaps.iter().filter(|gap| gap.serious && (given.is_some() || gap.cause.code != Code::NoServer))
    {
        call.job.note(Caveat::partial(format!("Not everything was checked. {}", gap.cause)));
    }
    survey.diagnostics.retain(|each| wanted.contains(&each.severity));
    let page = call.page(survey.diagnostics, call.caller.max_diagnostics, "diagnostics");
    let (with_paths, with_sources) = (given.is_none() || folder.is_some(), survey.checked.len() > 1);
    let mut last_path = None;
    let lines = page.items.iter().flat_map(|each| {
        let heading = (with_paths && last_path.replace(&each.at.path) != Some(&each.at.path))
            .then(|| call.show_path(&each.at.path));
        let source = if with_sources { format!(" ({})", fold(&each.source)) } else { String::new() };
        let line = format!(
            "{} [{}]: {}{source}{}",
            each.severity.name(),
            each.at.start(),
            fold(&each.message),
            call.source_line("\n    ", &each.at)
        );
        heading.into_iter().chain([line])
    });
    call.reply(
        page.text("No diagnostics found", lines),
        Diagnostics { diagnostics: &page.items, total: page.total },
    )
}

fn used_files(call: &Call) -> Vec<PathBuf> {
    let of_pool = |pool: &std::sync::Arc<crate::session::WorkspaceSession>| {
        let root = &pool.workspace.root;
        let mut history = lock(&pool.history);
        history.used.retain(|file| file.is_file());
        let is_own = |file: &&PathBuf| {
            file.starts_with(root) && crate::workspace::paths::packages_folder(file, root).is_none()
        };
        history.used.iter().filter(is_own).cloned().collect::<Vec<_>>()
    };
    call.job.session.workspaces().iter().flat_map(of_pool).collect()
}
