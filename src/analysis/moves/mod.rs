//! Moving a file or a folder.
//!
//! The edits of servers come first. Each language that has a file in the move then adds what they left of
//! its module names, and `paths` accounts for the paths in all text files.
//!
//! What must hold: each path or module name that leads to what moves, or from it, is updated, is a leftover,
//! or is unresolved and stops the write.

mod paths;
mod patterns;
mod servers;
mod tokens;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::audit::{Family, Kind, Mention, Site, mentioning};
use super::leftovers::leftovers;
use super::refusal::Outcome;
use super::trial::Trial;
use super::write::EditMode;
use crate::config::catalogue::CATALOGUE;
use crate::dialect::moving::{Finding, Findings, Relocation, Verdict, stem};
use crate::dialect::syntax::Source;
use crate::dialect::{import_name, moving_of, update_aliases};
use crate::edit::Draft;
use crate::edit::plan::Plan;
use crate::error::{Code, Result};
use crate::fate::Caveat;
use crate::session::{Job, WorkspaceSession};
use crate::workspace::Workspace;
use crate::workspace::lexer::Prose;
use crate::workspace::paths::real;

pub struct Moved {
    pub plan: Plan,
    pub verified: bool,
    /// The paths and module names that still name the old place.
    pub leftovers: Vec<Mention>,
}

pub fn move_file(job: &Job, from: &Path, to: &Path, mode: &EditMode) -> Outcome<Moved> {
    let session = job.workspace_of(from);
    let workspace = &session.workspace;
    let companions = companions(workspace, from, to);
    let mut relocation = Relocation { workspace, from, to, companions, sources: Vec::new() };

    // A move that cannot be made is refused before anything is searched or started.
    let mut draft = Draft::default();
    add_moves(&mut draft, &relocation);
    let plan = draft.plan(&workspace.root)?;
    if plan.differences.is_empty() {
        return Ok(Moved { plan, verified: true, leftovers: Vec::new() });
    }

    let files = workspace.sources(|file| relocation.moves(file));
    relocation.sources = gather(job, &session, &relocation, &files);
    let samples = one_of_each_language(&files);
    let mut draft = servers::draft(job, &relocation, &samples)?;
    let mut findings = Findings::default();
    let mut families = BTreeSet::new();
    for sample in samples.iter().filter(|sample| families.insert(CATALOGUE.family_of(sample))) {
        moving_of(sample).update(&relocation, &mut findings)?;
    }
    // A bundler's aliases lead to files of any kind.
    update_aliases(&relocation, &mut findings);
    patterns::audit(&relocation, &files, &mut findings);
    for source in &relocation.sources {
        paths::audit(&relocation, source, &mut findings);
    }
    let mentions = settle(job, &mut draft, findings.places, mode)?;
    add_moves(&mut draft, &relocation);
    for (file, text) in findings.created {
        draft.create_file(&file, text);
    }
    note_broken_links(job, &relocation);

    let plan = draft.plan(&workspace.root)?;
    let verified = mode.commit(job, &plan, || {
        let (old, new) = (import_name(from), import_name(to));
        let trial = Trial { renamed: vec![(&old, &new)], ..Trial::of_any_edit(job, &plan)? };
        trial.verify_and_commit(job, mode.dry_run)
    })?;
    let leftovers = leftovers(mentions, &draft, &plan);
    Ok(Moved { plan, verified, leftovers })
}

fn companions(workspace: &Workspace, from: &Path, to: &Path) -> Vec<(PathBuf, PathBuf)> {
    if !from.is_dir() {
        return moving_of(from).companions(from, to);
    }
    let files = workspace.sources(|file| file.starts_with(from));
    let samples = one_of_each_language(&files);
    samples.into_iter().flat_map(|sample| moving_of(sample).folder_companions(from, to)).collect()
}

fn add_moves(draft: &mut Draft, relocation: &Relocation) {
    for (from, to) in relocation.pairs() {
        draft.move_file(from, to);
    }
}

/// Code comes before markup, which may share its server.
fn one_of_each_language(files: &[PathBuf]) -> Vec<&Path> {
    let by_extension: BTreeMap<_, _> =
        files.iter().rev().map(|file| ((CATALOGUE.is_markup(file), file.extension()), &**file)).collect();
    by_extension.into_values().collect()
}

