//! The pieces of a text that could be paths, and how a path is spelled anew.

use std::ops::Range;
use std::path::Path;

use crate::dialect::moving::path_from;
use crate::workspace::words::{is_word_char, offset_in};

pub const QUOTES: [char; 3] = ['"', '\'', '`'];

/// No system takes a longer one.
const LONGEST_PATH: usize = 4096;

pub fn is_path_char(character: char) -> bool {
    is_word_char(character) || "./-@+~".contains(character)
}

/// The runs of characters that are usual in paths, without a full stop that ends a sentence.
pub fn plain(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.split(|next| !is_path_char(next)).filter(|run| !run.is_empty()).map(|run| {
        let is_sentence = run.strip_suffix('.').is_some_and(|rest| rest.ends_with(is_word_char));
        let start = offset_in(text, run);
        start..start + run.len() - usize::from(is_sentence)
    })
}

/// What stands between two quotes on a line and is no `plain` run, as a path with a space or a bracket.
pub fn quoted(text: &str) -> impl Iterator<Item = Range<usize>> {
    let pieces = text.split(|next| QUOTES.contains(&next) || next == '\n');
    pieces.filter_map(|piece| {
        let start = offset_in(text, piece);
        let quote = text[..start].chars().next_back().filter(|last| QUOTES.contains(last))?;
        let is_closed = text[start + piece.len()..].starts_with(quote);
        let is_unusual = piece.len() < LONGEST_PATH && !piece.chars().all(is_path_char);
        if is_closed && is_unusual { Some(start..start + piece.len()) } else { None }
    })
}

/// Whether a function or a variable of this name is likely to take a path, as `readDir` and `DATA_PATH` are.
pub fn speaks_of_paths(name: &str) -> bool {
    let name = name.to_lowercase();
    let name = name.trim_end_matches("sync").trim_end_matches("all").trim_end_matches("buf");
    let name = name.trim_end_matches(['s', '_']);
    let endings = ["path", "dir", "directory", "folder", "root", "file", "glob", "walk"];
    ["join", "resolve", "open", "static"].contains(&name)
        || endings.iter().any(|ending| name.ends_with(ending))
}

pub fn is_explicit(written: &str) -> bool {
    matches!(written.split('/').next(), Some("." | ".."))
}

/// The way from `folder` to `target`, in the style of `written`.
pub fn respell(written: &str, folder: &Path, target: &Path) -> String {
    let mut path = path_from(folder, target);
    if path.is_empty() {
        path.push('.');
    }
    if written.starts_with('/') {
        path.insert(0, '/');
    } else if is_explicit(written) && !is_explicit(&path) {
        path.insert_str(0, "./");
    }
    if written.ends_with('/') {
        path.push('/');
    }
    path
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;
    use crate::workspace::paths::normalized;

    #[test]
    fn paths_are_cut_out_of_prose_and_patterns() {
        let text = "See a/b.md. [x](../c.md#top) \"src/**/*.ts\" '[id]/my page.css' ..";
        let cut =
            |ranges: Vec<Range<usize>>| ranges.into_iter().map(|at| &text[at]).collect::<Vec<_>>().join("|");
        assert_eq!(cut(plain(text).collect()), "See|a/b.md|x|../c.md|top|src/|/|.ts|id|/my|page.css|..");
        assert_eq!(cut(quoted(text).collect()), "src/**/*.ts|[id]/my page.css");
    }

    #[test]
    fn a_new_path_keeps_the_style_of_the_old() {
        let spelled = |written, target: &str| respell(written, Path::new("/w/a"), Path::new(target));
        assert_eq!(spelled("../x", "/w/a/b/x"), "./b/x");
        assert_eq!(spelled("x.c", "/w/a/b/x.c"), "b/x.c");
        assert_eq!(spelled("./x/", "/w/y"), "../y/");
        assert_eq!(spelled("/x", "/w/a/y"), "/y");
        assert_eq!(spelled("./x", "/w/a/.hidden"), "./.hidden");
        assert_eq!(spelled("..", "/w/a"), ".");
    }

    #[test]
    fn a_new_path_leads_to_its_target() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut path = || -> PathBuf {
            let depth = random.usize(0..4);
            ["/"].into_iter().chain((0..depth).map(|_| ["a", "b", ".c"][random.usize(0..3)])).collect()
        };
        for _ in 0..500 {
            let (folder, target) = (path(), path());
            for written in ["./x", "x", "../x/"] {
                assert_eq!(normalized(&folder.join(respell(written, &folder, &target))), target);
            }
        }
    }
}
