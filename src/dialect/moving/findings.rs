//! The places that a move concerns, and what is to be done at each.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use crate::dialect::syntax::{Source, Word};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It must read like this after the move, as it may do already.
    Becomes(String),
    /// It must read like this if it is what it seems to be, which cannot be told.
    MayBecome(String),
    /// It names what moves, but nothing depends on it.
    Prose,
}

pub struct Finding {
    pub source: Arc<Source>,
    pub range: Range<usize>,
    pub verdict: Verdict,
}

/// Of two findings that overlap, the earlier one stands.
#[derive(Default)]
pub struct Findings {
    pub places: Vec<Finding>,
    /// New files, with their texts.
    pub created: Vec<(PathBuf, String)>,
}

impl Findings {
    pub fn add(&mut self, source: &Arc<Source>, range: Range<usize>, verdict: Verdict) {
        self.places.push(Finding { source: source.clone(), range, verdict });
    }

    pub fn replace(&mut self, source: &Arc<Source>, range: Range<usize>, new: impl Into<String>) {
        self.add(source, range, Verdict::Becomes(new.into()));
    }

    pub fn insert(&mut self, source: &Arc<Source>, offset: usize, new: impl Into<String>) {
        self.replace(source, offset..offset, new);
    }

    /// Adds a line below the one that holds `offset`.
    pub fn insert_below(&mut self, source: &Arc<Source>, offset: usize, line: &str) {
        self.insert(source, source.line_end(offset), format!("{}{line}", source.text.line_break()));
    }

    /// Removes the lines too, if nothing else is on them.
    pub fn remove(&mut self, source: &Arc<Source>, range: Range<usize>) {
        let text = source.as_str();
        let (start, end) = (source.line_start(range.start), source.line_end(range.end));
        if text[start..range.start].trim().is_empty() && text[range.end..end].trim().is_empty() {
            let line_break = if text[end..].starts_with("\r\n") { 2 } else { 1 };
            self.replace(source, start..text.len().min(end + line_break), "");
        } else {
            self.replace(source, range, "");
        }
    }

    /// Takes items out of a list, with their commas.
    pub fn remove_items(
        &mut self,
        source: &Arc<Source>,
        items: &[Range<usize>],
        goes: impl Fn(usize) -> bool,
    ) {
        let last_kept = (0..items.len()).rfind(|index| !goes(*index));
        for index in (0..last_kept.unwrap_or(0)).filter(|index| goes(*index)) {
            self.replace(source, items[index].start..items[index + 1].start, "");
        }
        let Some(last) = items.last() else { return };
        match last_kept {
            Some(kept) if kept + 1 == items.len() => {}
            Some(kept) => self.replace(source, items[kept].end..last.end, ""),
            None => {
                let rest = source.as_str()[last.end..].trim_start().strip_prefix(',');
                let end = rest.map_or(last.end, |rest| source.as_str().len() - rest.len());
                self.replace(source, items[0].start..end, "");
            }
        }
    }
}

/// The uses of an imported `name`, if all can be changed to `new` without a look at scopes: each is followed
/// by a dot, so that none declares a namesake, and `new` is not in use.
pub fn qualifying_uses<'a>(
    source: &'a Source,
    name: &'a str,
    new: &str,
    is_import: impl Fn(usize) -> bool,
) -> Option<Vec<Word<'a>>> {
    let uses: Vec<_> =
        source.in_code(name).filter(|word| !word.is_member_access() && !is_import(word.start)).collect();
    let is_taken = source.in_code(new).any(|word| !word.is_member_access());
    if is_taken || uses.iter().any(|word| !word.after().starts_with('.')) { None } else { Some(uses) }
}
