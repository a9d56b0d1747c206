//! Structures, whose initializers can give the members their values by place.

use super::syntax::C;
use crate::dialect::grammar::tokens::{self, Token};
use crate::dialect::grammar::{Construction, List};
use crate::dialect::syntax::{Source, Word};

/// Initializers are read this deep. Those below count as unnamed.
const MAX_DEPTH: usize = 16;

fn word_of<'a>(source: &'a Source, token: Token) -> Word<'a> {
    source.word(token.start, token.text.len())
}

/// The tag of the structure around a member, and the type or variable that is declared along with that.
pub fn holders(member: Word<'_>) -> Vec<Word<'_>> {
    let source = member.source;
    let Some(body) = source.brackets_around(member.start).next() else { return Vec::new() };
    let before = source.code_before(body.start);
    let header = before.rfind([';', '{', '}']).map_or(0, |at| at + 1)..before.len();
    let keyword = source.words_in_code(header).filter(|word| word.as_str() == "struct").last();
    let is_function = before.ends_with(')') && !before.ends_with("))");
    let Some(keyword) = keyword.filter(|_| source.as_str()[body.start..].starts_with('{') && !is_function)
    else {
        return Vec::new();
    };
    [keyword.end, body.end + 1].into_iter().filter_map(|offset| name_at(source, offset)).collect()
}

/// The name that comes next, after any attributes.
fn name_at(source: &Source, offset: usize) -> Option<Word<'_>> {
    let is_attribute = |token: &Token| {
        token.text.starts_with(['(', '[']) || (token.is_word() && word_of(source, *token).has_arguments())
    };
    let next = tokens::after(source, offset).find(|token| !is_attribute(token))?;
    if next.is_word() { Some(word_of(source, next)) } else { None }
}

pub fn fillings(holder: Word<'_>) -> Vec<Construction<'_>> {
    let source = holder.source;
    let is_defined = holder.follows(&["struct"]) && holder.after().starts_with(['{', ':']);
    if is_defined || holder.after().starts_with(['*', ':']) {
        return Vec::new();
    }
    // In C++ a bare list can stand for a parameter or an element of this type, wherever one is passed.
    let is_passed = holder.before().ends_with('<') || holder.bracket().is_some_and(|(mark, _)| mark == '(');
    if is_passed && !source.has_extension(&["c", "h"]) {
        return vec![Construction::Possible];
    }
    if holder.after().starts_with('&') {
        return Vec::new();
    }
    let mut statement: Vec<_> =
        tokens::after(source, holder.end).take_while(|token| ![";", "}"].contains(&token.text)).collect();
    // A literal is `(Type){ ... }`. Any other bracket that closes ends a parameter or a cast.
    if let Some(close) = statement.iter().position(|token| token.text == ")") {
        let is_literal = statement[..close].iter().all(|token| token.text.starts_with('['));
        statement.truncate(if is_literal { close + 2 } else { close });
    }
    let is_function = statement.get(1).is_some_and(|second| second.text.starts_with('('));
    let mut lists = statement.iter().filter(|token| token.text.starts_with('{'));
    let is_filled = if is_function {
        lists.next().is_some_and(|body| body.text.contains("return {"))
    } else {
        lists.any(|list| has_unnamed_value(source, list.start, 0))
    };
    if is_filled {
        return vec![Construction::Call];
    }
    let mut heirs = if is_function { Vec::new() } else { holders(holder) };
    if heirs.is_empty() && holder.line().starts_with("typedef ") {
        heirs.extend(statement.iter().rfind(|token| token.is_word()).map(|token| word_of(source, *token)));
    }
    heirs.into_iter().map(Construction::Heir).collect()
}

/// `{0}` has none, since it means the same for any members.
fn has_unnamed_value(source: &Source, open: usize, depth: usize) -> bool {
    let Some(list) = List::arguments(&C, source, open).filter(|_| depth < MAX_DEPTH) else { return true };
    list.items.iter().any(|item| {
        let code = &source.as_str()[item.code.clone()];
        match tokens::within(source, item.code.clone()).last().filter(|last| last.text.starts_with('{')) {
            Some(inner) => has_unnamed_value(source, inner.start, depth + 1),
            None => !code.starts_with(['.', '[']) && (code != "0" || list.items.len() > 1),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_without_names_fill_a_structure() {
        let cases = [
            ("struct P a = {1, 2};", "filled"),
            ("P all[] = { {.x = 1}, [3] = {2} };", "filled"),
            ("f((P){1}, 2);", "filled"),
            ("P a = {0}, b = {.x = 1}; int c[] = {1};", ""),
            ("P *a[] = {b, c};", ""),
            ("void f(P a) { g(); }", ""),
            ("P make(void) { g(); }", ""),
            ("struct P { int x; };", ""),
            ("typedef struct P Q;", "Q"),
            ("struct __attribute__((packed)) a { P b; } __attribute__((unused));", "a"),
            ("struct a f(void) { P b; }", ""),
            ("typedef struct line { P from; } Line;", "line Line"),
        ];
        for (text, expected) in cases {
            let source = Source::example("a.c", text);
            let describe = |each: Construction| match each {
                Construction::Heir(heir) => heir.as_str().to_owned(),
                _ => "filled".to_owned(),
            };
            let found = fillings(source.in_code("P").next().unwrap());
            assert_eq!(found.into_iter().map(describe).collect::<Vec<_>>().join(" "), expected, "{text}");
        }
    }
}
