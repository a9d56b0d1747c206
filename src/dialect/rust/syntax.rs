//! How Rust is written.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use crate::client::answer::Symbol;
use crate::dialect::syntax::{Declaration, Scope, Source, Syntax, Word};
use crate::workspace::lexer::Prose;
use crate::workspace::words::{is_mentioned, is_word_char, offset_in, words};
use crate::workspace::{Workspace, search};

/// Attributes whose words are no names of the program's.
const PLAIN_ATTRIBUTES: [&str; 10] =
    ["cfg", "allow", "warn", "deny", "expect", "doc", "repr", "deprecated", "must_use", "path"];

const KEYWORDS: &str = "as async await break const continue crate dyn else enum extern false fn for if impl \
    in let loop match mod move mut pub ref return self Self static struct super trait \
    true type unsafe use where while";

pub struct Rust;

/// The name of the attribute that it stands in.
fn attribute_around<'a>(word: Word<'a>) -> Option<&'a str> {
    let text = word.source.as_str();
    let is_attribute =
        |pair: &Range<usize>| text[..pair.start].ends_with('#') || text[..pair.start].ends_with("#!");
    words(&text[word.source.brackets_around(word.start).find(is_attribute)?]).next()
}

/// The fenced blocks among `lines` that rustdoc compiles. Each line comes without its comment marks.
fn doc_tests<'a>(text: &'a str, lines: impl Iterator<Item = &'a str>) -> Vec<Range<usize>> {
    let is_compiled = |tags: &str| {
        words(tags).all(|tag| ["rust", "no_run", "should_panic"].contains(&tag) || tag.starts_with("edition"))
    };
    let (mut tests, mut open) = (Vec::new(), None);
    for line in lines {
        let Some(tags) = line.trim_start().strip_prefix("```") else { continue };
        match open.take() {
            None => open = Some((offset_in(text, line), is_compiled(tags))),
            Some((start, true)) => tests.push(start..offset_in(text, line)),
            Some((_, false)) => {}
        }
    }
    tests
}

fn is_in_doc_test(word: Word, comment: &Range<usize>) -> bool {
    let text = word.source.as_str();
    let in_doc = |line: &'_ str| ["///", "//!"].iter().any(|mark| line.trim_start().starts_with(mark));
    let tests = if text[comment.clone()].starts_with("/*") {
        doc_tests(text, text[comment.clone()].lines().map(|line| line.trim_start().trim_start_matches('*')))
    } else {
        let start = word.source.line_start(word.start);
        let above = text[..start].lines().rev().take_while(|line| in_doc(line)).last();
        let lines = text[above.map_or(start, |line| offset_in(text, line))..].lines();
        doc_tests(text, lines.take_while(|line| in_doc(line)).map(|line| &line.trim_start()[3..]))
    };
    let line = &text[word.source.line_start(word.start)..word.start];
    let is_in_prose = line
        .trim_start()
        .get(3..)
        .is_some_and(|code| code.contains("//") || code.matches('"').count() % 2 == 1);
    !is_in_prose && tests.iter().any(|test| test.contains(&word.start))
}

/// The names that `type` or `use` may give to the types in an `impl`'s header.
fn aliases_of(header: &str, workspace: &Workspace) -> HashSet<String> {
    let mut aliases = HashSet::new();
    for name in words(header).filter(|name| name.len() > 1 && name.starts_with(char::is_uppercase)) {
        let found = search::scan(&workspace.may_mention(name), |_, text| {
            let mut found = Vec::new();
            for line in text.as_str().lines().filter(|line| is_mentioned(line, name)) {
                let pairs = words(line).zip(words(line).skip(1));
                found.extend(
                    pairs
                        .filter(|(before, _)| ["type", "as"].contains(before))
                        .map(|(_, alias)| alias.to_owned()),
                );
            }
            Some(found)
        });
        aliases.extend(found.into_iter().flatten());
    }
    aliases
}

/// Whether it is a new variable, as in `let mut name = 1`.
fn is_binding(word: Word) -> bool {
    let before = word.before().strip_suffix("mut").map_or(word.before(), str::trim_end);
    word.source.word(before.len(), 0).follows(&["let"])
        && word.after().starts_with(['=', ':', ';'])
        && !word.after().starts_with("::")
        && !word.as_str().starts_with(char::is_uppercase)
}

