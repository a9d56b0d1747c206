//! Paths with a part that is left open, as in `src/*.c` or `./locales/${name}.json`. They lead to a file
//! without spelling its name, and may cease to once it has moved.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::tokens::{self, QUOTES, is_path_char};
use crate::config::catalogue::CATALOGUE;
use crate::config::marker::glob;
use crate::dialect::moving::{Findings, Relocation, Verdict};
use crate::dialect::moving_of;
use crate::dialect::syntax::Source;
use crate::workspace::lexer::Prose;
use crate::workspace::paths::normalized;

struct Pattern {
    /// Of what is spelled before the first open part.
    start: Range<usize>,
    /// The rest, as a glob.
    rest: String,
    /// A program fills in a name, so that it finds the file by no other.
    is_computed: bool,
}

/// `files` are those that move.
pub fn audit(relocation: &Relocation, files: &[PathBuf], findings: &mut Findings) {
    for source in relocation.near_folder() {
        if source.is_document() || relocation.moves(&source.path) {
            continue;
        }
        for pattern in tokens::plain(source.as_str()).filter_map(|run| Pattern::read(&source, run)) {
            if let Some(verdict) = pattern.judge(relocation, files, &source) {
                findings.add(&source, pattern.start, verdict);
            }
        }
    }
}

/// The text after the placeholder that it begins with.
fn after_placeholder(text: &str) -> Option<&str> {
    if let Some(inside) = text.strip_prefix("${").or(text.strip_prefix('{')) {
        return Some(inside.split_once(['}', '\n'])?.1);
    }
    if let Some(joined) = text.strip_prefix(QUOTES).and_then(|rest| rest.trim_start().strip_prefix('+')) {
        let line = joined.lines().next().unwrap_or_default();
        let next = line.split_once('+').and_then(|(_, next)| next.trim_start().strip_prefix(QUOTES));
        return Some(next.unwrap_or(""));
    }
    text.strip_prefix("%s")
}

impl Pattern {
    fn read(source: &Source, start: Range<usize>) -> Option<Pattern> {
        let text = source.as_str();
        if !text[start.clone()].contains('/') || text[..start.start].ends_with('*') {
            return None;
        }
        let (mut unread, mut rest, mut is_computed) = (&text[start.end..], String::new(), false);
        loop {
            let choices = unread.strip_prefix('{').and_then(|inside| inside.split_once('}'));
            if let Some((choices, after)) = choices.filter(|(choices, _)| is_list(choices)) {
                rest += &format!("{{{choices}}}");
                unread = after;
            } else if let Some(after) = after_placeholder(unread) {
                rest.push_str(if rest.ends_with('*') { "" } else { "*" });
                (unread, is_computed) = (after, true);
            } else if let Some(next) =
                unread.chars().next().filter(|next| is_path_char(*next) || *next == '*')
            {
                rest.push(next);
                unread = &unread[next.len_utf8()..];
            } else {
                break;
            }
        }
        if rest.starts_with(['*', '{']) { Some(Pattern { start, rest, is_computed }) } else { None }
    }

    fn judge(&self, relocation: &Relocation, files: &[PathBuf], source: &Source) -> Option<Verdict> {
        let (word, moving) = (source.word(self.start.start, self.start.len()), moving_of(&source.path));
        let is_setting = moving.has_bare_paths();
        let is_loaded = !is_setting && moving.is_anchored(word);
        let is_read = match word.prose().map(|region| region.kind) {
            Some(Prose::String) => true,
            Some(Prose::Comment) => is_loaded,
            None => is_setting && !word.line().starts_with('#'),
        };
        // Without an extension it is as likely a route or a message.
        if !is_read || !(is_loaded || self.rest.contains('.')) {
            return None;
        }
        let (folder, prefix) = word.as_str().trim_start_matches('/').rsplit_once('/').unwrap_or(("", ""));
        let matcher = glob(&format!("{prefix}{}", self.rest)).ok()?.compile_matcher();
        let mut bases = relocation.folders_above(&source.path).take(if is_loaded { 1 } else { usize::MAX });
        let folder =
            bases.find_map(|base| Some(normalized(&base.join(folder))).filter(|path| path.is_dir()))?;
        let matches = |file: &Path| {
            let Ok(inner) = file.strip_prefix(&folder) else { return false };
            let mut products = moving_of(file).products().iter();
            matcher.is_match(inner)
                || (is_loaded && products.any(|extension| matcher.is_match(inner.with_extension(extension))))
        };
        let is_lost =
            |file: &PathBuf| matches(file) && (self.is_computed || !matches(&relocation.destination(file)));
        if relocation.moves(&folder) || !files.iter().any(is_lost) {
            return None;
        }
        // Most patterns in settings only choose what a linter or an editor looks at.
        let is_optional = is_setting && CATALOGUE.is_markup(&source.path);
        Some(if is_optional { Verdict::Prose } else { Verdict::Unclear })
    }
}

/// As `ts,tsx` is.
fn is_list(text: &str) -> bool {
    text.contains(',') && text.chars().all(|next| is_path_char(next) || next == ',')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn open_parts_become_stars() {
        let cases = [
            ("`./a/${b.c}.json`", "./a/ *.json computed"),
            ("f'a/b_{c}.csv'", "a/b_ *.csv computed"),
            ("'a/' + b + '.js'", "a/ *.js computed"),
            ("'a/%s'", "a/ * computed"),
            ("'a/**/*.{ts,tsx}'", "a/ **/*.{ts,tsx} "),
            ("'a/b.c' * 2", ""),
        ];
        for (text, expected) in cases {
            let source = Source::example("a.ts", text);
            let found = tokens::plain(text).find_map(|run| Pattern::read(&source, run)).map(|each| {
                format!(
                    "{} {} {}",
                    &text[each.start],
                    each.rest,
                    if each.is_computed { "computed" } else { "" }
                )
            });
            assert_eq!(found.unwrap_or_default(), expected);
        }
    }
}
