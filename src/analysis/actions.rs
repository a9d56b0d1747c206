//! Code actions, from all of a file's servers: a linter's fixes are as welcome as the type checker's.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::fates::gravest;
use super::refusal::Outcome;
use super::target::{Purpose, Target};
use super::trial::Trial;
use super::write::EditMode;
use super::{named_server, write};
use crate::client::answer::Severity;
use crate::client::requests::commands::Command;
use crate::client::{Action, Feature};
use crate::dialect::LanguageServer;
use crate::edit::Edit;
use crate::edit::plan::Plan;
use crate::error::{Code, Error, Result, fail};
use crate::fate::{Caveat, Fate};
use crate::printing::fold;
use crate::session::Job;
use crate::wait::Access;

pub struct ActionQuery {
    pub file: PathBuf,
    /// `None` for the whole file.
    pub target: Option<Target>,
    pub kind: Option<String>,
    pub purpose: Purpose,
}

/// One server's actions.
struct Offer {
    server: String,
    actions: Vec<Action>,
}

/// An action's edit, not yet verified or written.
struct Planned {
    plan: Plan,
    /// Set if the action has a command that may have effects of its own, and says so.
    untracked: Option<String>,
}

impl ActionQuery {
    pub fn list(&self, job: &Job) -> Result<Vec<Action>> {
        Ok(self.offers(job)?.into_iter().flat_map(|offer| offer.actions).collect())
    }

    /// Names the installed servers that are not in use for the file, for a caller who misses an action.
    pub fn other_servers(&self, job: &Job) -> Option<String> {
        named_server::others(job, &self.file, "other actions")
    }

    /// With whether it was verified.
    pub fn apply(&self, job: &Job, title: &str, mode: &EditMode) -> Outcome<(Plan, bool)> {
        let Planned { plan, untracked } = self.plan(job, title, mode.dry_run)?;
        let outcome =
            mode.commit(job, &plan, || Trial::of_any_edit(job, &plan)?.verify_and_commit(job, mode.dry_run));
        match (outcome, untracked) {
            // What a command did by itself, or would do, has not been tried.
            (Ok(verified), untracked) => Ok((plan, verified && untracked.is_none())),
            (Err(stop), None) => Err(stop),
            (Err(stop), Some(untracked)) => Err(stop.with_remark(untracked)),
        }
    }

    /// Titles are compared as they are listed, on one line.
    fn plan(&self, job: &Job, title: &str, dry_run: bool) -> Result<Planned> {
        let offers = self.offers(job)?;
        let is_wanted = |action: &Action| fold(&action.title) == fold(title);
        let not_offered = || {
            let titles: Vec<_> =
                offers.iter().flat_map(|offer| &offer.actions).map(|action| fold(&action.title)).collect();
            Code::BadRequest.because(format!(
                "`apply` must be one of the titles offered here, not {title:?}. They are:\n{}{}",
                titles.join("\n"),
                self.other_servers(job).map(|hint| format!("\n{hint}")).unwrap_or_default()
            ))
        };
        let offer =
            offers.iter().find(|offer| offer.actions.iter().any(is_wanted)).ok_or_else(not_offered)?;
        // Work is tried again after a crash, but not once a command has been sent.
        let failed_command = OnceLock::<Error>::new();
        let planned = named_server::ask(job, &self.file, &offer.server, |server| {
            if let Some(failure) = failed_command.get() {
                return Err(failure.clone());
            }
            let _open = server.open(&self.file)?;
            let find = || self.ask(server)?.into_iter().find(is_wanted).ok_or_else(not_offered);
            match server.resolve_action(find)? {
                (edit, None) => Ok(Planned { plan: write::plan(server, &edit)?, untracked: None }),
                (edit, Some(command)) if dry_run && !command.is_harmless => {
                    preview_without_command(job, server, &edit, &command)
                }
                (edit, Some(command)) => plan_with_command(job, server, edit, &command)
                    .map_err(|failure| failed_command.get_or_init(|| failure).clone()),
            }
        })?;
        planned.ok_or_else(not_offered)
    }

