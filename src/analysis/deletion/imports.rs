//! The imports that go along with a symbol: its own, and those that only it needed.

use std::ops::Range;

use super::removal::Removal;
use crate::dialect::grammar::{Clause, Grammar, List, tokens};
use crate::dialect::syntax::Source;
use crate::workspace::lexer::Prose;
use crate::workspace::words::mentions;

/// Imports are nested this deep at most, as in `use a::{b::{c}}`. Those below stay.
const MAX_DEPTH: usize = 16;

/// `own` are the offsets at which the file imports or passes on the symbol.
/// Returns whether any import went only because nothing needs it now.
pub fn prune(removal: &mut Removal, grammar: &dyn Grammar, own: &[usize], drops_unneeded: bool) -> bool {
    let source = removal.view.code.clone();
    let own: Vec<_> = own.iter().map(|offset| removal.view.offset_in_code(*offset)).collect();
    let mut clauses = grammar.clauses(&source);
    clauses.retain(|clause| !removal.covers(clause.names.start));
    let is_unneeded = |item: &Range<usize>| {
        let Some(name) = grammar.bound_name(&source.as_str()[item.clone()]) else { return false };
        let is_outside_imports = |at: &usize| {
            !clauses.iter().any(|clause| !clause.is_export && clause.statement.contains(at))
                && source.prose_at(*at).is_none_or(|region| region.kind != Prose::Comment)
                && !source.word(*at, name.len()).is_member_access()
        };
        let mut uses = mentions(source.as_str(), name).filter(is_outside_imports).peekable();
        uses.peek().is_some() && uses.all(|at| removal.covers(at))
    };
    let (mut items, mut emptied) = (Vec::new(), Vec::<&Clause>::new());
    let mut has_dropped = false;
    for clause in &clauses {
        let mut goes = |item: &Range<usize>| {
            if own.iter().any(|offset| item.contains(offset)) {
                return true;
            }
            let is_dropped = drops_unneeded && !clause.is_export && is_unneeded(item);
            has_dropped |= is_dropped;
            is_dropped
        };
        let Some(list) = List::read(grammar, &source, clause.names.clone(), false) else { continue };
        if prune_list(grammar, &source, &list, &mut goes, &mut items, 0) {
            if clause.is_lasting {
                items.push((list.clone(), (0..list.items.len()).collect()));
            } else {
                emptied.push(clause);
            }
        }
    }
    for clause in &emptied {
        let is_in_group = |other: &Clause| other.group == clause.group;
        let all_go = emptied.iter().filter(|other| is_in_group(other)).count()
            == clauses.iter().filter(|other| is_in_group(other)).count();
        removal.statements.push(match &clause.group {
            Some(group) if all_go => group.clone(),
            _ => clause.statement.clone(),
        });
    }
    removal.items.extend(items);
    has_dropped
}

/// Returns whether all of the list goes. If only some does, that is added to `pruned`.
fn prune_list(
    grammar: &dyn Grammar,
    source: &Source,
    list: &List,
    goes: &mut dyn FnMut(&Range<usize>) -> bool,
    pruned: &mut Vec<(List, Vec<usize>)>,
    depth: usize,
) -> bool {
    let mut gone = Vec::new();
    for (index, item) in list.items.iter().enumerate() {
        let last = tokens::within(source, item.code.clone()).last();
        let is_gone = match last.filter(|last| last.text.starts_with(['{', '('])) {
            Some(inner) if depth < MAX_DEPTH => List::arguments(grammar, source, inner.start)
                .is_some_and(|inner| prune_list(grammar, source, &inner, goes, pruned, depth + 1)),
            Some(_) => false,
            None => goes(&item.code),
        };
        if is_gone {
            gone.push(index);
        }
    }
    if gone.is_empty() {
        return false;
    }
    let is_emptied = gone.len() == list.items.len();
    if !is_emptied {
        pruned.push((list.clone(), gone));
    }
    is_emptied
}
