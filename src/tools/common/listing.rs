//! Source and locations for a model, which pays for each character.

use std::path::Path;

use super::view::{View, counted};
use crate::analysis::folding::Fold;
use crate::analysis::within::Placed;
use crate::client::answer::Location;
use crate::printing::{fold, printable, shorten};

const MAX_LINE_CHARACTERS: usize = 2000;

/// A text for each location, which begins with a line break unless its line has been given already.
///
/// A path heads its lines. A line names the symbol around it, or is indented if that is the one above.
pub fn entries<'a>(locations: impl IntoIterator<Item = &'a Placed>, view: &View) -> Vec<String> {
    let mut entries = Vec::new();
    let mut previous: Option<&Placed> = None;
    for each in locations {
        let above = previous.replace(each).filter(|above| above.at.path == each.at.path);
        if above.is_some_and(|above| above.at.line == each.at.line) {
            entries.push(String::new());
            continue;
        }
        let heading = if above.is_none() { format!("\n{}", view.path(&each.at.path)) } else { String::new() };
        let line = each.at.line;
        let place = match each.within.name() {
            Some(_) if above.is_some_and(|above| above.within == each.within) => format!(" {line}"),
            Some(name) => format!("{line} in {}", fold(&shorten(name, 80))),
            None => line.to_string(),
        };
        entries.push(format!("{heading}\n{place}{}", view.source_line(": ", &each.at)));
    }
    entries
}

/// Keeps the order otherwise.
pub fn put_tests_last<T>(items: &mut [T], view: &View, path: impl Fn(&T) -> &Path) {
    items.sort_by_cached_key(|item| view.is_test_file(path(item)));
}

/// The lines of a source that are not folded, with their numbers. A folded body leaves an ellipsis.
pub fn unfolded_lines(at: &Location, text: &str, folds: &[Fold]) -> Vec<(usize, String)> {
    let mut lines = Vec::<(usize, String)>::new();
    let mut folds = folds.iter().peekable();
    for (line, number) in text.lines().zip(at.line..) {
        folds.next_if(|fold| fold.end_line < number);
        match (folds.peek(), lines.last_mut()) {
            (Some(fold), Some((_, above))) if fold.line == number && fold.is_body => above.push_str(" …"),
            (Some(fold), _) if fold.line <= number => {}
            _ => lines.push((number, line.to_owned())),
        }
    }
    lines
}

/// A line of the source that lies `at`, after a line break.
pub fn numbered(at: &Location, number: usize, line: &str) -> String {
    let width = at.end_line.to_string().len();
    format!("\n{number:width$} {}", printable(&shorten(line, MAX_LINE_CHARACTERS)))
}

/// What to say of the files for which `within` is unknown, if there are any.
pub fn unplaced_remark(files: usize) -> Option<String> {
    if files == 0 {
        return None;
    }
    Some(format!("{} gave no outline in time, so the symbols there go unnamed", counted(files, "file")))
}

/// Each remark on a line of its own, below the text.
pub fn with_remarks(mut text: String, remarks: impl IntoIterator<Item = String>) -> String {
    for remark in remarks {
        text += &format!("\n{remark}.");
    }
    text
}
