//! Leaving the bodies of its members out of a long class or module.

use std::path::Path;

use serde::Serialize;

use super::outline::{self, Node};
use crate::client::Feature;
use crate::client::answer::{Location, Symbol};
use crate::dialect::reading;
use crate::dialect::syntax::Source;
use crate::error::Result;
use crate::session::Job;
use crate::wait::Access;
use crate::workspace::lexer::Prose;
use crate::workspace::text::Position;

/// A source of more bytes than this is long.
const LONG: usize = 4000;
/// Folding fewer lines than this saves nothing.
const FEWEST_LINES: usize = 2;

/// Whole lines that are left out.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fold {
    pub line: usize,
    pub end_line: usize,
    /// Or else a comment.
    #[serde(skip)]
    pub is_body: bool,
}

/// For a symbol's source, which is `text` and lies `at`. In order, and none if it is short or a function.
pub fn folds(job: &Job, at: &Location, text: &str) -> Result<Vec<Fold>> {
    if text.len() <= LONG {
        return Ok(Vec::new());
    }
    let file: &Path = &at.path;
    job.ask(file, Feature::DEFINITION, Access::Shared, |server| {
        if !server.offers(Feature::OUTLINE) {
            return Ok(Vec::new());
        }
        let document = server.open(file)?;
        let source = Source::of(&document);
        let nodes = outline::tree(server.outline(&document)?);
        let is_inside = |node: &Node| at.line <= node.symbol.lines.0 && node.symbol.lines.1 <= at.end_line;
        let mut folds = Vec::<Fold>::new();
        for node in nodes.iter().filter(|node| is_inside(node) && !node.is_local) {
            let is_member = node.parent.is_some_and(|parent| is_inside(&nodes[parent]));
            if !is_member || !(node.symbol.is_callable() || outline::is_value(&node.symbol)) {
                continue;
            }
            for fold in folds_of_member(&source, &node.symbol) {
                let is_apart = fold.line > folds.last().map_or(at.line, |last| last.end_line);
                if is_apart && fold.end_line + 1 >= fold.line + FEWEST_LINES {
                    folds.push(fold);
                }
            }
        }
        Ok(folds)
    })
}

/// The comment above it, and its body. Either may be empty.
fn folds_of_member(source: &Source, member: &Symbol) -> [Fold; 2] {
    let text = &source.text;
    let is_comment = |line: usize| {
        let indent = text.line(line).len() - text.line(line).trim_start().len();
        let start = text.offset_of(Position { line, character: 0 }) + indent;
        source.prose_at(start).is_some_and(|region| region.kind == Prose::Comment)
    };
    // Annotations may stand between the comment and the name.
    let mut below_comment = member.at.line;
    while below_comment > member.lines.0 && !is_comment(below_comment - 1) {
        below_comment -= 1;
    }
    let mut first = below_comment;
    while first > 1 && is_comment(first - 1) {
        first -= 1;
    }
    let head_end = text.position(reading::head(source, member).end).line;
    [
        Fold { line: first, end_line: below_comment - 1, is_body: false },
        Fold { line: head_end + 1, end_line: member.lines.1, is_body: true },
    ]
}
