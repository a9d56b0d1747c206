//! How paths, places and diagnostics are written for one caller.

use std::fmt::Display;
use std::path::Path;

use unicode_width::UnicodeWidthStr;

use super::caller::Caller;
use crate::client::answer::{Diagnostic, Location, Severity, Symbol};
use crate::dialect::reading;
use crate::printing::{fold, printable, shorten};
use crate::workspace::paths;
use crate::workspace::text::Position;

const MAX_CONTEXT_CHARACTERS: usize = 200;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub caller: &'a Caller,
    /// Relative paths and source lines.
    pub context: bool,
}

#[derive(Clone, Copy)]
pub enum Colour {
    Red = 31,
    Green = 32,
    Yellow = 33,
    Magenta = 35,
    Cyan = 36,
}

impl<'a> View<'a> {
    pub fn of(caller: &'a Caller) -> View<'a> {
        View { caller, context: caller.context }
    }

    /// Whether its reader pays for each character, and so wants what matters most first.
    pub fn is_for_model(&self) -> bool {
        self.context && self.caller.shell.is_none()
    }

    /// An argument of one word, as this caller writes it.
    pub fn argument(&self, name: &str) -> String {
        if self.caller.shell.is_some() { format!("--{name}") } else { format!("`{name}`") }
    }

    pub fn is_test_file(&self, path: &Path) -> bool {
        reading::is_test_file(&paths::relative(path, &self.caller.root))
    }

    pub fn path(&self, path: &Path) -> String {
        let shown = match &self.caller.shell {
            Some(shell) => &paths::relative(path, &shell.directory),
            None if self.context => path.strip_prefix(&self.caller.root).unwrap_or(path),
            None => path,
        };
        printable(&shown.to_string_lossy()).into_owned()
    }

    pub fn position(&self, position: Position) -> Position {
        Position { character: position.character + usize::from(self.caller.shell.is_some()), ..position }
    }

    pub fn place(&self, at: &Location) -> String {
        format!("{}:{}", self.path(&at.path), self.position(at.start()))
    }

    /// The place and, with context, its source line.
    pub fn location(&self, at: &Location) -> String {
        self.place(at) + &self.source_line(": ", at)
    }

    /// Empty unless the caller wants context.
    pub fn source_line(&self, separator: &str, at: &Location) -> String {
        let line = at.text.trim();
        if line.is_empty() || !self.context {
            return String::new();
        }
        format!("{separator}{}", printable(&shorten(line, MAX_CONTEXT_CHARACTERS)))
    }
}

/// For a shell, where results read as those of ripgrep or a compiler do.
impl View<'_> {
    pub fn is_on_terminal(&self) -> bool {
        self.caller.shell.as_ref().is_some_and(|shell| shell.on_terminal)
    }

    pub fn paint(&self, colour: Colour, text: impl Display) -> String {
        if self.caller.shell.as_ref().is_some_and(|shell| shell.coloured) {
            return format!("\x1b[{}m{text}\x1b[0m", colour as u8);
        }
        text.to_string()
    }

    pub fn painted_place(&self, at: &Location) -> String {
        let path = self.paint(Colour::Magenta, self.path(&at.path));
        format!("{path}:{}", self.paint(Colour::Green, self.position(at.start())))
    }

    pub fn painted_location(&self, at: &Location) -> String {
        let [before, spanned, after] = split(at);
        let spanned = self.paint(Colour::Red, spanned);
        format!("{}: {}{spanned}{after}", self.painted_place(at), before.trim_start()).trim_end().to_owned()
    }

    /// `level` is its depth in a tree.
    pub fn painted_symbol(&self, symbol: &Symbol, level: usize) -> String {
        let container = symbol.container.as_ref().map(|name| format!(" (in {})", fold(name)));
        format!(
            "{}: {}{} {}{}",
            self.painted_place(&symbol.at),
            "  ".repeat(level),
            self.paint(Colour::Cyan, &symbol.kind),
            fold(&symbol.name),
            container.unwrap_or_default()
        )
    }

    /// On a terminal, with its source line underlined.
    pub fn painted_diagnostic(&self, each: &Diagnostic) -> String {
        let colour = match each.severity {
            Severity::Error => Colour::Red,
            Severity::Warning => Colour::Yellow,
            Severity::Information | Severity::Hint => Colour::Cyan,
        };
        let code = each.code_text().map(|code| format!(" [{}]", fold(&code))).unwrap_or_default();
        let severity = self.paint(colour, each.severity.name());
        let line = format!("{}: {severity}: {}{code}", self.painted_place(&each.at), fold(&each.message));
        if !self.is_on_terminal() || each.at.text.trim().is_empty() {
            return line;
        }
        let [before, spanned, after] = split(&each.at).map(|part| part.replace('\t', "    "));
        let indent = " ".repeat(before.width());
        let underline = self.paint(colour, "^".repeat(spanned.width().max(1)));
        format!("{line}\n{:>5} | {before}{spanned}{after}\n{:>5} | {indent}{underline}", each.at.line, "")
    }
}

/// A location's line: before it, within it, and after it.
fn split(at: &Location) -> [String; 3] {
    let start = at.text.char_indices().nth(at.character).map_or(at.text.len(), |(offset, _)| offset);
    let end = start + at.spanned().len();
    [&at.text[..start], &at.text[start..end], &at.text[end..]].map(|part| printable(part).into_owned())
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// With a line break between each two, and without holding them all at once.
pub fn join_lines(lines: impl IntoIterator<Item = String>) -> String {
    let mut lines = lines.into_iter();
    let mut text = lines.next().unwrap_or_default();
    for line in lines {
        text.push('\n');
        text.push_str(&line);
    }
    text
}
