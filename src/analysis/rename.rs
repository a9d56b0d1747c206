//! Renaming a symbol.
//!
//! The server's own edit comes first. The audit then finds the uses that it left, and each of those is
//! renamed by its own file's server, or else by replacing the word.

use std::path::{Path, PathBuf};

use super::audit::{self, Audit, Effort, Family, Kind, Mention, Site, Start};
use super::dependents::{Through, dependents};
use super::leftovers::leftovers;
use super::refusal::{Hindrance, Outcome, Refusal, Stop, as_answer};
use super::shadowing::{Expectation, new_override, unchecked_rival};
use super::target::{Purpose, Spot, Target};
use super::trial::Trial;
use super::unresolved::Unresolved;
use super::write::{self, EditMode};
use crate::client::answer::Location;
use crate::client::{Feature, Renamable};
use crate::dialect::ambient::with_proxies;
use crate::dialect::syntax::{Declaration, Scope, Source};
use crate::dialect::{LanguageServer, syntax_of};
use crate::edit::Draft;
use crate::edit::plan::Plan;
use crate::error::{Code, Result};
use crate::session::Job;
use crate::wait::Access;
use crate::workspace::words::mentions;

pub struct Renamed {
    pub old: String,
    pub plan: Plan,
    pub verified: bool,
    /// The mentions of the old name that remain.
    pub leftovers: Vec<Mention>,
}

/// A rename of every use, not yet verified or written.
pub struct Drafted {
    pub draft: Draft,
    /// Without the mentions that `unresolved` has turned into uses.
    pub audit: Audit,
    /// The mention that it began at.
    pub at: Location,
}

/// What the first server makes of a rename.
struct Opening {
    start: Start,
    draft: Draft,
    /// Why it gave no edit. That stands, unless the audit finds what the server could not see.
    objection: Option<Stop>,
}

/// `comments` also renames the mentions in comments and in other kinds of file.
pub fn rename(job: &Job, target: &Target, new: &str, comments: bool, mode: &EditMode) -> Outcome<Renamed> {
    let workspace = &job.workspace_of(&target.file).workspace;
    let Drafted { mut draft, audit, at } = draft(job, target, new, mode)?;
    let (old, new) = (audit.name.clone(), bare(&target.file, new));
    if comments {
        for prose in audit.mentions.iter().filter(|each| matches!(each.kind, Kind::Comment | Kind::Text)) {
            replace(&mut draft, &prose.site, new)?;
        }
    }
    let plan = with_proxies(&draft)?.plan(&workspace.root)?;
    let verified = mode.commit(job, &plan, || {
        write::refuse_if_generated(workspace, &plan)?;
        verify_and_commit(job, &plan, &draft, &audit, &at, new, mode.dry_run)
    })?;
    let leftovers = leftovers(audit.mentions, &draft, &plan);
    Ok(Renamed { old, plan, verified, leftovers })
}

pub fn draft(job: &Job, target: &Target, new: &str, mode: &EditMode) -> Outcome<Drafted> {
    let open = |server: &LanguageServer| as_answer(open(server, target, new, mode));
    let Opening { start, mut draft, objection } =
        job.ask(&target.file, Feature::RENAME, Access::Shared, open)??;
    let at = start.at.clone();
    let is_turned_off = start.listed.is_empty();
    let word = bare(&target.file, new);
    if start.name == word {
        return Ok(Drafted { draft, audit: Audit::empty(start.name), at });
    }
    let mut audit = audit::audit(job, start, Effort::ForWriting)?;
    let by_mentions = objection.is_some() && is_renamed_by_mentions(&audit);
    if let Some(objection) = objection {
        let has_more =
            audit.declarations.len() > 1 || (is_turned_off && is_declared_here(&audit)) || by_mentions;
        if !has_more {
            return Err(objection);
        }
    }
    if mode.verify {
        if syntax_of(&at.path).implements_implicitly()
            && let Some(member) = std::mem::take(&mut audit.inherited).pop()
            && mode.unresolved == Unresolved::Refuse
        {
            return Err(Refusal::MayImplement(member).into());
        }
        refuse_if_fixed(&audit)?;
        if mode.unresolved == Unresolved::Refuse {
            refuse_if_read_from_outside(&audit)?;
        }
    }
    audit.assumed = mode.unresolved.settle(job, &mut audit.mentions, &audit.advice)?;
    let patterns = audit.assumed.iter().filter(|site| audit::is_pattern(site));
    Refusal::unless_none(Hindrance::PutTogether, patterns.map(Site::location).collect())?;

    let declared =
        audit.declarations.iter().map(|each| Site { source: each.source.clone(), range: each.range.clone() });
    for site in declared.chain(audit.uses.iter().cloned()) {
        if !by_mentions && !draft.touches(&site.source.path, &site.range) {
            rename_at(job, &mut draft, &site, new)?;
        }
    }
    for site in audit.uses.iter().chain(&audit.assumed) {
        let syntax = syntax_of(&site.source.path);
        if !draft.touches(&site.source.path, &site.range) || syntax.may_be_misspelled(site.word()) {
            let respell = |own| syntax.respell(own, site.word(), word);
            let text = audit.declarations.first().map_or_else(|| word.to_owned(), respell);
            draft.replace(&site.source.path, &site.source.text, site.range.clone(), &text)?;
        }
    }
    let session = job.workspace_of(&at.path);
    for own in &audit.declarations {
        for (source, range) in syntax_of(&own.source.path).companions(own, &session.workspace) {
            replace(&mut draft, &Site { source, range }, word)?;
        }
    }
    Ok(Drafted { draft, audit, at })
}