/// Whether `qualifier` is a type that cannot have the symbol.
fn names_another_type(own: &[Declaration], qualifier: &str, workspace: &Workspace) -> bool {
    let is_type = qualifier.starts_with(char::is_uppercase) && qualifier.len() > 1 && qualifier != "Self";
    let may_have_it = |own: &Declaration| {
        let (Scope::Member, Some(owner)) = (&own.scope, own.owners.last()) else {
            return own.scope == Scope::Unknown;
        };
        let is_of_trait = owner.kind == "interface" || owner.name.contains(" for ");
        let aliases = || own.owner_aliases.get_or_init(|| aliases_of(&owner.name, workspace));
        is_of_trait || is_mentioned(&owner.name, qualifier) || aliases().contains(qualifier)
    };
    is_type && !own.iter().any(may_have_it)
}

impl Syntax for Rust {
    /// A type has its `impl` blocks, and a trait's items have those in them.
    fn may_be_implemented(&self, symbol: &Symbol) -> bool {
        let is_inherent = |owner: &String| owner.starts_with("impl") && !owner.contains(" for ");
        let is_item = !matches!(symbol.kind.as_str(), "field" | "enum_member");
        symbol.is_type() || (is_item && symbol.container.as_ref().is_some_and(|owner| !is_inherent(owner)))
    }

    fn begins_import(&self, line: &str) -> bool {
        let is_restricted = line.starts_with("pub(") && line.contains(") use ");
        line.starts_with("use ") || line.starts_with("pub use ") || is_restricted
    }

