//! Strings from which a program may put a name together and look it up, as in `getattr(x, "visit_" + kind)`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::mention::Site;
use super::sources::Family;
use crate::dialect::syntax::{Declaration, Lookup, Source, Syntax, Word};
use crate::workspace::lexer::Prose;
use crate::workspace::words::is_word_char;
use crate::workspace::{Workspace, search};

/// What stands in a pattern for any text.
const HOLE: char = '*';
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Each such string for a symbol, quotes and all.
pub fn find(own: &Declaration, family: &Family, workspace: &Workspace) -> Vec<Site> {
    let fragments = fragments(own.name());
    let signs = match family.syntax.lookup() {
        _ if own.is_local() || fragments.is_empty() => return Vec::new(),
        Lookup::Never => return Vec::new(),
        Lookup::ByFunctions(functions) => functions.to_vec(),
        Lookup::BySubscript => Vec::from_iter(fragments),
    };
    let mut files = workspace.may_mention_any(&signs);
    files.retain(|file| family.holds(file));
    let found = search::scan(&files, |file, text| {
        if !signs.iter().any(|sign| text.as_str().contains(sign)) {
            return None;
        }
        let source = Arc::new(Source::new(file.into(), Arc::new(text)));
        let strings = strings_in(&source, own.name()).into_iter();
        let looked_up = strings.filter(|string| is_looked_up(*string, own, family.syntax));
        Some(Vec::from_iter(looked_up.map(|string| Site { source: source.clone(), range: string.range() })))
    });
    found.concat()
}

/// Whether a mention is such a string, and not a name.
pub fn is_pattern(site: &Site) -> bool {
    site.word().as_str().ends_with(QUOTES)
}

/// The starts and the ends of a name, cut between its words.
fn fragments(name: &str) -> BTreeSet<&str> {
    let mut found = BTreeSet::new();
    for (at, letter) in name.char_indices().skip(1) {
        if letter.is_uppercase() || letter == '_' || name[..at].ends_with('_') {
            found.extend([&name[..at], &name[at..]]);
        }
    }
    found.retain(|fragment| fragment.contains(char::is_alphabetic));
    found
}

/// The strings that can give `name` if they are filled in or added to.
fn strings_in<'a>(source: &'a Source, name: &str) -> Vec<Word<'a>> {
    let (text, fragments, mut strings) = (source.as_str(), fragments(name), Vec::<Word>::new());
    for fragment in &fragments {
        for (at, _) in text.match_indices(fragment) {
            let Some(string) = name_like_string_around(source, at) else { continue };
            let Some(pattern) = pattern_of(string) else { continue };
            let has_fragment = pattern.split(HOLE).any(|part| fragments.contains(part));
            if has_fragment && pattern.contains(HOLE) && fits(&pattern, name) {
                strings.push(string);
            }
        }
    }
    strings.sort_by_key(|string| string.start);
    strings.dedup_by_key(|string| string.start);
    strings
}

/// From quote to quote, which for a template is more than one region. It has no space or line break.
fn name_like_string_around(source: &Source, offset: usize) -> Option<Word<'_>> {
    let (before, after) = source.as_str().split_at(offset);
    let is_edge = |next: char| QUOTES.contains(&next) || next.is_whitespace();
    let (start, quote) = before.char_indices().rfind(|(_, next)| is_edge(*next))?;
    let end = offset + after.find(is_edge)?;
    let is_quoted = QUOTES.contains(&quote) && source.as_str()[end..].starts_with(quote);
    if !is_quoted || source.prose_at(offset)?.kind != Prose::String {
        return None;
    }
    Some(source.word(start, end + 1 - start))
}

/// A string's text with a hole for each `{}`, `${}` or `%s`, and for what is added at either end.
/// `None` if the rest cannot be part of a name.
fn pattern_of(string: Word) -> Option<String> {
    let (mut text, mut pattern) = (string.as_str().trim_matches(QUOTES), String::new());
    if string.before().ends_with('+') {
        pattern.push(HOLE);
    }
    while let Some(first) = text.chars().next() {
        let length = match first {
            _ if is_word_char(first) => first.len_utf8(),
            '$' | '{' => text.find('}')? + 1,
            '%' if text.starts_with("%(") => text.find(')')? + 2,
            '%' => 2,
            _ => return None,
        };
        pattern.push(if is_word_char(first) { first } else { HOLE });
        text = text.get(length..)?;
    }
    if string.after().starts_with('+') {
        pattern.push(HOLE);
    }
    Some(pattern)
}

fn fits(pattern: &str, name: &str) -> bool {
    globset::Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name))
}

/// Whether the string is a key itself, or is given a name that is one.
fn is_looked_up(string: Word, own: &Declaration, syntax: &dyn Syntax) -> bool {
    let (source, is_key) = (string.source, |word| syntax.is_lookup_key(own, word));
    let head = source.words_in_code(source.line_start(string.start)..string.start);
    let mut assigned = head.filter(|name| name.after().starts_with(['=', ':']));
    is_key(string) || assigned.any(|name| source.in_code(name.as_str()).any(is_key))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn may_give(file: &str, code: &str, name: &str) -> bool {
        !strings_in(&Source::of_text(Path::new(file), code.to_owned()), name).is_empty()
    }

    #[test]
    fn a_string_gives_the_names_that_fit_it() {
        for code in [
            "f('visit_' + kind)",
            "f(f\"visit_{node.kind}\")",
            "f('visit_{}'.format(kind))",
            "f('visit_%s' % kind)",
            "f('visit_%(a)s_node' % parts)",
            "f('%s_node' % verb)",
            "f(verb + '_node')",
            "f(f'{verb}_node')",
        ] {
            assert!(may_give("a.py", code, "visit_call_node"), "{code}");
        }
        for code in [
            "f('visit_')",
            "f('visit_{}_leaf'.format(kind))",
            "f('visit {}'.format(kind))",
            "f('go visit_' + kind)",
            "f('%(node)s' % parts, '{visit}'.format(parts))",
            "f(visit_ + 'x') # 'visit_' + kind",
            "f('visit_%é', 'visit_%",
        ] {
            assert!(!may_give("a.py", code, "visit_call_node"), "{code}");
        }
        assert!(may_give("a.js", "this[`on${kind}`]()", "onClick"));
        assert!(may_give("a.js", "this[`${verb}Click`]()", "onClick"));
        assert!(!may_give("a.js", "this[`on${kind}End`]()", "onClick"));
        assert!(!may_give("a.vue", "<template><p>👋\u{3000}Click\u{3000}</p></template>", "onClick"));
    }
}
