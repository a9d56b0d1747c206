//! Moving a file or a folder.

use std::path::Path;

use super::refusal::Outcome;
use super::trial::Trial;
use super::write::{self, EditMode};
use crate::client::Feature;
use crate::config::catalogue::CATALOGUE;
use crate::edit::plan::Plan;
use crate::error::Code;
use crate::session::Job;
use crate::wait::Access;
use crate::workspace::paths;

/// Returns what that changes, and whether it was verified.
pub fn move_file(job: &Job, from: &Path, to: &Path, mode: &EditMode) -> Outcome<(Plan, bool)> {
    let files = if from.is_dir() { job.source_files(from)? } else { vec![from.to_owned()] };
    let Some(sample) = files.iter().find(|file| !CATALOGUE.is_markup(file)).or(files.first()) else {
        return Err(Code::NoServer
            .because(format!("No file in {} has a language server", from.display()))
            .into());
    };
    let plan = job.ask(sample, Feature::MOVE_FILE, Access::Exclusive, |server| {
        let _open = server.open(sample)?;
        write::plan(server, &server.move_file(from, to)?)
    })?;
    if !mode.verify {
        write::commit(job, &job.workspace_of(from).workspace, &plan, mode.dry_run)?;
        return Ok((plan, false));
    }
    let (old, new) = (paths::import_name(from), paths::import_name(to));
    let trial = Trial { renamed: vec![(&old, &new)], ..Trial::of_any_edit(job, &plan) };
    let verified = trial.verify_and_commit(job, mode.dry_run)?;
    Ok((plan, verified))
}
