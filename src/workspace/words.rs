//! Identifiers, as far as they can be told without knowing the language.

use std::io::Write;
use std::ops::Range;

pub fn is_word_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_char(character))
        .filter(|word| word.chars().next().is_some_and(|first| !first.is_numeric()))
}

/// The word at `offset`, or ending there.
pub fn word_at(text: &str, offset: usize) -> Option<Range<usize>> {
    let start = text[..offset].trim_end_matches(is_word_char).len();
    let end = text.len() - text[offset..].trim_start_matches(is_word_char).len();
    (start < end).then_some(start..end)
}

/// The offsets at which `name` stands as a whole word.
pub fn mentions<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    memchr::memmem::find_iter(text.as_bytes(), name.as_bytes()).filter(move |at| {
        !name.is_empty()
            && !text[..*at].ends_with(is_word_char)
            && !text[at + name.len()..].starts_with(is_word_char)
    })
}

pub fn is_mentioned(text: &str, name: &str) -> bool {
    mentions(text, name).next().is_some()
}

pub fn holds_any(text: &str, parts: &[String]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

/// Where `part`, which must be a slice of `whole`, begins in it.
pub fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// At most `limit` characters of `text`, with an ellipsis if there were more.
pub fn shorten(text: &str, limit: usize) -> std::borrow::Cow<'_, str> {
    match text.len() > limit {
        true => {
            text.char_indices().nth(limit).map_or(text.into(), |(cut, _)| format!("{}…", &text[..cut]).into())
        }
        false => text.into(),
    }
}

/// Control characters, line separators, and the marks that reorder text.
pub fn acts(next: char) -> bool {
    (next.is_control() && next != '\t') || matches!(next, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with control characters spelled out so that they cannot act on a terminal.
pub fn printable(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains(acts) {
        return text.into();
    }
    text.chars()
        .map(|next| if acts(next) { next.escape_default().to_string() } else { next.to_string() })
        .collect()
}

/// As `printable`, but its lines stay lines.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Writes to standard error, which may well be closed.
pub fn tell(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{}", printable_lines(&message.to_string()));
}

/// A message of several lines as one printable line.
pub fn fold(message: &str) -> String {
    let lines: Vec<_> = message.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect();
    printable(&lines.join(" ")).into_owned()
}
