//! Planning an edit, and committing it.

use std::path::Path;

use super::refusal::{Outcome, Refusal};
use super::unresolved::{Unresolved, unsearched};
use crate::dialect::LanguageServer;
use crate::dialect::ambient::is_proxy;
use crate::edit::Edit;
use crate::edit::commit::Lock;
use crate::edit::node::Node;
use crate::edit::plan::Plan;
use crate::error::{Result, fail};
use crate::session::Job;
use crate::workspace::Workspace;
use crate::workspace::tree::Change;

pub struct EditMode {
    /// Nothing is written.
    pub dry_run: bool,
    /// It is refused if it would do harm.
    pub verify: bool,
    pub unresolved: Unresolved,
}

impl EditMode {
    /// Commits the plan, by way of `trial` if it is to be verified. Returns whether it was.
    pub fn commit(&self, job: &Job, plan: &Plan, trial: impl FnOnce() -> Outcome<bool>) -> Outcome<bool> {
        if self.verify {
            return Ok(trial()? && job.with_coverage(unsearched).is_none());
        }
        commit(job, &job.workspace_of(&plan.workspace).workspace, plan, self.dry_run)?;
        Ok(false)
    }
}

/// An ignored file that changes along with sources would be generated anew, and then no longer match them.
pub fn refuse_if_generated(workspace: &Workspace, plan: &Plan) -> Outcome<()> {
    let files = plan.files().filter(|each| !is_proxy(&each.path));
    let (own, ignored): (Vec<_>, Vec<_>) = files.partition(|each| workspace.is_source(&each.path));
    match ignored.first() {
        Some(file) if !own.is_empty() => Err(Refusal::EditsGenerated(file.path.clone()).into()),
        _ => Ok(()),
    }
}

/// Refused if a file differs from the text that the server has.
pub fn plan(server: &LanguageServer, edit: &Edit) -> Result<Plan> {
    Plan::new(edit, &server.workspace().root, &|path| server.text_of(path))
}

/// Whoever writes one of these can have a command run, or approved, without being asked.
const AGENT_SETTINGS: &str = ".claude .codex .cursor .gemini .opencode .github/hooks .husky .envrc .mcp.json \
    opencode.json opencode.jsonc";

/// The right to write the plan.
pub fn lock_for(job: &Job, plan: &Plan) -> Result<Lock> {
    for each in plan.files() {
        let inner =
            each.path.strip_prefix(&plan.workspace).unwrap_or(&each.path).to_string_lossy().to_lowercase();
        let lies_in = |name| Path::new(&inner).ancestors().any(|part| part.ends_with(name));
        if job.guards_settings && AGENT_SETTINGS.split_whitespace().any(lies_in) {
            fail!(
                EditRefused,
                "Nothing was changed: {} sets what an agent may run. Change it with the harness's own tools.",
                each.path.display()
            );
        }
    }
    Lock::take(&plan.workspace, &job.deadline)
}

pub fn commit(job: &Job, workspace: &Workspace, plan: &Plan, dry_run: bool) -> Result<()> {
    if dry_run || plan.differences.is_empty() {
        return Ok(());
    }
    let lock = lock_for(job, plan)?;
    job.deadline.check("the edit to be planned")?;
    lock.write(plan)?.keep()?;
    announce(workspace, plan);
    Ok(())
}

pub fn plan_and_commit(job: &Job, server: &LanguageServer, edit: &Edit, dry_run: bool) -> Result<Plan> {
    let plan = plan(server, edit)?;
    commit(job, server.workspace(), &plan, dry_run)?;
    Ok(plan)
}

/// Tells the workspace's servers that the plan's files were written, or put back.
pub fn announce(workspace: &Workspace, plan: &Plan) {
    workspace.announce(plan.files().map(|each| {
        let change = if !each.path.exists() {
            Change::Deleted
        } else if each.before == Node::Absent || each.after == Node::Absent {
            Change::Created
        } else {
            Change::Changed
        };
        (each.path.clone(), change)
    }));
}
