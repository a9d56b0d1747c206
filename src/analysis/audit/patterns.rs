//! Strings from which a program may put a name together while it runs, as in `"visit_" + kind`.

use std::collections::BTreeSet;

use crate::dialect::syntax::Word;
use crate::workspace::lexer::Prose;
use crate::workspace::words::is_word_char;

/// What stands in a pattern for any text.
const HOLE: char = '*';

/// The words that a string would hold if it gave the start or the end of `name`.
pub fn fragments(name: &str) -> BTreeSet<&str> {
    let mut found = BTreeSet::new();
    for (at, letter) in name.char_indices().skip(1) {
        if letter.is_uppercase() || letter == '_' || name[..at].ends_with('_') {
            found.extend([&name[..at], &name[at..]]);
        }
    }
    found.retain(|fragment| fragment.contains(char::is_alphabetic));
    found
}

/// The string around `word`, quotes and all, if filling it in or adding to it can give `name`.
pub fn string_that_may_give<'a>(word: Word<'a>, name: &str) -> Option<Word<'a>> {
    let range = &word.prose().filter(|region| region.kind == Prose::String)?.range;
    let (text, quotes) = (word.source.as_str(), ['"', '\'', '`']);
    // A template's region may end where code is put in.
    let start = text[..=range.start].rfind(quotes).filter(|at| *at >= word.source.line_start(word.start));
    let start = start.or_else(|| Some(range.start + text[range.clone()].find(quotes)?))?;
    let end = word.end + text[word.end..].find(&text[start..=start])? + 1;
    let string = word.source.word(start, end - start);

    let mut pattern = pattern_of(text.get(start + 1..end - 1)?)?;
    if string.before().ends_with('+') {
        pattern.insert(0, HOLE);
    }
    if string.after().starts_with('+') {
        pattern.push(HOLE);
    }
    if pattern.contains(HOLE) && fits(&pattern, name) { Some(string) } else { None }
}

/// A string's text with a hole for each `{}`, `${}` or `%s`. `None` if the rest cannot be part of a name.
fn pattern_of(mut text: &str) -> Option<String> {
    let mut pattern = String::new();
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
    Some(pattern)
}

fn fits(pattern: &str, name: &str) -> bool {
    globset::Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::dialect::syntax::Source;
    use crate::workspace::words::mentions;

    fn may_give(file: &str, code: &str, name: &str) -> bool {
        let source = Source::of_text(Path::new(file), code.to_owned());
        fragments(name).into_iter().any(|fragment| {
            mentions(code, fragment)
                .any(|at| string_that_may_give(source.word(at, fragment.len()), name).is_some())
        })
    }

    #[test]
    fn a_string_gives_the_names_that_fit_it() {
        for code in [
            "f('visit_' + kind)",
            "f(f\"visit_{node.kind}\")",
            "f('visit_{}'.format(kind))",
            "f('visit_%s' % kind)",
            "f('visit_%(a)s_node' % parts)",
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
            "f(visit_ + 'x') # 'visit_' + kind",
            "f('visit_%",
        ] {
            assert!(!may_give("a.py", code, "visit_call_node"), "{code}");
        }
        assert!(may_give("a.js", "this[`on${kind}`]()", "onClick"));
        assert!(may_give("a.js", "this[`${verb}Click`]()", "onClick"));
        assert!(!may_give("a.js", "this[`on${kind}End`]()", "onClick"));
    }
}
