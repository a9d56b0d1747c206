//! The head of a declaration, cut from its source, since few servers put one in their outlines.
//!
//! It runs from the start of the name's line to the body. A bracket opens the body if the declaration ends
//! where that bracket is closed. Any other is part of the head, however many lines it takes.

use std::ops::Range;

use crate::client::answer::Symbol;
use crate::dialect::syntax::Source;
use crate::printing::shorten;
use crate::workspace::lexer::Prose;
use crate::workspace::words::is_word_char;

const MAX_CHARACTERS: usize = 200;
const MAX_VALUE_CHARACTERS: usize = 80;
/// Without these bounds, the symbols of a minified line would take quadratic time.
const MAX_BYTES_BEFORE: usize = 200;
const MAX_BYTES_AFTER: usize = 8000;

/// On one line, without comments.
pub fn signature(source: &Source, symbol: &Symbol) -> String {
    let mut head = head(source, symbol);
    let text = &source.as_str()[head.clone()];
    let is_function = symbol.is_callable() || text.trim_end().ends_with("=>");
    let rest = source.as_str().get(head.end..source.text.offset_of(symbol.extent.end)).unwrap_or_default();
    let mut is_cut =
        !is_function && text.contains(" =") && rest.starts_with(['\r', '\n']) && !rest.trim().is_empty();
    let mut limit = MAX_CHARACTERS;
    if !is_function && !symbol.is_type() {
        limit = MAX_VALUE_CHARACTERS;
        if let Some(line_end) = text.find(['\r', '\n']) {
            head.end = head.start + line_end;
            is_cut = true;
        }
    }
    let mut line = on_one_line(source, head);
    if is_cut && !line.ends_with('…') {
        line.push('…');
    }
    shorten(&line, limit).into_owned()
}

/// The part of the source that `signature` shows.
pub fn head(source: &Source, symbol: &Symbol) -> Range<usize> {
    let offset = |position| source.text.offset_of(position);
    let name = offset(symbol.at.start());
    let whole = offset(symbol.extent.start).min(name)..offset(symbol.extent.end);
    // Some servers give only the name's range for the whole.
    let known_end = if symbol.extent.end > symbol.at.end() { Some(whole.end) } else { None };
    start(source, name, whole.start)..end(source, name, known_end)
}

fn start(source: &Source, name: usize, whole: usize) -> usize {
    let text = source.as_str();
    let earliest = text.floor_char_boundary(name.saturating_sub(MAX_BYTES_BEFORE));
    let line = text[earliest..name].rfind(['\r', '\n']).map_or(earliest, |at| earliest + at + 1);
    if whole <= line {
        return line;
    }
    // What stands before it on its line may be its keywords, or another declaration.
    let marks = text[line..whole].rmatch_indices(['{', '}', '(', ';', ',']).map(|(at, _)| line + at);
    marks.filter(|at| source.prose_at(*at).is_none()).map(|at| at + 1).next().unwrap_or(line)
}

fn end(source: &Source, name: usize, known_end: Option<usize>) -> usize {
    let text = source.as_str();
    let last = known_end.unwrap_or(text.len()).min(text.floor_char_boundary(name + MAX_BYTES_AFTER));
    let opens_body = |close: usize| match known_end {
        Some(end) => {
            text.get(close + 1..end).is_none_or(|rest| rest.trim().trim_matches([';', ',']).is_empty())
        }
        None => text[name..close].contains(['\r', '\n']),
    };
    let (mut at, mut angles, mut previous) = (name, 0_usize, b' ');
    let mut is_in_value = false;
    while at < last {
        if let Some(region) = source.prose_at(at) {
            at = region.range.end;
            if region.kind == Prose::String {
                previous = b'"';
            }
            continue;
        }
        let byte = text.as_bytes()[at];
        match byte {
            b'{' if source.closing(at).is_some_and(opens_body) => return at,
            b'(' | b'[' | b'{' => at = source.closing(at).unwrap_or(at),
            b'<' if !is_in_value || !text[..at].ends_with([' ', '<']) => angles += 1,
            b'>' if previous != b'=' && previous != b'-' => angles = angles.saturating_sub(1),
            b'=' if angles == 0 => is_in_value = true,
            b')' | b']' | b'}' | b';' => return at,
            b',' if known_end.is_none() && angles == 0 => return at,
            b'\r' | b'\n' if angles == 0 && !b",=|\\".contains(&previous) => return at,
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            previous = byte;
        }
        at += 1;
    }
    last.max(name)
}

