//! A Jupyter notebook's code, as one Python module.
//!
//! What must hold: callers and edits deal only in places in the notebook's own JSON text, and servers
//! see only the code. Each byte of the code knows where it is spelled, so that an edit changes nothing else.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::workspace::lexer::{Marks, Prose, Region, Regions};
use crate::workspace::text::Text;
use crate::workspace::words::offset_in;

/// Cell magics whose body is still Python.
const PYTHON_MAGICS: [&str; 4] = ["%%time", "%%timeit", "%%capture", "%%prun"];

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
    #[serde(default)]
    metadata: Value,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    /// A string, or a list of them.
    #[serde(borrow)]
    source: &'a RawValue,
}

/// A character, and the bytes of the file that spell it. Those are none for one that we add.
type Spelled = (char, Range<usize>);

pub struct Notebook {
    pub code: Arc<Text>,
    /// Why the file is no notebook, if so. The code is then a syntax error.
    pub fault: Option<String>,
    /// For each byte of the code, the spelling of its character.
    spellings: Vec<Range<usize>>,
    /// The code of each cell, without the line break that we add.
    cells: Vec<Range<usize>>,
    /// The comments by which IPython's commands are hidden from servers, by their starts.
    commands: Vec<usize>,
}

pub fn is_notebook(file: &Path) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case("ipynb"))
}

impl Notebook {
    pub fn read(json: &str) -> Notebook {
        let (cells, fault) = match code_cells(json) {
            Ok(cells) => (cells, None),
            Err(cause) => (vec![vec![(')', 0..0)]], Some(format!("This is not a valid notebook: {cause}"))),
        };
        let mut code = String::new();
        let (mut spellings, mut ranges, mut commands) = (Vec::new(), Vec::new(), Vec::new());
        for cell in &cells {
            let Some((_, last)) = cell.last() else { continue };
            let (start, is_foreign) = (code.len(), is_in_other_language(cell));
            for line in cell.split_inclusive(|(letter, _)| *letter == '\n') {
                let indentation = line.iter().take_while(|(letter, _)| " \t".contains(*letter)).count();
                let hidden_from = if is_foreign { Some(0) } else { command_in(line, indentation) };
                for (index, (letter, spelling)) in line.iter().enumerate() {
                    if hidden_from == Some(index) {
                        code.push_str(if index > indentation { "eval('')" } else { "pass" });
                        commands.push(code.len());
                        code.push('#');
                        spellings.resize(code.len(), spelling.start..spelling.start);
                    }
                    code.push(*letter);
                    spellings.resize(code.len(), spelling.clone());
                }
            }
            ranges.push(start..code.len());
            code.push('\n');
            spellings.push(last.end..last.end);
        }
        Notebook { code: Arc::new(Text::new(code)), fault, spellings, cells: ranges, commands }
    }

    /// The place in the code of a place in the file. One outside the code moves to the next that is in it.
    pub fn offset_in_code(&self, offset: usize) -> usize {
        self.spellings.partition_point(|spelling| spelling.end <= offset)
    }

    pub fn range_in_file(&self, code: Range<usize>) -> Range<usize> {
        let start = self.spellings.get(code.start).or(self.spellings.last()).map_or(0, |first| first.start);
        start..self.spellings.get(code).and_then(<[_]>::last).map_or(start, |last| last.end)
    }

    /// What each cell holds of a part of the code.
    pub fn parts_in_cells(&self, code: Range<usize>) -> Vec<Range<usize>> {
        let parts = self.cells.iter().map(|cell| cell.start.max(code.start)..cell.end.min(code.end));
        parts.filter(|part| !part.is_empty()).collect()
    }

    /// What replaces which bytes of the file, for a replacement in the code. `None` if that spans cells.
    pub fn replacement(&self, code: Range<usize>, text: &str) -> Option<(Range<usize>, String)> {
        if self.fault.is_some()
            || !self.cells.iter().any(|cell| cell.start <= code.start && code.end <= cell.end)
        {
            return None;
        }
        let quoted = Value::from(text).to_string();
        Some((self.range_in_file(code), quoted[1..quoted.len() - 1].to_owned()))
    }

    /// The code's comments and strings in a file of this length. All that is not code counts as a string,
    /// apart from what joins two lines of it.
    pub fn regions(&self, marks: &Marks, length: usize) -> Regions {
        if self.fault.is_some() {
            return Regions::default();
        }
        let in_code = Regions::of(self.code.as_str(), marks);
        let mut regions = Vec::<Region>::new();
        let (mut done, mut previous, mut last_cell) = (0, None, None);
        for (offset, spelling) in self.spellings.iter().enumerate() {
            if spelling.is_empty() || spelling.start < done {
                continue;
            }
            // A command may use a name, though no server can tell.
            let prose = in_code.at(offset).filter(|region| !self.commands.contains(&region.range.start));
            let cell = self.cells.partition_point(|cell| cell.end <= offset);
            let joins_lines = last_cell.replace(cell) == Some(cell);
            match (prose, regions.last_mut()) {
                (Some(_), Some(last)) if prose == previous => last.range.end = spelling.end,
                _ => {
                    if done < spelling.start {
                        let kind = if joins_lines { Prose::Comment } else { Prose::String };
                        regions.push(Region { kind, range: done..spelling.start });
                    }
                    regions.extend(prose.map(|prose| Region { kind: prose.kind, range: spelling.clone() }));
                }
            }
            (done, previous) = (spelling.end, prose);
        }
        regions.push(Region { kind: Prose::String, range: done..length });
        Regions(regions)
    }
}

