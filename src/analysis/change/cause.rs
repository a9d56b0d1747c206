//! What a change did, in the terms of its author: the one cause behind many errors.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::revision::{Hunk, Origins, Revisions, changed_tokens, decode};
use crate::client::Feature;
use crate::client::answer::{Diagnostic, Location, Symbol};
use crate::dialect::import_name;
use crate::dialect::syntax::Source;
use crate::printing::fold;
use crate::session::Job;
use crate::wait::Access;
use crate::workspace::paths;
use crate::workspace::text::Text;
use crate::workspace::words::{is_mentioned, word_at, words};

#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Cause {
    Renamed {
        old: String,
        new: String,
        at: Location,
        /// Other declarations of it have yet to follow.
        #[serde(skip)]
        leaves_overloads: bool,
    },
    Moved {
        #[serde(serialize_with = "paths::serialize")]
        from: PathBuf,
        #[serde(serialize_with = "paths::serialize")]
        to: PathBuf,
    },
    Signature {
        name: String,
        signature: String,
        at: Location,
    },
    Removed {
        name: String,
        #[serde(serialize_with = "paths::serialize")]
        from: PathBuf,
    },
    Deleted {
        #[serde(serialize_with = "paths::serialize")]
        path: PathBuf,
    },
}

impl Cause {
    pub fn explains(&self, error: &Diagnostic) -> bool {
        let quotes =
            |name: &str| is_mentioned(&error.message, name) || is_mentioned(&error.at.spanned(), name);
        let imports = |file: &Path| {
            let name = import_name(file);
            quotes(&name) && is_mentioned(&error.at.text, &name)
        };
        match self {
            Cause::Renamed { old, new, at, leaves_overloads } => {
                // What implements an interface is told that it lacks the new name.
                let lacks_new = is_mentioned(&error.message, new) && !is_mentioned(&error.at.text, new);
                // The old name still resolves, so these errors are about a lone declaration or an argument.
                let is_torn = (error.at.path == at.path && error.at.line == at.line)
                    || is_mentioned(&error.at.text, old);
                quotes(old) || lacks_new || (*leaves_overloads && is_torn)
            }
            Cause::Moved { from, to } => imports(from) || (*error.at.path == **to && quotes_a_path(error)),
            Cause::Signature { name, .. } => quotes(name) || is_mentioned(&error.at.text, name),
            Cause::Removed { name, from } => *error.at.path != **from && quotes(name),
            Cause::Deleted { path } => imports(path),
        }
    }
}

/// Whether it is about a relative import.
fn quotes_a_path(error: &Diagnostic) -> bool {
    error.at.spanned().trim_start_matches(['"', '\'']).starts_with('.')
}

/// What in `revisions` may lie behind these errors, the most telling first. The later state is the disk's.
pub fn find(job: &Job, revisions: &Revisions, origins: &Origins, errors: &[&Diagnostic]) -> Vec<Cause> {
    let mut causes: Vec<_> =
        origins.iter().map(|(to, from)| Cause::Moved { from: from.clone(), to: to.clone() }).collect();
    if errors.is_empty() {
        return causes;
    }
    let quoted: HashSet<_> =
        errors.iter().flat_map(|each| words(&each.message).chain(words(&each.at.text))).collect();
    let mut vaguer = Vec::new();
    for (file, revision) in revisions {
        let origin = origins.get(file).and_then(|origin| revisions.get(origin)).unwrap_or(revision);
        let Some(before) = decode(&origin.before, file) else { continue };
        let Some(after) = decode(&revision.after, file) else {
            if !origins.values().any(|origin| origin == file) {
                vaguer.push(Cause::Deleted { path: file.clone() });
            }
            continue;
        };
        let edit = FileChange::new(file, before, after);
        if edit.hunks.is_empty() {
            continue;
        }
        // A file is opened under its own name only.
        let outline = outline_of(job, &paths::real(file));
        causes.extend(edit.renames(&outline));
        vaguer.extend(edit.signatures(&outline, &quoted));
        vaguer.extend(edit.removals(errors));
    }
    causes.extend(vaguer);
    causes
}

/// The old and the new name of each rename.
pub fn renamed(causes: &[Cause]) -> Vec<(String, String)> {
    let names = |cause: &Cause| match cause {
        Cause::Renamed { old, new, .. } => Some((old.clone(), new.clone())),
        _ => None,
    };
    causes.iter().filter_map(names).collect()
}

