//! Committing a rename only if it adds no errors.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::refusal::{Outcome, Refusal, Stop};
use super::shadowing::Uses;
use super::write::{announce, commit};
use crate::client::answer::{Diagnostic, Location, Severity};
use crate::dialect::LanguageServer;
use crate::edit::commit::Lock;
use crate::edit::plan::Plan;
use crate::error::{Code, Error};
use crate::session::Job;
use crate::session::diagnostic_diff::{Fingerprint, are_new};
use crate::workspace::text::Text;

pub struct Verification<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub plan: &'a Plan,
    pub leftovers: &'a [Location],
    pub uses: Option<Uses>,
    pub dry_run: bool,
}

impl Verification<'_> {
    /// Whether it was verified. The state before is diagnosed only if there are errors after.
    pub fn verify_and_commit(&self, job: &Job, server: &LanguageServer) -> Outcome<bool> {
        let moves_files =
            self.plan.files().any(|each| each.before.bytes().is_none() || each.after.bytes().is_none());
        match (moves_files || !server.diagnoses_unsaved_text(), self.dry_run) {
            (true, true) => return Ok(false),
            (true, false) => self.on_disk(job, server)?,
            (false, _) => self.in_memory(job, server)?,
        }
        let caveats = server.take_caveats();
        let verified = caveats.is_empty();
        for caveat in caveats {
            job.note(caveat);
        }
        Ok(verified)
    }

    fn in_memory(&self, job: &Job, server: &LanguageServer) -> Outcome<()> {
        let edited = self.plan.files().filter(|each| server.launch().config.handles(&each.path));
        let texts = edited.filter_map(|each| {
            Some((each.path.clone(), Arc::new(Text::decode(each.after.bytes()?.to_vec(), &each.path).ok()?)))
        });
        let overlay = server.overlay(texts);
        let after = self.errors(server, |path| path)?;
        let meaning = self.keeps_its_meaning(server);
        if after.is_empty() && meaning.is_ok() && !self.dry_run {
            commit(job, server.workspace(), self.plan, false)?;
            overlay.keep();
            return Ok(());
        }
        drop(overlay);
        if !after.is_empty() {
            self.compare(&self.errors(server, |path| path)?, &after)?;
        }
        meaning?;
        Ok(commit(job, server.workspace(), self.plan, self.dry_run)?)
    }

    fn on_disk(&self, job: &Job, server: &LanguageServer) -> Outcome<()> {
        let workspace = server.workspace();
        let show_the_disk = || {
            announce(workspace, self.plan);
            server.catch_up();
        };
        let lock = Lock::take(&workspace.root, &job.deadline)?;
        let written = lock.write(self.plan)?;
        show_the_disk();
        let after = self.errors(server, |path| path);
        let meaning = self.keeps_its_meaning(server);
        if after.as_ref().is_ok_and(Vec::is_empty) && meaning.is_ok() {
            return Ok(written.keep()?);
        }
        written.undo()?;
        show_the_disk();
        let after = after?;
        self.compare(&self.errors(server, |path| self.origin(path))?, &after)?;
        meaning?;
        lock.write(self.plan)?.keep()?;
        show_the_disk();
        Ok(())
    }

    fn keeps_its_meaning(&self, server: &LanguageServer) -> Outcome<()> {
        self.uses.as_ref().map_or(Ok(()), |uses| uses.must_be_the_same(server, self.new))
    }

    fn origin<'a>(&'a self, path: &'a Path) -> &'a Path {
        self.plan.origins.get(path).map_or(path, PathBuf::as_path)
    }

    /// In the edited files and those that still mention the old name, each found by way of `locate`.
    fn errors<'a>(
        &'a self,
        server: &LanguageServer,
        locate: impl Fn(&'a Path) -> &'a Path,
    ) -> Outcome<Vec<Diagnostic>> {
        let edited =
            self.plan.files().filter(|each| each.after.bytes().is_some()).map(|each| each.path.as_path());
        let mut concerned: Vec<_> =
            edited.chain(self.leftovers.iter().map(|each| &*each.path)).map(locate).collect();
        concerned.sort_unstable();
        concerned.dedup();
        let is_ours = |path: &Path| self.plan.difference_at(path).is_some() || server.can_judge(path);
        let files = concerned
            .into_iter()
            .filter(|path| server.launch().config.handles(path) && is_ours(path) && Text::read(path).is_ok());
        let found = if server.diagnoses_the_disk() {
            server.diagnose_project()
        } else {
            server.diagnose(&files.map(Path::to_owned).collect::<Vec<_>>(), Severity::Error)
        };
        Ok(found.map_err(unfinished)?.into_iter().filter(|each| each.severity == Severity::Error).collect())
    }

    fn compare(&self, before: &[Diagnostic], after: &[Diagnostic]) -> Outcome<()> {
        // An old error may quote the name, under its old spelling before and its new one after.
        let names = if self.old.len() > self.new.len() { [self.old, self.new] } else { [self.new, self.old] };
        let blur = |text: &str| text.replace(names[0], "\0").replace(names[1], "\0");
        let fingerprints = |errors: &[Diagnostic]| {
            let of = |each: &Diagnostic| {
                let plain = Fingerprint::of(each);
                Fingerprint {
                    path: self.origin(&each.at.path).display().to_string(),
                    message: blur(&plain.message),
                    text: blur(&plain.text),
                    ..plain
                }
            };
            errors.iter().map(of).collect::<Vec<_>>()
        };
        let added: Vec<_> = after
            .iter()
            .zip(are_new(&fingerprints(before), &fingerprints(after)))
            .filter(|(_, new)| *new)
            .map(|(each, _)| each.clone())
            .collect();
        if added.is_empty() {
            return Ok(());
        }
        Err(Refusal::AddsErrors(added).into())
    }
}

fn unfinished(cause: Error) -> Stop {
    if cause.code == Code::Cancelled { cause.into() } else { Refusal::Unverifiable(cause).into() }
}
