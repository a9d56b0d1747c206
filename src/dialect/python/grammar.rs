//! Python's functions, calls and imports.

use std::ops::Range;

use super::classes::is_in_class_body;
use super::fields::{self, indentation};
use super::imports;
use super::syntax::Python;
use crate::client::answer::Location;
use crate::dialect::grammar::tokens::{self, Token};
use crate::dialect::grammar::{
    Argument, Clause, Construction, Grammar, List, Parameter, Receiver, Role, assigned_value,
};
use crate::dialect::syntax::{Source, Word};
use crate::workspace::Workspace;
use crate::workspace::words::{is_mentioned, is_word_char, offset_in, words};

/// Decorators that neither register what they decorate nor change how it is called.
const PLAIN_DECORATORS: &str = "staticmethod classmethod abstractmethod overload override final deprecated \
    contextmanager asynccontextmanager cache lru_cache wraps no_type_check dataclass total_ordering unique \
    runtime_checkable property cached_property setter getter deleter";

/// What takes a class in parentheses only to compare with it, or to speak of its type.
const COMPARERS: &str = "isinstance issubclass cast super except in raises warns suppress assertRaises \
    assertRaisesRegex assertWarns assertIsInstance assertNotIsInstance assert_type TypeVar NewType";

/// Whether a class is stored, returned or passed whole, so that other code can construct it.
fn is_handed_on(class: Word) -> bool {
    let source = class.source;
    let mut first = class;
    while let Some(owner) = first.qualifier(".") {
        first = owner;
    }
    for pair in source.brackets_around(class.start) {
        let (before, opening) = (&source.as_str()[..pair.start], source.word(pair.start, 0));
        let is_subscript = source.as_str()[pair.start..].starts_with('[') && before.ends_with(is_word_char);
        if is_subscript || COMPARERS.split_whitespace().any(|name| opening.follows(&[name])) {
            return false;
        }
        if before.ends_with(is_word_char) {
            break;
        }
    }
    let before = first.before();
    let is_in_dictionary = class.bracket().is_some_and(|(bracket, _)| bracket == '{');
    let is_compared = before.ends_with("==") || before.ends_with("!=");
    let begins_value = before.ends_with(['=', '(', '[', '{', ','])
        || (before.ends_with(':') && is_in_dictionary)
        || first.follows(&["return", "yield", "raise", "else", "or"]);
    begins_value && !is_compared && class.prose().is_none() && !class.after().starts_with(['.', '|'])
}

/// Whether it stands in the pattern of a `case`, where parentheses take a value apart.
fn is_in_pattern(class: Word) -> bool {
    let source = class.source;
    let outermost = source.brackets_around(class.start).last().map_or(class.start, |pair| pair.start);
    let mut before = tokens::within(source, source.line_start(outermost)..outermost);
    before.next().is_some_and(|first| first.text == "case")
        && before.all(|token| !["if", ":", "="].contains(&token.text))
        && source.word(outermost, 0).line().starts_with("case ")
}

fn has_decorator(name: Word, wanted: &str) -> bool {
    tokens::annotations(name.source, name.start).any(|each| each == wanted)
}

/// Whether the last `def` before it declares a class method.
fn is_in_class_method(word: Word) -> bool {
    let last = word.source.in_code("def").take_while(|keyword| keyword.start < word.start).last();
    !word.is_member_access() && last.is_some_and(|keyword| has_decorator(keyword, "classmethod"))
}

/// Each `__all__ = [...]`.
fn export_lists(source: &Source) -> impl Iterator<Item = Clause> {
    source.in_code("__all__").filter_map(|word| {
        let mut line = tokens::within(source, word.end..source.line_end(word.end));
        line.find(|token| token.text == "=")?;
        let list = line.next().filter(|token| token.text.len() > 1 && token.text.ends_with([']', ')']))?;
        let clause = Clause::new(word.start..list.end(), list.start + 1..list.end() - 1, true);
        Some(Clause { is_lasting: true, ..clause })
    })
}

