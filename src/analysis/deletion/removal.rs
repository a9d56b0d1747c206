//! Taking statements out of a file, and leaving its layout as if they had never been there.

use std::ops::Range;
use std::sync::Arc;

use crate::analysis::audit::Site;
use crate::analysis::code_view::CodeView;
use crate::analysis::usage::extent_of;
use crate::client::answer::Symbol;
use crate::dialect::grammar::{Entry, Grammar, List, Rewrite, tokens};
use crate::dialect::syntax::{Source, Word};
use crate::edit::Draft;
use crate::error::{Result, fail};
use crate::workspace::words::is_mentioned;

/// Words by which a comment speaks for its whole file.
const NOTICES: [&str; 4] = ["Copyright", "SPDX-", "Licensed under", "@license"];

/// What goes from one file. All offsets are in its code, except where a method says otherwise.
#[derive(Clone)]
pub struct Removal {
    pub view: CodeView,
    file: Arc<Source>,
    /// Whether a variable's initializer goes that may do more than give a value.
    pub drops_an_effect: bool,
    pub statements: Vec<Range<usize>>,
    /// Lists, each with the indexes of the items that go.
    pub items: Vec<(List, Vec<usize>)>,
}

impl Removal {
    pub fn new(file: Arc<Source>) -> Removal {
        let view = CodeView::of(&file);
        Removal { view, file, drops_an_effect: false, statements: Vec::new(), items: Vec::new() }
    }

    /// For a site in the file.
    pub fn holds(&self, site: &Site) -> bool {
        self.covers(self.view.offset_in_code(site.range.start))
    }

    pub fn covers(&self, offset: usize) -> bool {
        let items =
            self.items.iter().flat_map(|(list, gone)| gone.iter().map(|index| &list.items[*index].whole));
        self.statements.iter().chain(items).any(|range| range.contains(&offset))
    }

    /// Adds the declaration whose name is at `name` in the file, with its documentation and attributes.
    pub fn add_declaration(
        &mut self,
        grammar: &'static dyn Grammar,
        name: Range<usize>,
        symbol: Option<&Symbol>,
        outline: &[Symbol],
    ) -> Result<()> {
        let (view, file) = (&self.view, &*self.file);
        let (source, text) = (&*view.code, view.code.as_str());
        let in_code = |range: Range<usize>| view.offset_in_code(range.start)..view.offset_in_code(range.end);
        let extent = in_code(symbol.map_or(name.clone(), |symbol| extent_of(file, symbol)));
        let word = source.word(view.offset_in_code(name.start), name.len());
        let line = source.line_start(extent.start);
        let is_modifier = |next: char| tokens::is_name_char(next) || " \t*&#.".contains(next);
        let mut start = line + text[line..extent.start].trim_end_matches(is_modifier).len();
        if start == line {
            start = tokens::preamble_start(source, line, grammar.attribute_marks());
        }
        let end = statement_end(source, extent.end);
        if symbol.is_some_and(|symbol| !symbol.is_callable() && !symbol.is_type() && !symbol.is_namespace()) {
            let initializer = grammar.initializer(word, end);
            self.drops_an_effect |= initializer.is_some_and(|code| grammar.may_have_effect(source, code));
        }

        let is_sibling_inside = |other: &Symbol| {
            let is_anonymous = other.name.starts_with('(') && other.name.ends_with(')');
            symbol.is_some_and(|own| own.parents == other.parents && own.bare_name() != other.bare_name())
                && !is_anonymous
                && (start..end).contains(&view.offset_in_code(file.text.offset_of(other.at.start())))
        };
        let is_in_list =
            text[end..].trim_start().starts_with(',') || source.code_before(start).ends_with(',');
        if is_in_list && let Some(item) = as_item(grammar, source, word.start, start..end) {
            self.items.push(item);
        } else if is_in_list || outline.iter().any(is_sibling_inside) {
            fail!(
                Unsupported,
                "`{}` is declared together with other names, at {}:{}. Give it a statement of its own first.",
                word.as_str(),
                file.path.display(),
                file.text.position(name.start).line
            );
        } else {
            for comment in lasting_comments(grammar, word, start) {
                self.statements.push(start..source.line_start(comment.start));
                start = tokens::next(source, comment.end).map_or(end, |next| source.line_start(next.start));
            }
            self.statements.push(start..end);
            self.statements.retain(|range| !range.is_empty());
        }
        Ok(())
    }

    pub fn add_to(&self, draft: &mut Draft, grammar: &dyn Grammar) -> Result<()> {
        let (source, text) = (&*self.view.code, self.view.code.as_str());
        let mut rewrite = Rewrite::new(text);
        for (list, gone) in &self.items {
            let kept = (0..list.items.len()).filter(|index| !gone.contains(index));
            rewrite.arrange(list, &kept.map(Entry::old).collect::<Vec<_>>());
        }
        let mut ranges: Vec<_> = self.statements.iter().map(|range| with_its_lines(source, range)).collect();
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let are_adjacent = text.get(last.end..next.start).is_none_or(|gap| gap.trim().is_empty());
            if are_adjacent {
                last.end = last.end.max(next.end);
            }
            are_adjacent
        });
        for range in ranges {
            match grammar.empty_block(source, range.clone()) {
                Some(filling) => {
                    let old = &text[range.clone()];
                    let start = range.end - old.trim_start().len();
                    rewrite.replace(start..range.start + old.trim_end().len(), filling);
                }
                None => rewrite.replace(with_blank_lines(source, range), ""),
            }
        }
        self.view.add_to(draft, rewrite)
    }
}

