//! Code actions, from all of a file's servers: a linter's fixes are as welcome as the type checker's.

use std::path::PathBuf;

use super::fates::gravest;
use super::target::{Purpose, Target};
use super::write;
use crate::client::answer::Severity;
use crate::client::{Action, Feature};
use crate::config::launch::LaunchPlan;
use crate::dialect::LanguageServer;
use crate::edit::plan::Plan;
use crate::error::{Code, Result};
use crate::fate::Fate;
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

impl ActionQuery {
    pub fn list(&self, job: &Job) -> Result<Vec<Action>> {
        Ok(self.offers(job)?.into_iter().flat_map(|offer| offer.actions).collect())
    }

    /// Titles are compared as they are listed, on one line.
    pub fn apply(&self, job: &Job, title: &str, dry_run: bool) -> Result<Plan> {
        let offers = self.offers(job)?;
        let is_wanted = |action: &Action| fold(&action.title) == fold(title);
        let not_offered = || {
            let titles: Vec<_> =
                offers.iter().flat_map(|offer| &offer.actions).map(|action| fold(&action.title)).collect();
            Code::BadRequest.because(format!(
                "`apply` must be one of the titles offered here, not {title:?}. They are:\n{}",
                titles.join("\n")
            ))
        };
        let offer =
            offers.iter().find(|offer| offer.actions.iter().any(is_wanted)).ok_or_else(not_offered)?;
        let carry_out = |server: &LanguageServer| {
            let _open = server.open(&self.file)?;
            let edit = server
                .edit_of_action(|| self.ask(server)?.into_iter().find(is_wanted).ok_or_else(not_offered))?;
            write::plan_and_commit(job, server, &edit, dry_run)
        };
        let is_its_server = |launch: &LaunchPlan| launch.name() == offer.server;
        let covered = job.fan_out(vec![self.file.clone()], is_its_server, Access::Exclusive, |server, _| {
            match carry_out(server) {
                Err(cause) if cause.code == Code::ServerFailed => Err(cause),
                // A refusal is this server's answer, which the failure of another must not stand in for.
                answer => Ok(vec![(self.file.clone(), Fate::Checked(answer))]),
            }
        });
        let failure = gravest(&covered.coverage);
        match job.accept(covered).into_iter().flat_map(|share| share.checked).next() {
            Some((_, answer)) => answer,
            None => Err(failure.unwrap_or_else(not_offered)),
        }
    }

    /// Never empty.
    fn offers(&self, job: &Job) -> Result<Vec<Offer>> {
        let covered = job.fan_out(
            vec![self.file.clone()],
            |_| true,
            Access::Shared,
            |server, _| {
                let fate = if server.offers(Feature::CODE_ACTIONS) {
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
            let message = format!("No server for {} offers code actions", self.file.display());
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
