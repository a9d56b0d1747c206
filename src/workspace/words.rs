//! Identifiers, as far as they can be told without knowing the language.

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
    if start < end { Some(start..end) } else { None }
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
