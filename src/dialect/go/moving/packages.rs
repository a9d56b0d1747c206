//! A package's import path, its name, and what its files declare.

use std::collections::BTreeSet;
use std::path::Path;

use crate::dialect::go::syntax::module_path;
use crate::dialect::moving::{Findings, Relocation, Verdict};
use crate::dialect::syntax::{Source, Word};
use crate::workspace::lexer::Prose;
use crate::workspace::text::Text;
use crate::workspace::words::{is_word_char, mentions, offset_in, words};

/// That of a folder, which need not exist.
pub fn import_path(folder: &Path) -> Option<String> {
    let (root, manifest) =
        folder.ancestors().find_map(|root| Some((root, Text::read(&root.join("go.mod")).ok()?)))?;
    let mut path = module_path(manifest.as_str())?.to_owned();
    for name in folder.strip_prefix(root).ok()? {
        path = format!("{path}/{}", name.to_str()?);
    }
    Some(path)
}

pub fn is_name(text: &str) -> bool {
    words(text).next() == Some(text)
}

/// The names that a file declares for its whole package.
pub fn declared(source: &Source) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for keyword in ["func", "type", "var", "const"].into_iter().flat_map(|keyword| source.in_code(keyword)) {
        if source.line_start(keyword.start) != keyword.start || keyword.bracket().is_some() {
            continue;
        }
        let open = source.as_str().len() - keyword.after().len();
        match source.closing(open) {
            None => add_list(keyword.next_word(), &mut names),
            Some(_) if keyword.as_str() == "func" => {}
            Some(close) => {
                for word in source.words_in_code(open..close) {
                    let is_outermost =
                        source.brackets_around(word.start).next().is_some_and(|pair| pair.start == open);
                    let before = word.before();
                    let is_continued = before.ends_with(|last| ",=+-*/|&.<>".contains(last));
                    let begins_line = source.as_str()[before.len()..word.start].contains('\n')
                        || before.ends_with(['(', ';']);
                    if is_outermost && begins_line && !is_continued {
                        add_list(Some(word), &mut names);
                    }
                }
            }
        }
    }
    names.retain(|name| !["_", "init"].contains(name));
    names
}

/// Adds `a` and `b` of `a, b int`.
fn add_list<'a>(mut next: Option<Word<'a>>, names: &mut BTreeSet<&'a str>) {
    while let Some(word) = next {
        names.insert(word.as_str());
        let rest = word.after().strip_prefix(',').and_then(|rest| words(rest).next());
        next = rest.map(|name| word.source.word(offset_in(word.source.as_str(), name), name.len()));
    }
}

/// Import paths outside imports, as in a linker's flags or a generator's settings.
pub fn update_mentions(relocation: &Relocation, old: &str, new: &str, findings: &mut Findings) {
    for source in &relocation.sources {
        let text = source.as_str();
        for at in mentions(text, old) {
            let range = at..at + old.len();
            if text[..at].ends_with(['/', '.', '-'])
                || text[range.end..].starts_with(|next| next == '-' || is_word_char(next))
            {
                continue;
            }
            let word = source.word(at, old.len());
            let is_comment = word.prose().is_some_and(|region| region.kind == Prose::Comment);
            let is_go = source.has_extension(&["go"]);
            let verdict = if source.is_document() || (is_comment && !word.line().starts_with("//go:")) {
                Verdict::Prose
            } else if is_go && word.prose().is_none() {
                continue;
            } else if is_go && !is_comment {
                Verdict::MayBecome(new.to_owned())
            } else {
                Verdict::Becomes(new.to_owned())
            };
            findings.add(source, range, verdict);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_of_the_whole_package_are_declared() {
        let text = "package p\nfunc A() {\nvar no int\n}\nfunc (no T) No() {}\nfunc init() {}\nvar b, C = no, no\n\
            const (\n\tD = no +\n\t\tno // no\n\te, F\n)\ntype (\n\tG struct {\n\t\tno int\n\t}\n)\ntype H[no any] no";
        let source = Source::example("a.go", text);
        assert_eq!(Vec::from_iter(declared(&source)), ["A", "C", "D", "F", "G", "H", "b", "e"]);
    }
}
