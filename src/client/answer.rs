//! What servers tell us, in the callers' terms.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::edit::Edit;
use crate::printing::shorten;
use crate::workspace::paths;
use crate::workspace::text::{Position, Text};
use crate::workspace::words::mentions;

/// Without a bound, many results on one minified line would take quadratic space.
const MAX_LINE_CHARACTERS: usize = 1000;

#[derive(Clone, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Location {
    #[serde(serialize_with = "paths::serialize")]
    pub path: Arc<Path>,
    pub line: usize,
    pub character: usize,
    pub end_line: usize,
    pub end_character: usize,
    pub text: String,
}

impl Location {
    pub fn new(path: Arc<Path>, text: &Text, range: Range<usize>) -> Location {
        let (start, end) = (text.position(range.start), text.position(range.end));
        let text = shorten(text.line(start.line), MAX_LINE_CHARACTERS).into_owned();
        Location {
            path,
            line: start.line,
            character: start.character,
            end_line: end.line,
            end_character: end.character,
            text,
        }
    }

    /// As `new`, but a place after the final line break moves before it.
    /// Nobody could ask about a line that is not there.
    pub fn of_problem(path: Arc<Path>, text: &Text, range: Range<usize>) -> Location {
        if range.start < text.as_str().len() {
            return Location::new(path, text, range);
        }
        let end = text.as_str().trim_end_matches(['\r', '\n']).len();
        Location::new(path, text, end..end)
    }

    /// By path and position, without duplicates.
    pub fn sort(locations: &mut Vec<Location>) {
        // Comparing paths is slow, and most neighbours share theirs.
        locations
            .sort_by(|a, b| if Arc::ptr_eq(&a.path, &b.path) { a.start().cmp(&b.start()) } else { a.cmp(b) });
        locations.dedup_by(|a, b| a.start() == b.start() && a.path == b.path);
    }

    pub fn start(&self) -> Position {
        Position { line: self.line, character: self.character }
    }

    pub fn end(&self) -> Position {
        Position { line: self.end_line, character: self.end_character }
    }

    /// Its offsets in the text of its file.
    pub fn range_in(&self, text: &Text) -> Range<usize> {
        text.offset_of(self.start())..text.offset_of(self.end())
    }

    /// Some servers point at a whole declaration, but only its name can be asked about in turn.
    pub(super) fn narrow_to(&mut self, name: &str) {
        let may_be_a_file = (self.line, self.character) == (1, 0) && self.end_line > 1;
        let spanned = self.spanned();
        if let Some(at) = mentions(&spanned, name).next()
            && at > 0
            && !may_be_a_file
        {
            self.character += spanned[..at].chars().count();
            (self.end_line, self.end_character) = (self.line, self.character + name.chars().count());
        }
    }

    /// The text that it spans on its first line.
    pub fn spanned(&self) -> String {
        let end = if self.end_line == self.line { self.end_character } else { usize::MAX };
        self.text.chars().take(end).skip(self.character).collect()
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Symbol {
    pub name: String,
    pub kind: String,
    pub container: Option<String>,
    /// Of its name.
    #[serde(flatten)]
    pub at: Location,
    /// The first and last line of its whole definition.
    #[serde(skip)]
    pub lines: (usize, usize),
    #[serde(skip)]
    pub extent: Range<Position>,
    /// The names of the symbols around it, outermost first.
    #[serde(skip)]
    pub parents: Vec<String>,
    /// Whether it lies inside a function.
    #[serde(skip)]
    pub local: bool,
}

impl Symbol {
    pub fn is_callable(&self) -> bool {
        matches!(self.kind.as_str(), "function" | "method" | "constructor")
    }

    pub fn is_type(&self) -> bool {
        matches!(self.kind.as_str(), "class" | "struct" | "interface" | "enum" | "type_parameter")
    }

    pub fn is_member(&self) -> bool {
        matches!(self.kind.as_str(), "method" | "constructor" | "field" | "property" | "enum_member")
    }

    pub fn is_namespace(&self) -> bool {
        matches!(self.kind.as_str(), "file" | "module" | "namespace" | "package")
    }

    /// What stands for the code outside all symbols, in the file of `place`.
    pub fn of_file(place: &Location) -> Symbol {
        let (path, text) = (place.path.clone(), String::new());
        Symbol {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            kind: "module".to_owned(),
            container: None,
            at: Location { path, line: 1, character: 0, end_line: 1, end_character: 0, text },
            lines: (1, 1),
            extent: Range::default(),
            parents: Vec::new(),
            local: false,
        }
    }

    /// The name as it stands in the source.
    pub fn bare_name(&self) -> &str {
        bare_name(&self.name)
    }
}

/// `Parse` for `(*Parser).Parse`, `Parser::Parse` or `Parse(String)`.
pub(super) fn bare_name(name: &str) -> &str {
    let head = name
        .char_indices()
        .skip(1)
        .find(|(_, next)| matches!(next, '(' | '<'))
        .map_or(name, |(at, _)| &name[..at]);
    head.rsplit(['.', ':']).next().filter(|last| !last.is_empty()).unwrap_or(name).trim()
}

#[derive(Debug, Deserialize, Serialize)]
pub struct CallNode {
    #[serde(flatten)]
    pub symbol: Symbol,
    pub sites: Vec<Location>,
    pub calls: Vec<CallNode>,
}

/// The worst comes first.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Information,
    Hint,
}

impl Severity {
    pub const ALL: [Severity; 4] =
        [Severity::Error, Severity::Warning, Severity::Information, Severity::Hint];

    pub fn name(self) -> &'static str {
        ["error", "warning", "information", "hint"][self as usize]
    }

    pub fn named(name: &str) -> Option<Severity> {
        Severity::ALL.into_iter().find(|severity| severity.name().eq_ignore_ascii_case(name))
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Diagnostic {
    #[serde(flatten)]
    pub at: Location,
    pub severity: Severity,
    pub message: String,
    /// A number or a string, as the server gave it.
    pub code: serde_json::Value,
    pub source: String,
    /// Notes at other places that explain it, such as the candidates for a call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<RelatedNote>,
    /// As the server sent it, to be handed back when asking for fixes.
    #[serde(skip)]
    pub original: Option<Box<RawValue>>,
    /// The cures that a compiler gave along with it.
    #[serde(skip)]
    pub suggestions: Vec<Suggestion>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct RelatedNote {
    #[serde(flatten)]
    pub at: Location,
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct Suggestion {
    pub title: String,
    pub edit: Edit,
}

impl Diagnostic {
    pub fn code_text(&self) -> Option<String> {
        match &self.code {
            serde_json::Value::Null => None,
            serde_json::Value::String(text) => Some(text.clone()),
            number => Some(number.to_string()),
        }
    }

    /// By severity, path and position, without duplicates.
    pub fn sort(diagnostics: &mut Vec<Diagnostic>) {
        fn key(each: &Diagnostic) -> impl Ord + '_ {
            (each.severity, &each.at, &each.message, &each.source)
        }
        diagnostics.sort_by(|a, b| key(a).cmp(&key(b)));
        diagnostics.dedup_by(|a, b| key(a) == key(b) && a.code == b.code);
    }
}
