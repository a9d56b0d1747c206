//! Renaming a symbol, and moving a file.

use std::path::Path;

use super::refusal::{Outcome, Refusal, as_answer};
use super::shadowing::Uses;
use super::target::{Purpose, Spot, Target};
use super::verify::Verification;
use super::write::{self, EditMode};
use crate::client::answer::Location;
use crate::client::{Feature, Renamable};
use crate::config::catalogue::CATALOGUE;
use crate::dialect::{LanguageServer, spelling};
use crate::edit::Edit;
use crate::edit::plan::Plan;
use crate::error::{Code, Result};
use crate::fate::Settled;
use crate::session::Job;
use crate::wait::Access;
use crate::workspace::text::Text;
use crate::workspace::words::mentions;
use crate::workspace::{paths, search};

pub struct Renamed {
    pub old: String,
    pub plan: Plan,
    pub verified: bool,
    /// The mentions of the old name that remain.
    pub leftovers: Vec<Location>,
}

pub fn rename(job: &Job, target: &Target, new: &str, mode: EditMode) -> Outcome<Renamed> {
    let work = |server: &LanguageServer| as_answer(rename_with(job, server, target, new, mode));
    Ok(job.ask(&target.file, Feature::RENAME, Access::Exclusive, work)??)
}

fn rename_with(
    job: &Job,
    server: &LanguageServer,
    target: &Target,
    new: &str,
    mode: EditMode,
) -> Outcome<Renamed> {
    let EditMode { dry_run, verify } = mode;
    let spot = &target.spot(server, Purpose::Write)?;
    let (at, old) = match server.prepare_rename(&spot.document, spot.offset)? {
        Renamable::Yes(at, old) => (at, old),
        Renamable::No(reason) => return Err(Refusal::NotRenamable(reason).into()),
    };
    if old == new {
        let plan = write::plan(server, &Edit::default())?;
        return Ok(Renamed { old, plan, verified: verify, leftovers: Vec::new() });
    }
    if verify && new.contains(char::is_whitespace) && !old.contains(char::is_whitespace) {
        return Err(Refusal::NotAName(new.to_owned()).into());
    }
    let mut edit = server.rename(&spot.document, spot.offset, &old, new)?;
    let relatives = server.relatives(&spot.document, spot.offset, &old)?;
    // A server that replaces whole files leaves no way to join edits.
    if edit.text_edits().all(|(_, each)| each.span.start.line == each.span.end.line) {
        server.rename_also(&mut edit, &[&target.overloads[..], &relatives].concat(), &old, new)?;
    }
    let plan = write::plan(server, &edit)?;
    let (own, ignored): (Vec<_>, Vec<_>) =
        plan.files().partition(|each| server.workspace().is_source(&each.path));
    if verify && !own.is_empty() && !ignored.is_empty() {
        return Err(Refusal::EditsGenerated(ignored[0].path.clone()).into());
    }
    if edit.only_edits_text() && names_a_file(server, spot, &at, &old)? {
        return Err(Refusal::ImportPath(old).into());
    }
    let leftovers = leftovers(server, &plan, &old);
    refuse_if_partial(job, server, &plan, &leftovers, verify)?;
    if plan.differences.is_empty() {
        return Err(Refusal::NoEdits { server: server.name().to_owned(), old }.into());
    }
    let verified = if verify {
        let uses = Uses::at_risk(server, spot, &at, &plan, new)?;
        Verification { old: &old, new, plan: &plan, leftovers: &leftovers, uses, dry_run }
            .verify_and_commit(job, server)?
    } else {
        write::commit(job, server.workspace(), &plan, dry_run)?;
        false
    };
    Ok(Renamed { old, plan, verified, leftovers })
}