/// None in a notebook for another language's kernel.
fn code_cells(json: &str) -> serde_json::Result<Vec<Vec<Spelled>>> {
    let Document { cells, metadata } = serde_json::from_str(json)?;
    let language = metadata["language_info"]["name"].as_str().or(metadata["kernelspec"]["language"].as_str());
    if language.is_some_and(|name| !name.to_lowercase().contains("python")) {
        return Ok(Vec::new());
    }
    let mut code = Vec::new();
    for cell in cells.iter().filter(|cell| cell.cell_type == "code") {
        let source = cell.source.get();
        let strings: Vec<&RawValue> =
            if source.starts_with('[') { serde_json::from_str(source)? } else { vec![cell.source] };
        let mut letters = Vec::new();
        for string in strings {
            let mut at = offset_in(json, string.get()) + 1;
            for letter in serde_json::from_str::<String>(string.get())?.chars() {
                let length = match json.as_bytes()[at..] {
                    [b'\\', b'u', ..] => r"\u0000".len() * letter.len_utf16(),
                    [b'\\', ..] => 2,
                    _ => letter.len_utf8(),
                };
                letters.push((letter, at..at + length));
                at += length;
            }
        }
        code.push(letters);
    }
    Ok(code)
}

fn is_in_other_language(cell: &[Spelled]) -> bool {
    let letters = cell.iter().map(|(letter, _)| *letter).skip_while(|letter| letter.is_whitespace());
    let first: String = letters.take_while(|letter| !letter.is_whitespace()).collect();
    first.starts_with("%%") && !PYTHON_MAGICS.contains(&first.as_str())
}

/// Where one of IPython's commands begins in a line: `%time f()`, `!ls`, `files = !ls` or `print?`.
fn command_in(line: &[Spelled], indentation: usize) -> Option<usize> {
    let text: String = line[indentation..].iter().map(|(letter, _)| letter).collect();
    let is_name = |text: &str| text.chars().all(|next| next.is_alphanumeric() || "_., ".contains(next));
    let is_command = |text: &str| match text.as_bytes() {
        [b'!', next, ..] => *next != b'=',
        [b'%' | b'?', next, ..] => next.is_ascii_alphabetic() || b"%?".contains(next),
        _ => false,
    };
    let asks_for_help = text.trim_end().ends_with('?') && is_name(text.trim_end().trim_end_matches('?'));
    if is_command(&text) || asks_for_help {
        return Some(indentation);
    }
    let (names, value) = text.split_once('=')?;
    let value = value.trim_start();
    if is_name(names) && is_command(value) { Some(line.len() - value.chars().count()) } else { None }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::config::marks::regions;
    use crate::workspace::text::tests::random_string;
    use crate::workspace::words::mentions;

    fn notebook(sources: &[Value]) -> String {
        let cell = |source| json!({ "cell_type": "code", "source": source, "outputs": [{ "text": "text" }] });
        format!("{:#}", json!({ "cells": sources.iter().map(cell).collect::<Vec<_>>() }))
    }

    #[test]
    fn commands_and_other_languages_are_hidden() {
        let json = notebook(&[json!(["if a:\n", "  %time f()\n", "b = !ls"]), json!("%%bash\n ls")]);
        let code = "if a:\n  pass#%time f()\nb = eval('')#!ls\npass#%%bash\npass# ls\n";
        assert_eq!(Notebook::read(&json).code.as_str(), code);
    }

    #[test]
    fn prose_is_told_from_code() {
        let json = notebook(&[json!([
            "code(\"text\") # note\n",
            "\"\"\"\n",
            "text\"\"\" + code()\n",
            "%time code()"
        ])]);
        let regions = regions(Path::new("a.ipynb"), &json);
        for (word, kind) in [("code(", None), ("note", Some(Prose::Comment)), ("text", Some(Prose::String))] {
            let found: Vec<_> =
                json.match_indices(word).map(|(at, _)| regions.at(at).map(|r| r.kind)).collect();
            assert!(!found.is_empty() && found.iter().all(|each| *each == kind), "{word}: {found:?}");
        }
    }

    #[test]
    fn a_replacement_in_the_file_is_that_replacement_in_the_code() {
        let mut random = fastrand::Rng::with_seed(5);
        let pieces = ["a", " ", "\"", "\\", "\n", "é", "😀", "\t"];
        for _ in 0..500 {
            let mut part = || random_string(&mut random, &pieces, 6);
            let (new, lines) = (part(), json!([part(), part() + " x ", part(), " y ".to_owned() + &part()]));
            let mut json = notebook(&[json!(part()), lines]).replace('😀', r"\ud83d\ude00");
            let before = Notebook::read(&json);
            let mut code = before.code.as_str().to_owned();
            let [start, end] = ["x", "y"].map(|word| mentions(&code, word).next().unwrap());
            let (range, text) = before.replacement(start..end, &new).unwrap();
            assert_eq!(before.offset_in_code(range.start), start);
            json.replace_range(range, &text);
            code.replace_range(start..end, &new);
            assert_eq!(Notebook::read(&json).code.as_str(), code);
        }
    }
}
