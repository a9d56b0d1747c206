//! The functions, calls and imports of JavaScript and TypeScript.

use std::ops::Range;

use super::syntax::Scripts;
use super::{heirs, imports, values};
use crate::dialect::grammar::tokens::{self, Token};
use crate::dialect::grammar::{
    Argument, Clause, Construction, Grammar, List, Parameter, ParameterChange, Receiver, Role,
    end_of_angles_or_token, name_after, precedes_unnumbered_member, tags,
};
use crate::dialect::syntax::{Source, Word};
use crate::workspace::Workspace;

const UNTYPED: [&str; 4] = ["js", "jsx", "mjs", "cjs"];

/// The parts of a parameter. The last two begin with their marks, or are empty.
struct Declared<'a> {
    own: &'a str,
    annotation: &'a str,
    default: &'a str,
}

impl Declared<'_> {
    fn read(text: &str) -> Declared<'_> {
        let source = Source::of_text("parameter.ts".as_ref(), text.to_owned());
        let equals = tokens::after(&source, 0).find(|token| tokens::is_assignment(&source, *token));
        let (head, default) = text.split_at(equals.map_or(text.len(), |token| token.start));
        let colon = tokens::within(&source, 0..head.len()).find(|token| token.text == ":");
        let (own, annotation) = head.split_at(colon.map_or(head.len(), |token| token.start));
        Declared { own, annotation, default }
    }
}

/// Where the JSX element ends whose first `<` is at `start`.
fn element_end(source: &Source, start: usize) -> Option<usize> {
    let text = source.as_str();
    let (mut depth, mut is_closing_tag) = (0_usize, false);
    for token in tokens::after(source, start) {
        match token.text {
            "<" => {
                is_closing_tag = text[token.end()..].starts_with('/');
                depth += usize::from(!is_closing_tag);
            }
            ">" if is_closing_tag || text[..token.start].ends_with('/') => {
                depth = depth.checked_sub(1)?;
                if depth == 0 {
                    return Some(token.end());
                }
            }
            ")" | "]" | "}" => return None,
            _ => {}
        }
    }
    None
}

fn begins_element(source: &Source, token: Token) -> bool {
    let before = source.code_before(token.start);
    let is_operand = before.ends_with(['(', ',', '?', ':', '&', '|']) || before.ends_with("=>");
    let mut next = tokens::after(source, token.end()).skip(1);
    token.text == "<"
        && is_operand
        && !source.has_extension(&["ts", "mts", "cts"])
        && !next.next().is_some_and(|second| [",", "extends"].contains(&second.text))
}

fn is_arrow(source: &Source, token: Token) -> bool {
    source.as_str()[token.start..].starts_with("=>")
}

/// Where the parameters open, if a function or a function's type begins at an offset.
fn function_at(source: &Source, offset: usize) -> Option<usize> {
    let mut rest = tokens::after(source, offset).skip_while(|token| token.text == "async");
    let first = rest.next()?;
    if first.text == "function" {
        let after_name = rest.find(|token| !token.is_word() && token.text != "*")?;
        return tokens::parenthesis_after(source, after_name.start);
    }
    let open = tokens::parenthesis_after(source, first.start)?;
    let next = tokens::after(source, open).nth(1)?;
    if next.text == ":" || is_arrow(source, next) { Some(open) } else { None }
}

/// Whether a body follows the parameters, after the type of the result if there is one.
fn has_body(name: Word, list: &List) -> bool {
    let source = name.source;
    let is_value = tokens::within(source, name.end..list.inside.start)
        .take_while(|token| token.text != "<")
        .any(|token| token.text == "=" || token.text == "function");
    let line = list.inside.end + 1..source.line_end(list.inside.end);
    is_value
        || tokens::within(source, line)
            .take_while(|token| token.text != ";")
            .any(|token| is_block(source, &token))
}

