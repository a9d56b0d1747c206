//! Merging a template into a JSON file that a person keeps.
//!
//! What must hold: text is only inserted, so comments, order and layout survive, and `remove` deletes just
//! what `add` inserted. A template's entries are its members named `lspipe` and the elements of its arrays.
//! A plain member at its top, such as `version`, is there for their sake, and goes only if it is left alone.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::invocation::{OUR_NAME, runs_lspipe};

/// Why a file cannot be changed.
pub type Cause = String;

/// A part of a template.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Entry {
    /// The keys that lead to the object or array that holds it.
    holder: Vec<String>,
    /// `None` in an array.
    key: Option<String>,
    /// As it is written.
    value: String,
}

/// An object or array in a text.
struct Container {
    is_object: bool,
    span: Range<usize>,
    items: Vec<Item>,
}

struct Item {
    key: Option<String>,
    /// With the key.
    span: Range<usize>,
    value: Range<usize>,
}

pub fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

pub fn decode(text: &str) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(text, &ParseOptions::default()).ok()
}

pub fn add(text: &str, entries: &[Entry]) -> Result<String, Cause> {
    let mut text = text.to_owned();
    if parse(&text)?.is_none() {
        let newline = newline_of(&text);
        let gap = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
        text += &format!("{gap}{{}}{newline}");
    }
    for entry in entries {
        let mut depth = 0;
        while let Some(container) = find(&text, &entry.holder[..depth])? {
            let is_holder = depth == entry.holder.len();
            if container.is_object != (!is_holder || entry.key.is_some()) {
                return Err(unexpected(&entry.holder[..depth]));
            }
            if is_holder {
                if !container.items.iter().any(|item| entry.is_covered_by(item, &text)) {
                    insert(&mut text, &container, entry.key.as_deref(), &entry.value);
                }
                break;
            }
            let key = &entry.holder[depth];
            depth += 1;
            if container.member(key).is_none() {
                let is_array = depth == entry.holder.len() && entry.key.is_none();
                insert(&mut text, &container, Some(key), if is_array { "[]" } else { "{}" });
            }
        }
    }
    Ok(text)
}

/// Empty if the file has nothing else in it.
pub fn remove(original: &str, entries: &[Entry]) -> Result<String, Cause> {
    let mut text = original.to_owned();
    let (plain, entries): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.is_plain());
    for entry in &entries {
        let Some(container) = find(&text, &entry.holder)? else { continue };
        let Some(index) = container.items.iter().position(|item| entry.equals(item, &text)) else { continue };
        delete(&mut text, &container, index);
        for depth in (0..entry.holder.len()).rev() {
            let Some(outer) = find(&text, &entry.holder[..depth])? else { break };
            match outer.member(&entry.holder[depth]) {
                Some(index) if is_bare(&text[outer.items[index].value.clone()]) => {
                    delete(&mut text, &outer, index)
                }
                _ => break,
            }
        }
    }
    if text != original {
        let mut rest = text.clone();
        while let Some(top) = find(&rest, &[])?
            && let Some(index) =
                top.items.iter().position(|item| plain.iter().any(|own| own.equals(item, &rest)))
        {
            delete(&mut rest, &top, index);
        }
        if is_bare(&rest) {
            text.clear();
        }
    }
    Ok(text)
}

pub fn has_any(text: &str, entries: &[Entry]) -> bool {
    entries.iter().any(|entry| !entry.is_plain() && entry.is_in(text))
}

impl Entry {
    pub fn member(holder: &[&str], key: &str, value: &Value) -> Entry {
        Entry { key: Some(key.to_owned()), ..Entry::element(holder, value) }
    }

    pub fn element(holder: &[&str], value: &Value) -> Entry {
        Entry {
            holder: holder.iter().map(ToString::to_string).collect(),
            key: None,
            value: value.to_string(),
        }
    }

    /// As we write it, or in the user's own words.
    pub fn is_in(&self, text: &str) -> bool {
        let container = find(text, &self.holder).ok().flatten();
        container.is_some_and(|container| container.items.iter().any(|item| self.is_covered_by(item, text)))
    }

    fn is_plain(&self) -> bool {
        self.holder.is_empty()
    }

    fn equals(&self, item: &Item, text: &str) -> bool {
        item.key == self.key && decode(&text[item.value.clone()]) == decode(&self.value)
    }

    /// Whether the item does its job, even if the user has adjusted it.
    fn is_covered_by(&self, item: &Item, text: &str) -> bool {
        let written = &text[item.value.clone()];
        if self.key.is_some() {
            return item.key == self.key;
        }
        if runs_lspipe(&self.value, "hook") {
            return runs_lspipe(written, "hook");
        }
        // Any rule for one of a server's tools shows that the user has chosen which to approve.
        let is_for_one_tool = self.value.starts_with("\"mcp__")
            && written.starts_with(&format!("{}__", self.value.trim_end_matches('"')));
        is_for_one_tool || self.equals(item, text)
    }
}

