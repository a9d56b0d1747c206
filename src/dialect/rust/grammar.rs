//! Rust's functions, calls and imports.

use std::ops::Range;

use super::syntax::Rust;
use crate::dialect::grammar::tokens::{self, Token};
use crate::dialect::grammar::{
    Clause, Grammar, List, Parameter, Receiver, Role, end_of_angles_or_token, precedes_unnumbered_member,
};
use crate::dialect::syntax::{Source, Word};
use crate::workspace::words::words;

/// Attributes by which code outside the crate's own reaches an item.
const EXPORTING_ATTRIBUTES: [&str; 9] = [
    "no_mangle",
    "export_name",
    "used",
    "wasm_bindgen",
    "pyfunction",
    "proc_macro",
    "proc_macro_derive",
    "proc_macro_attribute",
    "global_allocator",
];

/// Whether a bar at this place in an argument begins a closure.
fn begins_closure(source: &Source, item: usize, bar: usize) -> bool {
    tokens::within(source, item..bar).all(|token| ["move", "async", "&", "mut"].contains(&token.text))
}

impl Grammar for Rust {
    fn construct_end(&self, source: &Source, token: Token, item: usize, in_type: bool) -> Option<usize> {
        if token.text == "|" && begins_closure(source, item, token.start) {
            return Some(tokens::after(source, token.end()).find(|each| each.text == "|")?.end());
        }
        Some(end_of_angles_or_token(source, token, in_type))
    }

    fn parameters_at(&self, name: Word, _: bool) -> Option<usize> {
        if name.follows(&["fn"]) { tokens::parenthesis_after(name.source, name.end) } else { None }
    }

    fn parameters(&self, name: Word, list: &List) -> Vec<Parameter> {
        let read = |code: Range<usize>| {
            let last = tokens::within(name.source, code).take_while(|token| token.text != ":").last();
            match last {
                Some(token) if token.text == "self" => Parameter::new(None, Role::Receiver, false),
                Some(token) if token.text == "." => Parameter::new(None, Role::Rest, false),
                _ => Parameter::new(last.filter(Token::is_word).map(|token| token.text), Role::Plain, false),
            }
        };
        list.items.iter().map(|item| read(item.code.clone())).collect()
    }

    fn arguments_at(&self, name: Word) -> Option<usize> {
        let has_types = name.source.as_str()[name.end..].starts_with("::<");
        tokens::parenthesis_after(name.source, name.end + if has_types { "::".len() } else { 0 })
    }

    fn receiver<'a>(&self, call: Word<'a>, _: Word, parameters: &[Parameter]) -> Receiver<'a> {
        let has_receiver = parameters.first().is_some_and(|first| first.role == Role::Receiver);
        if has_receiver && !call.is_member_access() { Receiver::Passed } else { Receiver::Implied }
    }

    fn is_function_literal(&self, source: &Source, code: Range<usize>) -> bool {
        let bar = tokens::within(source, code.clone()).find(|token| token.text == "|");
        bar.is_some_and(|bar| begins_closure(source, code.start, bar.start))
    }

    fn effects(&self) -> &'static [&'static str] {
        &["await", "?", "return", "break", "continue", "![", "!{"]
    }

    fn is_handed_over(&self, name: Word) -> bool {
        let start = tokens::preamble_start(name.source, name.start, self.attribute_marks());
        let attributes =
            tokens::within(name.source, start..name.start).filter(|each| each.text.starts_with('['));
        let mut names = attributes.filter_map(|each| words(each.text).find(|word| *word != "unsafe"));
        names.any(|name| EXPORTING_ATTRIBUTES.contains(&name))
    }

    fn attribute_marks(&self) -> &'static [&'static str] {
        &["#["]
    }

    /// The numbers count only where they are laid down, or where variants are cast.
    fn numbers_later_members(&self, name: Word) -> bool {
        let source = name.source;
        let Some(body) = source.brackets_around(name.start).next() else { return false };
        let header = tokens::preamble_start(source, body.start, self.attribute_marks())..body.start;
        let inside = || tokens::within(source, body.start + 1..body.end);
        let is_laid_down =
            source.as_str()[header].contains("repr(") || inside().any(|token| token.text == "=");
        let casts_variant = |keyword: Word| {
            let last = keyword.qualifier("").map_or("", |word| word.as_str());
            let is_to_integer = keyword.after().starts_with(['i', 'u']);
            is_to_integer && (last == "self" || inside().any(|token| token.text == last))
        };
        precedes_unnumbered_member(name) && (is_laid_down || source.in_code("as").any(casts_variant))
    }

    /// Constants and statics are worked out by the compiler.
    fn initializer(&self, _: Word, _: usize) -> Option<Range<usize>> {
        None
    }

    /// The type that an `impl` is for, or the trait that it implements, when that is not merely an argument.
    fn begins_part_of_type(&self, name: Word) -> bool {
        let line = name.line().trim_start_matches("unsafe ");
        let rest = tokens::after(name.source, name.end).take_while(|token| !token.text.starts_with('{'));
        let is_subject = !rest.take_while(|token| token.text != "where").any(|token| token.text == "for");
        words(line).next() == Some("impl")
            && is_subject
            && (name.follows(&["impl", "for"]) || name.before().ends_with('>'))
    }

    fn clauses(&self, source: &Source) -> Vec<Clause> {
        let mut clauses = Vec::new();
        for keyword in source.in_code("use").filter(|keyword| !keyword.after().starts_with('<')) {
            let Some(end) = tokens::after(source, keyword.end).find(|token| token.text == ";") else {
                continue;
            };
            let line = source.line_start(keyword.start);
            let visibility =
                tokens::within(source, line..keyword.start).filter(|each| each.text == "pub").last();
            let mut start = visibility.map_or(keyword.start, |token| token.start);
            let attributes = tokens::preamble_start(source, start, self.attribute_marks());
            if source.as_str()[line..start].trim().is_empty() {
                start = tokens::within(source, attributes..start).next().map_or(start, |first| first.start);
            }
            clauses.push(Clause::new(start..end.end(), keyword.end..end.start, visibility.is_some()));
        }
        clauses
    }

    fn bound_name<'a>(&self, item: &'a str) -> Option<&'a str> {
        words(item).last().filter(|name| item.ends_with(name) && !["self", "_"].contains(name))
    }
}
