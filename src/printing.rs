//! Making users' and servers' text safe to show: it can neither act on a terminal nor run on for ever.

use std::io::Write;

/// At most `limit` characters of `text`, with an ellipsis if there were more.
pub fn shorten(text: &str, limit: usize) -> std::borrow::Cow<'_, str> {
    match text.len() > limit {
        true => {
            text.char_indices().nth(limit).map_or(text.into(), |(cut, _)| format!("{}…", &text[..cut]).into())
        }
        false => text.into(),
    }
}

/// Control characters, line separators, and the marks that reorder text.
pub fn is_terminal_control(next: char) -> bool {
    (next.is_control() && next != '\t') || matches!(next, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with control characters spelled out so that they cannot act on a terminal.
pub fn printable(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains(is_terminal_control) {
        return text.into();
    }
    text.chars()
        .map(
            |next| {
                if is_terminal_control(next) { next.escape_default().to_string() } else { next.to_string() }
            },
        )
        .collect()
}

/// As `printable`, but its lines stay lines.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Writes to standard error, which may well be closed.
pub fn tell(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{}", printable_lines(&message.to_string()));
}

/// A message of several lines as one printable line.
pub fn fold(message: &str) -> String {
    let lines: Vec<_> = message.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect();
    printable(&lines.join(" ")).into_owned()
}
