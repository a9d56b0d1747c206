//! Telling prose from code, by a language's marks for comments and strings alone.
//!
//! Callers treat code as what may matter, so whatever is in doubt is code: a quote that is never
//! closed, one that follows a word as in `don't`, and the `//` of a URL.

use std::ops::Range;

use serde::Deserialize;

use super::words::is_word_char;

/// Code inside strings inside code is followed this deep. Below that it is all taken for code.
const MAX_NESTING: usize = 32;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Marks {
    pub line_comments: Vec<String>,
    /// Each an opening and a closing mark.
    pub block_comments: Vec<(String, String)>,
    pub nested_comments: bool,
    /// A comment begins only at the start of a word, as in a shell.
    pub comments_follow_space: bool,
    /// The first that fits is taken.
    pub strings: Vec<StringMarks>,
    /// Whether `/.../` may be a regular expression.
    pub regex_literals: bool,
    /// What begins a decorator or annotation.
    pub annotation: Option<char>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StringMarks {
    pub open: String,
    /// The same as `open`, unless given.
    pub close: Option<String>,
    /// The words, in lower case, of which one must stand right before it.
    /// `*` is any; with none given, no word may.
    pub prefixes: Vec<String>,
    /// A backslash escapes nothing.
    pub raw: bool,
    pub multiline: bool,
    /// It holds one character or escape, so that a lone quote may mean something else.
    pub one_character: bool,
    /// What begins code inside it. That ends at the bracket which matches this mark's last character.
    pub code: Option<String>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Prose {
    Comment,
    String,
}

/// A comment or a string, with its marks. A string with code inside gives one for each part.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub kind: Prose,
    pub range: Range<usize>,
}

/// A text's comments and strings, in order.
#[derive(Default)]
pub struct Regions(pub Vec<Region>);

impl Regions {
    pub fn of(text: &str, marks: &Marks) -> Regions {
        let mut lexer = Lexer::new(text, marks);
        lexer.code(0, None, 0);
        Regions(lexer.regions)
    }

    /// For a text that begins with `{`: those up to the brace that closes it, and the offset after that.
    pub fn of_braces(text: &str, marks: &Marks) -> Option<(Regions, usize)> {
        let mut lexer = Lexer::new(text, marks);
        let end = lexer.code(1, Some(b'{'), 0)?;
        Some((Regions(lexer.regions), end))
    }

    /// `None` in code.
    pub fn at(&self, offset: usize) -> Option<&Region> {
        let next = self.0.partition_point(|region| region.range.end <= offset);
        self.0.get(next).filter(|region| region.range.start <= offset)
    }
}

struct Lexer<'a> {
    text: &'a str,
    marks: &'a Marks,
    /// The bytes with which some mark begins.
    starts: [bool; 256],
    regions: Vec<Region>,
    /// For each kind of string that was found unclosed, how far that search went.
    /// None is tried again before there.
    unclosed: Vec<(&'a StringMarks, usize)>,
}

impl<'a> Lexer<'a> {
    fn new(text: &'a str, marks: &'a Marks) -> Lexer<'a> {
        let mut starts = [false; 256];
        let comments = marks.line_comments.iter().chain(marks.block_comments.iter().map(|(open, _)| open));
        for mark in comments.chain(marks.strings.iter().map(|string| &string.open)) {
            starts[usize::from(mark.bytes().next().unwrap_or(0))] = true;
        }
        Lexer { text, marks, starts, regions: Vec::new(), unclosed: Vec::new() }
    }

    /// Reads code from `at`.
    /// Returns the offset after the bracket that closes `opened`, or `None` at the text's end.
    fn code(&mut self, mut at: usize, opened: Option<u8>, nesting: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let closing = opened.map(|bracket| if bracket == b'(' { b')' } else { b'}' });
        let mut depth = 0_usize;
        while let Some(&byte) = bytes.get(at) {
            if self.starts[usize::from(byte)]
                && let Some(end) =
                    self.comment(at).or_else(|| self.string(at, nesting)).or_else(|| self.regex(at))
            {
                at = end;
                continue;
            }
            at += 1;
            if Some(byte) == opened {
                depth += 1;
            } else if Some(byte) == closing {
                if depth == 0 {
                    return Some(at);
                }
                depth -= 1;
            }
        }
        None
    }

    fn add(&mut self, kind: Prose, range: Range<usize>) -> usize {
        let end = range.end;
        self.regions.push(Region { kind, range });
        end
    }

    fn line_end(&self, at: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.text.as_bytes()[at..])
            .map_or(self.text.len(), |length| at + length)
    }

    fn comment(&mut self, at: usize) -> Option<usize> {
        let (before, rest) = self.text.split_at_checked(at)?;
        if self.marks.comments_follow_space && before.ends_with(|last: char| !last.is_whitespace()) {
            return None;
        }
        if let Some((open, close)) = self.marks.block_comments.iter().find(|(open, _)| rest.starts_with(open))
        {
            let bytes = self.text.as_bytes();
            let (mut end, mut depth) = (at + open.len(), 1);
            while depth > 0 && end < bytes.len() {
                if bytes[end..].starts_with(close.as_bytes()) {
                    depth -= 1;
                    end += close.len();
                } else if self.marks.nested_comments && bytes[end..].starts_with(open.as_bytes()) {
                    depth += 1;
                    end += open.len();
                } else {
                    end += 1;
                }
            }
            return Some(self.add(Prose::Comment, at..end));
        }
        let is_url = before.ends_with(':') && rest.starts_with("//") && rest[2..].starts_with(is_word_char);
        if is_url || !self.marks.line_comments.iter().any(|mark| rest.starts_with(mark)) {
            return None;
        }
        Some(self.add(Prose::Comment, at..self.line_end(at)))
    }

    fn string(&mut self, at: usize, nesting: usize) -> Option<usize> {
        let (before, rest) = self.text.split_at_checked(at)?;
        let prefix = &before[before.trim_end_matches(is_word_char).len()..];
        let fits = |string: &&StringMarks| {
            let is_allowed = |allowed: &String| allowed == "*" || allowed.eq_ignore_ascii_case(prefix);
            rest.starts_with(&string.open)
                && if string.prefixes.is_empty() {
                    prefix.is_empty()
                } else {
                    string.prefixes.iter().any(is_allowed)
                }
        };
        let string = self.marks.strings.iter().find(fits)?;
        let known_unclosed =
            |(kind, until): &(&StringMarks, usize)| std::ptr::eq(*kind, string) && at < *until;
        if nesting > MAX_NESTING || self.unclosed.iter().any(known_unclosed) {
            return None;
        }
        if string.one_character {
            let length = character_length(&rest[string.open.len()..], &string.open)?;
            return Some(self.add(Prose::String, at..at + string.open.len() + length));
        }
        let regions_before = self.regions.len();
        match self.string_body(at, string, nesting) {
            Ok(end) => Some(end),
            Err(reached) => {
                self.regions.truncate(regions_before);
                self.unclosed.retain(|(kind, _)| !std::ptr::eq(*kind, string));
                self.unclosed.push((string, reached));
                None
            }
        }
    }

    /// The offset after the string, or else where the search for its end stopped.
    fn string_body(
        &mut self,
        mut start: usize,
        string: &StringMarks,
        nesting: usize,
    ) -> Result<usize, usize> {
        let bytes = self.text.as_bytes();
        let close = string.close.as_ref().unwrap_or(&string.open).as_bytes();
        let code = string.code.as_deref().map(str::as_bytes);
        let mut at = start + string.open.len();
        while let Some(rest) = bytes.get(at..).filter(|rest| !rest.is_empty()) {
            if rest.starts_with(close) {
                return Ok(self.add(Prose::String, start..at + close.len()));
            } else if rest[0] == b'\\' && !string.raw {
                at += if rest[1..].starts_with(b"\r\n") { 3 } else { 2 };
            } else if rest[0] == b'\n' && !string.multiline {
                return Err(at);
            } else if let Some(mark) = code.filter(|mark| rest.starts_with(mark)) {
                // A doubled bracket stands for itself.
                if mark.len() == 1 && rest[1..].starts_with(mark) {
                    at += 2;
                    continue;
                }
                self.add(Prose::String, start..at + mark.len());
                at = self.code(at + mark.len(), mark.last().copied(), nesting + 1).ok_or(bytes.len())?;
                start = at - 1;
            } else {
                at += 1;
            }
        }
        Err(bytes.len())
    }

    /// A slash begins a regular expression only where no value has just ended,
    /// and if another ends it on its line.
    fn regex(&mut self, at: usize) -> Option<usize> {
        /// No regular expression is this long, and a bound keeps a minified file from taking quadratic time.
        const LONGEST: usize = 1000;
        let bytes = self.text.as_bytes();
        if !self.marks.regex_literals || bytes[at] != b'/' {
            return None;
        }
        let mut before = self.text[..at].trim_end();
        for comment in self.regions.iter().rev().take_while(|region| region.kind == Prose::Comment) {
            if comment.range.end < before.len() {
                break;
            }
            before = self.text[..comment.range.start].trim_end();
        }
        let follows_operator = before.ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '?', ';', '{']);
        if !(follows_operator || before.ends_with("=>") || before.ends_with("return") || before.is_empty()) {
            return None;
        }
        let (mut end, mut in_class) = (at + 1, false);
        while end < at + LONGEST {
            match *bytes.get(end)? {
                b'\n' => return None,
                b'\\' => end += 1,
                b'[' => in_class = true,
                b']' => in_class = false,
                b'/' if !in_class && end > at + 1 => return Some(self.add(Prose::String, at..end + 1)),
                b'/' if !in_class => return None,
                _ => {}
            }
            end += 1;
        }
        None
    }
}

/// The length of one character or escape and the closing `quote`, if `rest` begins with that.
fn character_length(rest: &str, quote: &str) -> Option<usize> {
    /// As in `\u{10ffff}`.
    const LONGEST_ESCAPE: usize = 10;
    let first = rest.chars().next()?;
    let mut lengths = if first == '\\' { 2..=LONGEST_ESCAPE } else { first.len_utf8()..=first.len_utf8() };
    let length = lengths.find(|length| rest.get(*length..).is_some_and(|after| after.starts_with(quote)))?;
    Some(length + quote.len())
}