impl Grammar for Python {
    fn construct_end(&self, source: &Source, token: Token, _: usize, _: bool) -> Option<usize> {
        let last = match token.text {
            "lambda" => ":",
            "for" => "in",
            _ => return Some(token.end()),
        };
        Some(tokens::after(source, token.end()).find(|each| each.text == last)?.end())
    }

    fn parameters_at(&self, name: Word, _: bool) -> Option<usize> {
        if !name.follows(&["def"]) {
            return None;
        }
        let list = tokens::after(name.source, name.end).find(|token| !token.text.starts_with('['))?;
        if list.text.starts_with('(') { Some(list.start) } else { None }
    }

    fn parameters(&self, name: Word, list: &List) -> Vec<Parameter> {
        let has_receiver =
            name.follows(&["def"]) && is_in_class_body(name) && !has_decorator(name, "staticmethod");
        let mut parameters = Vec::new();
        for item in &list.items {
            let code = &name.source.as_str()[item.code.clone()];
            let role = match code {
                "*" => Role::KeywordMark,
                "/" => Role::PositionMark,
                _ if code.starts_with("**") => Role::Keywords,
                _ if code.starts_with('*') => Role::Rest,
                _ if has_receiver && parameters.is_empty() => Role::Receiver,
                _ => Role::Plain,
            };
            let is_optional = tokens::within(name.source, item.code.clone()).any(|token| token.text == "=");
            parameters.push(Parameter::new(words(code).next(), role, is_optional));
        }
        parameters
    }

    fn arguments_at(&self, name: Word) -> Option<usize> {
        let rest = &name.source.as_str()[name.end..];
        let mut next = tokens::after(name.source, name.end).next()?;
        // A generic class may be given its types first.
        if name.as_str().starts_with(char::is_uppercase) && rest.starts_with('[') {
            next = tokens::after(name.source, next.end()).next()?;
        }
        let is_on_same_line = !name.source.as_str()[name.end..next.start].contains('\n');
        let is_call = next.text.starts_with('(') && is_on_same_line && !name.follows(&["class", "def"]);
        if is_call { Some(next.start) } else { None }
    }

