//! Positions in a project's files, as the tests expect them and as lspipe reports them.

use std::fmt;
use std::path::Path;

use serde_json::Value;

use crate::support::{Project, at};

#[derive(Clone, Eq, Ord, PartialEq, PartialOrd)]
pub struct Place {
    /// Relative to the project.
    pub path: String,
    pub line: usize,
    pub character: usize,
}

impl Place {
    /// The place that follows this much of a file.
    pub fn after(path: &str, text: &str) -> Place {
        let text = text.trim_start_matches('\u{feff}');
        let character = text.chars().rev().take_while(|next| *next != '\n').count();
        Place { path: path.to_owned(), line: text.split('\n').count(), character }
    }

    /// Of a location, a symbol or a diagnostic.
    #[track_caller]
    pub fn of(project: &Project, item: &Value) -> Place {
        let path = Path::new(item["path"].as_str().unwrap_or_else(|| panic!("no path in {item}")));
        let number = |field: &str| item[field].as_u64().unwrap() as usize;
        Place {
            path: path.strip_prefix(&project.root).unwrap_or(path).display().to_string(),
            line: number("line"),
            character: number("character"),
        }
    }

    pub fn arguments(&self) -> Value {
        at(&self.path, self.line, self.character)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", self.path, self.line, self.character)
    }
}

/// The list with this name in a reply's data.
#[track_caller]
pub fn items<'a>(reply: &'a Value, list: &str) -> &'a [Value] {
    reply["data"][list].as_array().unwrap_or_else(|| panic!("no {list} in {reply}"))
}

#[track_caller]
pub fn locations(project: &Project, reply: &Value) -> Vec<Place> {
    items(reply, "locations").iter().map(|item| Place::of(project, item)).collect()
}

pub fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Every whole-word mention in the files as they are now. Fixtures mention a name only where they mean it.
pub fn mentions(project: &Project, word: &str) -> Vec<Place> {
    let mut found = Vec::new();
    for (path, bytes) in project.snapshot() {
        let text = String::from_utf8_lossy(&bytes);
        for (start, _) in text.match_indices(word) {
            if !text[..start].ends_with(is_in_word) && !text[start + word.len()..].starts_with(is_in_word) {
                found.push(Place::after(path.to_str().unwrap(), &text[..start]));
            }
        }
    }
    found.sort();
    found
}
