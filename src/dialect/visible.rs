//! The part of a source on which other files can depend.
//!
//! What must hold: a function's body is left out only where the language infers nothing from it that
//! another file could see. In doubt, it stays.

use std::ops::Range;

use super::syntax::{Source, Word};
use crate::config::catalogue::CATALOGUE;
use crate::workspace::lexer::Prose;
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

/// Those of plain functions and methods with a declared result. A store to an attribute may declare it,
/// a `yield` makes a generator, and a protocol's method with no real body is abstract.
fn python_bodies(source: &Source) -> Vec<Range<usize>> {
    const TELLING: [&str; 5] = ["global", "nonlocal", "yield", "import", "NotImplementedError"];
    let is_plain = |body: &Range<usize>| {
        let code: Vec<_> = source.words_in_code(body.clone()).collect();
        !words(&source.as_str()[body.clone()]).any(|word| TELLING.contains(&word))
            && code.iter().any(|word| word.as_str() != "pass")
            && code.iter().all(|word| !word.is_member_access() || is_only_read(*word))
    };
    source.in_code("def").filter_map(python_body).filter(is_plain).collect()
}

/// Whether an attribute is plainly no target of an assignment, a `for` or a `with`.
fn is_only_read(attribute: Word) -> bool {
    let (source, text) = (attribute.source, attribute.source.as_str());
    let rest = text[attribute.end..source.line_end(attribute.end)].trim_start();
    let is_argument = source.brackets_around(attribute.start).next().is_some_and(|pair| {
        let callee = words(&text[source.line_start(pair.start)..pair.start]).last();
        text[..pair.start].ends_with(is_word_char) && !matches!(callee, Some("for" | "as" | "with"))
    });
    let operator = &rest[..rest.len() - rest.trim_start_matches(|next| "+-*/%&|^@<>!=".contains(next)).len()];
    if operator.ends_with('=') {
        return ["==", "!=", "<=", ">="].contains(&operator);
    }
    let line = attribute.line();
    match rest.chars().next() {
        Some(':') => {
            ["if ", "elif ", "while "].iter().any(|keyword| line.starts_with(keyword))
                && line.matches(':').count() == 1
        }
        Some(',' | ')' | ']' | '\\') => is_argument,
        // Inside brackets, the next line may go on with the list of targets.
        None | Some('#') => is_argument || source.brackets_around(attribute.start).next().is_none(),
        _ => !(words(rest).next() == Some("in") && words(line).any(|word| word == "for")),
    }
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
    let header = &text[source.line_start(keyword.start)..];
    let indentation = &header[..header.len() - header.trim_start().len()];
    let belongs = |line: &&str| {
        matches!(line.trim_start().chars().next(), None | Some('#'))
            || line.strip_prefix(indentation).is_some_and(|rest| rest.starts_with(char::is_whitespace))
    };
    let mut lines: Vec<_> = text[start..].split_inclusive('\n').take_while(belongs).collect();
    // Comments at its end may be about what follows.
    while lines.pop_if(|line| matches!(line.trim_start().chars().next(), None | Some('#'))).is_some() {}
    let end = start + lines.iter().map(|line| line.len()).sum::<usize>();
    // A string, a bracket or a line that stays open swallows what follows.
    let is_closed = source.brackets_around(end).next().is_none()
        && source.prose_at(end - 1).is_none_or(|region| region.kind == Prose::Comment)
        && !text[..end].trim_end().ends_with('\\');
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
            (
                "a.py",
                "class A:\n    async def f(self) -> int:\n        if self.a:\n            \
                 g(self.b, self.c[0])\n        return self.d == HERE\n",
            ),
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
            ("a.py", "class A:\n    def f(self) -> None:\n        b = HERE\n# c\n        self.a: int\n"),
            ("a.py", "class A:\n    def f(self) -> None:\n        (self.a, b) = HERE\n"),
            ("a.py", "class A:\n    def f(self) -> None:\n        self.a |= HERE\n"),
            ("a.py", "class A:\n    def f(self) -> None:\n        for self.a in HERE: pass\n"),
            ("a.py", "class A:\n    def f(self) -> None:\n        with HERE as self.a: pass\n"),
            ("a.py", "class A:\n    def f(self) -> None:\n        'HERE'\n        pass\n"),
            ("a.py", "class A:\n    def f(self) -> None:\n        g()\n    b = HERE\n"),
            ("a.go", "func F() struct {\n\tHERE int\n} {\n}\n"),
            ("a.go", "func F(a struct {\n\tHERE int\n}) {\n}\n"),
        ];
        assert_eq!(Vec::from_iter(hidden.iter().filter(|(file, text)| shows(file, text))), [&("", ""); 0]);
        assert_eq!(Vec::from_iter(shown.iter().filter(|(file, text)| !shows(file, text))), [&("", ""); 0]);
    }
}
