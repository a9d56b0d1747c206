//! Standard output and error: colour and progress on a terminal, and neither in a pipe.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::error::{Code, Result};
use crate::printing::{fold, is_terminal_control, printable, shorten};
use crate::tools::Caller;
use crate::tools::data::{Diagnostic, Location, Severity};
use crate::wait::Progress;

/// A reader who has gone away has all that they wanted.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut output = io::stdout().lock();
    match output.write_all(bytes).and_then(|()| output.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Code::BadRequest.because(format!("Cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn print_lines(lines: impl IntoIterator<Item = String>) -> Result<()> {
    print(lines.into_iter().fold(String::new(), |all, line| all + &line + "\n").as_bytes())
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    let mut json = serde_json::to_string(value)
        .map_err(|cause| Code::BadRequest.because(format!("Cannot write the answer as JSON: {cause}")))?;
    // JSON itself escapes only the first 32 characters.
    while let Some(character) = json.chars().find(|next| is_terminal_control(*next)) {
        json = json.replace(character, &format!("\\u{:04x}", u32::from(character)));
    }
    json.push('\n');
    print(json.as_bytes())
}

fn is_capable() -> bool {
    io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

#[derive(Clone, Copy)]
pub enum Colour {
    Red = 31,
    Green = 32,
    Yellow = 33,
    Magenta = 35,
    Cyan = 36,
}

/// How results look.
pub struct Style {
    pub caller: Caller,
    pub on_terminal: bool,
    coloured: bool,
}

impl Style {
    pub fn new(caller: Caller) -> Style {
        let coloured = is_capable() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Style { caller, on_terminal: io::stdout().is_terminal(), coloured }
    }

    pub fn paint(&self, colour: Colour, text: impl std::fmt::Display) -> String {
        if self.coloured { format!("\x1b[{}m{text}\x1b[0m", colour as u8) } else { text.to_string() }
    }

    pub fn place(&self, at: &Location) -> String {
        let (path, position) = (self.caller.show_path(&at.path), self.caller.show_position(at.start()));
        format!("{}:{}", self.paint(Colour::Magenta, path), self.paint(Colour::Green, position))
    }

    pub fn location(&self, at: &Location) -> String {
        let [before, spanned, after] = split(at);
        let line =
            format!("{}: {}{}{after}", self.place(at), before.trim_start(), self.paint(Colour::Red, spanned));
        line.trim_end().to_owned()
    }

    pub fn diagnostic(&self, each: &Diagnostic) -> String {
        let colour = match each.severity {
            Severity::Error => Colour::Red,
            Severity::Warning => Colour::Yellow,
            Severity::Information | Severity::Hint => Colour::Cyan,
        };
        let code = each.code_text().map(|code| format!(" [{}]", fold(&code))).unwrap_or_default();
        let line = format!(
            "{}: {}: {}{code}",
            self.place(&each.at),
            self.paint(colour, each.severity.name()),
            fold(&each.message)
        );
        if !self.on_terminal || each.at.text.trim().is_empty() {
            return line;
        }
        let [before, spanned, after] = split(&each.at).map(|part| part.replace('\t', "    "));
        let (number, underline) = (each.at.line, self.paint(colour, "^".repeat(spanned.width().max(1))));
        format!(
            "{line}\n{number:>5} | {before}{spanned}{after}\n{:>5} | {}{underline}",
            "",
            " ".repeat(before.width())
        )
    }
}

/// A location's line: before it, within it, and after it.
fn split(at: &Location) -> [String; 3] {
    let start = at.text.char_indices().nth(at.character).map_or(at.text.len(), |(offset, _)| offset);
    let end = start + at.spanned().len();
    [&at.text[..start], &at.text[start..end], &at.text[end..]].map(|part| printable(part).into_owned())
}

/// One line on standard error that is overwritten, and cleared when this is dropped.
pub struct ProgressLine(bool);

impl ProgressLine {
    pub fn is_wanted() -> bool {
        is_capable() && io::stderr().is_terminal()
    }

    pub fn start() -> ProgressLine {
        ProgressLine(ProgressLine::is_wanted())
    }

    pub fn reporter(&self) -> Option<Progress> {
        self.0.then(|| Arc::new(overwrite) as Progress)
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.reporter().iter().for_each(|report| report(""));
    }
}

/// With wrapping off, so that it stays one line. The cursor goes back, so that any message replaces it.
fn overwrite(line: &str) {
    let _ =
        io::stderr().write_all(format!("\r\x1b[K\x1b[?7l{}\x1b[?7h\r", shorten(&fold(line), 120)).as_bytes());
}
