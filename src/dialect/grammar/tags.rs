//! The `@param` tags of a documentation comment, as JSDoc, Javadoc and Doxygen write them.

use std::ops::Range;

use super::tokens;
use crate::dialect::syntax::Word;
use crate::workspace::words::offset_in;

pub struct Tag<'a> {
    pub parameter: &'a str,
    /// What stands before it on its line.
    pub margin: &'a str,
    /// Its whole lines, with the last one's break.
    pub lines: Range<usize>,
}

/// The tags above a function that have their lines to themselves.
pub fn parameter_tags<'a>(function: Word<'a>, attribute_marks: &[&str]) -> Vec<Tag<'a>> {
    let (source, text) = (function.source, function.source.as_str());
    let start = tokens::preamble_start(source, function.start, attribute_marks);
    let mut tags = Vec::<Tag>::new();
    for line in text[start..source.line_start(function.start)].split_inclusive('\n') {
        let content = line.trim_start_matches([' ', '\t', '*', '/', '!']);
        let (start, at) = (offset_in(text, line), offset_in(text, content));
        if source.prose_at(at).is_none() || line.contains("/*") || line.contains("*/") {
            continue;
        }
        if let Some(parameter) = parameter_of(content) {
            tags.push(Tag { parameter, margin: &text[start..at], lines: start..start + line.len() });
        } else if let Some(last) = tags.last_mut().filter(|last| last.lines.end == start)
            && !content.starts_with(['@', '\\', '\r', '\n'])
        {
            last.lines.end += line.len();
        }
    }
    tags
}

/// The replacements that take out a parameter's tags.
pub fn without(tags: Vec<Tag>, parameter: &str) -> Vec<(Range<usize>, String)> {
    tags.into_iter().filter(|tag| tag.parameter == parameter).map(|tag| (tag.lines, String::new())).collect()
}

/// `a` of `@param a`, `\param[in] a` or `@param {{b: T}} [a.b=1]`.
fn parameter_of(tag: &str) -> Option<&str> {
    let mut rest = tag.strip_prefix(['@', '\\'])?.strip_prefix("param")?;
    if rest.starts_with('[') {
        rest = rest.split_once(']')?.1;
    }
    rest = rest.strip_prefix([' ', '\t'])?.trim_start();
    let mut depth = 0_usize;
    while depth > 0 || rest.starts_with('{') {
        let at = rest.find(['{', '}'])?;
        depth = if rest[at..].starts_with('{') { depth + 1 } else { depth - 1 };
        rest = &rest[at + 1..];
    }
    let (name, after) = {
        let rest = rest.trim_start_matches([' ', '\t', '[']);
        rest.split_at(rest.find(|next| !tokens::is_name_char(next)).unwrap_or(rest.len()))
    };
    // One tag may speak of several parameters.
    if after.starts_with(',') { None } else { Some(name) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialect::syntax::Source;

    #[test]
    fn a_tag_has_the_lines_that_continue_it() {
        let text = "/** @param first\n * @param {{b: T}} [a.b=1] one\n *   two\n * \\param[in] c\n *\n\
            * Text.\n * @param x,y both\n * @param last */\nfunction f() {}";
        let source = Source::example("a.js", text);
        let tags = parameter_tags(source.in_code("f").next().unwrap(), &[]);
        let found: Vec<_> = tags.iter().map(|tag| (tag.parameter, &text[tag.lines.clone()])).collect();
        assert_eq!(found, [("a", " * @param {{b: T}} [a.b=1] one\n *   two\n"), ("c", " * \\param[in] c\n")]);
    }
}
