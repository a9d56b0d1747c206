//! Finishing a rename that was begun by hand.
//!
//! The server is shown the code with the old name put back, and renames it properly. That also reaches what
//! gives no error, such as an override. What the server cannot see is then found by the errors that remain.

use std::collections::HashSet;
use std::path::Path;

use super::workbench::{Workbench, applied};
use crate::analysis::audit::{Family, Kind, Mention, Site, mentioning, mentioning_in_family};
use crate::analysis::change::cause::Cause;
use crate::analysis::change::revision::decode;
use crate::client::Feature;
use crate::client::answer::Location;
use crate::dialect::LanguageServer;
use crate::dialect::syntax::{Source, Word};
use crate::edit::Draft;
use crate::error::Result;
use crate::fate::Caveat;
use crate::session::history::Rename;
use crate::wait::Access;
use crate::workspace::lexer::Prose;
use crate::workspace::words::{is_mentioned, mentions};

pub fn finish(bench: &mut Workbench) -> Result<Vec<Rename>> {
    let mut finished = Vec::new();
    for cause in bench.causes.clone() {
        let Cause::Renamed { old, new, at, .. } = &cause else { continue };
        let rename = Rename { file: at.path.to_path_buf(), old: old.clone(), new: new.clone() };
        if finished.contains(&rename) || !bench.errors.iter().any(|error| cause.explains(error)) {
            continue;
        }
        match through_the_server(bench, &rename, at) {
            Ok(draft) => {
                bench.adopt(&draft)?;
            }
            Err(cause) if cause.is_interruption() => return Err(cause),
            // A server may refuse to rename in code that has other errors.
            Err(_) => {}
        }
        // Each round replaces a mention, so this ends.
        while let Some(draft) = at_errors(bench, &rename)? {
            bench.adopt(&draft)?;
        }
        in_macros(bench, &rename)?;
        finished.push(rename);
    }
    Ok(finished)
}

fn through_the_server(bench: &Workbench, rename: &Rename, at: &Location) -> Result<Draft> {
    let Rename { file, old, new } = rename;
    let undo = undoing(bench, rename)?;
    let mut undone = bench.mended.clone();
    undone.extend(applied(&undo));
    let Some(own) = undo.file(file) else { return Ok(Draft::default()) };
    // An earlier cure may have added lines above it.
    let declared = own.replacements().map(|(range, _)| range.start).min_by_key(|start| {
        let position = own.text.position(*start);
        (position.line.abs_diff(at.line), position.character.abs_diff(at.character))
    });
    let Some(offset) = declared.map(own.follower()) else { return Ok(Draft::default()) };
    let ask = |server: &LanguageServer| {
        let _overlay = server.show(&undone);
        let edit = server.rename(&server.open(file)?, offset, old, new)?;
        Draft::of(edit, |path| undone.get(path).and_then(|version| decode(version, path)))
    };
    let whole = bench.job.ask(file, Feature::RENAME, Access::Exclusive, ask)?;

    // Its places are those of the undone texts, and some of them are renamed already.
    let mut draft = Draft::default();
    for (path, edits) in whole.files().filter(|(path, _)| bench.session.workspace.is_source(path)) {
        let mut redo = Draft::default();
        let mut text = &edits.text;
        if let Some(own) = undo.file(path) {
            let follow = own.follower();
            for (range, _) in own.replacements() {
                redo.replace(path, &edits.text, follow(range.start)..follow(range.start) + old.len(), new)?;
            }
            text = &own.text;
        }
        let back = redo.file(path).map(|file| file.follower());
        let follow = |offset| back.as_ref().map_or(offset, |back| back(offset));
        for (range, replacement) in edits.replacements().filter(|(range, _)| !redo.touches(path, range)) {
            draft.replace(path, text, follow(range.start)..follow(range.end), replacement)?;
        }
    }
    Ok(draft)
}

/// Puts the old name back on the lines that HEAD lacks.
fn undoing(bench: &Workbench, Rename { old, new, .. }: &Rename) -> Result<Draft> {
    let mut undo = Draft::default();
    for path in bench.revisions.keys() {
        let Some(text) = bench.text(path) else { continue };
        let origin = bench.revisions.get(bench.comparison.origin(path));
        let committed = origin.and_then(|revision| decode(&revision.before, path)).unwrap_or_default();
        let lines: HashSet<_> = committed.as_str().lines().map(str::trim).collect();
        let source = Source::new(path.as_path().into(), text.clone());
        for word in source.in_code(new).filter(|word| !lines.contains(word.line().trim())) {
            undo.replace(path, &text, word.range(), old)?;
        }
    }
    Ok(undo)
}