impl Container {
    fn of(node: &Node) -> Option<Container> {
        let span = |ranged: &dyn Ranged| ranged.start()..ranged.end();
        let mut items = Vec::new();
        match node {
            Node::Object(object) => items.extend(object.properties.iter().map(|member| Item {
                key: Some(member.name.as_str().to_owned()),
                span: span(member),
                value: span(&member.value),
            })),
            Node::Array(array) => items.extend(array.elements.iter().map(|each| Item {
                key: None,
                span: span(each),
                value: span(each),
            })),
            _ => return None,
        }
        Some(Container { is_object: node.as_object().is_some(), span: span(node), items })
    }

    /// Of two with one key, the later counts.
    fn member(&self, key: &str) -> Option<usize> {
        self.items.iter().rposition(|item| item.key.as_deref() == Some(key))
    }
}

fn parse(text: &str) -> Result<Option<Node<'_>>, Cause> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        ..ParseOptions::default()
    };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options);
    parsed.map(|parsed| parsed.value).map_err(|cause| format!("it is not valid JSON: {cause}"))
}

/// `None` if one of the keys is missing.
fn find(text: &str, keys: &[String]) -> Result<Option<Container>, Cause> {
    let Some(top) = parse(text)? else { return Ok(None) };
    let mut node = &top;
    for (depth, key) in keys.iter().enumerate() {
        let object = node.as_object().ok_or_else(|| unexpected(&keys[..depth]))?;
        let Some(member) = object.properties.iter().rfind(|member| member.name.as_str() == key) else {
            return Ok(None);
        };
        node = &member.value;
    }
    Container::of(node).map(Some).ok_or_else(|| unexpected(keys))
}

fn unexpected(keys: &[String]) -> Cause {
    match keys {
        [] => "it is not a JSON object".to_owned(),
        _ => format!("its `{}` is not the kind of value that the harness expects", keys.join(".")),
    }
}

pub fn entries(template: &str) -> Vec<Entry> {
    fn collect(template: &str, holder: &[String], all: &mut Vec<Entry>) {
        let Ok(Some(container)) = find(template, holder) else { return };
        for Item { key, value, .. } in container.items {
            let value = &template[value];
            match key {
                Some(key) if key != OUR_NAME && value.starts_with(['{', '[']) => {
                    collect(template, &[holder, &[key]].concat(), all);
                }
                _ => all.push(Entry { holder: holder.to_owned(), key, value: value.to_owned() }),
            }
        }
    }
    let mut all = Vec::new();
    collect(template, &[], &mut all);
    all
}

/// Whether it is only brackets, without even a comment.
fn is_bare(container: &str) -> bool {
    container.chars().all(|next| next.is_whitespace() || "{}[]".contains(next))
        && container.matches(['{', '[']).count() == 1
}

