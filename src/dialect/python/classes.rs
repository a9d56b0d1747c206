//! Python's classes: what they inherit, which no server tells in full.

use std::collections::HashSet;
use std::ops::Range;

use crate::client::answer::Location;
use crate::client::requests::{navigate, symbols};
use crate::client::{Feature, Lease};
use crate::dialect::syntax::{Declaration, Source, Word};
use crate::error::Result;
use crate::workspace::words::{offset_in, words};

#[derive(Default)]
pub struct Ancestry {
    /// Each class once.
    classes: Vec<Location>,
    /// Some base is a value that the workspace works out while it runs.
    pub has_unknown: bool,
}

impl Ancestry {
    pub fn of(lease: &Lease, member: &Declaration) -> Result<Ancestry> {
        let mut ancestry = Ancestry::default();
        let Some(class) = member.owners.last().filter(|owner| owner.is_type()) else { return Ok(ancestry) };
        let mut seen = HashSet::from([class.at.clone()]);
        let mut pending = vec![class.at.clone()];
        while let Some(named) = pending.pop() {
            let document = lease.open(&named.path)?;
            let source = Source::of(&document);
            let range = named.range_in(&document.text);
            let word = source.word(range.start, range.len());
            if word.follows(&["class"]) && named != class.at {
                ancestry.classes.push(named.clone());
            } else if !word.follows(&["class"]) && !lease.server.workspace.is_source(&named.path) {
                continue;
            }
            let Some(expression) = bases_or_value(word) else {
                ancestry.has_unknown = true;
                continue;
            };
            for base in names_in(&source, expression) {
                let definitions = navigate::go_to(lease, Feature::DEFINITION, &document, base.start)?;
                let named = definitions.into_iter().filter(|at| at.start() != at.end());
                pending.extend(named.filter(|at| seen.insert(at.clone())));
            }
        }
        Ok(ancestry)
    }

    /// The ancestors' members of this name. A class that only uses one has it too, since it leaves
    /// that to all its heirs.
    pub fn members(&self, lease: &Lease, name: &str) -> Result<Vec<Location>> {
        let declared = self.mentions(lease, name, binds_member)?;
        if !declared.is_empty() {
            return Ok(declared);
        }
        self.mentions(lease, name, |word| word.qualifier(".").is_some_and(|owner| owner.as_str() == "self"))
    }

    fn mentions(&self, lease: &Lease, name: &str, counts: fn(Word) -> bool) -> Result<Vec<Location>> {
        let mut found = Vec::new();
        for base in &self.classes {
            let document = lease.open(&base.path)?;
            let source = Source::of(&document);
            for binding in source.in_code(name).filter(|word| counts(*word)) {
                let (at, outline) = (binding.location(), symbols::outline(lease, &document)?);
                let class = outline.iter().rfind(|each| each.is_type() && each.extent.contains(&at.start()));
                if class.is_some_and(|class| class.at.start() == base.start()) {
                    found.push(at);
                }
            }
        }
        Ok(found)
    }
}

/// What stands in a class's brackets, or is assigned to an alias. `None` for a function or a parameter.
fn bases_or_value(name: Word) -> Option<Range<usize>> {
    let (source, text) = (name.source, name.source.as_str());
    if name.follows(&["class"]) {
        let has_type_parameters = text[name.end..].starts_with('[');
        let open = if has_type_parameters { source.closing(name.end)? + 1 } else { name.end };
        return Some(source.closing(open).map_or(name.end..name.end, |close| open + 1..close));
    }
    if name.follows(&["def"]) || name.bracket().is_some() {
        return None;
    }
    let end = source.line_end(name.end);
    let start = name.end + text[name.end..end].find('=')? + 1;
    Some(start..source.brackets_around(end).last().map_or(end, |pair| pair.end))
}

/// The names that may be classes or make one. Type arguments and keywords are neither.
fn names_in(source: &Source, expression: Range<usize>) -> Vec<Word<'_>> {
    let text = source.as_str();
    let mut names = Vec::new();
    for name in words(&text[expression.clone()]) {
        let word = source.word(offset_in(text, name), name.len());
        let mut inner = source.brackets_around(word.start).take_while(|pair| pair.start >= expression.start);
        let is_type_argument = inner.any(|pair| text[pair.start..].starts_with('['));
        let ahead = &text[expression.start..word.start];
        let is_keyword =
            word.after().starts_with('=') || ahead.rsplit(',').next().is_some_and(|item| item.contains('='));
        if !is_type_argument && !is_keyword && word.prose().is_none() && !word.after().starts_with('.') {
            names.push(word);
        }
    }
    names
}

/// Whether it is defined or assigned in a class's body, or assigned through `self`.
pub fn binds_member(word: Word) -> bool {
    let after = word.after();
    let is_assigned = after.starts_with(':') || (after.starts_with('=') && !after.starts_with("=="));
    if let Some(receiver) = word.qualifier(".") {
        return is_assigned && receiver.as_str() == "self";
    }
    let starts_line = word.line().starts_with(word.as_str()) && word.bracket().is_none();
    (word.follows(&["def", "class"]) || (is_assigned && starts_line)) && is_in_class_body(word)
}

/// Whether the innermost `class` or `def` above it is a class.
pub fn is_in_class_body(word: Word) -> bool {
    let bodies = word.source.class_bodies.get_or_init(|| class_bodies(word.source));
    let next = bodies.partition_point(|body| body.end <= word.start);
    bodies.get(next).is_some_and(|body| body.start <= word.start)
}

/// The statements directly in a class, each up to the next statement.
fn class_bodies(source: &Source) -> Vec<Range<usize>> {
    let text = source.as_str();
    let mut bodies = Vec::<Range<usize>>::new();
    // The indentation of each open `class` or `def`, and whether it is a class.
    let mut blocks = Vec::<(usize, bool)>::new();
    for line in text.split(['\n', '\r']) {
        let code = line.trim_start();
        let (indent, at) = (line.len() - code.len(), offset_in(text, code));
        let is_continued = source.brackets_around(at).next().is_some()
            || source.prose_at(at).is_some_and(|region| region.range.start < at);
        if code.is_empty() || code.starts_with('#') || is_continued {
            continue;
        }
        if let Some(last) = bodies.last_mut() {
            last.end = last.end.min(at);
        }
        blocks.retain(|(outer, _)| *outer < indent);
        let is_class = code.starts_with("class ");
        if blocks.last().is_some_and(|(_, is_class)| *is_class) {
            bodies.push(at..text.len());
        } else if let (true, Some(colon)) = (is_class, code.rfind("):").or(code.find(':'))) {
            bodies.push(at + colon..text.len());
        }
        if is_class || code.starts_with("def ") || code.starts_with("async def ") {
            blocks.push((indent, is_class));
        }
    }
    bodies
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_body_is_told_by_indentation() {
        let text = "out = 1\nclass A(\n    B,\n):\n    inside = 1\n    if x:\n        inside = f(\ninside)\n\
            # note\n    def inside(self):\n        '''\nclass C:'''\n        out = 2\n    inside = 3\n\
            def out():\n    class D:\n        inside = 4\n    out = 5\n";
        let source = Source::example("a.py", text);
        assert_eq!(source.in_code("inside").filter(|word| is_in_class_body(*word)).count(), 6);
        assert_eq!(source.in_code("out").filter(|word| is_in_class_body(*word)).count(), 0);
    }
}