/// Moves a file or folder. Returns what that changes, and whether it was verified.
pub fn move_file(job: &Job, from: &Path, to: &Path, mode: EditMode) -> Outcome<(Plan, bool)> {
    let files = if from.is_dir() { job.source_files(from)? } else { vec![from.to_owned()] };
    let Some(sample) = files.iter().find(|file| !CATALOGUE.is_markup(file)).or(files.first()) else {
        return Err(Code::NoServer
            .because(format!("No file in {} has a language server", from.display()))
            .into());
    };
    let carry_out = |server: &LanguageServer| {
        let _open = server.open(sample)?;
        let plan = write::plan(server, &server.move_file(from, to)?)?;
        if !mode.verify || plan.differences.is_empty() {
            write::commit(job, server.workspace(), &plan, mode.dry_run)?;
            return Ok((plan, false));
        }
        // Servers leave imports as they are where they cannot follow a move,
        // as rust-analyzer does between folders.
        let (old, new) = (&paths::import_name(from), &paths::import_name(to));
        let leftovers = &leftovers(server, &plan, old);
        let verification =
            Verification { old, new, plan: &plan, leftovers, uses: None, dry_run: mode.dry_run };
        let verified = verification.verify_and_commit(job, server)?;
        Ok((plan, verified))
    };
    Ok(job.ask(sample, Feature::MOVE_FILE, Access::Exclusive, |server| as_answer(carry_out(server)))??)
}

/// Whether the name is that of a module, or the end of a quoted path, and leads to a file of that name.
fn names_a_file(server: &LanguageServer, spot: &Spot, at: &Location, old: &str) -> Result<bool> {
    let text = &spot.document.text;
    let is_quoted = text.as_str()[text.offset_of(at.end())..].starts_with(['"', '\'']);
    let is_whole_file = |found: &Location| {
        (found.line, found.character) == (1, 0) && !spelling::starts_export(&found.path, &found.text)
    };
    if !server.offers(Feature::DEFINITION) {
        return Ok(false);
    }
    let is_named =
        |path: &Path| path.ancestors().take(2).any(|part| part.file_stem() == Path::new(old).file_stem());
    Ok(server.go_to(Feature::DEFINITION, &spot.document, spot.offset)?.iter().any(|found| {
        found.path != at.path
            && is_named(&found.path)
            && found.spanned() != old
            && (is_quoted || is_whole_file(found))
    }))
}

/// Whole-word mentions of the old name in the files as they will be.
fn leftovers(server: &LanguageServer, plan: &Plan, old: &str) -> Vec<Location> {
    let find = |path: &Path, text: Text| {
        let path: std::sync::Arc<Path> = path.into();
        Some(
            mentions(text.as_str(), old)
                .map(|at| Location::new(path.clone(), &text, at..at + old.len()))
                .collect::<Vec<_>>(),
        )
    };
    let mut untouched = server.sources();
    untouched.retain(|path| plan.difference_at(path).is_none());
    let edited = plan
        .files()
        .filter_map(|each| find(&each.path, Text::decode(each.after.bytes()?.to_vec(), &each.path).ok()?));
    let mut found: Vec<_> = search::scan(&untouched, find).into_iter().chain(edited).flatten().collect();
    found.sort_unstable();
    found
}

/// Mentions in files that a half-blind server did not edit may well be uses that it never saw.
fn refuse_if_partial(
    job: &Job,
    server: &LanguageServer,
    plan: &Plan,
    leftovers: &[Location],
    verify: bool,
) -> Outcome<()> {
    let mut missed: Vec<_> = leftovers.iter().map(|each| &*each.path).collect();
    missed.dedup();
    missed.retain(|file| plan.difference_at(file).is_none());
    for caveat in server.take_caveats() {
        if verify
            && caveat.settled == Settled::Partial
            && let Some(first) = missed.first()
        {
            let refusal = Refusal::MissesFiles {
                count: missed.len(),
                first: first.to_path_buf(),
                reason: caveat.reason,
            };
            return Err(refusal.into());
        }
        job.note(caveat);
    }
    Ok(())
}