fn is_renamed_by_mentions(audit: &Audit) -> bool {
    audit.declarations.iter().any(|own| syntax_of(&own.source.path).is_renamed_by_mentions(own.word()))
}

/// Whether the workspace declares the symbol, as opposed to only using it.
fn is_declared_here(audit: &Audit) -> bool {
    let is_attached = |own: &Declaration| syntax_of(&own.source.path).attached_to(own.word()).is_some();
    audit.declarations.iter().any(|own| own.symbol.is_some() || is_attached(own))
}

/// A name's sigil, as in PHP's `$name` or Rust's `'name`, is no part of the word.
fn bare<'a>(file: &Path, name: &'a str) -> &'a str {
    let word = name.trim_start_matches(|sigil| !syntax_of(file).is_letter(file, sigil));
    if word.is_empty() { name } else { word }
}

fn open(server: &LanguageServer, target: &Target, new: &str, mode: &EditMode) -> Outcome<Opening> {
    let spot = &target.spot(server, Purpose::Write)?;
    let Spot { document, offset } = spot;
    let opening = |at: Location, name: &str, listed, draft, objection| {
        let advice = server.take_caveats().into_iter().map(|caveat| caveat.reason).collect();
        let start = Start {
            at,
            name: bare(&target.file, name).to_owned(),
            listed,
            overloads: target.overloads.clone(),
            advice,
        };
        Ok(Opening { start, draft, objection })
    };
    let (at, old) = match server.prepare_rename(document, *offset) {
        Ok(Renamable::Yes(at, old)) => (at, old),
        Err(cause) if cause.code != Code::ServerFailed => return Err(cause.into()),
        verdict => {
            let objection = match verdict {
                Ok(Renamable::No(reason)) => Refusal::NotRenamable(reason).into(),
                Ok(Renamable::Yes(..)) => Refusal::NotRenamable(None).into(),
                Err(cause) => Stop::Failed(cause),
            };
            let unknown = spot.turned_off_word(server)?.or(spot.attached_member(server)?);
            let (at, listed) = match (unknown, spot.name_renamed_by_mentions(server)?) {
                (Some(at), _) => (at, Vec::new()),
                (None, Some(at)) => (at, server.references(document, *offset, true)?),
                (None, None) => return Err(objection),
            };
            return opening(at.clone(), &at.spanned(), listed, Draft::default(), Some(objection));
        }
    };
    if old == new {
        return opening(at, &old, Vec::new(), Draft::default(), None);
    }
    if mode.verify && new.contains(char::is_whitespace) && !old.contains(char::is_whitespace) {
        return Err(Refusal::NotAName(new.to_owned()).into());
    }
    let (draft, objection) = match server.rename(document, *offset, &old, new) {
        Ok(edit) if edit.text_edits().next().is_none() && edit.only_edits_text() => {
            let refusal = Refusal::NoEdits { server: server.name().to_owned(), old: old.clone() };
            (Draft::default(), Some(refusal.into()))
        }
        Ok(edit) => (Draft::of(edit, |path| server.text_of(path))?, None),
        Err(cause) if cause.code == Code::EditRefused => (Draft::default(), Some(cause.into())),
        Err(cause) => return Err(cause.into()),
    };
    if draft.only_edits_text() && names_a_file(server, spot, &at, &old)? {
        return Err(Refusal::ImportPath(old).into());
    }
    let listed = if objection.is_some() {
        vec![at.clone()]
    } else {
        edited_mentions(&draft, bare(&target.file, &old))
    };
    opening(at, &old, listed, draft, objection)
}

fn edited_mentions(draft: &Draft, name: &str) -> Vec<Location> {
    let mut found = Vec::new();
    for (path, file) in draft.files() {
        let shared: std::sync::Arc<Path> = path.into();
        let ranges = mentions(file.text.as_str(), name).map(|at| at..at + name.len());
        let edited = ranges.filter(|range| draft.touches(path, range));
        found.extend(edited.map(|range| Location::new(shared.clone(), &file.text, range)));
    }
    found
}

