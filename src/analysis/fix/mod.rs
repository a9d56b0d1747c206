//! Mending the errors that HEAD lacks, where they have one evident cure.
//!
//! What must hold: cures are tried on texts that are only shown to the servers. The disk changes once,
//! by one edit, after the same trial as any other.

mod moves;
mod quick;
mod renames;
mod workbench;

use std::path::PathBuf;

use super::audit::Mention;
use super::refusal::Outcome;
use super::trial::Trial;
use crate::client::answer::Diagnostic;
use crate::edit::plan::Plan;
use crate::session::{Job, WorkspaceSession};
pub use quick::import_for;
use workbench::Workbench;
pub use workbench::applied;

pub struct Fixed {
    pub plan: Plan,
    pub verified: bool,
    /// The errors that HEAD lacks, and that are left.
    pub remaining: Vec<Diagnostic>,
    /// The old names of the renames that it finished, and the mentions of them that remain.
    pub old_names: Vec<String>,
    pub leftovers: Vec<Mention>,
}

/// Only errors at or below `paths` call for a cure, though that may reach further.
pub fn fix(job: &Job, session: &WorkspaceSession, paths: Vec<PathBuf>, dry_run: bool) -> Outcome<Fixed> {
    let mut bench = Workbench::open(job, session, paths)?;
    moves::finish(&mut bench)?;
    let finished = renames::finish(&mut bench)?;
    quick::apply(&mut bench)?;

    let draft = bench.draft()?;
    let plan = draft.plan(&session.workspace.root)?;
    let mentions = renames::old_mentions(&bench, &finished, &draft);
    let names = bench.comparison.renamed.clone();
    let renamed = names.iter().map(|(old, new)| (old.as_str(), new.as_str())).collect();
    let trial = Trial { renamed, ..Trial::of_any_edit(job, &plan)? };
    // A break can hide errors that HEAD has, and mending it brings those back.
    let verified = trial.verify_and_commit_with(job, dry_run, &mut |errors| bench.beyond_head(errors))?;
    job.absorb(bench.coverage);
    Ok(Fixed {
        verified: verified && job.with_coverage(|coverage| coverage.failures().is_empty()),
        leftovers: super::leftovers::leftovers(mentions, &draft, &plan),
        old_names: finished.into_iter().map(|rename| rename.old).collect(),
        remaining: bench.errors,
        plan,
    })
}
