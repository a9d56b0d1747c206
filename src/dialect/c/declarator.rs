//! Declarations that put the type before the name, as those of C, C++ and Java do.

use std::ops::Range;

use crate::dialect::grammar::tokens::{self, Token, is_name_char};
use crate::dialect::grammar::{Parameter, Role};
use crate::dialect::syntax::Source;

/// The keywords after which an expression stands.
const BEFORE_EXPRESSIONS: &str =
    "return else do case new throw sizeof co_return co_await co_yield assert yield not and or delete";

/// The words that are no parameter's name, though they may end its declaration.
const TYPE_WORDS: &str = "char short int long float double signed unsigned bool void const volatile restrict";

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|each| each == word)
}

/// Where the line around an offset begins, or the first of those that it continues.
pub(super) fn logical_line_start(source: &Source, offset: usize) -> usize {
    let mut start = source.line_start(offset);
    loop {
        let before = &source.as_str()[..start];
        match ["\\\n", "\\\r\n", "\\\r"].iter().find_map(|ending| before.strip_suffix(ending)) {
            Some(above) => start = source.line_start(above.len()),
            None => return start,
        }
    }
}

fn is_in_directive(source: &Source, offset: usize) -> bool {
    source.as_str()[logical_line_start(source, offset)..].trim_start().starts_with('#')
}

/// Whether a type stands before an offset, as opposed to the start of a statement or a part of an expression.
pub fn follows_type(source: &Source, offset: usize) -> bool {
    let (mut end, mut has_word, mut angles) = (offset, false, 0_usize);
    loop {
        let before = source.code_before(end);
        let word = &before[before.trim_end_matches(is_name_char).len()..];
        let Some(last) = before.chars().next_back() else { return has_word };
        if is_in_directive(source, before.len()) {
            return has_word && !is_in_directive(source, offset) || (end == offset && word == "define");
        }
        if !word.is_empty() {
            if is_among(BEFORE_EXPRESSIONS, word) {
                return false;
            }
            // No expression has two words in a row.
            if angles == 0 && source.as_str()[end..].starts_with(|next| is_name_char(next) || next == '(') {
                return true;
            }
            (end, has_word) = (before.len() - word.len(), true);
            continue;
        }
        end = before.len() - last.len_utf8();
        match last {
            '>' if !before.ends_with("->") => angles += 1,
            '<' if angles > 0 => angles -= 1,
            ',' | '?' if angles > 0 => {}
            '*' | '&' => {}
            '.' if has_word => {}
            ']' if before.ends_with("[]") => end -= 1,
            ':' if before.ends_with("::") => end -= 1,
            ':' => return has_word && source.word(end, 0).follows(&["public", "protected", "private"]),
            ';' | '{' | '}' => return has_word && angles == 0,
            // The end of an attribute on a line of its own.
            ')' | ']' => {
                return has_word && angles == 0 && source.as_str()[end + 1..].starts_with(['\r', '\n']);
            }
            _ => return false,
        }
    }
}

pub fn parameter(source: &Source, code: Range<usize>) -> Parameter {
    let all: Vec<_> = tokens::within(source, code.clone()).collect();
    let equals = all.iter().position(|token| tokens::is_assignment(source, *token));
    let mut head = all[..equals.unwrap_or(all.len())].to_vec();
    while head.pop_if(|last| last.text.starts_with('[')).is_some() {}
    let is_pointer = |token: &&Token| {
        token.text.strip_prefix('(').is_some_and(|inner| inner.trim_start().starts_with(['*', '&', '^']))
    };
    let name = match (head.iter().find(is_pointer), &head[..]) {
        (Some(pointer), _) => pointer.text.rsplit(|mark| !is_name_char(mark)).find(|word| !word.is_empty()),
        (None, [first, _]) if ["const", "struct", "enum", "union"].contains(&first.text) => None,
        (None, [.., before, last]) if last.is_word() && before.text != ":" => Some(last.text),
        (None, _) => None,
    };
    let name = name.filter(|name| !is_among(TYPE_WORDS, name));
    let role = match name {
        _ if &source.as_str()[code] == "void" => Role::Nothing,
        _ if head.iter().any(|token| source.as_str()[token.start..].starts_with("...")) => Role::Rest,
        Some("this") => Role::Receiver,
        _ => Role::Plain,
    };
    Parameter::new(name, role, equals.is_some())
}
