//! Applying text edits to one file, keeping every byte that they do not mean to change.

use std::borrow::Cow;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::DiffTag;

use super::steps::TextEdit;
use crate::workspace::compare::compare;
use crate::workspace::text::{Encoding, Text};
use crate::workspace::words::is_word_char;

/// After this the comparison gets coarser, but stays right.
pub const COMPARISON_TIME: Duration = Duration::from_millis(500);

type Replacement<'a> = (Range<usize>, Cow<'a, str>);

/// The new bytes and the number of changes, or why the edits cannot apply.
pub fn splice(text: &Text, edits: &[TextEdit], encoding: Encoding) -> Result<(Vec<u8>, usize), String> {
    let (replacements, changes) = replacements(text, edits, encoding)?;
    Ok((text.splice(&replacements), changes))
}

/// The edits as sorted, disjoint ranges of the text, and the number of changes.
pub fn replacements<'a>(
    text: &Text,
    edits: &'a [TextEdit],
    encoding: Encoding,
) -> Result<(Vec<Replacement<'a>>, usize), String> {
    let whole = text.as_str();
    let mut ranges = Vec::with_capacity(edits.len());
    for edit in edits {
        let line = edit.span.start.line as usize + 1;
        if edit.span.end < edit.span.start {
            return Err(format!("an edit on line {line} ends before it starts"));
        }
        // One line further is how servers say "at the end" of a file with no final line break.
        if line > text.line_count() + 1 {
            return Err(format!("an edit on line {line} lies past the end of the file"));
        }
        ranges.push((text.range(edit.span, encoding), edit.text.as_str()));
    }
    // Stable, because inserts at one place keep their order.
    ranges.sort_by_key(|(range, _)| (range.start, range.end));
    ranges.dedup_by(|next, last| next == last && !next.0.is_empty());
    if let Some(pair) = ranges.windows(2).find(|pair| pair[1].0.start < pair[0].0.end) {
        return Err(format!("two edits overlap on line {}", text.position(pair[1].0.start).line));
    }

    let line_break = text.line_break();
    let give_up = Instant::now() + COMPARISON_TIME;
    let (mut replacements, mut changes) = (Vec::<Replacement>::with_capacity(ranges.len()), 0);
    for (range, new) in ranges {
        let old = &whole[range.clone()];
        let new = if range.start == 0 && text.has_bom() { new.trim_start_matches('\u{feff}') } else { new };
        let before = replacements.len();
        let covers_file = range.len() == whole.len() && old.contains('\n');
        if covers_file || old.contains(['\r', '\n', char::REPLACEMENT_CHARACTER]) {
            narrow(range.start, old, new, give_up, &mut replacements);
        } else if old != new {
            replacements.push((range, new.into()));
        }
        changes += (replacements.len() - before).min(if covers_file { usize::MAX } else { 1 });
    }
    // A file without line breaks has no style to keep.
    for (_, new) in
        replacements.iter_mut().filter(|(_, new)| text.line_count() > 1 && new.contains(['\r', '\n']))
    {
        *new = tokens(new).map(|token| if is_line_break(token) { line_break } else { token }).collect();
    }
    Ok((replacements, changes))
}

fn is_line_break(token: &str) -> bool {
    token.starts_with(['\r', '\n'])
}

/// Words, line breaks and single other characters.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = match text.chars().next()? {
            '\r' if text.starts_with("\r\n") => 2,
            first if is_word_char(first) => text.len() - text.trim_start_matches(is_word_char).len(),
            first => first.len_utf8(),
        };
        let token;
        (token, text) = text.split_at(length);
        Some(token)
    })
}

/// Some servers replace a whole file to change one word. Replacing only what differs keeps the
/// line breaks and invalid bytes that their copy of the text has lost.
fn narrow<'a>(
    start: usize,
    old: &str,
    new: &'a str,
    give_up: Instant,
    replacements: &mut Vec<Replacement<'a>>,
) {
    fn split(text: &str) -> (Vec<&str>, Vec<usize>) {
        let keys = tokens(text).map(|token| if is_line_break(token) { "\n" } else { token }).collect();
        let ends = tokens(text).scan(0, |end, token| {
            *end += token.len();
            Some(*end)
        });
        (keys, [0].into_iter().chain(ends).collect())
    }
    let ((old_keys, old_offsets), (new_keys, new_offsets)) = (split(old), split(new));
    for operation in compare(&old_keys, &new_keys, Some(give_up)) {
        let (tag, gone, added) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            let range = start + old_offsets[gone.start]..start + old_offsets[gone.end];
            replacements.push((range, new[new_offsets[added.start]..new_offsets[added.end]].into()));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::workspace::text::Span;
    use crate::workspace::text::tests::{ENCODINGS, random_string};

    #[test]
    fn agrees_with_a_naive_splice() {
        let mut random = fastrand::Rng::with_seed(3);
        for round in 0..3000 {
            let line_break = ["\n", "\r\n", "\r"][round % 3];
            let encoding = ENCODINGS[random.usize(..3)];
            let bom = if random.bool() { "\u{feff}" } else { "" };
            let old = random_string(&mut random, &["a", "bc", "é", "😀", " ", line_break], 30) + line_break;
            let text = Text::decode(format!("{bom}{old}").into_bytes(), Path::new("x")).unwrap();
            let mut cuts: Vec<_> =
                (0..=old.len()).filter(|at| old.is_char_boundary(*at) && random.u8(..4) == 0).collect();
            cuts.retain(|at| !(old[..*at].ends_with('\r') && old[*at..].starts_with('\n')));
            let (mut expected, mut edits) = (old.clone(), Vec::new());
            for pair in cuts.as_chunks::<2>().0.iter().rev() {
                let range = pair[0]..pair[random.usize(..2)];
                let new = random_string(&mut random, &["a", "x", "日", " ", "\n"], 4);
                expected.replace_range(range.clone(), &new.replace('\n', line_break));
                let span =
                    Span { start: text.point(range.start, encoding), end: text.point(range.end, encoding) };
                edits.push(TextEdit { span, text: new });
            }
            random.shuffle(&mut edits);
            let (bytes, _) = splice(&text, &edits, encoding).unwrap();
            assert_eq!(String::from_utf8(bytes).unwrap(), format!("{bom}{expected}"), "{old:?} {edits:?}");
        }
    }

    #[test]
    fn replacing_a_whole_file_keeps_its_odd_bytes() {
        let text = Text::decode(b"\xef\xbb\xbfold \xe9 old\r\nb\nold\r\n".to_vec(), Path::new("x")).unwrap();
        let span = Span { start: Default::default(), end: text.point(text.as_str().len(), Encoding::Utf16) };
        let edit = TextEdit { span, text: "\u{feff}new \u{fffd} new\nb\nnew\n".into() };
        assert_eq!(
            splice(&text, &[edit], Encoding::Utf16),
            Ok((b"\xef\xbb\xbfnew \xe9 new\r\nb\nnew\r\n".to_vec(), 3))
        );
    }
}
