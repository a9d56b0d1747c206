//! The part of a source on which other files can depend.
//!
//! What must hold: a function's body is left out only where the language infers nothing from it that
//! another file could see. In doubt, it stays.

use std::ops::Range;

use super::syntax::{Source, Word};
use crate::config::catalogue::CATALOGUE;
use crate::workspace::words::{is_word_char, words};

/// Its text without those bodies. If two versions agree in this, no other file can tell them apart.
pub fn visible_text(source: &Source) -> String {
    let bodies = match CATALOGUE.language_of(&source.path).map(|(language, _)| language.name.as_str()) {
        Some("typescript") => typescript_bodies(source),
        Some("python") => python_bodies(source),
        Some("go") => go_bodies(source),
        _ => Vec::new(),
    };
    let (text, mut visible, mut done) = (source.as_str(), String::new(), 0);
    for body in bodies {
        if body.start >= done {
            visible.push_str(&text[done..body.start]);
            done = body.end;
        }
    }
    visible + &text[done..]
}

/// What lies between the brace at `open` and its partner, if it has one.
fn inside_braces(source: &Source, open: usize) -> Option<Range<usize>> {
    let close = source.closing(open)?;
    if source.as_str()[close..].starts_with('}') { Some(open + 1..close) } else { None }
}

/// Those after `): Type {`, where the type is a plain one.
fn typescript_bodies(source: &Source) -> Vec<Range<usize>> {
    // Each of these makes the brace after it part of a type or of a value.
    const OPERATORS: [&str; 13] = [
        "keyof",
        "readonly",
        "extends",
        "is",
        "typeof",
        "infer",
        "class",
        "await",
        "yield",
        "new",
        "as",
        "satisfies",
        "in",
    ];
    let text = source.as_str();
    let mut bodies = Vec::new();
    for (at, _) in text.match_indices("):").filter(|(at, _)| source.prose_at(*at).is_none()) {
        let start = at + "):".len();
        let rest = text[start..].trim_start_matches(|next| is_word_char(next) || " .,<>[]|".contains(next));
        let open = text.len() - rest.len();
        let written = text[start..open].trim();
        let is_plain = written.starts_with(is_word_char)
            && written.ends_with(|last| is_word_char(last) || "]>".contains(last))
            && written.matches('<').count() == written.matches('>').count()
            && !words(written).any(|word| OPERATORS.contains(&word));
        if is_plain && rest.starts_with('{') {
            // An import can bring in declarations that the whole project sees.
            bodies.extend(inside_braces(source, open).filter(|body| !text[body.clone()].contains("import")));
        }
    }
    bodies
}

/// Those of functions at the top of the file, as gofmt writes them.
fn go_bodies(source: &Source) -> Vec<Range<usize>> {
    let text = source.as_str();
    let mut bodies = Vec::new();
    for keyword in source.in_code("func").filter(|word| source.line_start(word.start) == word.start) {
        let header = text[..source.line_end(keyword.start)].trim_end();
        let Some(before) = header.strip_suffix(" {") else { continue };
        let opens_a_type = before.ends_with("struct") || before.ends_with("interface");
        if !opens_a_type && source.brackets_around(before.len()).next().is_none() {
            bodies.extend(inside_braces(source, before.len() + 1));
        }
    }
    bodies
}

/// Those of plain functions at the top of the file with a declared result. A method may declare an
/// attribute, and a `yield` makes a generator.
fn python_bodies(source: &Source) -> Vec<Range<usize>> {
    let text = source.as_str();
    let is_plain = |body: &Range<usize>| {
        !words(&text[body.clone()]).any(|word| ["global", "yield", "import"].contains(&word))
    };
    let outermost = source.in_code("def").filter(|word| source.line_start(word.start) == word.start);
    outermost.filter_map(python_body).filter(is_plain).collect()
}

/// The indented lines below a header that ends in `-> Type:`.
fn python_body(keyword: Word) -> Option<Range<usize>> {
    let (source, text) = (keyword.source, keyword.source.as_str());
    let close = source.closing(keyword.end + text[keyword.end..].find('(')?)?;
    let start = source.line_end(close);
    let result = text.get(close + 1..start)?.trim();
    if !result.starts_with("->") || !result.ends_with(':') || result.contains('#') {
        return None;
    }
    let indented =
        text[start..].split_inclusive('\n').take_while(|line| line.starts_with(char::is_whitespace));
    let end = start + indented.map(str::len).sum::<usize>();
    // A string or a bracket that stays open swallows what follows.
    let is_closed = source.brackets_around(end).next().is_none() && source.prose_at(end - 1).is_none();
    if is_closed { Some(start..end) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether another file could see that `HERE` has changed.
    fn shows(file: &str, text: &str) -> bool {
        visible_text(&Source::example(file, text)).contains("HERE")
    }

    #[test]
    fn a_body_is_hidden_only_behind_a_declared_result() {
        let hidden = [
            ("a.ts", "export function f(a: A): Map<K, V[]> { return HERE; }"),
            ("a.ts", "class A { get b(): void | B { HERE } }"),
            ("a.py", "def f(\n    a,\n) -> int:\n\n    return HERE\nx = 1\n"),
            ("a.go", "func (a A) F() (b interface{}) {\n\tHERE\n}\n"),
        ];
        let shown = [
            ("a.ts", "export function f(a: A) { return HERE; }"),
            ("a.ts", "function f(): { a: HERE } {}"),
            ("a.ts", "function f(): A | { a: HERE } {}"),
            ("a.ts", "function f(): Promise<A, { a: HERE }> {}"),
            ("a.ts", "function f(a): a is { b: HERE } {}"),
            ("a.ts", "const a = b ? c(): class D { e = HERE };"),
            ("a.ts", "function f(): void { if (a) {\n} export const b = HERE;"),
            ("a.js", "function f(): void { HERE }"),
            ("a.py", "def f():\n    return HERE\n"),
            ("a.py", "def f() -> int:\n    return 1\nx = HERE\n"),
            ("a.py", "def f() -> int:\n    return (HERE\nx = 1\n"),
            ("a.py", "def f() -> None:\n    global x\n    x = HERE\n"),
            ("a.py", "class A:\n    def f(self) -> None:\n        self.a = HERE\n"),
            ("a.go", "func F() struct {\n\tHERE int\n} {\n}\n"),
            ("a.go", "func F(a struct {\n\tHERE int\n}) {\n}\n"),
        ];
        assert_eq!(Vec::from_iter(hidden.iter().filter(|(file, text)| shows(file, text))), [&("", ""); 0]);
        assert_eq!(Vec::from_iter(shown.iter().filter(|(file, text)| !shows(file, text))), [&("", ""); 0]);
    }
}