/// The blanks that begin the line on which `offset` lies.
fn indentation(text: &str, offset: usize) -> &str {
    let line = &text[text[..offset].rfind('\n').map_or(0, |at| at + 1)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The offset of the comma that follows the item which ends at `end`.
fn comma_after(text: &str, end: usize) -> Option<usize> {
    let mut scanner = Scanner::new(&text[end..], &Default::default());
    loop {
        match scanner.scan().ok()?? {
            Token::Comma => return Some(end + scanner.token_start()),
            Token::CommentLine(_) | Token::CommentBlock(_) => {}
            _ => return None,
        }
    }
}

/// Where the blanks before `offset` begin. Those at the end of an earlier line belong to that line.
fn before_blanks(text: &str, offset: usize) -> usize {
    let before = text[..offset].trim_end_matches([' ', '\t']);
    before.strip_suffix('\n').map_or(before, |line| line.strip_suffix('\r').unwrap_or(line)).len()
}

fn ends_in_line_comment(gap: &str) -> bool {
    let mut scanner = Scanner::new(gap, &Default::default());
    let last = std::iter::from_fn(|| scanner.scan().ok()?).last();
    matches!(last, Some(Token::CommentLine(_)))
}

/// As the last item, laid out like the one before it.
fn insert(text: &mut String, container: &Container, key: Option<&str>, value: &str) {
    let item = key.map_or_else(|| value.to_owned(), |key| format!("\"{key}\": {value}"));
    let (newline, open) = (newline_of(text), container.span.start + 1);
    let Some(last) = container.items.last() else {
        let outer = indentation(text, container.span.start);
        let indented = text.lines().map(|line| indentation(line, 0)).find(|blanks| !blanks.is_empty());
        let mut lines = format!("{newline}{outer}{}{item}", indented.unwrap_or("  "));
        if !text[open..container.span.end].trim_start_matches([' ', '\t']).starts_with(['\r', '\n']) {
            lines += &format!("{newline}{outer}");
        }
        return text.insert_str(open, &lines);
    };
    let comma = comma_after(text, last.span.end);
    let mut at = comma.map_or(last.span.end, |comma| comma + 1);
    let mut gap = " ".to_owned();
    if text[open..container.items[0].span.start].contains('\n') {
        gap = format!("{newline}{}", indentation(text, last.span.start));
        // A remark at the end of its line stays with the item before.
        let rest_of_line = text[at..].lines().next().unwrap_or_default();
        if rest_of_line.trim_start().starts_with("//") {
            at += rest_of_line.len();
        }
    }
    text.insert_str(at, &format!("{gap}{item}{}", if comma.is_some() { "," } else { "" }));
    if comma.is_none() {
        text.insert(last.span.end, ',');
    }
}

/// With one comma, and the blanks before it.
fn delete(text: &mut String, container: &Container, index: usize) {
    let span = &container.items[index].span;
    let own_comma = comma_after(text, span.end);
    if let Some(comma) = own_comma {
        text.remove(comma);
    }
    let previous_end = container.items[..index].last().map_or(container.span.start + 1, |item| item.span.end);
    // After a comment the line break stays, or what follows would become part of that comment.
    let ends_line = text[span.end..].trim_start_matches([' ', '\t']).starts_with(['\r', '\n']);
    let keeps_blanks = !ends_line && ends_in_line_comment(&text[previous_end..span.start]);
    let start = if keeps_blanks { span.start } else { before_blanks(text, span.start) };
    text.replace_range(start..span.end, "");
    if own_comma.is_none()
        && let Some(comma) = comma_after(text, previous_end)
    {
        text.remove(comma);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const TEMPLATE: &str = r#"{ "a": { "lspipe": { "x": 1 } }, "b": { "c": [{ "run": "lspipe hook" }] } }"#;

    /// Items in brackets, in some layout that people write.
    fn container(random: &mut fastrand::Rng, brackets: [char; 2], items: &[String]) -> String {
        let gaps = ["", " ", "\n", "\n\t", " // a, \"b\" }\n  ", " /* ], \n é */ ", "\n  // c\n  "];
        let mut text = brackets[0].to_string();
        for (index, item) in items.iter().enumerate() {
            text.extend([gaps[random.usize(..gaps.len())], item]);
            if random.u8(..4) == 0 {
                text += gaps[random.usize(..gaps.len())];
            }
            if index + 1 < items.len() || random.u8(..4) == 0 {
                text.push(',');
            }
        }
        format!("{text}{}{}", gaps[random.usize(..gaps.len())], brackets[1])
    }

    fn decode(text: &str) -> Value {
        parse(text).unwrap_or_else(|cause| panic!("{cause}\n{text}"));
        super::decode(text).unwrap()
    }

    #[test]
    fn adding_merges_and_removing_gives_back_every_byte() {
        let mut random = fastrand::Rng::with_seed(18);
        for _ in 0..3000 {
            let mut members = vec![r#""url": "http://é""#.to_owned()];
            if random.bool() {
                members
                    .push(format!(r#""a": {}"#, container(&mut random, ['{', '}'], &[r#""y": []"#.into()])));
            }
            if random.bool() {
                let list = container(&mut random, ['[', ']'], &["1".into(), "{}".into()]);
                members.push(format!(
                    r#""b": {}"#,
                    container(&mut random, ['{', '}'], &[format!(r#""c": {list}"#)])
                ));
            }
            random.shuffle(&mut members);
            let mut text = container(&mut random, ['{', '}'], &members);
            if random.bool() {
                text = text.replace('\n', "\r\n");
            }

            let mut expected = decode(&text);
            expected["a"]["lspipe"] = json!({ "x": 1 });
            let mut list = expected["b"]["c"].as_array().cloned().unwrap_or_default();
            list.push(json!({ "run": "lspipe hook" }));
            expected["b"]["c"] = list.into();
            let added = add(&text, &entries(TEMPLATE)).unwrap();
            assert_eq!(decode(&added), expected, "{added}");
            assert_eq!(add(&added, &entries(TEMPLATE)).unwrap(), added);
            assert_eq!(remove(&added, &entries(TEMPLATE)).unwrap(), text, "{added}");
        }
    }

    #[test]
    fn an_entry_can_be_removed_from_wherever_it_was_moved() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let mut members = [r#""lspipe": {"x":1}"#, r#""y": 1"#, r#""z": "//""#].map(String::from);
            random.shuffle(&mut members);
            let text = format!(r#"{{"a": {}}}"#, container(&mut random, ['{', '}'], &members));
            let removed = remove(&text, &entries(TEMPLATE)).unwrap();
            assert_eq!(decode(&removed), json!({ "a": { "y": 1, "z": "//" } }), "{text}");
            assert_eq!(removed.matches("// c").count(), text.matches("// c").count());
        }
    }
}
