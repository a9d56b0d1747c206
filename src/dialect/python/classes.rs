//! Python's classes: what they inherit, which no server tells in full.

use std::collections::HashSet;
use std::sync::Arc;

use crate::client::answer::{Location, Symbol};
use crate::client::requests::{navigate, symbols};
use crate::client::{Feature, Lease};
use crate::dialect::syntax::{Declaration, Source, Word};
use crate::error::Result;
use crate::workspace::words::{is_word_char, offset_in, words};

/// The members of this name in the ancestors of its class.
pub fn overridden(lease: &Lease, member: &Declaration) -> Result<Vec<Location>> {
    let mut found = Vec::new();
    let Some(class) = member.owners.last().filter(|owner| owner.is_type()) else { return Ok(found) };
    let mut pending = bases(lease, &class.at)?;
    let mut seen = HashSet::from([class.at.clone()]);
    while let Some(base) = pending.pop() {
        if !seen.insert(base.clone()) {
            continue;
        }
        let document = lease.open(&base.path)?;
        let source = Source::new(document.path.clone(), Arc::clone(&document.text));
        let bindings: Vec<_> = source.in_code(member.name()).filter(|word| binds_member(*word)).collect();
        if !bindings.is_empty() {
            let outline = symbols::outline(lease, &document)?;
            let is_in_base = |at: &Location| {
                let class = outline
                    .iter()
                    .rfind(|each: &&Symbol| each.is_type() && each.extent.contains(&at.start()));
                class.is_some_and(|class| class.at.start() == base.start())
            };
            found.extend(bindings.iter().map(Word::location).filter(is_in_base));
        }
        pending.extend(bases(lease, &base)?);
    }
    Ok(found)
}

/// Where the names in a class's header lead. Type parameters, type arguments and keywords are no bases.
fn bases(lease: &Lease, class: &Location) -> Result<Vec<Location>> {
    let document = lease.open(&class.path)?;
    let source = Source::new(document.path.clone(), Arc::clone(&document.text));
    let text = source.as_str();
    let mut open = document.text.offset_of(class.end());
    if text[open..].starts_with('[') {
        open = source.closing(open).map_or(open, |close| close + 1);
    }
    let Some(close) = source.closing(open).filter(|_| text[open..].starts_with('(')) else {
        return Ok(Vec::new());
    };
    let mut found = Vec::new();
    for name in words(&text[open..close]) {
        let word = source.word(offset_in(text, name), name.len());
        let is_direct = source.brackets_around(word.start).next() == Some(open..close);
        let is_keyword = word.after().starts_with('=') || word.before().ends_with('=');
        if is_direct && !is_keyword && word.prose().is_none() && !word.after().starts_with('.') {
            let definitions = navigate::go_to(lease, Feature::DEFINITION, &document, word.start)?;
            found.extend(definitions.into_iter().filter(|at| at.text.trim_start().starts_with("class ")));
        }
    }
    Ok(found)
}

/// Whether it is defined or assigned in a class's body, or assigned through `self`.
fn binds_member(word: Word) -> bool {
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
    let (source, text) = (word.source, word.source.as_str());
    let statement = source.brackets_around(word.start).last().map_or(word.start, |pair| pair.start);
    let mut limit = usize::MAX;
    for line in text[..source.line_end(statement)].lines().rev() {
        let code = line.trim_start();
        let (indent, at) = (line.len() - code.len(), offset_in(text, code));
        let is_continued = || {
            source.brackets_around(at).next().is_some()
                || source.prose_at(at).is_some_and(|region| region.range.start < at)
        };
        if indent >= limit || code.is_empty() || code.starts_with('#') || is_continued() {
            continue;
        }
        let is_own_line = limit == usize::MAX;
        match code.split(|next| !is_word_char(next)).next() {
            Some("class") if !is_own_line || !word.follows(&["class"]) => return true,
            Some("def" | "async") if !is_own_line && code.contains("def ") => return false,
            _ if indent == 0 => return false,
            _ => limit = indent,
        }
    }
    false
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
