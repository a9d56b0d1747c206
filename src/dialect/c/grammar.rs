//! The functions and calls of C and C++.

use std::ops::Range;

use super::aggregates;
use super::declarator::{self, follows_type};
use super::syntax::C;
use crate::dialect::grammar::tokens::{self, Token};
use crate::dialect::grammar::{
    Argument, Clause, Construction, Grammar, List, Parameter, ParameterChange, Role, assigned_value,
    end_of_angles_or_token, precedes_unnumbered_member, tags,
};
use crate::dialect::syntax::{Source, Word};
use crate::workspace::Workspace;

/// Where a name begins, with the classes and namespaces that qualify it.
fn qualified_start(name: Word) -> usize {
    let (source, mut start) = (name.source, name.start);
    while let Some(before) = source.as_str()[..start].strip_suffix("::") {
        let owner = before.strip_suffix('>').and_then(|inner| inner.rfind('<')).unwrap_or(before.len());
        start = before[..owner].trim_end_matches(tokens::is_name_char).len();
    }
    start
}

/// The name with the parentheses that keep a macro from taking it, as in `int (name) (void)`.
fn with_parentheses(name: Word) -> Range<usize> {
    let text = name.source.as_str();
    let is_wrapped = text[name.end..].starts_with(')')
        && text[..name.start]
            .strip_suffix('(')
            .is_some_and(|before| before.ends_with([' ', '\t', '*', '\n']));
    if is_wrapped { name.start - 1..name.end + 1 } else { qualified_start(name)..name.end }
}

/// Whether a body, or a constructor's initializers, follow the parenthesis at `open`.
fn has_body(source: &Source, open: usize) -> bool {
    let next = tokens::after(source, open).skip(1).find(|token| !token.is_word() && token.text != "&");
    next.is_some_and(|next| next.text.starts_with('{') || next.text == ":" || next.text == "-")
}

/// Templates that pass their arguments on to the constructor of their type.
const MAKERS: [&str; 3] = ["make_unique", "make_shared", "make_optional"];

/// The methods by which a container constructs its items.
const EMPLACERS: [&str; 4] = ["emplace", "emplace_back", "emplace_front", "try_emplace"];

/// The template whose first argument the name is, as `vector` is in `vector<shop::Item>`.
fn template_of(name: Word<'_>) -> Option<&str> {
    Some(name.source.word(qualified_start(name), 0).qualifier("<")?.as_str())
}

fn is_made(class: Word) -> bool {
    template_of(class).is_some_and(|template| MAKERS.contains(&template)) && class.after().starts_with(">(")
}

/// Whether the class is the base of one that says `using Base::Base`.
fn lends_constructors(base: Word) -> bool {
    let source = base.source;
    let mut rest = tokens::after(source, base.end).take_while(|token| token.text != ";");
    let is_base = source.word(qualified_start(base), 0).follows(&["public"]) || base.before().ends_with(':');
    let twice = format!("{0}::{0};", base.as_str());
    is_base && rest.find(|token| token.text.starts_with('{')).is_some_and(|body| body.text.contains(&twice))
}

impl Grammar for C {
    fn construct_end(&self, source: &Source, token: Token, _: usize, in_type: bool) -> Option<usize> {
        // The branches of an `#if` may hold different numbers of items.
        if token.text == "#" && source.word(token.start, 0).line().starts_with('#') {
            let is_first = source.as_str()[source.line_start(token.start)..token.start].trim().is_empty();
            if is_first {
                return None;
            }
        }
        if source.has_extension(&["c"]) {
            return Some(token.end());
        }
        Some(end_of_angles_or_token(source, token, in_type))
    }

    fn parameters_at(&self, name: Word, _: bool) -> Option<usize> {
        let (source, whole) = (name.source, with_parentheses(name));
        let open = tokens::parenthesis_after(source, whole.end)?;
        let header = source.brackets_around(name.start).next().map(|pair| source.word(pair.start, 0).line());
        let is_in_own_class = header.is_some_and(|line| {
            let mut words = line.split(|mark| !tokens::is_name_char(mark)).filter(|word| !word.is_empty());
            words.any(|word| word == "class" || word == "struct") && words.next() == Some(name.as_str())
        });
        let is_constructor = name.qualifier("::").is_some_and(|owner| owner.as_str() == name.as_str())
            || (is_in_own_class
                && name.before().ends_with([';', '{', '}', ':'])
                && !name.before().ends_with(" :"));
        if is_constructor || follows_type(source, whole.start) { Some(open) } else { None }
    }

    fn parameters(&self, name: Word, list: &List) -> Vec<Parameter> {
        let read = |code: Range<usize>| {
            let text = &name.source.as_str()[code.clone()];
            if name.follows(&["define"]) && text != "..." {
                return Parameter::new(Some(text), Role::Plain, false);
            }
            declarator::parameter(name.source, code)
        };
        list.items.iter().map(|item| read(item.code.clone())).collect()
    }

