//! Taking an edit back out of a file that somebody has saved since.

use std::ops::Range;
use std::time::Instant;

use similar::DiffTag;

use super::splice::COMPARISON_TIME;
use crate::workspace::compare::compare;

/// Some lines of the common text, and those that take their place.
#[derive(PartialEq)]
struct Hunk<'a> {
    lines: Range<usize>,
    new: &'a [&'a [u8]],
}

/// `saved` without the change from `before` to `after`. `None` unless there is just one way to do that.
pub fn take_out(before: &[u8], after: &[u8], saved: &[u8]) -> Option<Vec<u8>> {
    let mut texts: [Vec<&[u8]>; 3] =
        [after, before, saved].map(|text| text.split_inclusive(|byte| *byte == b'\n').collect());
    let lines = merge(&texts)?;
    // A last line with no line break must not end up inside the text, where it would run into the next.
    if lines.iter().rev().skip(1).any(|line| !line.ends_with(b"\n")) {
        return None;
    }
    let downwards = lines.concat();
    // Among repeated lines a change can be placed in several ways. Comparing from the other end finds that.
    for lines in &mut texts {
        lines.reverse();
    }
    let mut upwards = merge(&texts)?;
    upwards.reverse();
    if upwards.concat() == downwards { Some(downwards) } else { None }
}

/// A three-way merge of lines.
fn merge<'a>([base, ours, theirs]: &'a [Vec<&'a [u8]>; 3]) -> Option<Vec<&'a [u8]>> {
    let mut all = hunks(base, ours);
    all.extend(hunks(base, theirs));
    all.sort_by_key(|hunk| (hunk.lines.start, hunk.lines.end));
    all.dedup();
    for pair in all.windows(2) {
        let overlap = pair[1].lines.start < pair[0].lines.end;
        // Next to lines that are only added or only dropped, order and intent are anybody's guess.
        let touch = pair[1].lines.start == pair[0].lines.end;
        if overlap || (touch && !pair.iter().any(|hunk| hunk.lines.len() == hunk.new.len())) {
            return None;
        }
    }
    let mut merged = Vec::new();
    let mut done = 0;
    for hunk in all {
        merged.extend(&base[done..hunk.lines.start]);
        merged.extend(hunk.new);
        done = hunk.lines.end;
    }
    merged.extend(&base[done..]);
    Some(merged)
}

fn hunks<'a>(base: &[&[u8]], changed: &'a [&'a [u8]]) -> Vec<Hunk<'a>> {
    let mut hunks = Vec::new();
    for operation in compare(base, changed, Some(Instant::now() + COMPARISON_TIME)) {
        let (tag, lines, new) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            hunks.push(Hunk { lines, new: &changed[new] });
        }
    }
    hunks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_taken_out_only_where_that_is_certain() {
        let cases = [
            ("a|old|b|", "a|new|b|", "mine|a|new|b|", Some("mine|a|old|b|")),
            ("old|", "new|", "new|mine|", Some("old|mine|")),
            ("old\r|b|c", "new\r|b|c", "new\r|b|mine", Some("old\r|b|mine")),
            // Saved by an editor that had not seen the edit.
            ("old|b|c|", "new|b|c|", "old|b|mine|", Some("old|b|mine|")),
            ("a|old|", "a|new|", "a|new mine|", None),
            ("a|b|c|", "a|c|", "a|mine|c|", None),
            ("old|", "new|", "new|new|", None),
            ("x|a|y|", "x|a|a|y|", "mine|a|y|", None),
            ("old", "new|", "new|mine|", None),
        ];
        let bytes = |text: &str| text.replace('|', "\n").into_bytes();
        for (before, after, saved, expected) in cases {
            assert_eq!(
                take_out(&bytes(before), &bytes(after), &bytes(saved)),
                expected.map(bytes),
                "{saved}"
            );
        }
    }
}