/// Whether it is a body, and no object's type.
fn is_block(source: &Source, token: &Token) -> bool {
    token.text.starts_with('{') && !source.code_before(token.start).ends_with([':', '|', '&', '<', ','])
}

/// A clause goes up to its semicolon, if it has one.
fn statement_end(source: &Source, end: usize) -> usize {
    end + usize::from(source.as_str()[end..].starts_with(';'))
}

/// `export { a, b }` and `export default a`.
fn local_export(source: &Source, keyword: Word) -> Option<Clause> {
    let mut rest = tokens::after(source, keyword.end).skip_while(|token| token.text == "type");
    let mut names = rest.next()?;
    if names.text == "default" {
        names = rest.next().filter(Token::is_word)?;
        let next = tokens::within(source, names.end()..source.line_end(names.end())).next();
        if next.is_some_and(|next| next.text != ";") {
            return None;
        }
    } else if !names.text.starts_with('{') || rest.next().is_some_and(|next| next.text == "from") {
        return None;
    }
    Some(Clause::new(keyword.start..statement_end(source, names.end()), names.range(), true))
}

/// `module.exports = { a, b }`, if it holds nothing but names.
fn exported_object(source: &Source, keyword: Word) -> Option<Clause> {
    let mut rest = tokens::after(source, keyword.end);
    let (_, object) = (rest.next().filter(|next| next.text == "=")?, rest.next()?);
    let inside = object.start + 1..object.start + object.text.strip_prefix('{')?.strip_suffix('}')?.len() + 1;
    let has_only_names =
        tokens::within(source, inside.clone()).all(|each| each.is_word() || each.text == ",");
    let clause = Clause { is_lasting: true, ..Clause::new(keyword.start..object.end(), inside, true) };
    if has_only_names { Some(clause) } else { None }
}

/// `const { a, b } = require("c")`.
fn required(source: &Source, keyword: Word) -> Option<Clause> {
    let names_end = source.code_before(keyword.before().strip_suffix('=')?.len()).len();
    let start = match source.as_str()[..names_end].strip_suffix('}') {
        Some(inner) => source.brackets_around(inner.len()).next()?.start,
        None => source.as_str()[..names_end].trim_end_matches(tokens::is_name_char).len(),
    };
    let before = source.code_before(start);
    let declarer = ["const", "let", "var"].iter().find_map(|word| before.strip_suffix(word))?.len();
    let end = tokens::after(source, keyword.end).next()?.end();
    if !source.as_str()[end..].starts_with([';', '\r', '\n']) {
        return None;
    }
    Some(Clause::new(declarer..statement_end(source, end), start..names_end, false))
}

impl Grammar for Scripts {
    fn construct_end(&self, source: &Source, token: Token, _: usize, in_type: bool) -> Option<usize> {
        if !in_type && begins_element(source, token) {
            return element_end(source, token.start);
        }
        if source.has_extension(&UNTYPED) {
            return Some(token.end());
        }
        Some(end_of_angles_or_token(source, token, in_type))
    }

    fn parameters_at(&self, name: Word, is_member: bool) -> Option<usize> {
        let source = name.source;
        let end = name.end + usize::from(source.as_str()[name.end..].starts_with('?'));
        let next = tokens::after(source, end).next()?;
        if next.text == "=" && !is_arrow(source, next) {
            return function_at(source, next.end());
        }
        if next.text == ":" && !name.is_member_access() && !name.before().ends_with('?') {
            // A variable may have a named type, and then its value.
            let mut line = tokens::within(source, next.end()..source.line_end(next.end()));
            let value = line.find(|token| tokens::is_assignment(source, *token));
            return function_at(source, next.end()).or_else(|| function_at(source, value?.end()));
        }
        let is_function = name.before().trim_end_matches(['*', ' ']).ends_with("function");
        // A member is never called without its owner.
        let is_method = is_member && !name.is_member_access() && !name.before().ends_with(".#");
        let is_in_body = name.bracket().is_some_and(|(bracket, _)| bracket == '{');
        let begins_member =
            name.before().ends_with(|last| tokens::is_name_char(last) || "{};,*#)>]".contains(last))
                && !name.follows(&["return", "await", "new", "yield"])
                && !name.before().ends_with("=>");
        if is_function || (is_method && is_in_body && begins_member) {
            return tokens::parenthesis_after(source, end);
        }
        None
    }