    /// `Type` in `impl Trait for Type`.
    fn owning_type<'a>(&self, owner: &'a str) -> &'a str {
        owner.rsplit_once(" for ").map_or(owner, |(_, implementer)| implementer)
    }

    fn is_filler_qualifier(&self, qualifier: &str) -> bool {
        qualifier == "crate"
    }

    fn scope_inside(&self, word: Word, body: Range<usize>) -> Scope {
        // A macro can be exported from anywhere, and a type's members go where its values go.
        let is_item = word.before().ends_with('!') || word.follows(&["fn", "pub"]);
        let is_field =
            word.after().starts_with(':') && word.bracket().is_some_and(|(bracket, _)| bracket == '{');
        if is_item || (is_field && !word.follows(&["let", "mut"])) {
            Scope::Unknown
        } else {
            Scope::Local(body)
        }
    }

    fn cannot_mean(&self, own: &Declaration, word: Word) -> bool {
        if word.touches_quote() && word.prose().is_none() {
            return true;
        }
        let is_access = word.is_member_access() && !word.before().ends_with("->");
        own.is_hidden_from(word) || (own.scope == Scope::TopLevel && is_access)
    }

    fn is_plainly_other(&self, own: &[Declaration], word: Word, workspace: &Workspace) -> bool {
        let (before, after) = (&word.source.as_str()[..word.start], word.after());
        let is_macro = |own: &Declaration| own.scope == Scope::Unknown || own.word().before().ends_with('!');
        if before.ends_with(['$', '\'']) || (is_binding(word) && !own.iter().any(Declaration::is_local)) {
            return true;
        }
        if after.starts_with('!') && !after.starts_with("!=") {
            return !own.iter().any(is_macro);
        }
        if let Some(qualifier) = word.qualifier("::").filter(|name| !name.before().ends_with('$')) {
            return names_another_type(own, qualifier.as_str(), workspace);
        }
        if let Some(attribute) = attribute_around(word) {
            return before.ends_with('[') || PLAIN_ATTRIBUTES.contains(&attribute);
        }
        let are_all =
            |kind: fn(&Declaration) -> bool| own.iter().all(|own| own.scope == Scope::Member && kind(own));
        let is_call = after.starts_with('(') || after.starts_with("::<");
        if word.is_member_access() {
            let is_field =
                |own: &Declaration| own.symbol.as_ref().is_some_and(|symbol| symbol.kind == "field");
            return if is_call { are_all(is_field) } else { are_all(Declaration::is_callable) };
        }
        is_call && !word.follows(&["fn"]) && !before.ends_with("::") && are_all(Declaration::is_callable)
    }

    fn is_live_prose(&self, own: &Declaration, word: Word) -> bool {
        let Some(region) = word.prose() else { return false };
        let text = word.source.as_str();
        if region.kind == Prose::Comment {
            return !own.is_local() && is_in_doc_test(word, &region.range);
        }
        if let Some(attribute) = attribute_around(word) {
            // A derive macro may take a path in a string.
            let is_path =
                text[region.range.clone()].chars().all(|next| is_word_char(next) || "\":".contains(next));
            return is_path && own.is_callable() && !PLAIN_ATTRIBUTES.contains(&attribute);
        }
        let (before, after) = (&text[..word.start], &text[word.end..]);
        let is_captured = before.ends_with('{') && !before.ends_with("{{") && after.starts_with(['}', ':']);
        (is_captured || after.starts_with('$')) && !own.is_callable() && !own.is_type()
    }

    /// Markdown that a crate includes as its documentation holds doc tests.
    fn live_parts(&self, own: &Declaration, foreign: &Source, workspace: &Workspace) -> Vec<Range<usize>> {
        if own.is_local() || !foreign.has_extension(&["md"]) {
            return Vec::new();
        }
        let mut tests = doc_tests(foreign.as_str(), foreign.as_str().lines());
        tests.retain(|test| is_mentioned(&foreign.as_str()[test.clone()], own.name()));
        let name = foreign.path.file_name().unwrap_or_default().to_string_lossy();
        let includes_it = |line: &str| line.contains("doc") && line.contains('!') && line.contains(&*name);
        let is_included = || {
            let mut files = workspace.may_mention(&name);
            files.retain(|file| file.extension().is_some_and(|own| own == "rs"));
            search::scan(&files, |_, text| Some(text.as_str().lines().any(includes_it))).contains(&true)
        };
        if !tests.is_empty() && is_included() { tests } else { Vec::new() }
    }

    fn is_shorthand(&self, word: Word) -> bool {
        let Some(pair) = word.source.brackets_around(word.start).next() else { return false };
        let before = word.source.code_before(pair.start);
        let name = &before[before.trim_end_matches(is_word_char).len()..];
        let header = word.source.word(pair.start, 0).line();
        word.source.as_str()[pair.start..].starts_with('{')
            && name.starts_with(char::is_uppercase)
            && !is_mentioned(header, "enum")
            && (word.before().ends_with(['{', ',']) || word.follows(&["ref", "mut"]))
            && word.after().starts_with([',', '}'])
    }

    fn respell(&self, own: &Declaration, word: Word, new: &str) -> String {
        let old = word.as_str();
        match own.scope {
            _ if !self.is_shorthand(word) || word.follows(&["ref", "mut"]) => new.to_owned(),
            Scope::Member => format!("{new}: {old}"),
            Scope::Local(_) => format!("{old}: {new}"),
            Scope::Parameter(_) | Scope::TopLevel | Scope::Unknown => new.to_owned(),
        }
    }

    /// In a macro's arguments, rust-analyzer only exchanges the word.
    fn may_be_misspelled(&self, word: Word) -> bool {
        let text = word.source.as_str();
        let mut around = word.source.brackets_around(word.start);
        self.is_shorthand(word) && around.any(|pair| text[..pair.start].ends_with('!'))
    }

    fn is_alias(&self, word: Word) -> bool {
        word.follows(&["as"]) && (is_mentioned(word.line(), "use") || word.after().starts_with([',', '}']))
    }

    fn may_be_turned_off(&self, word: Word) -> bool {
        !KEYWORDS.split_whitespace().any(|keyword| keyword == word.as_str())
    }

    /// One item for each side of a `cfg`.
    fn may_hold_twins(&self, own: &Path, other: &Path) -> bool {
        own == other
    }

    fn are_twins(&self, own: &Declaration, other: &Declaration) -> bool {
        let (Some(a), Some(b)) = (&own.symbol, &other.symbol) else { return false };
        let is_macro = |each: &Declaration| each.word().before().ends_with('!');
        a.kind == b.kind && is_macro(own) == is_macro(other) && own.is_named_like(other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::words::mentions;

    #[test]
    fn only_compiled_blocks_of_doc_comments_are_tests() {
        let text = "/// no\n/// ```\n/// yes(\"no\"); // no\n/// ```\n/// no\n/// ```text\n/// no\n/// ```\nfn f() {}\n\
            // ```\n// no\n// ```\n/*!\n```no_run\nyes();\n```\n*/";
        let source = Source::example("a.rs", text);
        for (name, expected) in [("yes", true), ("no", false)] {
            for word in mentions(text, name).map(|at| source.word(at, name.len())) {
                assert_eq!(is_in_doc_test(word, &word.prose().unwrap().range), expected, "at {}", word.start);
            }
        }
    }
}
