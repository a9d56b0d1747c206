//! OpenCode's `{env:NAME}` and `{file:PATH}`, which it replaces in the text before it parses that.
//!
//! What must hold: the file may be a stranger's and the values secrets. So here the text is parsed first,
//! only the entries of servers are filled in, and messages show an entry as it is written.

use std::path::Path;

use serde_json::Value;

use crate::workspace::paths::expand_home;
use crate::workspace::text::read_bytes;

const ENV: &str = "{env:";
const FILE: &str = "{file:";

/// Begins a string that stands for a placeholder outside quotes, whose value is therefore JSON.
const BARE: char = '\u{fffc}';

/// Puts the placeholders that stand outside strings and comments in quotes, so that the text parses.
pub fn quote_bare(text: &str) -> String {
    let mut quoted = String::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| rest[1..].find(end).map_or(rest.len(), |at| 1 + at + end.len());
        let length = match first {
            '"' | '\'' => string_length(rest, first),
            '/' if rest.starts_with("//") => through("\n"),
            '/' if rest.starts_with("/*") => through("*/"),
            '{' if rest.starts_with(ENV) || rest.starts_with(FILE) => through("}"),
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        if first == '{' && length > 1 {
            quoted += &Value::from(format!("{BARE}{token}")).to_string();
        } else {
            quoted += token;
        }
        rest = after;
    }
    quoted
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
