//! Reading code one level at a time: a string, or a pair of brackets with all inside it, is one token.

use std::ops::Range;

use crate::dialect::syntax::Source;
use crate::workspace::lexer::Prose;
use crate::workspace::words::is_word_char;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    pub is_comment: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(is_name_char)
    }
}

pub fn is_name_char(character: char) -> bool {
    is_word_char(character) || character == '$'
}

/// The first token or comment at or after an offset. A backslash that joins two lines counts as space.
pub fn next(source: &Source, offset: usize) -> Option<Token<'_>> {
    let text = source.as_str();
    let mut rest = text.get(offset..)?.trim_start();
    while let Some(joined) = rest.strip_prefix('\\').filter(|after| after.starts_with(['\r', '\n'])) {
        rest = joined.trim_start();
    }
    let (start, first) = (text.len() - rest.len(), rest.chars().next()?);
    let prose = source.prose_at(start).filter(|region| region.range.start == start);
    let end = match prose {
        Some(region) if region.kind == Prose::Comment => region.range.end,
        Some(_) => string_end(source, start),
        None if is_name_char(first) => text.len() - rest.trim_start_matches(is_name_char).len(),
        None => source.closing(start).map_or(start + first.len_utf8(), |close| text.len().min(close + 1)),
    };
    let is_comment = prose.is_some_and(|region| region.kind == Prose::Comment);
    Some(Token { text: text.get(start..end)?, start, is_comment })
}

/// A string with code inside comes in parts, which end with `{` and go on with `}`.
fn string_end(source: &Source, start: usize) -> usize {
    let regions = &source.regions().0;
    let mut depth = 0_usize;
    for region in &regions[regions.partition_point(|region| region.range.start < start)..] {
        if region.kind == Prose::String {
            let part = &source.as_str()[region.range.clone()];
            depth = depth.saturating_sub(part.starts_with('}').into()) + usize::from(part.ends_with('{'));
            if depth == 0 {
                return region.range.end;
            }
        }
    }
    source.as_str().len()
}

/// The tokens from an offset on, without comments.
pub fn after(source: &Source, offset: usize) -> impl Iterator<Item = Token<'_>> {
    std::iter::successors(next(source, offset), |token| next(source, token.end()))
        .filter(|token| !token.is_comment)
}

pub fn within(source: &Source, range: Range<usize>) -> impl Iterator<Item = Token<'_>> {
    after(source, range.start).take_while(move |token| token.start < range.end)
}

/// Whether it is a lone `=`, or the end of one such as `+=`.
pub fn is_assignment(source: &Source, token: Token) -> bool {
    let (before, rest) = (&source.as_str()[..token.start], &source.as_str()[token.end()..]);
    let is_comparison =
        before.ends_with(['=', '!', '<', '>']) && !before.ends_with("<<") && !before.ends_with(">>");
    token.text == "=" && !is_comparison && !rest.starts_with(['=', '>']) && !before.ends_with("..")
}

/// The offset after the `>` that matches the `<` at `open`, if all between them may be types.
pub fn angles_end(source: &Source, open: usize) -> Option<usize> {
    let text = source.as_str();
    let mut depth = 0_usize;
    for token in after(source, open) {
        match token.text {
            "<" => depth += 1,
            ">" if text[..token.start].ends_with(['=', '-']) => {}
            ">" if depth == 1 => return Some(token.end()),
            ">" => depth = depth.checked_sub(1)?,
            ";" | ")" | "]" | "}" => return None,
            "|" | "=" if text[token.end()..].starts_with(token.text) => return None,
            _ => {}
        }
    }
    None
}

/// As `angles_end`, in an expression, where `a < b, c > d` may be two comparisons.
pub fn type_arguments_end(source: &Source, open: usize) -> Option<usize> {
    let text = source.as_str();
    if text[..open].ends_with('<') || text[open + 1..].starts_with(['<', '=']) {
        return None;
    }
    let end = angles_end(source, open)?;
    if !source.code_before(open).ends_with(|last| is_name_char(last) || ")]\"'".contains(last)) {
        return Some(end);
    }
    let (before, rest) = (&text[..end - 1], &text[end..]);
    let spaces = (before.ends_with(char::is_whitespace), rest.starts_with(char::is_whitespace));
    let is_comparison = match rest.trim_start().chars().next() {
        Some(',' | ')' | ':' | '{') => false,
        Some('(' | '[' | '.' | '&' | '|' | '*') => spaces == (true, true),
        Some('=' | '>') if !spaces.1 => true,
        _ => spaces.0 == spaces.1,
    };
    if is_comparison { None } else { Some(end) }
}

/// Where a parenthesis opens after an offset, with at most type arguments in between.
pub fn parenthesis_after(source: &Source, offset: usize) -> Option<usize> {
    let mut token = after(source, offset).next()?;
    if token.text == "<" {
        token = after(source, angles_end(source, token.start)?).next()?;
    }
    if token.text.starts_with('(') { Some(token.start) } else { None }
}

/// Whether a comment is the documentation of the next declaration, even across blank lines. The first of a
/// file may be the file's, and some tags make one stand for itself.
fn documents_next(source: &Source, comment: Range<usize>) -> bool {
    let text = &source.as_str()[comment.clone()];
    let own_tags =
        ["@typedef", "@callback", "@import", "@file", "@module", "group ", "@{", "@}", "<reference"];
    let is_documentation = ["/**", "///"].iter().any(|mark| {
        text.strip_prefix(mark).is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
    });
    is_documentation
        && !source.code_before(comment.start).is_empty()
        && !own_tags.iter().any(|tag| text.contains(tag))
}

/// Where the comments and attributes begin that belong to the line of `offset`.
/// An attribute is a line that begins with one of `marks`.
pub fn preamble_start(source: &Source, offset: usize, marks: &[&str]) -> usize {
    let text = source.as_str();
    let mut start = source.line_start(offset);
    let mut has_comment = false;
    loop {
        let above = text[..start].trim_end();
        if above.is_empty() {
            return start;
        }
        let comment = source.prose_at(above.len() - 1).filter(|region| region.kind == Prose::Comment);
        let is_apart = text[above.len()..start].matches('\n').count() > 1;
        let is_foreign = |range: Range<usize>| has_comment || !documents_next(source, range);
        if is_apart && comment.is_some_and(|region| is_foreign(region.range.clone())) {
            return start;
        }
        if let Some(region) = comment
            && text[source.line_start(region.range.start)..region.range.start].trim().is_empty()
        {
            // These speak of the whole file.
            if ["#!", "//!", "/*!"].iter().any(|mark| text[region.range.start..].starts_with(mark)) {
                return start;
            }
            (start, has_comment) = (source.line_start(region.range.start), true);
            continue;
        }
        let code = source.code_before(start);
        let mut first = code.len();
        if code.ends_with([')', ']']) {
            first = source.brackets_around(code.len() - 1).next().map_or(first, |pair| pair.start);
        }
        let line = source.line_start(first);
        let is_attribute = marks.iter().any(|mark| text[line..].trim_start().starts_with(mark));
        if !is_attribute || code.ends_with([';', ',', '{', '}']) {
            return start;
        }
        start = line;
    }
}

/// The last part of the name of each `@annotation` on the declaration whose name is at `offset`.
pub fn annotations(source: &Source, offset: usize) -> impl Iterator<Item = &str> {
    let marks =
        within(source, preamble_start(source, offset, &["@"])..offset).filter(|each| each.text == "@");
    marks.filter_map(|mark| {
        let path = source.as_str()[mark.end()..].split(|next| !is_name_char(next) && next != '.').next()?;
        path.rsplit('.').next()
    })
}