    fn parameters(&self, name: Word, list: &List) -> Vec<Parameter> {
        let source = name.source;
        let read = |code: Range<usize>| {
            let head =
                tokens::within(source, code.clone()).take_while(|each| ![":", "="].contains(&each.text));
            let mut head: Vec<_> = head.collect();
            let is_optional = head.pop_if(|last| last.text == "?").is_some()
                || tokens::within(source, code.clone()).any(|token| tokens::is_assignment(source, token));
            let own = head.last().filter(|last| last.is_word()).map(|last| last.text);
            let role = match own {
                _ if source.as_str()[code].starts_with("...") => Role::Rest,
                Some("this") => Role::Receiver,
                _ => Role::Plain,
            };
            Parameter::new(own, role, is_optional)
        };
        list.items.iter().map(|item| read(item.code.clone())).collect()
    }

    fn arguments_at(&self, name: Word) -> Option<usize> {
        let rest = &name.source.as_str()[name.end..];
        let link = ["?.", "!", ".call"].into_iter().find(|link| rest.starts_with(link)).unwrap_or_default();
        tokens::parenthesis_after(name.source, name.end + link.len())
    }

    fn argument<'a>(&self, code: &'a str) -> Argument<'a> {
        if code.starts_with("...") { Argument::Spread } else { Argument::Positional }
    }

    fn receiver<'a>(&self, call: Word<'a>, _: Word, _: &[Parameter]) -> Receiver<'a> {
        if call.after().starts_with(".call") { Receiver::Passed } else { Receiver::Implied }
    }

    fn filler(&self) -> Option<&'static str> {
        Some("undefined")
    }

    /// JavaScript has no types, and a signature without a body has no default values.
    fn spell_parameter(&self, text: &str, name: Word, list: &List, _: bool) -> String {
        let Declared { own, annotation, default } = Declared::read(text);
        if name.source.has_extension(&UNTYPED) && !annotation.is_empty() {
            return format!("{} {default}", own.trim_end_matches('?')).trim_end().to_owned();
        }
        if !default.is_empty() && !has_body(name, list) {
            return format!("{}?{}", own.trim_end(), annotation.trim_end());
        }
        text.to_owned()
    }

    fn is_function_literal(&self, source: &Source, code: Range<usize>) -> bool {
        let rest = tokens::within(source, code.clone()).skip_while(|token| token.text == "async");
        match rest.take(2).collect::<Vec<_>>()[..] {
            [first, ..] if first.text == "function" => source.as_str()[code].ends_with('}'),
            [_, second] if is_arrow(source, second) => true,
            _ => function_at(source, code.start).is_some(),
        }
    }

    fn effects(&self) -> &'static [&'static str] {
        &["await", "yield", "new", "delete", "++", "--"]
    }

    fn constructor_name(&self) -> Option<&'static str> {
        Some("constructor")
    }

    fn are_constructions_listed(&self) -> bool {
        false
    }

    fn construction<'a>(&self, class: Word<'a>, _: &Workspace) -> Construction<'a> {
        match heirs::of(class) {
            Some(construction) => construction,
            None if self.arguments_at(class).is_some() => Construction::Call,
            None if values::is_handed_on(class) => Construction::Possible,
            None => Construction::None,
        }
    }

    fn own_constructions<'a>(&self, source: &'a Source, body: Range<usize>) -> Vec<Word<'a>> {
        let is_constructed = |word: &Word| {
            let before = word.before().trim_end_matches("this.").trim_end_matches(['(', ' ']);
            let value = source.word(word.before().len() - "this.".len(), 0);
            let is_stored = value.before().ends_with('=') && !value.before().ends_with("==");
            before.ends_with("new") || (is_stored && !word.after().starts_with('.'))
        };
        let in_body = source.in_code("constructor").filter(|word| body.contains(&word.start));
        in_body.filter(|word| word.before().ends_with("this.") && is_constructed(word)).collect()
    }

    fn matches_by_shape(&self) -> bool {
        true
    }

    /// JavaScript has a parameter's type in its tag.
    fn retag(&self, name: Word, change: ParameterChange) -> Vec<(Range<usize>, String)> {
        let found = tags::parameter_tags(name, &["@"]);
        let added = match change {
            ParameterChange::Removed(parameter) => return tags::without(found, parameter),
            ParameterChange::Added(added) => Declared::read(added),
        };
        let written = added.annotation.strip_prefix(':').filter(|_| name.source.has_extension(&UNTYPED));
        let (Some(last), Some(written)) = (found.last(), written) else { return Vec::new() };
        let own = match added.own.trim_end().strip_suffix('?') {
            Some(optional) => format!("[{optional}]"),
            None => added.own.trim_matches(['.', ' ']).to_owned(),
        };
        let line_break = name.source.text.line_break();
        let tag = format!("{}@param {{{}}} {own}{line_break}", last.margin, written.trim());
        vec![(last.lines.end..last.lines.end, tag)]
    }

    fn unnamed_arguments<'a>(&self, name: Word<'a>, list: &List) -> Vec<Word<'a>> {
        let source = name.source;
        let mut rest = tokens::after(source, list.inside.end + 1).take_while(|token| token.text != ";");
        let (Some(body), true) = (rest.find(|token| is_block(source, token)), has_body(name, list)) else {
            return Vec::new();
        };
        let words = source.words_in_code(body.range());
        words.filter(|word| word.as_str() == "arguments" && !word.is_member_access()).collect()
    }

    fn file_directives(&self) -> &'static [&'static str] {
        &["/// <", "// @ts-check", "// @ts-nocheck", "// @flow", "/* eslint", "/* global", "/** @jsx"]
    }

    fn numbers_later_members(&self, name: Word) -> bool {
        precedes_unnumbered_member(name)
    }

    fn is_handed_over(&self, name: Word) -> bool {
        tokens::annotations(name.source, name.start).next().is_some()
    }

    fn clauses(&self, source: &Source) -> Vec<Clause> {
        let mut clauses = Vec::new();
        for import in imports::read(source).into_iter().filter(|import| !import.names.is_empty()) {
            let Range { start, end } = import.statement;
            let mut names = import.names;
            if let Some(first) =
                tokens::after(source, names.start).next().filter(|first| first.text == "type")
            {
                names.start = first.end();
            }
            let is_export = source.as_str()[start..].starts_with("export");
            clauses.push(Clause::new(start..statement_end(source, end), names, is_export));
        }
        clauses.extend(source.in_code("export").filter_map(|keyword| local_export(source, keyword)));
        clauses.extend(source.in_code("exports").filter_map(|keyword| exported_object(source, keyword)));
        clauses.extend(source.in_code("require").filter_map(|keyword| required(source, keyword)));
        clauses
    }

    /// A name in `module.exports = { a }` is a property too, and that is what other files use.
    fn alias<'a>(&self, name: Word<'a>) -> Option<Word<'a>> {
        let object = name.source.brackets_around(name.start).next();
        let target = object.and_then(|pair| name.source.code_before(pair.start).strip_suffix('='));
        if target.is_some_and(|target| target.trim_end().ends_with("exports")) {
            return Some(name);
        }
        name_after(name, "as").or_else(|| name_after(name, ":"))
    }

    fn is_modifier(&self, word: Word) -> bool {
        word.as_str() == "default" && word.follows(&["export"])
    }
}
