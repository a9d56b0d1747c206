//! Astro's attribute `{name}`, which is short for `name={name}`. Its server renames both halves at once.

use std::ops::Range;

use crate::client::Lease;
use crate::client::requests::locate;
use crate::dialect::syntax::{Source, Word};
use crate::edit::{Edit, Step, TextEdit};
use crate::workspace::text::Span;

/// Whether an offset lies among the attributes of a tag, and outside their expressions.
fn is_in_tag(source: &Source, offset: usize) -> bool {
    let (text, mut depth) = (source.as_str(), 0_usize);
    for (at, mark) in text[..offset].rmatch_indices(['<', '>', '{', '}']) {
        match mark {
            _ if source.prose_at(at).is_some() => {}
            "}" => depth += 1,
            "{" if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            "<" => return text[at + 1..].starts_with(char::is_alphabetic),
            _ => return false,
        }
    }
    false
}

/// The whole of the short attribute that a word stands in, if it does.
fn short_attribute(word: Word) -> Option<Range<usize>> {
    let text = word.source.as_str();
    let before = text[..word.start].strip_suffix('{')?;
    let is_alone = before.ends_with(char::is_whitespace) && text[word.end..].starts_with('}');
    if is_alone && is_in_tag(word.source, before.len()) { Some(before.len()..word.end + 1) } else { None }
}

/// Writes out the short attributes that a rename touches, so that only the symbol's half changes.
pub fn spell_out_attributes(lease: &Lease, edit: &mut Edit, old: &str, new: &str) {
    let encoding = edit.encoding;
    for step in &mut edit.steps {
        let Step::Text { path, edits, .. } = step else { continue };
        let Some(text) = locate::file(lease, path.clone()).and_then(|file| file.text) else { continue };
        let source = Source::new(path.as_path().into(), text);
        if !source.has_extension(&["astro"]) {
            continue;
        }
        let word_of = |each: &TextEdit| {
            let range = source.text.range(each.span, encoding);
            source.word(range.start, range.len())
        };
        // A variable is declared in the file that uses it, so the edit touches it outside the tags too.
        let is_variable = edits.iter().any(|each| {
            let word = word_of(each);
            each.text.ends_with(new)
                && !word.is_member_access()
                && !is_in_tag(&source, word.start)
                && short_attribute(word).is_none()
        });
        for each in edits.iter_mut() {
            let Some(whole) = short_attribute(word_of(each)) else { continue };
            let [start, end] = [whole.start, whole.end].map(|offset| source.text.point(offset, encoding));
            each.span = Span { start, end };
            each.text = if is_variable { format!("{old}={{{new}}}") } else { format!("{new}={{{old}}}") };
        }
    }
}