/// The texts of `files`, which move, and of all that may name them.
fn gather(
    job: &Job,
    session: &WorkspaceSession,
    relocation: &Relocation,
    files: &[PathBuf],
) -> Vec<Arc<Source>> {
    let from = relocation.from;
    let family = Family::of(session, files.first().map_or(from, PathBuf::as_path));
    let mut sources = Vec::new();
    for name in BTreeSet::from([stem(from), import_name(from)]) {
        sources.extend(mentioning(job, session, &name, &family, Vec::new()));
    }
    let mut unnamed = files.to_vec();
    if let Some(folder) = from.parent()
        && stem(from) != import_name(from)
    {
        // The file stands for its folder, which those inside reach with dots alone.
        unnamed.extend(session.workspace.sources(|file| file.starts_with(folder) && family.holds(file)));
    }
    sources.extend(unnamed.iter().filter_map(|file| relocation.read(file)));
    // A link's text is its target's, which is judged in its own place.
    sources.retain(|source| !source.path.is_symlink());
    sources.sort_by(|a, b| a.path.cmp(&b.path));
    sources.dedup_by(|a, b| a.path == b.path);
    sources
}

/// Adds to the draft what is certain, and what `mode` makes of the rest. Returns the mentions that remain.
fn settle(job: &Job, draft: &mut Draft, findings: Vec<Finding>, mode: &EditMode) -> Outcome<Vec<Mention>> {
    let mut changes = Vec::new();
    let mut mentions = Vec::new();
    let mut proposals = HashMap::new();
    for Finding { source, range, verdict } in without_overlaps(findings, draft) {
        let site = Site { source, range };
        match verdict {
            Verdict::Becomes(new) | Verdict::MayBecome(new) if new == site.word().as_str() => {}
            Verdict::Becomes(new) => changes.push((site, new)),
            Verdict::MayBecome(new) => {
                proposals.insert((site.source.path.clone(), site.range.start), new);
                mentions.push(Mention { site, kind: Kind::Unresolved });
            }
            Verdict::Unclear => mentions.push(Mention { site, kind: Kind::Unresolved }),
            Verdict::Prose => mentions.push(Mention { kind: kind_of_prose(&site), site }),
        }
    }
    mentions.sort_by_key(|each| (each.kind, each.site.source.path.clone(), each.site.range.start));
    for site in mode.unresolved.settle(job, &mut mentions, &[])? {
        let Some(new) = proposals.remove(&(site.source.path.clone(), site.range.start)) else {
            let message = format!(
                "Nothing was changed: {}:{} depends on where the file is, and cannot be changed for you. \
                 Leave that line out of `unresolved`, and mend it by hand.",
                site.source.path.display(),
                site.location().line
            );
            return Err(Code::EditRefused.because(message).into());
        };
        changes.push((site, new));
    }
    apply(draft, changes)?;
    Ok(mentions)
}

/// Those that neither a server nor an earlier finding has dealt with.
fn without_overlaps(mut findings: Vec<Finding>, draft: &Draft) -> Vec<Finding> {
    let mut taken = HashMap::<Arc<Path>, BTreeMap<usize, usize>>::new();
    findings.retain(|Finding { source, range, .. }| {
        if range.is_empty() {
            return true;
        }
        let taken = taken.entry(source.path.clone()).or_default();
        let overlaps = taken.range(..range.end).next_back().is_some_and(|(_, end)| *end > range.start);
        if !overlaps {
            taken.insert(range.start, range.end);
        }
        !overlaps && !draft.touches(&source.path, range)
    });
    findings
}

fn apply(draft: &mut Draft, mut changes: Vec<(Site, String)>) -> Result<()> {
    // Insertions go last, since a replacement would take the place of one at its edge.
    let place = |site: &Site| {
        let Range { start, end } = site.range;
        (start == end, site.source.path.clone(), start)
    };
    changes.sort_by_key(|(site, _)| place(site));
    for same_place in changes.chunk_by(|(a, _), (b, _)| place(a) == place(b)) {
        let Site { source, range } = &same_place[0].0;
        let new: String = same_place.iter().map(|(_, new)| new.as_str()).collect();
        draft.replace(&source.path, &source.text, range.clone(), &new)?;
    }
    Ok(())
}

fn kind_of_prose(site: &Site) -> Kind {
    match site.word().prose().map(|region| region.kind) {
        Some(Prose::Comment) => Kind::Comment,
        Some(Prose::String) => Kind::String,
        None => Kind::Text,
    }
}

/// An edit cannot change where a symlink points.
fn note_broken_links(job: &Job, relocation: &Relocation) {
    let mut links = relocation.workspace.links();
    links.extend(relocation.pairs().map(|(from, _)| from.to_owned()).filter(|from| from.is_symlink()));
    for link in BTreeSet::from_iter(links) {
        let Ok(written) = link.read_link() else { continue };
        let Some(target) = relocation.follow(&real(&link.with_file_name(&written))) else { continue };
        let is_concerned = relocation.moves(&link) || !target.exists();
        if is_concerned && real(&relocation.folder_after(&link).join(&written)) != target {
            job.note(Caveat::partial(format!(
                "The symlink {} has to be pointed at {}",
                relocation.destination(&link).display(),
                target.display()
            )));
        }
    }
}