fn on_one_line(source: &Source, range: Range<usize>) -> String {
    let mut line = String::new();
    let (mut has_gap, mut has_break) = (false, false);
    for (offset, next) in source.as_str()[range.clone()].char_indices() {
        let prose = source.prose_at(range.start + offset).map(|region| region.kind);
        if next.is_whitespace() || prose == Some(Prose::Comment) {
            has_gap = true;
            has_break |= next == '\n' || next == '\r';
            continue;
        }
        if has_break && matches!(next, ')' | ']' | '>') {
            line.truncate(line.trim_end_matches(',').len());
        } else if has_break && parts_members(source, range.start + offset, &line) {
            line.push_str("; ");
        } else if has_gap && !line.is_empty() && !(has_break && line.ends_with(['(', '[', '<'])) {
            line.push(' ');
        }
        (has_gap, has_break) = (false, false);
        line.push(next);
    }
    if line.ends_with('=') {
        return line + " …";
    }
    line.trim_end_matches([':', ',', ' ']).to_owned()
}

/// Whether only a line break stands between the member at `offset` and the one that ends `line`.
fn parts_members(source: &Source, offset: usize, line: &str) -> bool {
    let next = source.word(offset, 0);
    line.ends_with(|last| is_word_char(last) || ")]>}\"'".contains(last))
        && next.after().starts_with(is_word_char)
        && next.bracket().is_some_and(|(bracket, _)| bracket == '{')
        && line.contains('{')
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The declaration is what stands between `«` and `»`, and its name is `it`.
    fn signature_in(file: &str, kind: &str, marked: &str) -> String {
        let whole = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
        let source = Source::example(file, &marked.replace(['«', '»'], ""));
        let at = source.in_code("it").next().unwrap().location();
        let extent = source.text.position(whole.start)..source.text.position(whole.end);
        signature(&source, &Symbol { kind: kind.into(), extent, at: at.clone(), ..Symbol::of_file(&at) })
    }

    #[test]
    fn a_head_ends_where_the_body_begins() {
        let cases = [
            (
                "a.py",
                "«@cache\ndef it(\n  a: int,  # (why\n  b={},\n) -> T:\n  pass»",
                "def it(a: int, b={}) -> T",
            ),
            ("a.ts", "«function it(): { a: 1 } {\r\n  f();\r\n}»", "function it(): { a: 1 }"),
            ("a.ts", "«function it<\n  T,\n>(a: T) { return a; }»", "function it<T>(a: T)"),
            ("a.ts", "«function it(a: {\n  b: B\n  c: C\n}) {}»", "function it(a: { b: B; c: C })"),
            ("a.ts", "class Bill { «it() {}» }", "it()"),
            (
                "a.go",
                "«func (p *P) it(a interface{}) struct{} {\n}»",
                "func (p *P) it(a interface{}) struct{}",
            ),
            (
                "a.rs",
                "/// Doc.\n«pub fn it<T>(a: T) -> Vec<T>\nwhere T: Copy {}»",
                "pub fn it<T>(a: T) -> Vec<T>",
            ),
            ("a.c", "«int it(void)»; /* é */", "int it(void)"),
        ];
        for (file, marked, expected) in cases {
            assert_eq!(signature_in(file, "function", marked), expected);
        }
    }

    #[test]
    fn a_value_shows_no_more_than_its_first_line() {
        let cases = [
            ("a.py", "«it» = [\n  1,\n]\nx = 2", "it = […"),
            ("a.py", "«it»: int = 1 << 3  # Eight\nx = 2", "it: int = 1 << 3"),
            ("a.ts", "export const «it = {\n  a: 1,\n}»;", "export const it = …"),
            ("a.ts", "const «it = (\n  a: A,\n) => {\n}»;", "const it = (a: A) =>"),
            ("a.ts", "«type it =\n  | A\n  | B»", "type it = …"),
            ("a.ts", "«type it = A\n  | B»", "type it = A…"),
            ("a.ts", "enum E { a, «it», b }", "it"),
        ];
        for (file, marked, expected) in cases {
            assert_eq!(signature_in(file, "variable", marked), expected);
        }
    }
}