/// Renames the mention at which each error points, if there is just one. `None` if no error has one.
fn at_errors(bench: &Workbench, Rename { old, new, .. }: &Rename) -> Result<Option<Draft>> {
    let mut draft = Draft::default();
    for same_file in bench.errors.chunk_by(|one, other| one.at.path == other.at.path) {
        let path = &same_file[0].at.path;
        let Some(text) = bench.text(path) else { continue };
        let source = Source::new(path.clone(), text.clone());
        for error in same_file {
            let span = error.at.range_in(&text);
            let mut inside = source.in_code(old).filter(|word| span.contains(&word.start));
            // An error may be about a whole expression, and then has to name what is wrong with it.
            if let (Some(word), None) = (inside.next(), inside.next())
                && (word.range() == span || error.message.contains(old.as_str()))
            {
                draft.replace(path, &text, word.range(), new)?;
            } else if let Some(at) = repeated_name(&source, span.start, old, new)
                && is_mentioned(&error.message, old)
            {
                draft.replace(path, &text, at..at + old.len(), new)?;
            }
        }
    }
    Ok(if draft.files().next().is_some() { Some(draft) } else { None })
}

/// An error in a macro's body is reported where the macro is used. So each line of a body that has the
/// old name is renamed on trial, for as long as errors quote that name.
fn in_macros(bench: &mut Workbench, Rename { file, old, new }: &Rename) -> Result<()> {
    let is_quoted = |bench: &Workbench| bench.errors.iter().any(|error| is_mentioned(&error.message, old));
    if !is_quoted(bench) {
        return Ok(());
    }
    let family = Family::of(bench.session, file);
    for path in mentioning_in_family(bench.job, bench.session, old, &family).iter().map(|source| &source.path)
    {
        let mut tried = 0;
        while let Some(text) = bench.text(path).filter(|_| is_quoted(bench)) {
            let source = Source::new(path.clone(), text.clone());
            let line_of = |word: &Word| text.position(word.start).line;
            let mut words = source.in_code(old).filter(|word| family.syntax.is_in_macro(*word));
            let Some(first) = words.find(|word| line_of(word) > tried) else { break };
            tried = line_of(&first);
            let mut draft = Draft::default();
            for word in [first].into_iter().chain(words.take_while(|word| line_of(word) == tried)) {
                draft.replace(path, &text, word.range(), new)?;
            }
            bench.adopt_if_better(&draft)?;
        }
    }
    Ok(())
}

/// Some declarations repeat their name as a string, as `T = TypeVar("T")` does. This is where the line
/// of `offset` has the old name so, if it has the new one in code.
fn repeated_name(source: &Source, offset: usize, old: &str, new: &str) -> Option<usize> {
    let line = source.line_start(offset)..source.line_end(offset);
    let mut found = mentions(&source.as_str()[line.clone()], old).map(|at| line.start + at);
    let (Some(at), None) = (found.next(), found.next()) else { return None };
    let is_in_string = source.prose_at(at).is_some_and(|region| region.kind != Prose::Comment);
    if is_in_string && source.words_in_code(line).any(|word| word.as_str() == new) { Some(at) } else { None }
}

/// The mentions of the old names that `draft` leaves on disk, other symbols aside.
pub fn old_mentions(bench: &Workbench, finished: &[Rename], draft: &Draft) -> Vec<Mention> {
    let mut found = Vec::new();
    for Rename { file, old, .. } in finished {
        let family = Family::of(bench.session, file);
        for source in mentioning(bench.job, bench.session, old, &family, Vec::new()) {
            let path: &Path = &source.path;
            let mut offsets: Vec<_> = mentions(source.as_str(), old).collect();
            offsets.retain(|at| !draft.touches(path, &(*at..at + old.len())));
            let is_code = |at: &usize| family.holds(path) && source.prose_at(*at).is_none();
            let defined = defined(bench, path, &Vec::from_iter(offsets.iter().copied().filter(is_code)));
            for at in offsets.into_iter().filter(|at| !defined.contains(at)) {
                let kind = match source.prose_at(at).map(|region| region.kind) {
                    _ if !family.holds(path) => Kind::Text,
                    Some(Prose::Comment) => Kind::Comment,
                    Some(_) => Kind::String,
                    None => Kind::Unresolved,
                };
                found
                    .push(Mention { site: Site { source: source.clone(), range: at..at + old.len() }, kind });
            }
        }
    }
    if found.iter().any(|each| each.kind == Kind::Unresolved) {
        let reason = "An old name is left in code that gives no error, and may still be a use there.";
        bench.job.note(Caveat::partial(reason.to_owned()));
    }
    found.sort_by_key(|each| each.kind);
    found
}

/// Those of `offsets` at which the file's server knows a definition.
fn defined(bench: &Workbench, file: &Path, offsets: &[usize]) -> HashSet<usize> {
    if offsets.is_empty() {
        return HashSet::new();
    }
    let ask = |server: &LanguageServer| server.definitions(&server.open(file)?, offsets);
    let definitions = bench.job.ask(file, Feature::DEFINITION, Access::Shared, ask).unwrap_or_default();
    offsets.iter().zip(definitions).filter(|(_, found)| !found.is_empty()).map(|(at, _)| *at).collect()
}
