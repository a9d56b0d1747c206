//! Changing a file's imports, in the order that gofmt keeps.

use std::ops::Range;
use std::sync::Arc;

use crate::dialect::go::syntax::{Go, clause};
use crate::dialect::moving::Findings;
use crate::dialect::syntax::{Source, Syntax};

pub struct Spec<'a> {
    /// From its alias to its closing quote.
    pub range: Range<usize>,
    pub alias: Option<&'a str>,
    pub path: &'a str,
}

#[derive(Default)]
pub struct Changes {
    /// The start of a spec, and its new text, which is empty if it goes.
    pub replaced: Vec<(usize, String)>,
    pub added: Vec<String>,
}

pub fn read(source: &Source) -> Vec<Spec<'_>> {
    let text = source.as_str();
    let mut specs = Vec::new();
    for import in (&Go as &dyn Syntax).imports(source) {
        let before = text[import.statement.start..import.module.start - 1].trim_end();
        let last = before.rsplit([' ', '\t', '(', ';']).next();
        let alias = last.filter(|last| !last.is_empty() && *last != "import");
        let start = alias
            .map_or(import.module.start - 1, |alias| import.statement.start + before.len() - alias.len());
        specs.push(Spec { range: start..import.module.end + 1, alias, path: &text[import.module.clone()] });
    }
    specs
}

pub fn spell(alias: Option<&str>, path: &str) -> String {
    alias.map_or_else(|| format!("\"{path}\""), |alias| format!("{alias} \"{path}\""))
}

/// Whether it is in the package clause or the imports.
pub fn is_in_header(source: &Source, offset: usize) -> bool {
    let last = (&Go as &dyn Syntax).imports(source).last().map(|import| import.module.end);
    last.or_else(|| Some(clause(source)?.end)).is_some_and(|end| offset < end)
}

fn path_of(spelled: &str) -> &str {
    spelled.split('"').nth(1).unwrap_or(spelled)
}

impl Changes {
    pub fn apply(mut self, source: &Arc<Source>, specs: &[Spec], findings: &mut Findings) {
        // A new import takes the place of one that goes.
        for (_, new) in self.replaced.iter_mut().filter(|(_, new)| new.is_empty()) {
            *new = self.added.pop().unwrap_or_default();
        }
        let text = source.as_str();
        let change_of = |spec: &Spec| self.replaced.iter().find(|(start, _)| *start == spec.range.start);
        let is_next_line = |a: &Spec, b: &Spec| {
            let between = &text[a.range.end..b.range.start];
            between.trim().is_empty() && between.matches('\n').count() == 1
        };
        let last_start = specs.last().map(|spec| spec.range.start);
        for run in specs.chunk_by(is_next_line) {
            let (first, last) = (&run[0], &run[run.len() - 1]);
            let is_grouped = source.brackets_around(first.range.start).next().is_some();
            let takes_new = Some(last.range.start) == last_start && !self.added.is_empty();
            if !takes_new && run.iter().all(|spec| change_of(spec).is_none()) {
                continue;
            }
            let new_text = |spec| change_of(spec).map_or(&text[spec.range.clone()], |(_, new)| new.as_str());
            let mut lines: Vec<_> = run.iter().map(new_text).filter(|line| !line.is_empty()).collect();
            if takes_new {
                lines.extend(self.added.iter().map(String::as_str));
            }
            lines.sort_by_key(|line| path_of(line));
            let whole = first.range.start..last.range.end;
            let lead = if is_grouped { "\t" } else { "import " };
            if !lines.is_empty() {
                findings.replace(source, whole, lines.join(&format!("{}{lead}", source.text.line_break())));
            } else if is_grouped && run.len() < specs.len() {
                findings.remove(source, whole);
            } else {
                remove_declaration(source, whole, findings);
            }
        }
        if let (true, Some(name)) = (specs.is_empty(), clause(source)) {
            for new in &self.added {
                findings.insert_below(source, name.end, &format!("{}import {new}", source.text.line_break()));
            }
        }
    }
}

/// Removes the `import` that holds nothing but `specs`, with the blank lines above it.
fn remove_declaration(source: &Arc<Source>, specs: Range<usize>, findings: &mut Findings) {
    let end = source.brackets_around(specs.start).next().map_or(specs.end, |pair| pair.end + 1);
    let Some(keyword) = source.in_code("import").take_while(|word| word.start < specs.start).last() else {
        return;
    };
    let start = source.as_str()[..keyword.start].trim_end().len();
    findings.replace(source, start..end.min(source.as_str().len()), "");
}
