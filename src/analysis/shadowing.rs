//! Noticing a rename that changes what a name refers to. Shadowing is no error, so diagnostics miss it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::audit::Audit;
use super::refusal::Refusal;
use super::target::Spot;
use crate::client::Feature;
use crate::client::answer::Location;
use crate::dialect::syntax::{Scope, Source, Word};
use crate::dialect::{LanguageServer, syntax_of};
use crate::edit::{Draft, FileDraft};
use crate::error::Result;
use crate::session::Job;
use crate::wait::Access;
use crate::workspace::text::Text;
use crate::workspace::words::{is_mentioned, mentions};

/// Where a symbol's uses are to be once it is renamed, by paths and offsets after the edit.
pub struct Expectation {
    new: String,
    /// The mention at which its references are asked for.
    file: PathBuf,
    offset: usize,
    /// Each use that its server listed before, from its start to the end of what replaces it.
    uses: BTreeMap<PathBuf, Vec<Range<usize>>>,
    /// All the new text, which holds uses that the server did not list before.
    written: BTreeMap<PathBuf, Vec<Range<usize>>>,
}

impl Expectation {
    /// `None` if the server cannot list references.
    pub fn of(job: &Job, at: &Location, draft: &Draft, new: &str) -> Result<Option<Expectation>> {
        job.ask(&at.path, Feature::RENAME, Access::Shared, |server| {
            if !server.offers(Feature::REFERENCES) {
                return Ok(None);
            }
            let spot = Spot::at(server, at)?;
            let listed = server.references(&spot.document, spot.offset, true)?;
            server.take_caveats();
            let mut uses = BTreeMap::new();
            for same_file in listed.chunk_by(|a, b| a.path == b.path) {
                let path = &same_file[0].path;
                let Some(text) =
                    draft.file(path).map(|file| file.text.clone()).or(Text::read(path).ok().map(Into::into))
                else {
                    continue;
                };
                let ranges = same_file.iter().map(|at| at.range_in(&text));
                uses.insert(draft.destination(path), followed(draft, path, ranges));
            }
            let written = draft.files().map(|(path, file)| (draft.destination(path), new_text(file)));
            let offset = followed(draft, &at.path, std::iter::once(spot.offset..spot.offset + 1))[0].start;
            let file = draft.destination(&at.path);
            Ok(Some(Expectation { new: new.to_owned(), file, offset, uses, written: written.collect() }))
        })
    }

    /// Call while the server of `files` sees the renamed text.
    pub fn objection(&self, server: &LanguageServer, files: &[PathBuf]) -> Result<Option<Refusal>> {
        if !files.contains(&self.file) || !server.offers(Feature::REFERENCES) {
            return Ok(None);
        }
        let document = server.open(&self.file)?;
        let rest = document.text.as_str().get(self.offset..).unwrap_or_default();
        let Some(distance) = mentions(rest, &self.new).next() else { return Ok(None) };
        let caveats = server.take_caveats();
        let listed = server.references(&document, self.offset + distance, true)?;
        server.restore_caveats(caveats);

        let shadows =
            |file: &Path, line| Ok(Some(Refusal::Shadows { new: self.new.clone(), file: file.into(), line }));
        let mut found = BTreeMap::<&Path, Vec<usize>>::new();
        for at in &listed {
            let Ok(text) = server.text_of(&at.path).map_or_else(|| Text::read(&at.path).map(Into::into), Ok)
            else {
                continue;
            };
            let offset = text.offset_of(at.start());
            let is_among = |ranges: &BTreeMap<PathBuf, Vec<Range<usize>>>| {
                ranges.get(&*at.path).is_some_and(|ranges| holds(ranges, offset))
            };
            if at.spanned() == self.new && !is_among(&self.uses) && !is_among(&self.written) {
                return shadows(&at.path, at.line);
            }
            found.entry(&at.path).or_default().push(offset);
        }
        for (file, ranges) in self.uses.iter().filter(|(file, _)| files.contains(file)) {
            let text = server.open(file)?.text;
            let offsets = found.get(file.as_path()).map_or(&[][..], Vec::as_slice);
            for range in ranges {
                let is_renamed = text.as_str().get(range.clone()) == Some(&self.new);
                if is_renamed && offsets.binary_search(&range.start).is_err() {
                    return shadows(file, text.position(range.start).line);
                }
            }
        }
        Ok(None)
    }
}

