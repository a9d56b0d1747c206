//! A file's text, read just far enough to tell code from prose and to match brackets.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::client::Document;
use crate::client::answer::Location;
use crate::config::marks::regions;
use crate::workspace::lexer::{Prose, Region, Regions};
use crate::workspace::text::Text;
use crate::workspace::words::{is_word_char, mentions, offset_in, words};

pub struct Source {
    pub path: Arc<Path>,
    pub text: Arc<Text>,
    regions: OnceLock<Regions>,
    brackets: OnceLock<Vec<Bracket>>,
    pub(super) imports: OnceLock<Vec<Import>>,
    /// The sorted parts that lie directly in a class, for a language that has no brackets around those.
    pub(in crate::dialect) class_bodies: OnceLock<Vec<Range<usize>>>,
}

struct Bracket {
    open: usize,
    /// The end of the text if it is never closed.
    close: usize,
    /// The index of the one around it.
    outer: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    pub statement: Range<usize>,
    /// The path or module name as it is written, without quotes.
    pub module: Range<usize>,
    /// The part that lists what is taken from the module. It is empty if the module is taken whole.
    pub names: Range<usize>,
    /// It brings in, or passes on, all of the module's names without listing them.
    pub is_star: bool,
}

/// A name at one place in a source.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub source: &'a Source,
    pub start: usize,
    pub end: usize,
}

impl Source {
    pub fn new(path: Arc<Path>, text: Arc<Text>) -> Source {
        Source {
            path,
            text,
            regions: OnceLock::new(),
            brackets: OnceLock::new(),
            imports: OnceLock::new(),
            class_bodies: OnceLock::new(),
        }
    }

    /// For a text that is in no file. `path` gives its language.
    pub fn of_text(path: &Path, text: String) -> Source {
        Source::new(path.into(), Arc::new(Text::new(text)))
    }

    pub fn of(document: &Document) -> Source {
        Source::new(document.path.clone(), document.text.clone())
    }

    pub fn as_str(&self) -> &str {
        self.text.as_str()
    }

    pub fn whole(&self) -> Range<usize> {
        0..self.as_str().len()
    }

    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        self.path
            .extension()
            .is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
    }

    /// Whether it is written for people to read.
    pub fn is_document(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let is_text =
            self.has_extension(&["txt"]) && name != "CMakeLists.txt" && !name.contains("requirements");
        let is_notice = ["README", "CHANGELOG", "CHANGES", "NEWS", "LICENSE", "AUTHORS"].contains(&&*name);
        is_text || is_notice || self.has_extension(&["md", "markdown", "mdx", "rst", "adoc", "patch", "diff"])
    }

    /// Whether its first line begins with `#!` and names this program.
    pub fn is_script_for(&self, program: &str) -> bool {
        self.as_str().starts_with("#!") && self.text.line(1).contains(program)
    }

    pub fn regions(&self) -> &Regions {
        self.regions.get_or_init(|| regions(&self.path, self.as_str()))
    }

    /// The comment or string around an offset. `None` in code.
    pub fn prose_at(&self, offset: usize) -> Option<&Region> {
        self.regions().at(offset)
    }

    pub fn word(&self, start: usize, length: usize) -> Word<'_> {
        Word { source: self, start, end: start + length }
    }

    /// The mentions of `name` outside comments and strings.
    pub fn in_code<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Word<'a>> {
        mentions(self.as_str(), name)
            .filter(|at| self.prose_at(*at).is_none())
            .map(|at| self.word(at, name.len()))
    }

    /// The names in a part of the text, outside comments and strings.
    pub fn words_in_code(&self, range: Range<usize>) -> impl Iterator<Item = Word<'_>> {
        let all =
            words(&self.as_str()[range]).map(|name| self.word(offset_in(self.as_str(), name), name.len()));
        all.filter(|word| word.prose().is_none())
    }

    /// Each stretch from `open` to the next `close`, in code or not.
    pub fn between(&self, open: &str, close: &str) -> Vec<Range<usize>> {
        let (text, mut found, mut done) = (self.as_str(), Vec::new(), 0);
        while let Some(start) = text[done..].find(open).map(|at| done + at) {
            let inner = start + open.len();
            done = text[inner..].find(close).map_or(text.len(), |at| inner + at + close.len());
            found.push(start..done);
        }
        found
    }

    pub fn line_start(&self, offset: usize) -> usize {
        self.as_str()[..offset].rfind(['\n', '\r']).map_or(0, |at| at + 1)
    }

    pub fn line_end(&self, offset: usize) -> usize {
        self.as_str()[offset..].find(['\n', '\r']).map_or(self.as_str().len(), |at| offset + at)
    }

    /// The text before an offset, without the white space and comments at its end.
    pub fn code_before(&self, offset: usize) -> &str {
        let mut before = self.as_str()[..offset].trim_end();
        while let Some(region) = before.len().checked_sub(1).and_then(|last| self.prose_at(last))
            && region.kind == Prose::Comment
            && region.range.end <= offset
        {
            before = self.as_str()[..region.range.start].trim_end();
        }
        before
    }

    fn brackets(&self) -> &[Bracket] {
        self.brackets.get_or_init(|| {
            let (mut brackets, mut open) = (Vec::<Bracket>::new(), None);
            let marks = self.as_str().bytes().enumerate().filter(|(_, byte)| b"()[]{}".contains(byte));
            for (at, byte) in marks.filter(|(at, _)| self.prose_at(*at).is_none()) {
                if b"([{".contains(&byte) {
                    brackets.push(Bracket { open: at, close: self.as_str().len(), outer: open });
                    open = Some(brackets.len() - 1);
                } else if let Some(index) = open {
                    brackets[index].close = at;
                    open = brackets[index].outer;
                }
            }
            brackets
        })
    }

    /// The pairs of brackets around an offset, innermost first, each from its opening to its closing one.
    pub fn brackets_around(&self, offset: usize) -> impl Iterator<Item = Range<usize>> {
        let brackets = self.brackets();
        let last = brackets.partition_point(|bracket| bracket.open < offset).checked_sub(1);
        std::iter::successors(last, |index| brackets[*index].outer)
            .map(|index| brackets[index].open..brackets[index].close)
            .filter(move |pair| offset <= pair.end)
    }

    /// Where the bracket that opens at an offset is closed.
    pub fn closing(&self, open: usize) -> Option<usize> {
        let brackets = self.brackets();
        Some(brackets[brackets.binary_search_by_key(&open, |bracket| bracket.open).ok()?].close)
    }
}

