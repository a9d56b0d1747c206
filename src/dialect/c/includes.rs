//! `#include` lines.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::workspace::search;

const HEADER_EXTENSIONS: [&str; 9] = ["h", "hh", "hpp", "hxx", "h++", "inc", "inl", "ipp", "def"];

pub fn is_header(path: &Path) -> bool {
    path.extension().is_some_and(|own| HEADER_EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// What follows `#include` or `#import`, if the line is one.
pub(super) fn included_by(line: &str) -> Option<&str> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    ["include_next", "include", "import"]
        .iter()
        .find_map(|word| directive.strip_prefix(word))
        .map(str::trim_start)
}

/// The file names, without folders, that a text includes. `None` for one that a macro names.
fn included_names(text: &str) -> impl Iterator<Item = Option<&str>> {
    text.lines().filter_map(included_by).map(|rest| {
        let path = rest.strip_prefix(['"', '<'])?.split(['"', '>']).next()?;
        path.rsplit('/').next()
    })
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn with_included_names(files: &[PathBuf]) -> Vec<(PathBuf, Vec<Option<String>>)> {
    search::scan(files, |path, text| {
        Some((path.to_owned(), included_names(text.as_str()).map(|name| name.map(str::to_owned)).collect()))
    })
}

/// Those of `files` that the built ones include by name, directly or through each other.
pub fn included(files: &[PathBuf], is_built: impl Fn(&Path) -> bool) -> HashSet<PathBuf> {
    let (mut reached, mut waiting): (Vec<_>, Vec<_>) =
        with_included_names(files).into_iter().partition(|(path, _)| is_built(path));
    let mut found = HashSet::new();
    while !reached.is_empty() {
        let names: HashSet<_> = reached.into_iter().flat_map(|(_, names)| names).flatten().collect();
        reached = waiting.extract_if(.., |(path, _)| names.contains(&name_of(path))).collect();
        found.extend(reached.iter().map(|(path, _)| path.clone()));
    }
    found
}

/// Those of `files` that may include one of `headers`, directly or through each other.
pub fn includers<'a>(files: &[PathBuf], headers: impl Iterator<Item = &'a PathBuf>) -> HashSet<PathBuf> {
    let mut waiting = with_included_names(files);
    let mut names: HashSet<_> = headers.map(|header| name_of(header)).collect();
    let mut found = HashSet::new();
    while !names.is_empty() {
        let includes_one = |(_, included): &mut (PathBuf, Vec<Option<String>>)| {
            included.iter().any(|name| name.as_ref().is_none_or(|name| names.contains(name)))
        };
        let reached: Vec<_> = waiting.extract_if(.., includes_one).map(|(path, _)| path).collect();
        names = reached.iter().map(|path| name_of(path)).collect();
        found.extend(reached);
    }
    found
}

/// Whether the texts differ, but only below their last `#include` and in no directive.
/// The headers that clangd has parsed then still hold, and its first push is final.
pub fn keeps_includes(old: &str, new: &str) -> bool {
    let start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let (old_rest, new_rest) = (&old.as_bytes()[start..], &new.as_bytes()[start..]);
    let common_end = old_rest.iter().rev().zip(new_rest.iter().rev()).take_while(|(a, b)| a == b).count();
    let line_start = old.as_bytes()[..start].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
    let is_plain = |text: &str, rest: &[u8]| {
        let from_change = &text[line_start..];
        !rest[..rest.len() - common_end].contains(&b'#')
            && !from_change.trim_start_matches([' ', '\t']).starts_with('#')
            && from_change.lines().all(|line| included_by(line).is_none())
    };
    old != new && is_plain(old, old_rest) && is_plain(new, new_rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_to_code_below_the_includes_keeps_them() {
        let old = "#include \"a.h\"\nint a;\n# include <b.h>\n#define B 1\nint b;\n#endif\n";
        let changes = [
            ("int b", "long b"),
            ("int a", "long a"),
            ("B 1", "B 2"),
            ("int b;", "#undef B"),
            ("b.h", "c.h"),
            ("", ""),
        ];
        assert_eq!(
            changes.map(|(from, to)| keeps_includes(old, &old.replacen(from, to, 1))),
            [true, false, false, false, false, false]
        );
    }
}
