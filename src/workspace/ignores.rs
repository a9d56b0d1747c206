//! Patterns in the syntax of `.gitignore`, and which of several files of them decides.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::text::{MAX_FILE_BYTES, read_bytes};

/// The named classes that git knows inside brackets, as far as they occur in file names.
const NAMED_CLASSES: [(&str, &str); 8] = [
    ("[:alnum:]", "a-zA-Z0-9"),
    ("[:alpha:]", "a-zA-Z"),
    ("[:blank:]", " \t"),
    ("[:digit:]", "0-9"),
    ("[:lower:]", "a-z"),
    ("[:space:]", " \t\n\r"),
    ("[:upper:]", "A-Z"),
    ("[:xdigit:]", "0-9a-fA-F"),
];

/// A chain of pattern files, the innermost first. The first that has a matching pattern decides.
#[derive(Clone, Default)]
pub struct Ignores(Option<Arc<(Gitignore, Ignores)>>);

impl Ignores {
    /// These rules, overridden by the patterns in `text`, which are relative to `folder`.
    pub fn with(&self, folder: &Path, text: &str, ignore_case: bool) -> Ignores {
        let mut builder = GitignoreBuilder::new(folder);
        builder.allow_unclosed_class(false);
        let _ = builder.case_insensitive(ignore_case);
        for line in text.lines() {
            // Like git, skip the lines that are not patterns.
            let _ = builder.add_line(None, &as_glob(line));
        }
        match builder.build() {
            Ok(rules) if !rules.is_empty() => Ignores(Some(Arc::new((rules, self.clone())))),
            _ => self.clone(),
        }
    }

    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let mut chain = self;
        while let Some((rules, outer)) = chain.0.as_deref() {
            match rules.matched(path, is_folder) {
                ignore::Match::None => chain = outer,
                decided => return decided.is_ignore(),
            }
        }
        false
    }
}

/// One of git's small files. As for git, one that cannot be read says nothing.
pub fn read_or_empty(file: &Path) -> String {
    let bytes = read_bytes(file, MAX_FILE_BYTES).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
}

/// Whether the patterns hide a whole folder, as those do that tools put in their caches and virtualenvs.
pub fn hides_everything(text: &str) -> bool {
    text.lines().any(|line| line == "*") && !text.lines().any(|line| line.starts_with('!'))
}

/// Respells one of git's patterns for globset, to which braces are alternatives, and which knows neither
/// escapes nor named classes inside brackets.
fn as_glob(pattern: &str) -> String {
    let mut glob = String::new();
    let mut rest = pattern.chars();
    while let Some(next) = rest.next() {
        if matches!(next, '{' | '}') {
            glob.push('\\');
        }
        glob.push(next);
        match next {
            '\\' => glob.extend(rest.next()),
            '[' => copy_class(&mut rest, &mut glob),
            _ => {}
        }
    }
    glob
}

/// Copies what follows an opening bracket, up to and with the closing one.
fn copy_class(rest: &mut std::str::Chars, glob: &mut String) {
    if rest.as_str().starts_with(['!', '^']) {
        glob.extend(rest.next());
    }
    if rest.as_str().starts_with(']') {
        glob.extend(rest.next());
    }
    loop {
        let text = rest.as_str();
        if let Some((name, ranges)) = NAMED_CLASSES.iter().find(|(name, _)| text.starts_with(name)) {
            glob.push_str(ranges);
            *rest = text[name.len()..].chars();
            continue;
        }
        match rest.next() {
            Some('\\') => glob.extend(rest.next()),
            Some(']') => return glob.push(']'),
            Some(other) => glob.push(other),
            None => return,
        }
    }
}