/// The comments from `start` on, above a declaration, that speak of more than it: a notice of copyright,
/// a section's heading, or a directive that does not name it.
fn lasting_comments(grammar: &dyn Grammar, name: Word, start: usize) -> Vec<Range<usize>> {
    let source = name.source;
    let all = std::iter::successors(tokens::next(source, start), |token| tokens::next(source, token.end()));
    let mut lasting = Vec::new();
    let mut notice_mark = None;
    for comment in all.take_while(|token| token.is_comment && token.start < name.start) {
        let text = comment.text.trim_end();
        let mark = text.split_whitespace().next();
        // A notice in line comments goes on as long as they do.
        let is_notice = NOTICES.iter().any(|word| text.contains(word)) || notice_mark == mark;
        notice_mark = if is_notice && !text.ends_with("*/") { mark } else { None };
        let is_heading =
            !text.contains('\n') && ["----", "====", "####"].iter().any(|rule| text.contains(rule));
        let is_directive = grammar.file_directives().iter().any(|mark| text.starts_with(mark))
            && !is_mentioned(text, name.as_str());
        if is_notice || is_directive {
            lasting.push(comment.range());
        } else if is_heading {
            // Its title may stand between two rules.
            lasting.clear();
            lasting.push(tokens::next(source, start).map_or(start, |first| first.start)..comment.end());
        }
    }
    lasting
}

/// The list and the item that a declaration is, as a variant or a field may be.
fn as_item(
    grammar: &dyn Grammar,
    source: &Source,
    name: usize,
    whole: Range<usize>,
) -> Option<(List, Vec<usize>)> {
    let list = List::parameters(grammar, source, source.brackets_around(name).next()?.start)?;
    let index = list.items.iter().position(|item| item.code.contains(&name))?;
    let code = &list.items[index].code;
    let is_statement = source.as_str()[code.clone()].ends_with(';');
    if whole.start <= code.start && code.end <= whole.end && !is_statement {
        Some((list, vec![index]))
    } else {
        None
    }
}

/// Some servers end a variable at its name, and most leave out the semicolon.
fn statement_end(source: &Source, mut end: usize) -> usize {
    let text = source.as_str();
    let is_complete = text[..end].ends_with(['}', ';', '\n']);
    for token in tokens::after(source, end) {
        let gap = &text[end..token.start];
        let is_on_next_line = text[..end].ends_with('\n') || (gap.contains('\n') && !gap.contains('\\'));
        if token.text == ";" && !is_on_next_line {
            return token.end();
        }
        if is_complete || is_on_next_line || [",", ")", "]", "}"].contains(&token.text) {
            break;
        }
        end = token.end();
    }
    end
}

/// The whole lines, with a comment at their end, if nothing else stands on them.
fn with_its_lines(source: &Source, range: &Range<usize>) -> Range<usize> {
    let text = source.as_str();
    let (first, mut end) =
        (source.line_start(range.start), text[..range.end].trim_end().len().max(range.start));
    let remark =
        tokens::next(source, end).filter(|next| next.is_comment && next.end() <= source.line_end(end));
    end = remark.map_or(end, |comment| comment.end());
    let rest = text[end..].trim_start_matches([' ', '\t']);
    let after_break = ["\r\n", "\n", "\r"].iter().find_map(|mark| rest.strip_prefix(mark));
    if text[first..range.start].trim().is_empty() && (after_break.is_some() || rest.is_empty()) {
        return first..text.len() - after_break.unwrap_or(rest).len();
    }
    if text[first..range.start].trim().is_empty() {
        // What follows on the line takes its place.
        let indented = range.end - text[range.clone()].trim_start().len();
        return indented..text.len() - rest.len();
    }
    range.start..end
}

/// Of the blank lines on both sides of whole lines, the longer run stays, and none at the edge of a block.
fn with_blank_lines(source: &Source, lines: Range<usize>) -> Range<usize> {
    let text = source.as_str();
    if lines.start != source.line_start(lines.start) {
        return lines;
    }
    let (before, after) = (text[..lines.start].trim_end(), text[lines.end..].trim_start());
    let above = text[before.len()..lines.start].find('\n').map_or(lines.start, |at| before.len() + at + 1);
    let below = if after.is_empty() { text.len() } else { source.line_start(text.len() - after.len()) }
        .max(lines.end);
    let count = |range: Range<usize>| text[range].matches('\n').count();
    if after.is_empty() || after.starts_with(['}', ')']) {
        above..below
    } else if before.is_empty()
        || before.ends_with(['{', '(', ':'])
        || count(below.min(lines.end)..below) <= count(above..lines.start)
    {
        lines.start..below
    } else {
        above..lines.end
    }
}
