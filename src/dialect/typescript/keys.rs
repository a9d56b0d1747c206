//! The ways in which a name stands as a key: in a literal, a pattern, a class or a type.

use crate::dialect::syntax::Word;
use crate::workspace::words::words;

/// Whether it is a key of an object literal, as opposed to a member of a type or a class.
pub fn is_literal_key(word: Word) -> bool {
    let opens_value = |open: usize| {
        let brace = word.source.word(open, 0);
        let is_type_alias = brace.line().trim_start_matches("export ").starts_with("type ");
        (brace.before().ends_with(['=', '(', ',', '[', '?']) || brace.follows(&["return"])) && !is_type_alias
    };
    let mut braces = word.source.brackets_around(word.start).map(|pair| pair.start);
    // The value of a key is a literal if the braces around that key are.
    let outermost = braces.find(|open| !word.source.code_before(*open).ends_with(':'));
    word.before().ends_with(['{', ','])
        && !is_in_pattern(word)
        && outermost.is_some_and(|open| word.source.as_str()[open..].starts_with('{') && opens_value(open))
}

pub fn is_tuple_label(word: Word) -> bool {
    word.after().starts_with(':') && word.bracket().is_some_and(|(bracket, _)| bracket == '[')
}

pub fn is_optional(member: Word) -> bool {
    member.after().starts_with('?') && member.bracket().is_some_and(|(bracket, _)| bracket == '{')
}

/// Whether an optional member's whole type is one that no method has.
pub fn is_primitive(optional: Word) -> bool {
    let rest = &optional.source.as_str()[optional.end..optional.source.line_end(optional.end)];
    let written = rest.trim_start_matches(['?', ':']).split([';', ',', '}']).next().unwrap_or_default();
    ["boolean", "number", "string"].contains(&written.trim())
}

/// Whether a class declares it for all to see.
pub fn is_class_member(word: Word) -> bool {
    let Some(pair) = word.source.brackets_around(word.start).next() else { return false };
    let header = word.source.code_before(pair.start).rsplit([';', '{', '}']).next().unwrap_or_default();
    let is_class = word
        .source
        .in_code("class")
        .any(|keyword| (pair.start.saturating_sub(header.len() + 1)..pair.start).contains(&keyword.start));
    is_class
        && word.source.as_str()[pair.start..].starts_with('{')
        && !word.is_member_access()
        && !word.follows(&["private", "protected"])
}

/// Whether a string is assigned to a variable that its file uses as a subscript.
pub fn is_kept_as_key(string: Word) -> bool {
    let Some(target) = string.before().strip_suffix('=') else { return false };
    let name = words(target.rsplit(['\n', ';']).next().unwrap_or(target))
        .find(|word| !["export", "const", "let", "var"].contains(word));
    name.is_some_and(|name| string.source.as_str().contains(&format!("[{name}]")))
}

/// Whether a string is a type that stands for a key, as in `Omit<T, "a" | "b">`. A union may span lines.
pub fn is_among_key_types(string: Word) -> bool {
    let mut lines = string.source.as_str()[..string.source.line_end(string.start)].lines().rev();
    let has_operator = |line: &str| ["Pick<", "Omit<", "keyof "].iter().any(|name| line.contains(name));
    let is_argument =
        |line: &str| line.trim_start().starts_with(['|', '>', '"', '\'']) || line.ends_with(',');
    string.before().ends_with([',', '|', '<'])
        && string.after().starts_with(['>', '|'])
        && lines.find(|line| has_operator(line) || !is_argument(line)).is_some_and(has_operator)
}

/// As in `({ name } = value)`, which declares nothing.
pub fn is_in_assigned_pattern(word: Word) -> bool {
    word.source.brackets_around(word.start).next().is_some_and(|pair| {
        let rest = word.source.as_str().get(pair.end + 1..).unwrap_or_default();
        let is_statement = word.source.word(pair.start, 0).line().starts_with("({");
        is_statement && rest.trim_start().starts_with("= ")
    })
}

/// Whether the braces around it take a value apart, as in `const { name } = value`.
pub fn is_in_pattern(word: Word) -> bool {
    let Some(pair) = word.source.brackets_around(word.start).next() else { return false };
    let after = word.source.as_str().get(pair.end + 1..).unwrap_or_default().trim_start();
    let after_parameters = after.strip_prefix(')').map(str::trim_start);
    word.source.word(pair.start, 0).follows(&["const", "let", "var"])
        || after_parameters.is_some_and(|rest| rest.starts_with("=>") || rest.starts_with('{'))
            && word.source.code_before(pair.start).ends_with(['(', ','])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialect::syntax::Source;

    #[test]
    fn a_string_type_is_a_key_only_beside_an_operator_on_keys() {
        let is_key = |code: &&str| {
            let source = Source::example("a.ts", code);
            is_among_key_types(source.word(code.find("'x'").unwrap(), 3))
        };
        let keys =
            ["Omit<T, 'x'>", "Pick<\n  T,\n  | 'a'\n  | 'x'\n>", "of<\nkeyof T\n>().is<\n'x' | 'a'\n>()"];
        let others = ["keyof T;\ntype A = B<'x'>", "Pick<T, K>;\ntype A =\n  | 'x'\n  | 'a'"];
        assert!(keys.iter().all(is_key) && !others.iter().any(is_key));
    }
}
