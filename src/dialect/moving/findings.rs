//! The places that a move concerns, and what is to be done at each.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use crate::dialect::syntax::{Source, Word};
use crate::workspace::lexer::Prose;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It must read like this after the move, as it may do already.
    Becomes(String),
    /// It must read like this if it is what it seems to be, which cannot be told.
    MayBecome(String),
    /// It may have to change, and only a person can tell how.
    Unclear,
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

    /// Takes items out of a list, with their commas. The only comments that go are their `remark_of`.
    pub fn remove_items(
        &mut self,
        source: &Arc<Source>,
        items: &[Range<usize>],
        goes: impl Fn(usize) -> bool,
    ) {
        if has_comments(source, items) {
            for item in (0..items.len()).filter(|index| goes(*index)).map(|index| &items[index]) {
                let end = with_comma(source, item) + remark_of(source, item).len();
                let spaces = source.as_str()[end..].bytes().take_while(|next| *next == b' ').count();
                self.remove(source, item.start..end + spaces);
            }
            return;
        }
        let last_kept = (0..items.len()).rfind(|index| !goes(*index));
        for index in (0..last_kept.unwrap_or(0)).filter(|index| goes(*index)) {
            self.replace(source, items[index].start..items[index + 1].start, "");
        }
        let Some(last) = items.last() else { return };
        match last_kept {
            Some(kept) if kept + 1 == items.len() => {}
            Some(kept) => self.replace(source, items[kept].end..last.end, ""),
            None => self.replace(source, items[0].start..with_comma(source, last), ""),
        }
    }
}

/// Where an item ends together with its comma.
fn with_comma(source: &Source, item: &Range<usize>) -> usize {
    let rest = source.as_str()[item.end..].trim_start().strip_prefix(',');
    rest.map_or(item.end, |rest| source.as_str().len() - rest.len())
}

/// Whether comments stand among the items of a list.
pub fn has_comments(source: &Source, items: &[Range<usize>]) -> bool {
    let has_one =
        |pair: &[Range<usize>]| (pair[0].end..pair[1].start).any(|at| source.prose_at(at).is_some());
    items.windows(2).any(has_one) || items.last().is_some_and(|last| !remark_of(source, last).is_empty())
}

/// The comment after an item that has a line to itself, with the space before that. It may be empty.
pub fn remark_of<'a>(source: &'a Source, item: &Range<usize>) -> &'a str {
    let (text, end) = (source.as_str(), with_comma(source, item));
    let rest = &text[end..source.line_end(end)];
    let comment = source.prose_at(end + rest.len() - rest.trim_start().len());
    let is_remark =
        comment.is_some_and(|region| region.kind == Prose::Comment && region.range.end == end + rest.len());
    let is_alone = text[source.line_start(item.start)..item.start].trim().is_empty();
    if is_remark && is_alone { rest } else { "" }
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