    fn argument<'a>(&self, code: &'a str) -> Argument<'a> {
        let after_name = code.trim_start_matches(is_word_char);
        let rest = after_name.trim_start();
        if code.starts_with("**") {
            return Argument::KeywordSpread;
        }
        if code.starts_with('*') {
            return Argument::Spread;
        }
        if rest.starts_with('=') && !rest.starts_with("==") {
            return Argument::Keyword(&code[..code.len() - after_name.len()]);
        }
        if words(code).any(|word| word == "for") {
            let source = Source::of_text("argument.py".as_ref(), code.to_owned());
            if tokens::after(&source, 0).any(|token| token.text == "for") {
                return Argument::Bare;
            }
        }
        Argument::Positional
    }

    fn receiver<'a>(&self, call: Word<'a>, declared: Word, parameters: &[Parameter]) -> Receiver<'a> {
        let has_receiver = parameters.first().is_some_and(|first| first.role == Role::Receiver);
        if !has_receiver || call.as_str() != declared.as_str() || has_decorator(declared, "classmethod") {
            return Receiver::Implied;
        }
        match call.qualifier(".") {
            Some(owner) if owner.as_str() == "self" => Receiver::Implied,
            Some(owner) if ["cls", "__class__"].contains(&owner.as_str()) => Receiver::Passed,
            Some(owner) => Receiver::PassedIfType(owner),
            None if !call.is_member_access() || call.before().ends_with("type(self).") => Receiver::Passed,
            None => Receiver::Implied,
        }
    }

    fn defines_type(&self, definition: &Location) -> bool {
        definition.text.trim_start().starts_with("class ")
    }

    fn keyword(&self, name: &str) -> Option<String> {
        Some(format!("{name}="))
    }

    /// Its result's type has a type variable: one that the file declares, or any name that it shares with
    /// a parameter's type and that is neither built in nor a class of the file.
    fn is_generic(&self, name: Word) -> bool {
        let source = name.source;
        let open = offset_in(source.as_str(), name.after());
        let Some(close) = source.closing(open).filter(|_| name.has_arguments()) else { return true };
        let is_end = |token: &Token| token.text == ":";
        let end = tokens::after(source, close + 1).find(is_end).map_or(close, |colon| colon.start);
        let parameters = &source.as_str()[open..close];
        words(&source.as_str()[close..end]).any(|part| {
            let is_assigned = |word: Word| word.after().starts_with('=') && word.line().starts_with(part);
            let is_shared =
                is_mentioned(parameters, part) && part.contains(char::is_uppercase) && part != "None";
            source.in_code(part).any(is_assigned)
                || (is_shared && !source.in_code(part).any(|word| word.follows(&["class"])))
        })
    }

    fn is_function_literal(&self, source: &Source, code: Range<usize>) -> bool {
        tokens::within(source, code).next().is_some_and(|first| first.text == "lambda")
    }

    fn effects(&self) -> &'static [&'static str] {
        &["await", "yield"]
    }

    fn constructor_name(&self) -> Option<&'static str> {
        Some("__init__")
    }

    fn are_constructions_listed(&self) -> bool {
        false
    }

    fn construction<'a>(&self, class: Word<'a>, _: &Workspace) -> Construction<'a> {
        match fields::heir_of(class) {
            _ if is_in_pattern(class) => Construction::None,
            _ if self.arguments_at(class).is_some() => Construction::Call,
            Some(heir) if fields::has_generated_constructor(heir) => Construction::None,
            Some(heir) => Construction::Heir(heir),
            _ if is_handed_on(class) => Construction::Possible,
            _ => Construction::None,
        }
    }

    fn own_constructions<'a>(&self, source: &'a Source, body: Range<usize>) -> Vec<Word<'a>> {
        let mut callees: Vec<_> = source.in_code("cls").filter(|word| is_in_class_method(*word)).collect();
        callees.extend(source.in_code("__class__").filter(|word| word.before().ends_with("self.")));
        let types = source.in_code("type").filter(|word| word.after().starts_with("(self)"));
        callees.extend(types.map(|word| source.word(word.start, "type(self)".len())));
        // `cls` is passed on to `__new__` and the like, which call no constructor.
        let is_used = |word: Word| word.has_arguments() || (word.as_str() != "cls" && is_handed_on(word));
        callees.retain(|word| body.contains(&word.start) && is_used(*word));
        callees
    }

    fn bases<'a>(&self, heir: Word<'a>) -> Vec<Word<'a>> {
        let mut bases = fields::bases(heir);
        bases.retain(|base| !["Generic", "Protocol", "object"].contains(&base.as_str()));
        bases
    }

    fn matches_by_shape(&self) -> bool {
        true
    }

    fn unnamed_arguments<'a>(&self, name: Word<'a>, list: &List) -> Vec<Word<'a>> {
        let source = name.source;
        let body = list.inside.end..fields::block_end(source, name.start);
        let takes_all = |word: &Word| {
            ["locals", "vars"].contains(&word.as_str())
                && word.after().starts_with("()")
                && !word.is_member_access()
        };
        source.words_in_code(body).filter(takes_all).collect()
    }

    fn numbers_later_members(&self, name: Word) -> bool {
        fields::numbers_later_members(name)
    }

    /// `auto()` and `field(...)` only describe a member to its class.
    fn initializer(&self, name: Word, end: usize) -> Option<Range<usize>> {
        let value = assigned_value(name, end)?;
        let code = &name.source.as_str()[value.clone()];
        let call = code.trim_start_matches("enum.").trim_start_matches("dataclasses.");
        let is_description =
            is_in_class_body(name) && (call.starts_with("auto(") || call.starts_with("field("));
        if is_description { None } else { Some(value) }
    }

    fn place_of_member(&self, name: Word) -> Option<usize> {
        fields::place(name)
    }

    fn holders<'a>(&self, member: Word<'a>) -> Vec<Word<'a>> {
        Vec::from_iter(fields::class_of(member))
    }

    fn fillings<'a>(&self, holder: Word<'a>, place: usize) -> Vec<Construction<'a>> {
        if let Some(heir) = fields::heir_of(holder) {
            return vec![Construction::Heir(heir)];
        }
        let Some(open) = self.arguments_at(holder) else {
            return if is_handed_on(holder) { vec![Construction::Possible] } else { Vec::new() };
        };
        let Some(list) = List::arguments(self, holder.source, open) else { return vec![Construction::Call] };
        let kinds = list.items.iter().map(|item| self.argument(&holder.source.as_str()[item.code.clone()]));
        let is_filled = kinds.enumerate().any(|(index, kind)| match kind {
            Argument::Positional | Argument::Bare => index >= place,
            Argument::Spread => true,
            Argument::Keyword(_) | Argument::KeywordSpread => false,
        });
        if is_filled { vec![Construction::Call] } else { Vec::new() }
    }

    fn is_handed_over(&self, name: Word) -> bool {
        let is_plain = |decorator| PLAIN_DECORATORS.split_whitespace().any(|plain| plain == decorator);
        name.follows(&["def", "class"]) && !tokens::annotations(name.source, name.start).all(is_plain)
    }

    fn attribute_marks(&self) -> &'static [&'static str] {
        &["@"]
    }

    fn file_directives(&self) -> &'static [&'static str] {
        &["# -*-", "# coding", "# mypy:", "# pyright:", "# ruff:", "# flake8:", "# %%"]
    }

    fn empty_block(&self, source: &Source, removed: Range<usize>) -> Option<&'static str> {
        let first = tokens::after(source, removed.start).next()?;
        let next = tokens::after(source, removed.end).next();
        let is_last =
            next.is_none_or(|next| indentation(source, next.start) < indentation(source, first.start));
        if is_last && source.code_before(removed.start).ends_with(':') { Some("pass") } else { None }
    }

    fn clauses(&self, source: &Source) -> Vec<Clause> {
        let is_package = source.path.file_stem().is_some_and(|stem| stem == "__init__");
        let mut clauses = Vec::new();
        for import in imports::read(source) {
            let (statement, mut names) = (import.statement, import.names);
            if names.is_empty() {
                names = statement.start + "import".len()..statement.end;
            }
            let is_directive = &source.as_str()[import.module] == "__future__";
            clauses.push(Clause::new(statement, names, is_package || is_directive));
        }
        clauses.dedup_by_key(|clause| clause.statement.start);
        clauses.extend(export_lists(source));
        clauses
    }

    fn bound_name<'a>(&self, item: &'a str) -> Option<&'a str> {
        words(item.rsplit(" as ").next()?).next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_generic_if_its_result_may_have_a_type_variable() {
        let cases = [
            ("[U](a: U) -> U", true),
            ("(a: int) -> list[T]", true),
            ("(a: Imported) -> \"Imported\"", true),
            ("(a: str, b: T) -> list[str]", false),
            ("(a: Own | None) -> Own | None", false),
            ("(a: int) -> Imported", false),
            ("(a)", false),
        ];
        for (header, expected) in cases {
            let code = format!("T = TypeVar('T')\nclass Own: ...\ndef run{header}:\n    b: T = a\n");
            let source = Source::of_text("a.py".as_ref(), code);
            assert_eq!(Python.is_generic(source.in_code("run").next().unwrap()), expected, "{header}");
        }
    }
}
