//! Tiny, a language with just enough in it to be navigated and to be wrong.
//!
//! ```text
//! import util        # an error unless some file is named util
//! class Parser       # a declaration holds the lines indented below it
//!   fn parse
//!     Parser.parse   # any other word is a use, and an error unless it is declared
//! !warning some text # a diagnostic of that severity; \n and \e are a line break and an escape
//! ```

use serde_json::{Value, json};

const SEVERITIES: [&str; 4] = ["error", "warning", "information", "hint"];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Class,
    Function,
    Import,
    Use,
}

pub struct Word {
    pub text: String,
    /// The same for a declaration and all of its uses.
    pub key: String,
    pub role: Role,
    pub line: usize,
    columns: [usize; 2],
    /// The index of the declaration that holds it.
    pub owner: Option<usize>,
    last_line: usize,
}

impl Word {
    pub fn declares(&self) -> bool {
        matches!(self.role, Role::Class | Role::Function)
    }

    pub fn is_at(&self, position: &Value) -> bool {
        let column = position["character"].as_u64().unwrap() as usize;
        position["line"] == self.line && (self.columns[0]..=self.columns[1]).contains(&column)
    }

    pub fn range(&self) -> Value {
        range([self.line, self.columns[0]], [self.line, self.columns[1]])
    }

    /// The lines of a whole declaration.
    pub fn extent(&self) -> Value {
        range([self.line, 0], [self.last_line + 1, 0])
    }

    pub fn kind(&self) -> u8 {
        match (self.role, self.owner) {
            (Role::Class, _) => 5,
            (_, Some(_)) => 6,
            _ => 12,
        }
    }
}

pub fn range(start: [usize; 2], end: [usize; 2]) -> Value {
    let [start, end] = [start, end].map(|[line, character]| json!({ "line": line, "character": character }));
    json!({ "start": start, "end": end })
}

pub struct Source {
    pub text: String,
    /// `None` unless it is open.
    pub version: Option<i64>,
    pub words: Vec<Word>,
    /// The diagnostics that its `!` lines ask for.
    pub remarks: Vec<Value>,
}

impl Source {
    pub fn parse(text: String, version: Option<i64>, encoding: &str) -> Source {
        let width = |text: &str| match encoding {
            "utf-8" => text.len(),
            "utf-32" => text.chars().count(),
            _ => text.encode_utf16().count(),
        };
        let (mut words, mut remarks) = (Vec::<Word>::new(), Vec::new());
        let mut enclosing = Vec::<(usize, usize)>::new();
        for (line, whole) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let indent = whole.len() - whole.trim_start().len();
            enclosing.retain(|(depth, _)| *depth < indent);
            enclosing.iter().for_each(|(_, index)| words[*index].last_line = line);
            let owner = enclosing.last().map(|(_, index)| *index);
            let code = whole.split(['#', '!']).next().unwrap();
            if let Some((level, message)) =
                whole[code.len()..].strip_prefix('!').and_then(|it| it.split_once(' '))
            {
                remarks.push(json!({
                    "range": range([line, width(code)], [line, width(whole)]),
                    "severity": SEVERITIES.iter().position(|name| *name == level).map(|index| index + 1),
                    "message": message.replace("\\n", "\n").replace("\\e", "\x1b"),
                    "code": 7,
                }));
            }
            let mut previous = "";
            for text in
                code.split(|next: char| !next.is_alphanumeric() && next != '_').filter(|it| !it.is_empty())
            {
                let before = &code[..text.as_ptr().addr() - code.as_ptr().addr()];
                let (role, key) = match (std::mem::replace(&mut previous, text), owner) {
                    _ if ["class", "fn", "import"].contains(&text) => continue,
                    ("class", _) => (Role::Class, text.to_owned()),
                    ("fn", Some(owner)) => (Role::Function, format!("{}.{text}", words[owner].key)),
                    ("fn", None) => (Role::Function, text.to_owned()),
                    ("import", _) => (Role::Import, format!("/{text}")),
                    (qualifier, _) if before.ends_with('.') => (Role::Use, format!("{qualifier}.{text}")),
                    _ => (Role::Use, text.to_owned()),
                };
                let columns = [width(before), width(before) + width(text)];
                let word = Word { text: text.to_owned(), key, role, line, columns, owner, last_line: line };
                enclosing.extend(word.declares().then_some((indent, words.len())));
                words.push(word);
            }
        }
        Source { text, version, words, remarks }
    }
}