    /// Braces call a constructor too.
    fn arguments_at(&self, name: Word) -> Option<usize> {
        if name.source.as_str()[name.end..].starts_with('{') {
            return Some(name.end);
        }
        if is_made(name) {
            return Some(name.source.as_str().len() - name.after().len() + 1);
        }
        tokens::parenthesis_after(name.source, with_parentheses(name).end)
    }

    fn argument<'a>(&self, code: &'a str) -> Argument<'a> {
        let is_spread = code.ends_with("...") || code.ends_with("__VA_ARGS__");
        if is_spread { Argument::Spread } else { Argument::Positional }
    }

    fn has_overloading(&self) -> bool {
        true
    }

    /// A default value is given once, where the function is first declared.
    fn spell_parameter(&self, text: &str, name: Word, list: &List, has_prototype: bool) -> String {
        let is_indented = name.source.brackets_around(name.start).next().is_some()
            && name.source.as_str()[name.source.line_start(name.start)..].starts_with([' ', '\t']);
        let is_redeclared = name.before().ends_with("::") || (has_prototype && !is_indented);
        match text.split_once('=') {
            Some((head, _)) if is_redeclared && has_body(name.source, list.inside.start - 1) => {
                head.trim_end().to_owned()
            }
            _ => text.to_owned(),
        }
    }

    fn no_parameters(&self, source: &Source) -> Option<&'static str> {
        let is_cpp =
            ["class", "namespace", "template"].iter().any(|word| source.in_code(word).next().is_some());
        if source.has_extension(&["c", "h"]) && !is_cpp { Some("void") } else { None }
    }

    /// A template may be instantiated anywhere.
    fn is_generic(&self, name: Word) -> bool {
        name.source.in_code("template").next().is_some()
    }

    fn is_function_literal(&self, source: &Source, code: Range<usize>) -> bool {
        let code = &source.as_str()[code];
        code.starts_with('[') && code.ends_with('}')
    }

    fn effects(&self) -> &'static [&'static str] {
        &["++", "--", "new", "delete", "throw", "co_await"]
    }

    fn are_constructions_listed(&self) -> bool {
        false
    }

    /// clangd misses the calls that a template makes.
    fn construction<'a>(&self, class: Word<'a>, workspace: &Workspace) -> Construction<'a> {
        if is_made(class) {
            return Construction::Call;
        }
        let is_pointed_at = template_of(class).is_some_and(|template| template.ends_with("_ptr"));
        let is_item = class.after().starts_with('>') && !is_pointed_at;
        let is_emplaced = || EMPLACERS.iter().any(|method| !workspace.may_mention(method).is_empty());
        if lends_constructors(class) || (is_item && is_emplaced()) {
            return Construction::Possible;
        }
        Construction::None
    }

    fn numbers_later_members(&self, name: Word) -> bool {
        precedes_unnumbered_member(name)
    }

    fn place_of_member(&self, name: Word) -> Option<usize> {
        if name.has_arguments() || name.line().starts_with("static ") { None } else { Some(0) }
    }

    fn holders<'a>(&self, member: Word<'a>) -> Vec<Word<'a>> {
        aggregates::holders(member)
    }

    fn fillings<'a>(&self, holder: Word<'a>, _: usize) -> Vec<Construction<'a>> {
        aggregates::fillings(holder)
    }

    fn retag(&self, name: Word, change: ParameterChange) -> Vec<(Range<usize>, String)> {
        let ParameterChange::Removed(parameter) = change else { return Vec::new() };
        tags::without(tags::parameter_tags(name, self.attribute_marks()), parameter)
    }

    /// Arguments after the name call a constructor.
    fn initializer(&self, name: Word, end: usize) -> Option<Range<usize>> {
        if name.after().starts_with('(') { Some(name.start..end) } else { assigned_value(name, end) }
    }

    fn is_handed_over(&self, name: Word) -> bool {
        ["((constructor", "((destructor", "((used"].iter().any(|attribute| name.line().contains(attribute))
    }

    fn attribute_marks(&self) -> &'static [&'static str] {
        &["template", "[[", "__attribute__"]
    }

    /// `using space::name;`. An include names nothing, so none is ever removed.
    fn clauses(&self, source: &Source) -> Vec<Clause> {
        let read = |keyword: Word| {
            let mut rest = tokens::after(source, keyword.end);
            let end =
                rest.find(|token| token.text == "namespace" || !(token.is_word() || token.text == ":"))?;
            let clause = Clause::new(keyword.start..end.end(), keyword.end..end.start, true);
            if end.text == ";" { Some(clause) } else { None }
        };
        source.in_code("using").filter_map(read).collect()
    }
}