/// Without one, errors are told without their cause. That makes no answer less certain.
pub fn outline_of(job: &Job, file: &Path) -> Vec<Symbol> {
    let earlier = job.cover(());
    let outline =
        job.ask(file, Feature::OUTLINE, Access::Shared, |server| server.outline(&server.open(file)?));
    let _ = job.cover(());
    job.accept(earlier);
    outline.unwrap_or_default()
}

/// One file's change.
struct FileChange {
    before: Source,
    after: Source,
    hunks: Vec<Hunk>,
}

impl FileChange {
    fn new(file: &Path, before: Arc<Text>, after: Arc<Text>) -> FileChange {
        let hunks = changed_tokens(before.as_str(), after.as_str());
        FileChange { before: Source::new(file.into(), before), after: Source::new(file.into(), after), hunks }
    }

    /// Declarations whose name stands where another word stood.
    fn renames(&self, outline: &[Symbol]) -> Vec<Cause> {
        let mut renames = Vec::new();
        for symbol in outline {
            let (new, start) = (symbol.bare_name(), self.after.text.offset_of(symbol.at.start()));
            let Some(hunk) = self.hunks.iter().find(|hunk| hunk.new.contains(&start)) else { continue };
            let place = match &self.before.as_str()[hunk.old.clone()] {
                "" => continue,
                _ if hunk.new.start == start => hunk.old.start,
                gone if hunk.new.end == start + new.len() => {
                    hunk.old.start + gone.floor_char_boundary(gone.len() - 1)
                }
                _ => continue,
            };
            let word = word_at(self.before.as_str(), place).filter(|word| word.contains(&place));
            let Some(old) = word.map(|word| &self.before.as_str()[word]) else { continue };
            let is_namesake = |other: &&Symbol| other.bare_name() == old && other.parents == symbol.parents;
            let namesakes: Vec<_> = outline.iter().filter(is_namesake).collect();
            let is_overload = |other: &&Symbol| symbol.is_callable() && self.is_overload(other, place);
            if self.before.prose_at(place).is_none() && namesakes.iter().all(is_overload) {
                renames.push(Cause::Renamed {
                    old: old.to_owned(),
                    new: new.to_owned(),
                    at: symbol.at.clone(),
                    leaves_overloads: !namesakes.is_empty(),
                });
            }
        }
        renames
    }

    /// Whether the change has left this function alone, and the old text's word at `place` declared it too.
    /// A call would not follow the same keyword.
    fn is_overload(&self, function: &Symbol, place: usize) -> bool {
        let start = self.after.text.offset_of(function.at.start());
        let place = word_at(self.before.as_str(), place).map_or(place, |word| word.start);
        let [keyword, other] = [(&self.after, start), (&self.before, place)]
            .map(|(source, at)| source.as_str()[source.line_start(at)..at].split_whitespace().last());
        function.is_callable() && keyword == other && !self.hunks.iter().any(|hunk| hunk.new.contains(&start))
    }

    /// Functions that kept their name, and have a change in their parameters or on the rest of that line.
    fn signatures(&self, outline: &[Symbol], quoted: &HashSet<&str>) -> Vec<Cause> {
        let text = self.after.as_str();
        let mut found = Vec::new();
        for symbol in
            outline.iter().filter(|symbol| symbol.is_callable() && quoted.contains(symbol.bare_name()))
        {
            let start = self.after.text.offset_of(symbol.at.start());
            let open = text[start..self.after.line_end(start)].find('(').map(|at| start + at);
            let Some(close) = open.and_then(|open| self.after.closing(open)) else { continue };
            let rest = &text[close..self.after.line_end(close)];
            let end = close + rest.split(" {").next().unwrap_or(rest).trim_end_matches([':', ';', ' ']).len();
            let mut touching = self.hunks.iter().filter(|hunk| hunk.new.start <= end && start < hunk.new.end);
            if touching.next().is_some_and(|first| first.new.start > start) {
                let (name, signature) = (symbol.bare_name().to_owned(), fold(&text[start..end]));
                found.push(Cause::Signature { name, signature, at: symbol.at.clone() });
            }
        }
        found
    }

    /// Names at which errors point, and that the file's code has lost.
    fn removals(&self, errors: &[&Diagnostic]) -> Vec<Cause> {
        let mut names: Vec<_> = errors.iter().map(|each| each.at.spanned()).collect();
        names.sort_unstable();
        names.dedup();
        names.retain(|name| {
            words(name).eq([name.as_str()])
                && self.before.in_code(name).next().is_some()
                && self.after.in_code(name).next().is_none()
        });
        names.into_iter().map(|name| Cause::Removed { name, from: self.after.path.to_path_buf() }).collect()
    }
}
