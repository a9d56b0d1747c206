//! Committing a rename only if it adds no errors.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::call::{Call, counted};
use super::capture::Uses;
use super::write::{announce, commit, is_dry_run};
use crate::client::answer::{Diagnostic, Location, Severity};
use crate::dialect::LanguageServer;
use crate::edit::commit::Lock;
use crate::edit::plan::Plan;
use crate::error::{Code, Error, Result};
use crate::printing::fold;
use crate::session::diagnostic_diff::{Fingerprint, are_new};
use crate::workspace::text::Text;

const MAX_LISTED: usize = 10;
pub const WAY_OUT: &str =
    "\nChoose another name or place, or turn `verify` off (--no-verify) to apply it anyway.";

pub struct Rename<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub plan: &'a Plan,
    pub leftovers: &'a [Location],
    pub uses: Option<Uses>,
}

impl Rename<'_> {
    /// Whether it was verified. The state before is diagnosed only if there are errors after.
    pub fn verify_and_commit(&self, call: &Call, server: &LanguageServer) -> Result<bool> {
        let moves_files =
            self.plan.files().any(|each| each.before.bytes().is_none() || each.after.bytes().is_none());
        match (moves_files || !server.diagnoses_unsaved_text(), is_dry_run(call)) {
            (true, true) => return Ok(false),
            (true, false) => self.on_disk(call, server)?,
            (false, _) => self.in_memory(call, server)?,
        }
        let caveats = server.take_caveats();
        let verified = caveats.is_empty();
        caveats.into_iter().for_each(|caveat| call.job.note(caveat));
        Ok(verified)
    }

    fn in_memory(&self, call: &Call, server: &LanguageServer) -> Result<()> {
        let edited = self.plan.files().filter(|each| server.launch().config.handles(&each.path));
        let texts = edited.filter_map(|each| {
            Some((each.path.clone(), Arc::new(Text::decode(each.after.bytes()?.to_vec(), &each.path).ok()?)))
        });
        let overlay = server.overlay(texts);
        let after = self.errors(server, |path| path)?;
        let meaning = self.keeps_its_meaning(call, server);
        if after.is_empty() && meaning.is_ok() && !is_dry_run(call) {
            commit(call, server.workspace(), self.plan)?;
            overlay.keep();
            return Ok(());
        }
        drop(overlay);
        if !after.is_empty() {
            self.compare(call, &self.errors(server, |path| path)?, &after)?;
        }
        meaning?;
        commit(call, server.workspace(), self.plan)
    }

    fn on_disk(&self, call: &Call, server: &LanguageServer) -> Result<()> {
        let workspace = server.workspace();
        let show_the_disk = || {
            announce(workspace, self.plan);
            server.catch_up();
        };
        let lock = Lock::take(&workspace.root, &call.job.deadline)?;
        let written = lock.write(self.plan)?;
        show_the_disk();
        let after = self.errors(server, |path| path);
        let meaning = self.keeps_its_meaning(call, server);
        if after.as_ref().is_ok_and(Vec::is_empty) && meaning.is_ok() {
            return written.keep();
        }
        written.undo()?;
        show_the_disk();
        let after = after?;
        self.compare(call, &self.errors(server, |path| self.origin(path))?, &after)?;
        meaning?;
        lock.write(self.plan)?.keep()?;
        show_the_disk();
        Ok(())
    }

    fn keeps_its_meaning(&self, call: &Call, server: &LanguageServer) -> Result<()> {
        self.uses.as_ref().map_or(Ok(()), |uses| uses.must_be_the_same(call, server, self.new))
    }

    fn origin<'a>(&'a self, path: &'a Path) -> &'a Path {
        self.plan.origins.get(path).map_or(path, PathBuf::as_path)
    }

    /// In the edited files and those that still mention the old name, each found by way of `locate`.
    fn errors<'a>(
        &'a self,
        server: &LanguageServer,
        locate: impl Fn(&'a Path) -> &'a Path,
    ) -> Result<Vec<Diagnostic>> {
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

    fn compare(&self, call: &Call, before: &[Diagnostic], after: &[Diagnostic]) -> Result<()> {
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
            .map(|(each, _)| each)
            .collect();
        if added.is_empty() {
            return Ok(());
        }
        let listed = added
            .iter()
            .take(MAX_LISTED)
            .map(|each| format!("\n{}: {}", call.show_place(&each.at), fold(&each.message)));
        let (count, listed) = (counted(added.len(), "error"), listed.collect::<String>());
        Err(refused(format_args!("it would add {count}:{listed}{WAY_OUT}")))
    }
}

pub fn refused(why: std::fmt::Arguments) -> Error {
    Code::EditRefused.because(format!("Rename refused, nothing was changed: {why}"))
}

fn unfinished(cause: Error) -> Error {
    match cause.code {
        Code::Cancelled => cause,
        _ => refused(format_args!("it could not be verified. {cause}")),
    }
}
