//! Go's functions, calls and imports.

use std::ops::Range;

use super::syntax::Go;
use crate::client::answer::Location;
use crate::dialect::grammar::tokens::{self, Token};
use crate::dialect::grammar::{Argument, Clause, Grammar, List, Parameter, Receiver, Role};
use crate::dialect::syntax::{Source, Syntax, Word};
use crate::workspace::words::{is_word_char, word_at, words};

/// A parameter's name and type, if it has both.
fn name_and_type(code: &str) -> Option<(&str, &str)> {
    let (name, rest) = code.split_once(char::is_whitespace)?;
    let is_name = name.chars().all(is_word_char) && !["chan", "func", "struct", "interface"].contains(&name);
    if is_name { Some((name, rest.trim_start())) } else { None }
}

fn has_names(source: &Source, list: &List) -> bool {
    list.items.iter().any(|item| name_and_type(&source.as_str()[item.code.clone()]).is_some())
}

/// The parentheses that end right before an offset.
fn parentheses_before(source: &Source, offset: usize) -> Option<Range<usize>> {
    source.brackets_around(source.code_before(offset).strip_suffix(')')?.len()).next()
}

/// Whether the parenthesis at `open` holds a method's receiver.
fn is_receiver(source: &Source, open: usize) -> bool {
    source.as_str()[source.line_start(open)..open].trim_end() == "func"
}

fn is_method(name: Word) -> bool {
    let is_in_interface = name.bracket().is_some_and(|(bracket, _)| bracket == '{')
        && name
            .source
            .brackets_around(name.start)
            .next()
            .is_some_and(|pair| name.source.word(pair.start, 0).follows(&["interface"]));
    is_in_interface
        || parentheses_before(name.source, name.start).is_some_and(|pair| {
            is_receiver(name.source, pair.start) && !name.source.as_str()[pair.end..name.start].contains('\n')
        })
}

impl Grammar for Go {
    fn construct_end(&self, _: &Source, token: Token, _: usize, _: bool) -> Option<usize> {
        Some(token.end())
    }

    fn parameters_at(&self, name: Word, _: bool) -> Option<usize> {
        if name.follows(&["func"]) || is_method(name) { self.arguments_at(name) } else { None }
    }

    fn parameters(&self, name: Word, list: &List) -> Vec<Parameter> {
        let has_names = has_names(name.source, list);
        let (mut parameters, mut later_type) = (Vec::new(), "");
        for item in list.items.iter().rev() {
            let code = &name.source.as_str()[item.code.clone()];
            let (own, written) = match name_and_type(code) {
                Some((own, written)) => (Some(own), Some(written)),
                None if has_names => (Some(code), None),
                None => (None, Some(code)),
            };
            later_type = written.unwrap_or(later_type);
            let role = if later_type.starts_with("...") { Role::Rest } else { Role::Plain };
            let shared_type = if written.is_none() { Some(later_type.to_owned()) } else { None };
            parameters.push(Parameter { shared_type, ..Parameter::new(own, role, false) });
        }
        parameters.reverse();
        parameters
    }

    fn arguments_at(&self, name: Word) -> Option<usize> {
        let list = tokens::after(name.source, name.end).find(|token| !token.text.starts_with('['))?;
        let is_on_same_line = !name.source.as_str()[name.end..list.start].contains('\n');
        if list.text.starts_with('(') && is_on_same_line { Some(list.start) } else { None }
    }

    fn argument<'a>(&self, code: &'a str) -> Argument<'a> {
        if code.ends_with("...") { Argument::Spread } else { Argument::Positional }
    }

    /// `T.Method(value)` and `(*T).Method(pointer)` pass it.
    fn receiver<'a>(&self, call: Word<'a>, declared: Word, _: &[Parameter]) -> Receiver<'a> {
        let (Some(before), true) = (call.before().strip_suffix('.'), is_method(declared)) else {
            return Receiver::Implied;
        };
        let is_pointer =
            parentheses_before(call.source, before.len()).is_some_and(|pair| before[pair].starts_with("(*"));
        let end = before.len() - usize::from(is_pointer);
        match word_at(before, end) {
            Some(owner) => Receiver::PassedIfType(call.source.word(owner.start, owner.len())),
            None => Receiver::Implied,
        }
    }

    fn defines_type(&self, definition: &Location) -> bool {
        let before: String = definition.text.chars().take(definition.character).collect();
        before.trim() == "type"
    }

    /// Either all parameters have names or none has.
    fn spell_parameter(&self, text: &str, name: Word, list: &List, _: bool) -> String {
        match name_and_type(text) {
            Some((_, own_type)) if !list.items.is_empty() && !has_names(name.source, list) => {
                own_type.to_owned()
            }
            _ => text.to_owned(),
        }
    }

    fn is_function_literal(&self, source: &Source, code: Range<usize>) -> bool {
        let code = &source.as_str()[code];
        code.starts_with("func(") && code.ends_with('}')
    }

    fn effects(&self) -> &'static [&'static str] {
        &["<-"]
    }

    /// cgo gives it to C.
    fn is_handed_over(&self, name: Word) -> bool {
        let preamble = tokens::preamble_start(name.source, name.start, &[]);
        name.source.as_str()[preamble..name.start].lines().any(|line| line.starts_with("//export "))
    }

    fn file_directives(&self) -> &'static [&'static str] {
        &["//go:generate"]
    }

    /// `iota` counts the lines of its group, and a line without a value repeats the one above.
    fn numbers_later_members(&self, name: Word) -> bool {
        let source = name.source;
        let Some(group) = source.brackets_around(name.start).next() else { return false };
        let below = source.line_end(name.start).min(group.end)..group.end;
        let has_iota = |range| source.words_in_code(range).any(|word| word.as_str() == "iota");
        let is_next_repeated = tokens::within(source, below.clone())
            .next()
            .is_some_and(|next| !source.word(next.start, 0).line().contains('='));
        source.word(group.start, 0).follows(&["const"]) && (is_next_repeated || has_iota(below))
    }

    fn begins_part_of_type(&self, name: Word) -> bool {
        name.source
            .brackets_around(name.start)
            .next()
            .is_some_and(|pair| is_receiver(name.source, pair.start))
    }

    fn clauses(&self, source: &Source) -> Vec<Clause> {
        let mut clauses = Vec::new();
        for import in self.read_imports(source) {
            let around = source.brackets_around(import.module.start).next();
            let start = import.statement.start.max(around.as_ref().map_or(0, |pair| pair.start + 1));
            let statement = start..import.statement.end;
            let group =
                around.map(|pair| source.line_start(pair.start)..source.as_str().len().min(pair.end + 1));
            clauses.push(Clause { group, ..Clause::new(statement.clone(), statement, false) });
        }
        clauses
    }

    /// Without an alias, a package is most likely named as the end of its path is, less a version.
    fn bound_name<'a>(&self, item: &'a str) -> Option<&'a str> {
        let (before, path) = item.split_once(['"', '`'])?;
        let is_version = |word: &str| word.strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok());
        let alias = words(before).find(|word| *word != "import");
        alias.or(words(path).filter(|word| !is_version(word)).last()).filter(|name| *name != "_")
    }
}