/// Whether the new name stands in code that no server reads, in a file where such code is renamed on the
/// caller's word. Nothing could tell there whether one captures the other.
pub fn unchecked_rival(
    job: &Job,
    audit: &Audit,
    rivals: &[Arc<Source>],
    new: &str,
) -> Result<Option<Refusal>> {
    for source in
        rivals.iter().filter(|source| audit.assumed.iter().any(|site| site.source.path == source.path))
    {
        let (syntax, session) = (syntax_of(&source.path), job.workspace_of(&source.path));
        let may_clash = |word: &Word| {
            syntax.may_be_turned_off(*word)
                && !syntax.is_plainly_other(&audit.declarations, *word, &session.workspace)
        };
        let offsets: Vec<_> = source.in_code(new).filter(may_clash).map(|word| word.start).collect();
        if offsets.is_empty() {
            continue;
        }
        let found = job.ask(&source.path, Feature::DEFINITION, Access::Shared, |server| {
            let found = server.definitions(&server.open(&source.path)?, &offsets);
            server.take_caveats();
            found
        })?;
        if let Some((offset, _)) = offsets.iter().zip(found).find(|(_, definitions)| definitions.is_empty()) {
            let line = source.text.position(*offset).line;
            return Ok(Some(Refusal::Shadows { new: new.to_owned(), file: source.path.to_path_buf(), line }));
        }
    }
    Ok(None)
}

/// Whether a renamed member has come to override another, or to be overridden, in a language whose servers
/// list no relatives among references. Call while the server of `files` sees the renamed text.
pub fn new_override(
    server: &LanguageServer,
    files: &[PathBuf],
    draft: &Draft,
    new: &str,
) -> Result<Option<Refusal>> {
    let is_renamed = |at: &Location| {
        let (Some(file), Some(text)) = (draft.file(&at.path), server.text_of(&at.path)) else { return false };
        holds(&new_text(file), text.offset_of(at.start()))
    };
    for file in files {
        let syntax = syntax_of(file);
        let text = server.text_of(file).or_else(|| Text::read(file).ok().map(Arc::new));
        if !syntax.relates_upwards_only() || !text.is_some_and(|text| is_mentioned(text.as_str(), new)) {
            continue;
        }
        let document = server.open(file)?;
        let source = Arc::new(Source::of(&document));
        let outline = server.outline(&document)?;
        for binding in syntax.member_bindings(&source, new) {
            let (at, member) =
                (binding.location(), syntax.declaration(source.clone(), binding.range(), &outline));
            if member.scope == Scope::Member
                && server.relatives(&member)?.iter().any(|other| is_renamed(other) != is_renamed(&at))
            {
                return Ok(Some(Refusal::Shadows { new: new.to_owned(), file: file.clone(), line: at.line }));
            }
        }
    }
    Ok(None)
}

/// `ranges` are sorted.
fn holds(ranges: &[Range<usize>], offset: usize) -> bool {
    ranges.get(ranges.partition_point(|range| range.end <= offset)).is_some_and(|range| range.start <= offset)
}

fn new_text(file: &FileDraft) -> Vec<Range<usize>> {
    file.shifts().into_iter().map(|(_, new)| new).collect()
}

fn followed(draft: &Draft, path: &Path, ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    match draft.file(path).map(|file| file.follower()) {
        Some(follow) => ranges.map(|range| follow(range.start)..follow(range.end)).collect(),
        None => ranges.collect(),
    }
}
