//! The one way to standard output and standard error, and making others' text safe to show.
//!
//! What must hold: text from files, config and servers can neither act on a terminal nor give a
//! command to a CI system, which looks for commands in both streams. Callers keep a name on its line
//! with `printable` or `fold`. Whatever they miss, no line that leaves here reads as a command.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

use crate::error::{Code, Result};

/// GitHub Actions, Azure Pipelines and TeamCity obey these anywhere in a line.
const COMMAND_MARKS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// At most `limit` characters of `text`, with an ellipsis if there were more.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    match text.char_indices().nth(limit) {
        Some((cut, _)) => format!("{}…", &text[..cut]).into(),
        None => text.into(),
    }
}

/// Control characters, line separators, and the marks that reorder text.
pub fn is_terminal_control(next: char) -> bool {
    (next.is_control() && next != '\t') || matches!(next, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with control characters spelled out so that they cannot act on a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_terminal_control) {
        return text.into();
    }
    let mut spelled = String::new();
    for next in text.chars() {
        if is_terminal_control(next) {
            spelled.extend(next.escape_default());
        } else {
            spelled.push(next);
        }
    }
    spelled.into()
}

/// As `printable`, but its lines stay lines.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// A message of several lines as one printable line.
pub fn fold(message: &str) -> String {
    let lines: Vec<_> = message.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect();
    printable(&lines.join(" ")).into_owned()
}

/// Writes to standard error, which may well be closed. Lines after the first are indented, so that
/// a line break in a quoted name cannot pass for the start of another message.
pub fn tell(message: impl Display) {
    let text = printable_lines(&message.to_string()).replace('\n', "\n  ");
    let _ = io::stderr().write_all(inert_lines(&text).as_bytes());
}

/// Writes lines to standard output. An empty text has none.
pub fn print_text(text: &str) -> Result<()> {
    print_exactly(inert_lines(text).as_bytes())
}

/// Writes workflow commands of our own for GitHub, each of which must be one line.
pub fn print_workflow_commands(commands: impl Iterator<Item = String>) -> Result<()> {
    let text: String = commands.map(|command| command + "\n").collect();
    print_exactly(without_marks(&text, "\\u{23}").as_bytes())
}

/// Writes one line that reads back as the same value.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    let mut json = serde_json::to_string(value)
        .map_err(|cause| Code::Internal.because(format!("Cannot write the answer as JSON: {cause}")))?;
    // JSON itself escapes only the first 32 characters.
    while let Some(character) = json.chars().find(|next| is_terminal_control(*next)) {
        json = json.replace(character, &format!("\\u{:04x}", u32::from(character)));
    }
    json.push('\n');
    print_exactly(without_marks(&json, "\\u0023").as_bytes())
}

/// For a patch, in which no byte may change. A reader who has gone away has all that they wanted.
pub fn print_exactly(bytes: &[u8]) -> Result<()> {
    let mut output = io::stdout().lock();
    match output.write_all(bytes).and_then(|()| output.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Code::Internal.because(format!("Cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Each line ended, and with one character spelled out wherever it would be a command.
fn inert_lines(text: &str) -> String {
    let mut inert = String::with_capacity(text.len() + 1);
    for line in without_marks(text, "\\u{23}").lines() {
        // GitHub passes over leading blanks.
        if line.trim_start().starts_with("::") {
            inert.push_str(&line.replacen(':', "\\u{3a}", 1));
        } else {
            inert.push_str(line);
        }
        inert.push('\n');
    }
    inert
}

/// `hash` is how to spell out a `#`.
fn without_marks<'a>(text: &'a str, hash: &str) -> Cow<'a, str> {
    let mut text = Cow::from(text);
    for mark in COMMAND_MARKS {
        if text.contains(mark) {
            text = text.replace(mark, &format!("#{hash}{}", &mark[2..])).into();
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_mixture_of_marks_leaves_a_command() {
        let pieces = [":", "::", "#", "##", "[", "vso[", "teamcity[", " ", "\t", "\u{a0}", "\n", "a", "\\"];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let json = without_marks(&serde_json::to_string(&text).unwrap(), "\\u0023").into_owned();
            assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
            for line in inert_lines(&text).lines().chain([json.as_str()]) {
                assert!(!line.trim_start().starts_with("::"), "{text:?}");
                assert!(!COMMAND_MARKS.iter().any(|mark| line.contains(mark)), "{text:?}");
            }
        }
    }

    #[test]
    fn ordinary_code_is_printed_as_it_is() {
        let text = "a.rs:1:1: std::mem::take\n#define JOIN(a, b) a##b[0]\n## Heading\n";
        assert_eq!(inert_lines(text), text);
    }
}
