//! The paths in a text that lead to what moves, or that lead from it.
//!
//! A path is tried from its own file's folder, and then from each folder above, since programs and build
//! files often run there. It is updated only if it leads to something that exists and stands where a
//! program reads it. One that merely ends like the moved file, or whose starting point is in doubt, is
//! unresolved.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::tokens::{self, QUOTES, is_explicit, respell};
use crate::dialect::moving::{Findings, Moving, Relocation, Verdict, stem};
use crate::dialect::syntax::{Source, Word};
use crate::dialect::{import_name, moving_of};
use crate::workspace::lexer::Prose;
use crate::workspace::paths::normalized;

/// What a piece of text is to the programs that read its file.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// It is read from its own file's folder, if it leads anywhere from there.
    Anchored,
    /// A string or a word of its own, which may be read from any folder.
    Value,
    /// Part of a longer string, such as a message or a command.
    Phrase,
    Prose,
}

struct Reader<'a> {
    relocation: &'a Relocation<'a>,
    source: &'a Source,
    moving: &'static dyn Moving,
}

/// Where a path leads.
struct Lead<'a> {
    /// The folder that it is read from.
    base: &'a Path,
    before: PathBuf,
    after: PathBuf,
}

pub fn audit(relocation: &Relocation, source: &Arc<Source>, findings: &mut Findings) {
    let is_moved = relocation.moves(&source.path);
    let reader = Reader { relocation, source, moving: moving_of(&source.path) };
    let (text, names) = (source.as_str(), [stem(relocation.from), import_name(relocation.from)]);
    let quoted = tokens::quoted(text).map(|range| (range, true));
    for (range, must_exist) in quoted.chain(tokens::plain(text).map(|range| (range, false))) {
        let word = source.word(range.start, range.len());
        let written = word.as_str();
        if !(is_moved || is_explicit(written) || names.iter().any(|name| written.contains(name))) {
            continue;
        }
        if let Some(verdict) = reader.place_of(word).and_then(|place| reader.judge(word, place, must_exist)) {
            findings.add(source, range, verdict);
        }
    }
}