impl<'a> Word<'a> {
    pub fn as_str(&self) -> &'a str {
        &self.source.as_str()[self.range()]
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn location(&self) -> Location {
        Location::new(self.source.path.clone(), &self.source.text, self.range())
    }

    /// Without the white space and comments at its end.
    pub fn before(&self) -> &'a str {
        self.source.code_before(self.start)
    }

    /// Without the white space at its start.
    pub fn after(&self) -> &'a str {
        self.source.as_str()[self.end..].trim_start()
    }

    /// The name that comes next, if only white space stands between them.
    pub fn next_word(&self) -> Option<Word<'a>> {
        let name = self.after().split(|next| !is_word_char(next)).next().filter(|name| !name.is_empty())?;
        Some(self.source.word(offset_in(self.source.as_str(), name), name.len()))
    }

    /// Without its indentation.
    pub fn line(&self) -> &'a str {
        let text = &self.source.text;
        text.line(text.position(self.start).line).trim_start()
    }

    pub fn prose(&self) -> Option<&'a Region> {
        self.source.prose_at(self.start)
    }

    /// Whether `.` or `->` stands before it.
    pub fn is_member_access(&self) -> bool {
        let before = self.before();
        (before.ends_with('.') && !before.ends_with(".."))
            || self.source.as_str()[..self.start].ends_with("->")
    }

    /// Whether a quote comes right after it, as after the prefix in `f"..."`.
    pub fn touches_quote(&self) -> bool {
        self.source.as_str()[self.end..].starts_with(['"', '\''])
    }

    /// Whether a round bracket comes next, as in a call or a function's declaration.
    pub fn has_arguments(&self) -> bool {
        self.after().starts_with('(')
    }

    pub fn follows(&self, keywords: &[&str]) -> bool {
        last_word(self.source, self.before().len()).is_some_and(|word| keywords.contains(&word.as_str()))
    }

    /// The name before it, if `separator` is all that stands between them.
    pub fn qualifier(&self, separator: &str) -> Option<Word<'a>> {
        last_word(self.source, self.before().strip_suffix(separator)?.len())
    }

    /// The innermost bracket around it, and the name right before that.
    pub fn bracket(&self) -> Option<(char, Option<Word<'a>>)> {
        let open = self.source.brackets_around(self.start).next()?.start;
        Some((char::from(self.source.as_str().as_bytes()[open]), last_word(self.source, open)))
    }

    /// The names right before the round brackets around it, innermost first.
    pub fn callees(&self) -> impl Iterator<Item = Word<'a>> {
        let source = self.source;
        let calls =
            source.brackets_around(self.start).filter(|pair| source.as_str()[pair.start..].starts_with('('));
        calls.filter_map(|pair| last_word(source, pair.start))
    }

    /// The string around it, quotes and all, if that holds nothing else.
    pub fn whole_string(&self) -> Option<Word<'a>> {
        let range = &self.prose().filter(|region| region.kind == Prose::String)?.range;
        let is_whole = self.source.as_str()[range.clone()].trim_matches(['"', '\'', '`']) == self.as_str();
        if is_whole { Some(self.source.word(range.start, range.len())) } else { None }
    }
}

/// The name that ends at an offset.
fn last_word(source: &Source, end: usize) -> Option<Word<'_>> {
    let start = source.as_str()[..end].trim_end_matches(is_word_char).len();
    if start < end { Some(Word { source, start, end }) } else { None }
}

#[cfg(test)]
impl Source {
    pub fn example(file: &str, text: &str) -> Source {
        Source::of_text(Path::new(file), text.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_prose_do_not_count() {
        let source = Source::example("a.ts", "f(a, [')', x] /* ( */, {b})");
        let around: Vec<_> = source.brackets_around(11).collect();
        assert_eq!(around, [5..12, 1..26]);
        assert_eq!(source.closing(23), Some(25));
    }

    #[test]
    fn a_full_stop_in_a_comment_is_no_member_access() {
        let source = Source::example("a.ts", "// Done.\nx; a. // Why\n  x; [...x]");
        let accesses: Vec<_> = source.in_code("x").map(|word| word.is_member_access()).collect();
        assert_eq!(accesses, [false, true, false]);
    }
}
