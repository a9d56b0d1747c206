//! What is asked after each round of changes, and what the files themselves say the answers are.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::walk::{FLAT, NESTED, TWIN, Walk};
use crate::real::places::{Place, items, locations, mentions};
use crate::support::at;

pub struct Question {
    pub tool: &'static str,
    pub arguments: Value,
    expected: Expected,
}

enum Expected {
    Success,
    MissingFile,
    /// Every mention of this name.
    References(&'static str),
    /// A file, with its symlinks resolved, and a line.
    Definition(PathBuf, usize),
    /// The lines of the user that have an error or a warning.
    Problems(BTreeSet<usize>),
}

fn place_of(path: &str, text: &str, part: &str) -> Place {
    Place::after(path, &text[..text.find(part).unwrap()])
}

/// Nearly the same from round to round, so that any answer that lspipe kept is asked for again.
/// Only some parts are asked about by name, so the others stay closed.
pub fn questions(walk: &Walk, server: &str) -> Vec<Question> {
    // pylsp has no search for symbols, and its checker knows no types.
    let is_limited = server == "pylsp";
    let (hub, user) = (walk.language.hub_path, walk.language.user_path);
    let mut all = Vec::new();
    let mut ask = |tool, arguments, expected| all.push(Question { tool, arguments, expected });

    let names: &[_] = if walk.is_hub_broken() { &["Shout"] } else { &["Greet", "Shout"] };
    for name in names {
        ask("lsp_find_references", json!({ "filePath": hub, "symbol": name }), Expected::References(name));
    }
    if !is_limited {
        let search = json!({ "filePath": hub, "scope": "workspace", "query": "task" });
        ask("lsp_symbols", search, Expected::Success);
    }

    let mut faulty_lines = BTreeSet::new();
    for library in walk.language.libraries {
        let call = place_of(user, &walk.project.read(user), &format!("{}(", library.function));
        let file = walk.library_file(library).canonicalize().unwrap();
        let line = place_of("", &fs::read_to_string(&file).unwrap(), library.function).line;
        ask("lsp_goto_definition", at(user, call.line, call.character), Expected::Definition(file, line));
        if !is_limited && walk.has_extra(library) {
            faulty_lines.insert(call.line);
        }
    }
    ask("lsp_diagnostics", json!({ "filePath": user }), Expected::Problems(faulty_lines.clone()));

    for path in [FLAT.start, FLAT.end - 1, NESTED.start].map(|number| walk.path(number)) {
        let exists = walk.project.root.join(&path).exists();
        let expected = || if exists { Expected::Success } else { Expected::MissingFile };
        // A repository of its own is no project, so it has only an outline.
        if !walk.is_in_own_repository(&path) {
            ask("lsp_diagnostics", json!({ "filePath": path }), expected());
        }
        ask("lsp_symbols", json!({ "filePath": path }), expected());
    }
    ask("lsp_check", json!({ "paths": ["."], "coverage": true }), Expected::Problems(faulty_lines));
    all
}

fn compare<T: PartialEq + std::fmt::Debug>(found: T, expected: T) -> Result<(), String> {
    if found == expected { Ok(()) } else { Err(format!("found {found:?}, expected {expected:?}")) }
}

impl Question {
    /// Says what is wrong with a reply, without the help of another lspipe.
    pub fn judge(&self, walk: &Walk, reply: &Value) -> Result<(), String> {
        let project = walk.project;
        match &self.expected {
            Expected::MissingFile => compare(&reply["error"]["code"], &json!("file_not_found")),
            _ if reply["ok"] != true => Err("it failed".to_owned()),
            Expected::Success => Ok(()),
            Expected::References(name) => {
                // Another repository's files are not promised, and some servers list them.
                let [found, expected] =
                    [locations(project, reply), mentions(project, name)].map(|mut all| {
                        all.retain(|place| {
                            !walk.is_in_own_repository(&place.path) && !place.path.starts_with(TWIN)
                        });
                        all
                    });
                compare(found, expected)
            }
            Expected::Definition(file, line) => {
                let resolve = |place: Place| (project.root.join(place.path).canonicalize().ok(), place.line);
                let found: Vec<_> = locations(project, reply).into_iter().map(resolve).collect();
                compare(found, vec![(Some(file.clone()), *line)])
            }
            Expected::Problems(lines) => {
                if reply["data"]["blind"].as_array().is_some_and(|reasons| !reasons.is_empty()) {
                    return Err("the gate is blind".to_owned());
                }
                let is_serious = |each: &&Value| each["severity"] == "error" || each["severity"] == "warning";
                let places = items(reply, "diagnostics")
                    .iter()
                    .filter(is_serious)
                    .map(|each| Place::of(project, each));
                let in_user = places.filter(|place| place.path == walk.language.user_path);
                compare(&in_user.map(|place| place.line).collect(), lines)
            }
        }
    }
}