impl Reader<'_> {
    /// `None` for what is no path.
    fn place_of(&self, word: Word) -> Option<Place> {
        let (text, written) = (self.source.as_str(), word.as_str());
        let (before, after) = (&text[..word.start], &text[word.end..]);
        if written.chars().all(|next| next == '/') || written.starts_with("//") {
            return None;
        }
        if self.source.is_document() {
            let is_definition = before.ends_with("]: ") && word.line().starts_with('[');
            let is_link = ["](", "src=\"", "href=\"", ":: "].iter().any(|mark| before.ends_with(mark));
            return Some(if is_link || is_definition { Place::Anchored } else { Place::Prose });
        }
        let region = word.prose().map(|region| region.kind);
        let begins_value = before.ends_with(QUOTES) || (written.starts_with('/') && before.ends_with('}'));
        if self.moving.has_bare_paths() {
            if region == Some(Prose::Comment) || word.line().starts_with("# ") {
                return Some(Place::Prose);
            }
            return Some(if self.moving.is_anchored(word) { Place::Anchored } else { Place::Value });
        }
        if region.is_none() && !begins_value && !(is_explicit(written) && written.contains('/')) {
            return None;
        }
        Some(match region {
            _ if self.moving.is_anchored(word) => Place::Anchored,
            Some(Prose::Comment) => Place::Prose,
            _ if begins_value && !after.starts_with(char::is_whitespace) => Place::Value,
            _ => Place::Phrase,
        })
    }

    fn judge(&self, word: Word, place: Place, must_exist: bool) -> Option<Verdict> {
        let written = word.as_str();
        // A word such as `build`, or a lone dot, is seldom a path, whatever it happens to lead to.
        let is_mere_word = !written.contains(['/', '.']) || written.chars().all(|next| "./".contains(next));
        let is_known_path =
            place == Place::Anchored && (!self.moving.has_bare_paths() || self.source.is_document());
        if is_mere_word && !is_known_path && !self.is_whole_setting(word) {
            return None;
        }
        let Some(lead) = self.lead(written, place) else {
            return if must_exist { None } else { self.judge_dead_end(word, place, is_known_path) };
        };
        let is_beside = Some(lead.base) == self.source.path.parent();
        let is_target_moved = lead.before != lead.after;
        if place == Place::Prose {
            return if is_target_moved { Some(Verdict::Prose) } else { None };
        }
        // Only a module's path leads to a file without naming it in full, and that is read from beside it.
        let is_anchored = place == Place::Anchored || (is_explicit(written) && !lead.before.exists());
        let base = if is_beside && (is_anchored || !is_target_moved) {
            self.relocation.folder_after(&self.source.path)
        } else {
            self.relocation.destination(lead.base)
        };
        if normalized(&base.join(written.trim_start_matches('/'))) == lead.after {
            return Some(Verdict::Becomes(written.to_owned()));
        }
        let new = respell(written, &base, &lead.after);
        let is_plain = match place {
            Place::Phrase if !is_target_moved => return None,
            Place::Phrase if !written.contains('/') => return Some(Verdict::Prose),
            Place::Phrase => false,
            _ if is_mere_word => is_known_path,
            _ if is_beside => is_anchored || is_target_moved,
            _ => written.trim_start_matches('/').contains('/') || written.starts_with('/'),
        };
        Some(if is_plain { Verdict::Becomes(new) } else { Verdict::MayBecome(new) })
    }

    /// Whether it is a whole quoted value in a file of settings, and not a key or a project's name.
    fn is_whole_setting(&self, word: Word) -> bool {
        let text = self.source.as_str();
        let after = text[word.end..].strip_prefix(QUOTES);
        self.moving.has_bare_paths()
            && !self.source.is_document()
            && text[..word.start].ends_with(QUOTES)
            && after.is_some_and(|rest| !rest.trim_start().starts_with(':'))
            && !text[..word.start].trim_end_matches(['"', '\'', ' ', ':', '=']).ends_with("name")
    }

    fn lead(&self, written: &str, place: Place) -> Option<Lead<'_>> {
        let is_beside_only =
            place == Place::Anchored && is_explicit(written) && !self.moving.has_bare_paths();
        let bases = self.relocation.folders_above(&self.source.path);
        bases.take(if is_beside_only { 1 } else { usize::MAX }).find_map(|base| {
            let before = normalized(&base.join(written.trim_start_matches('/')));
            let after = self.moving.follow(&before, self.relocation)?;
            Some(Lead { base, before, after })
        })
    }

    /// For a path that leads to nothing from any folder that we know of.
    fn judge_dead_end(&self, word: Word, place: Place, is_known_path: bool) -> Option<Verdict> {
        let written = word.as_str();
        if is_known_path && is_explicit(written) {
            // It may be built later, or be the fixed start of a pattern.
            let target = self.relocation.destination(&normalized(&self.source.path.parent()?.join(written)));
            let folder = self.relocation.folder_after(&self.source.path);
            let still_leads_there = normalized(&folder.join(written)) == target;
            let new = if still_leads_there { written.to_owned() } else { respell(written, &folder, &target) };
            return Some(Verdict::Becomes(new));
        }
        let new = self.with_new_ending(written)?;
        Some(match place {
            Place::Anchored | Place::Value if !self.source.is_document() => Verdict::MayBecome(new),
            _ => Verdict::Prose,
        })
    }

    /// What a path becomes if it leads, from some folder, to what moves or to what is built from that.
    fn with_new_ending(&self, written: &str) -> Option<String> {
        let Relocation { from, to, .. } = *self.relocation;
        let parts: Vec<_> = written.split('/').collect();
        let (mut old, mut new) = (from.to_owned(), to.to_owned());
        let last = if from.is_dir() {
            let continues = |at: usize| at + 1 < parts.len() && from.join(parts[at + 1..].join("/")).exists();
            (0..parts.len())
                .find(|at| from.ends_with(parts[*at]) && !parts[*at].is_empty() && continues(*at))?
        } else {
            let name = parts.last()?;
            let extension = name.strip_prefix(&stem(from)).and_then(|rest| rest.strip_prefix('.'));
            if let Some(extension) = extension
                && self.moving.has_bare_paths()
                && moving_of(from).products().contains(&extension)
            {
                old.set_file_name(name);
                new.set_file_name(format!("{}.{extension}", stem(to)));
            }
            parts.len() - 1
        };
        let own_parts = old.iter().rev();
        let shared = parts[..=last].iter().rev().zip(own_parts).take_while(|(a, b)| *b == **a).count();
        if shared == 0 {
            return None;
        }
        let middle = respell("", old.ancestors().nth(shared)?, &new);
        Some([&parts[..=last][..last + 1 - shared], &[&middle], &parts[last + 1..]].concat().join("/"))
    }
}
