//! Changing lists in place.
//!
//! What must hold: an item that stays where it is keeps its bytes, and one that moves takes along its
//! comments and the changes inside it. So a list must be rewritten before the lists around it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::list::{Item, List};

/// An item of a list as it is to be.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// The item of this index, with text around its code.
    Old {
        index: usize,
        prefix: String,
        suffix: String,
    },
    New(String),
}

impl Entry {
    pub fn old(index: usize) -> Entry {
        Entry::Old { index, prefix: String::new(), suffix: String::new() }
    }

    pub fn index(&self) -> Option<usize> {
        match self {
            Entry::Old { index, .. } => Some(*index),
            Entry::New(_) => None,
        }
    }
}

/// The replacements in one text.
pub struct Rewrite<'a> {
    text: &'a str,
    /// By start and end.
    replacements: BTreeMap<(usize, usize), String>,
}

type Replacement = (Range<usize>, String);

impl<'a> Rewrite<'a> {
    pub fn new(text: &'a str) -> Rewrite<'a> {
        Rewrite { text, replacements: BTreeMap::new() }
    }

    /// It takes the place of the replacements inside `range`.
    pub fn replace(&mut self, range: Range<usize>, new: &str) {
        let inner: Vec<_> = self.inside(&range).map(|(place, _)| *place).collect();
        for place in inner {
            self.replacements.remove(&place);
        }
        self.replacements.entry((range.start, range.end)).or_default().push_str(new);
    }

    /// In order. None touches the next.
    pub fn finish(self) -> Vec<Replacement> {
        let mut all = Vec::<Replacement>::new();
        for ((start, end), new) in self.replacements {
            match all.last_mut() {
                Some((last, text)) if start <= last.end => {
                    last.end = last.end.max(end);
                    text.push_str(&new);
                }
                _ => all.push((start..end, new)),
            }
        }
        all
    }

    /// Items that `entries` lacks are removed. It may not both lack some and have new ones, unless all
    /// are new.
    pub fn arrange(&mut self, list: &List, entries: &[Entry]) {
        let mut slots: Vec<_> = entries.iter().filter_map(Entry::index).collect();
        slots.sort_unstable();
        let mut changes = Vec::new();
        let (mut new, mut free) = (Vec::new(), slots.iter());
        let separator = self.separator(list);
        // A comment on a line with several items speaks of that line, and stays.
        let owns_remark =
            |index: &usize| list.items[*index].remark.is_empty() || !self.shares_line(list, *index);
        let remarks_can_move = slots.iter().all(owns_remark);
        for entry in entries {
            let (index, prefix, suffix) = match entry {
                Entry::Old { index, prefix, suffix } => (*index, prefix, suffix),
                Entry::New(text) => {
                    new.push(text.as_str());
                    continue;
                }
            };
            let Some(slot) = free.next() else { break };
            let (place, item) = (&list.items[*slot], &list.items[index]);
            for text in new.drain(..) {
                changes.push((place.whole.start..place.whole.start, format!("{text},{separator}")));
            }
            if *slot == index {
                changes.push((item.code.start..item.code.start, prefix.clone()));
                changes.push((item.code.end..item.code.end, suffix.clone()));
                continue;
            }
            let (lead, tail) = (item.whole.start..item.code.start, item.code.end..item.whole.end);
            let moved = [&self.text[lead], prefix, &self.copy(&item.code), suffix, &self.text[tail]];
            changes.push((place.whole.clone(), moved.concat()));
            if remarks_can_move {
                changes.push(self.moved_remark(item, place));
            }
        }
        match list.items.last() {
            None => changes.push((list.inside.start..list.inside.start, new.join(", "))),
            Some(_) if slots.is_empty() => changes.push((list.inside.clone(), new.join(", "))),
            Some(last) => {
                changes.extend(appended(last, &new, separator));
                let gone = self.removals(list, &slots);
                changes.extend(gone.into_iter().map(|range| (range, String::new())));
            }
        }
        for (range, text) in changes {
            if !range.is_empty() || !text.is_empty() {
                self.replace(range, &text);
            }
        }
    }

    fn inside(&self, range: &Range<usize>) -> impl Iterator<Item = (&(usize, usize), &String)> {
        let end = range.end;
        self.replacements.range((range.start + 1, 0)..).take_while(move |((start, _), _)| *start < end)
    }

    fn copy(&self, range: &Range<usize>) -> String {
        let (mut copy, mut done) = (String::new(), range.start);
        for ((start, end), new) in self.inside(range) {
            copy.push_str(self.text.get(done..*start).unwrap_or_default());
            copy.push_str(new);
            done = *end;
        }
        copy + self.text.get(done..range.end).unwrap_or_default()
    }

    fn ends_line(&self, item: &Item) -> bool {
        self.text[item.remark.end..].trim_start_matches([' ', '\t']).starts_with(['\r', '\n'])
    }

    /// Whether the item before it ends on the line where it begins.
    fn shares_line(&self, list: &List, index: usize) -> bool {
        index > 0 && !self.text[list.items[index - 1].whole.end..list.items[index].whole.start].contains('\n')
    }

    /// A comment that comes to stand before more code gets a line break.
    fn moved_remark(&self, item: &Item, place: &Item) -> Replacement {
        let remark = &self.text[item.remark.clone()];
        if remark.is_empty() || self.ends_line(place) {
            return (place.remark.clone(), remark.to_owned());
        }
        let spaces = |rest: &str| rest.len() - rest.trim_start_matches([' ', '\t']).len();
        let below = &self.text[item.remark.end..];
        let line_break = &below[spaces(below)..below.len() - below.trim_start().len()];
        let end = place.remark.end + spaces(&self.text[place.remark.end..]);
        (place.remark.start..end, format!("{remark}{line_break}"))
    }

    /// `kept` is sorted. A comment goes with an item, unless one that stays is on the same line.
    fn removals(&self, list: &List, kept: &[usize]) -> Vec<Range<usize>> {
        let items = &list.items;
        let (Some(last_kept), Some(last)) = (kept.last().copied(), items.last()) else { return Vec::new() };
        let is_kept = |index: &usize| kept.binary_search(index).is_ok();
        let kept_on_line = |index: usize| {
            (0..index).rev().take_while(|earlier| self.shares_line(list, earlier + 1)).find(is_kept)
        };
        let mut ranges = Vec::new();
        for index in (0..last_kept).filter(|index| !is_kept(index)) {
            ranges.push(match kept_on_line(index) {
                Some(earlier) if !items[index].remark.is_empty() => {
                    items[earlier].remark.end..items[index].remark.start
                }
                _ => items[index].whole.start..items[index + 1].whole.start,
            });
        }
        if last_kept + 1 == items.len() {
            return ranges;
        }
        let new_last = &items[last_kept];
        if let (Some(comma), None) = (new_last.comma, last.comma) {
            ranges.push(comma..comma + 1);
        }
        // A comment that ends a line must keep its line break, unless the removed item leaves one.
        let needs_break = !new_last.remark.is_empty() && !self.ends_line(last);
        let start = if needs_break { items[last_kept + 1].whole.start } else { new_last.remark.end };
        let shares_remark = kept_on_line(items.len() - 1).is_some();
        ranges.push(start..if shares_remark { last.remark.start } else { last.remark.end });
        ranges
    }

    /// What follows a comma: a line break and indentation if each item has its own line, and else a space.
    fn separator(&self, list: &List) -> &'a str {
        let gap_before = |item: &Item| {
            let before = &self.text[list.inside.start..item.whole.start];
            &before[before.trim_end_matches([' ', '\t', '\r', '\n', '\\']).len()..]
        };
        let telling = if list.items.len() > 1 { &list.items[1..] } else { &list.items[..] };
        match telling.last() {
            Some(last) if telling.iter().all(|item| gap_before(item).contains('\n')) => gap_before(last),
            _ => " ",
        }
    }
}

fn appended(last: &Item, new: &[&str], separator: &str) -> Vec<Replacement> {
    if new.is_empty() {
        return Vec::new();
    }
    let joined = format!("{separator}{}", new.join(&format!(",{separator}")));
    let own_end = last.comma.map_or(last.whole.end, |comma| comma + 1);
    let end = if separator.contains('\n') { last.remark.end } else { own_end };
    match last.comma {
        Some(_) => vec![(end..end, joined + ",")],
        None => vec![(own_end..own_end, ",".to_owned()), (end..end, joined)],
    }
}