/// Whether the name is that of a module, or the end of a quoted path, and leads to a file of that name.
fn names_a_file(server: &LanguageServer, spot: &Spot, at: &Location, old: &str) -> Result<bool> {
    let text = &spot.document.text;
    let is_quoted = text.as_str()[text.offset_of(at.end())..].starts_with(['"', '\'']);
    let is_whole_file = |found: &Location| {
        (found.line, found.character) == (1, 0) && !syntax_of(&found.path).begins_export(&found.text)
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

/// Code that we cannot edit, or the language itself, would go on using the old name.
pub fn refuse_if_fixed(audit: &Audit) -> Outcome<()> {
    if let Some(inherited) = audit.inherited.first() {
        return Err(Refusal::Inherited(inherited.clone()).into());
    }
    if audit.declarations.iter().any(|own| syntax_of(&own.source.path).is_fixed_name(own)) {
        return Err(Refusal::FixedName(audit.name.clone()).into());
    }
    Ok(())
}

/// A key that nothing here reads is there for other code, such as a library's, if for any.
fn refuse_if_read_from_outside(audit: &Audit) -> Outcome<()> {
    match &audit.declarations[..] {
        [own]
            if audit.uses.len() == 1
                && audit.unresolved().is_empty()
                && syntax_of(&own.source.path).is_loose_key(own) =>
        {
            Err(Refusal::UnreadKey(own.location()).into())
        }
        _ => Ok(()),
    }
}

/// Adds what the site's own server would do to rename it, if that server is willing.
fn rename_at(job: &Job, draft: &mut Draft, site: &Site, new: &str) -> Result<()> {
    let (path, old) = (&site.source.path, site.word().as_str());
    let asked = job.ask(path, Feature::RENAME, Access::Shared, |server| {
        let document = server.open(path)?;
        if document.text != site.source.text {
            return Ok(Draft::default());
        }
        let edit = server.rename(&document, site.range.start, old, new)?;
        server.take_caveats();
        Draft::of(edit, |path| server.text_of(path))
    });
    let part = match asked {
        Err(cause) if cause.is_interruption() => return Err(cause),
        asked => asked.unwrap_or_default(),
    };
    // Where one edit keeps the name for a key and the other keeps it for a variable, both are renamed.
    for (path, range) in draft.merge(part)? {
        let Some(text) = draft.file(&path).map(|file| file.text.clone()) else { continue };
        let source = Source::new(path.as_path().into(), text);
        if let Some(word) = syntax_of(&path).name_at(&source, range.start)
            && word.as_str() == old
        {
            draft.replace(&path, &source.text, word.range(), bare(&path, new))?;
        }
    }
    Ok(())
}

fn replace(draft: &mut Draft, Site { source, range }: &Site, new: &str) -> Result<()> {
    if draft.touches(&source.path, range) {
        return Ok(());
    }
    draft.replace(&source.path, &source.text, range.clone(), new)
}

fn verify_and_commit(
    job: &Job,
    plan: &Plan,
    draft: &Draft,
    audit: &Audit,
    at: &Location,
    new: &str,
    dry_run: bool,
) -> Outcome<bool> {
    if plan.differences.is_empty() {
        return Ok(true);
    }
    let session = job.workspace_of(&at.path);
    let family = Family::of(&session, &at.path);
    let mut rivals = audit::mentioning_in_family(job, &session, new, &family);
    rivals.retain(|source| source.in_code(new).next().is_some());
    let is_local = audit.declarations.iter().all(|own| own.is_local() && own.source.path == at.path);
    if is_local {
        rivals.retain(|source| source.path == at.path);
    }

    // A file can feel a rename by mentioning either name, by taking in all of an edited file's names,
    // or where the language matches names that the file does not spell.
    let reaches_far = |own| family.syntax.reaches_beyond_mentions(own, &session.workspace);
    let may_clash =
        !rivals.is_empty() && audit.declarations.iter().any(|own| !own.owners.is_empty() && !own.is_local());
    let is_wide = may_clash || !draft.only_edits_text() || audit.declarations.iter().any(reaches_far);
    let edited: Vec<PathBuf> = plan.files().map(|each| each.path.clone()).collect();
    let mut bystanders: Vec<_> = rivals.iter().map(|source| source.path.to_path_buf()).collect();
    let kept = audit.mentions.iter().filter(|each| matches!(each.kind, Kind::Unresolved | Kind::String));
    bystanders.extend(kept.map(|each| each.site.source.path.to_path_buf()).filter(|file| family.holds(file)));
    if is_wide || !is_local {
        bystanders.extend(dependents(
            &session,
            &edited,
            if is_wide { Through::AnyImport } else { Through::Stars },
        ));
    }

    if let Some(refusal) = unchecked_rival(job, audit, &rivals, new)? {
        return Err(refusal.into());
    }
    // A member's rival may be inherited from a dependency.
    let is_member = audit.declarations.iter().any(|own| own.scope == Scope::Member);
    let expectation =
        if rivals.is_empty() && !is_member { None } else { Expectation::of(job, at, draft, new)? };
    let inspect = |server: &LanguageServer, files: &[PathBuf]| {
        if is_member && let Some(refusal) = new_override(server, files, draft, new)? {
            return Ok(Some(refusal));
        }
        expectation.as_ref().map_or(Ok(None), |expectation| expectation.objection(server, files))
    };
    Trial {
        plan,
        bystanders,
        changes_inputs: false,
        renamed: vec![(&audit.name, new)],
        inspect: Some(&inspect),
    }
    .verify_and_commit(job, dry_run)
}
