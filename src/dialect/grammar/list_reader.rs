//! Reading a list by its language's grammar.

use std::ops::Range;

use super::family::Grammar;
use super::list::{Item, List};
use super::tokens;
use crate::dialect::syntax::Source;

impl List {
    /// `open` is the offset of its bracket. `None` if it cannot be read with certainty.
    pub fn arguments(grammar: &dyn Grammar, source: &Source, open: usize) -> Option<List> {
        List::read(grammar, source, inside(source, open)?, false)
    }

    pub fn parameters(grammar: &dyn Grammar, source: &Source, open: usize) -> Option<List> {
        List::read(grammar, source, inside(source, open)?, true)
    }

    /// `has_types`: each item is a declaration up to its `=`, so that `<` is a bracket there.
    pub fn read(
        grammar: &dyn Grammar,
        source: &Source,
        inside: Range<usize>,
        has_types: bool,
    ) -> Option<List> {
        let text = source.as_str();
        let mut items = Vec::<Item>::new();
        let (mut lead, mut open) = (None, None::<Item>);
        let (mut at, mut in_type) = (inside.start, has_types);
        while let Some(token) = tokens::next(source, at).filter(|token| token.start < inside.end) {
            let is_on_same_line = !text[at..token.start].contains('\n');
            let previous_end = std::mem::replace(&mut at, token.end());
            if token.is_comment {
                let ends_line = text[at..].trim_start_matches([' ', '\t']).starts_with(['\r', '\n']);
                match (&mut open, items.last_mut()) {
                    (Some(item), _) if is_on_same_line && ends_line => item.remark = previous_end..at,
                    (Some(item), _) if is_on_same_line => (item.whole.end, item.remark) = (at, at..at),
                    (Some(_), _) => {}
                    (None, Some(last)) if is_on_same_line && ends_line && lead.is_none() => {
                        last.remark = previous_end..at;
                    }
                    (None, _) => lead = lead.or(Some(token.start)),
                }
            } else if token.text == "," {
                items.push(Item { comma: Some(token.start), remark: at..at, ..open.take()? });
                in_type = has_types;
            } else {
                let start = open.as_ref().map_or(token.start, |item| item.code.start);
                in_type &= !tokens::is_assignment(source, token);
                at = grammar.construct_end(source, token, start, in_type)?;
                let first = open.as_ref().map(|item| item.whole.start).or(lead.take()).unwrap_or(start);
                open = Some(Item { code: start..at, whole: first..at, comma: None, remark: at..at });
            }
        }
        items.extend(open);
        if at > inside.end { None } else { Some(List { inside, items }) }
    }
}

fn inside(source: &Source, open: usize) -> Option<Range<usize>> {
    let close = source.closing(open)?;
    let bytes = source.as_str().as_bytes();
    let is_pair = matches!((bytes[open], bytes.get(close)?), (b'(', b')') | (b'[', b']') | (b'{', b'}'));
    if is_pair { Some(open + 1..close) } else { None }
}