    /// Never empty.
    fn offers(&self, job: &Job) -> Result<Vec<Offer>> {
        let covered = job.fan_out(
            vec![self.file.clone()],
            |_| true,
            Access::Shared,
            |server, _| {
                let fate = if server.will_offer(Feature::CODE_ACTIONS)? {
                    Fate::Checked(self.ask(server)?)
                } else {
                    Fate::Excluded(format!("{} offers no code actions", server.name()))
                };
                Ok(vec![(self.file.clone(), fate)])
            },
        );
        let failure = gravest(&covered.coverage);
        let mut offers = Vec::new();
        for share in job.accept(covered) {
            for (_, actions) in share.checked {
                offers.push(Offer { server: share.launch.name().to_owned(), actions });
            }
        }
        if offers.is_empty() {
            let mut message = format!("No server for {} offers code actions", self.file.display());
            message.extend(self.other_servers(job).map(|hint| format!(". {hint}")));
            return Err(failure.unwrap_or(Code::Unsupported.because(message)));
        }
        Ok(offers)
    }

    fn ask(&self, server: &LanguageServer) -> Result<Vec<Action>> {
        let kind = self.kind.as_deref();
        let mut diagnostics = Vec::new();
        if kind.is_none_or(|kind| kind.starts_with("quickfix") || kind.starts_with("source.fixAll")) {
            diagnostics = server.diagnose(std::slice::from_ref(&self.file), Severity::Hint)?;
        }
        let spot = self.target.as_ref().map(|target| target.spot(server, self.purpose)).transpose()?;
        let range = spot.map(|spot| spot.offset..spot.offset);
        server.code_actions(&server.open(&self.file)?, range, kind, &diagnostics)
    }
}

fn preview_without_command(
    job: &Job,
    server: &LanguageServer,
    edit: &Edit,
    command: &Command,
) -> Result<Planned> {
    let plan = write::plan(server, edit)?;
    let reason = format!("{}'s command {:?} may have effects of its own", server.name(), command.name);
    if plan.differences.is_empty() {
        fail!(Unsupported, "This action has no dry run: {reason}. Nothing was run.");
    }
    job.note(Caveat::partial(format!("The rest of the action is not shown: {reason}, so it was not run.")));
    Ok(Planned { plan, untracked: Some(format!("{reason}, so it was not run.")) })
}

/// The command runs while the server is shown the action's own edit, and both are then planned as one.
fn plan_with_command(
    job: &Job,
    server: &LanguageServer,
    mut edit: Edit,
    command: &Command,
) -> Result<Planned> {
    let own = write::plan(server, &edit)?;
    let contents = own.files().filter_map(|each| Some((each.path.clone(), Some(each.after.contents()?))));
    let overlay = server.show(&contents.collect());
    let asked_for = server.edit_of_command(command);
    drop(overlay);
    let untracked =
        format!("{} ran its command {:?}, whose own effects are not known", server.name(), command.name);
    let finish = || {
        let asked_for = asked_for?;
        if asked_for.steps.is_empty() && !command.is_harmless {
            job.note(Caveat::partial(format!("{untracked}.")));
        }
        // Ending the overlay gave the server what is on disk now, so the usual check would miss a save.
        let now = write::plan(server, &edit)?;
        let saved = own
            .files()
            .find(|each| now.difference_at(&each.path).is_none_or(|now| now.before != each.before));
        if let Some(saved) = saved {
            let path = saved.path.display();
            fail!(
                EditRefused,
                "Edit refused, nothing was changed: {path}: it changed on disk meanwhile; ask again"
            );
        }
        edit.steps.extend(asked_for.steps);
        write::plan(server, &edit)
    };
    match finish() {
        outcome if command.is_harmless => Ok(Planned { plan: outcome?, untracked: None }),
        Ok(plan) => Ok(Planned { plan, untracked: Some(format!("{untracked}.")) }),
        Err(error) => Err(error.code.because(format!("{error}\n{untracked}."))),
    }
}
