//! OpenCode's `{env:NAME}` and `{file:PATH}`, which it replaces in the text before it parses that.
//!
//! What must hold: the file may be a stranger's and the values secrets. So here the text is parsed first,
//! only the entries of servers are filled in, and messages show an entry as it is written.

use std::ops::Range;
use std::path::Path;

use serde_json::Value;

use crate::workspace::paths::expand_home;
use crate::workspace::text::read_bytes;

const ENV: &str = "{env:";
const FILE: &str = "{file:";

/// Begins a string that stands for a placeholder outside quotes, whose value is therefore JSON.
const BARE: char = '\u{fffc}';

/// Puts the values that hold a placeholder outside quotes in quotes, so that the text parses.
pub fn quote_bare(text: &str) -> String {
    let mut quoted = String::new();
    let mut end = 0;
    for span in bare_values(text) {
        quoted.extend([&text[end..span.start], &quote(&text[span.clone()])]);
        end = span.end;
    }
    quoted + &text[end..]
}

/// Undoes `quote_bare(original)`, in a text that may have been edited since.
pub fn unquote_bare(quoted: &str, original: &str) -> String {
    let mut text = quoted.to_owned();
    for span in bare_values(original) {
        text = text.replacen(&quote(&original[span.clone()]), &original[span], 1);
    }
    text
}

fn quote(bare: &str) -> String {
    Value::from(format!("{BARE}{bare}")).to_string()
}

/// The values outside strings and comments that are a placeholder, or hold one as `{env:SECONDS}000` does.
fn bare_values(text: &str) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let through = |end: &str| rest[2..].find(end).map_or(rest.len(), |found| 2 + found + end.len());
        let length = match first {
            '"' | '\'' => string_length(rest, first),
            '/' if rest.starts_with("//") => through("\n"),
            '/' if rest.starts_with("/*") => through("*/"),
            _ => literal_length(rest).max(first.len_utf8()),
        };
        if !"\"'/".contains(first) && rest[..length].contains('{') && length > 1 {
            values.push(at..at + length);
        }
        at += length;
    }
    values
}

/// The length of the letters, digits and placeholders that `text` begins with.
fn literal_length(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || "+-.".contains(next));
        let is_placeholder = rest.starts_with(ENV) || rest.starts_with(FILE);
        match if is_placeholder { rest.split_once('}') } else { None } {
            Some((_, after)) => rest = after,
            None => return text.len() - rest.len(),
        }
    }
}

/// The length of the string that `text` begins with, quotes included.
fn string_length(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((at, next)) = characters.next() {
        if next == quote {
            return at + 1;
        }
        if next == '\\' {
            characters.next();
        }
    }
    text.len()
}

pub struct Filler<'a> {
    /// The config file's, from which relative paths start.
    pub folder: &'a Path,
    /// How many more bytes may be filled in.
    pub room: usize,
}

impl Filler<'_> {
    /// A failure is a cause that shows neither a value nor a path.
    pub fn fill(&mut self, value: &mut Value) -> Result<(), &'static str> {
        match value {
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.fill(item)),
            Value::Object(fields) => fields.values_mut().try_for_each(|field| self.fill(field)),
            Value::String(written) => {
                let filled =
                    self.replace(written, ENV, |name| Ok(std::env::var(name).unwrap_or_default()))?;
                let (folder, room) = (self.folder, self.room as u64);
                let filled = self.replace(&filled, FILE, |name| {
                    let bytes = read_bytes(&folder.join(expand_home(Path::new(name))), room)
                        .map_err(|_| "a {file:…} names a file that is missing, unreadable or too large")?;
                    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
                })?;
                *value = match filled.strip_prefix(BARE) {
                    Some("") => Value::Null,
                    Some(json) => serde_json::from_str(json)
                        .map_err(|_| "a placeholder outside quotes has a value that is not JSON")?,
                    None => filled.into(),
                };
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn replace(
        &mut self,
        text: &str,
        opening: &str,
        value_of: impl Fn(&str) -> Result<String, &'static str>,
    ) -> Result<String, &'static str> {
        let mut filled = String::new();
        let mut rest = text;
        while let Some((before, inside)) = rest.split_once(opening)
            && let Some((name, after)) = inside.split_once('}')
        {
            let value = value_of(name)?;
            self.room = self.room.checked_sub(value.len()).ok_or("the placeholders' values are too large")?;
            filled.extend([before, &value]);
            rest = after;
        }
        Ok(filled + rest)
    }
}
