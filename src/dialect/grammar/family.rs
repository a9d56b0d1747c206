//! The trait behind which families of languages differ in their functions, calls and imports.

use std::ops::Range;

use super::list::List;
use super::tokens::{self, Token};
use crate::client::answer::Location;
use crate::dialect::syntax::{Source, Word};
use crate::workspace::Workspace;

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Option<String>,
    pub role: Role,
    pub is_optional: bool,
    /// The type that it takes from the parameter after it, as `a` does in `a, b int`.
    pub shared_type: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Receiver,
    Plain,
    /// It takes all further positional arguments.
    Rest,
    /// It takes all further keyword arguments.
    Keywords,
    /// Those after it are passed by keyword only.
    KeywordMark,
    /// Those before it are passed by position only.
    PositionMark,
    /// It says that there are no parameters.
    Nothing,
}

impl Parameter {
    pub fn new(name: Option<&str>, role: Role, is_optional: bool) -> Parameter {
        Parameter { name: name.map(str::to_owned), role, is_optional, shared_type: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument<'a> {
    Positional,
    /// A positional one that needs parentheses unless it is alone.
    Bare,
    Keyword(&'a str),
    Spread,
    KeywordSpread,
}

/// Whether a call's first argument is the receiver.
pub enum Receiver<'a> {
    Implied,
    Passed,
    /// It is if this name is a type's.
    PassedIfType(Word<'a>),
}

/// What a use of a class's name has to do with its constructor.
pub enum Construction<'a> {
    None,
    Call,
    /// It lets code elsewhere call the constructor without naming the class.
    Possible,
    /// It is a base of this class, which may inherit the constructor.
    Heir(Word<'a>),
}

#[derive(Clone, Copy)]
pub enum ParameterChange<'a> {
    /// As the caller has declared it.
    Added(&'a str),
    /// By its name.
    Removed(&'a str),
}

/// A statement that imports names, or passes them on.
#[derive(Clone)]
pub struct Clause {
    pub statement: Range<usize>,
    /// A list, whose items may hold lists in brackets.
    pub names: Range<usize>,
    /// Other files may need its names.
    pub is_export: bool,
    /// It must stay even with no names.
    pub is_lasting: bool,
    /// A statement around it that goes when all its clauses do.
    pub group: Option<Range<usize>>,
}

impl Clause {
    pub fn new(statement: Range<usize>, names: Range<usize>, is_export: bool) -> Clause {
        Clause { statement, names, is_export, is_lasting: false, group: None }
    }
}

pub trait Grammar: Sync {
    /// Where the construct ends that `token` begins, if commas inside it separate no items, and else where
    /// the token ends. `item` is where its item begins. `None` if that cannot be told.
    fn construct_end(&self, source: &Source, token: Token, _item: usize, in_type: bool) -> Option<usize> {
        Some(end_of_angles_or_token(source, token, in_type))
    }

    /// Where the parameters open, if the word is the name in a function's declaration.
    fn parameters_at(&self, name: Word, is_member: bool) -> Option<usize>;

    /// One for each item of the list. `name` is the function's.
    fn parameters(&self, name: Word, list: &List) -> Vec<Parameter>;

    /// Where the arguments open, if the word is called.
    fn arguments_at(&self, name: Word) -> Option<usize> {
        tokens::parenthesis_after(name.source, name.end)
    }

    fn argument<'a>(&self, _code: &'a str) -> Argument<'a> {
        Argument::Positional
    }

    /// `declared` is the name in a declaration, whose parameters follow.
    fn receiver<'a>(&self, _call: Word<'a>, _declared: Word, _parameters: &[Parameter]) -> Receiver<'a> {
        Receiver::Implied
    }

    /// For `Receiver::PassedIfType`.
    fn defines_type(&self, _definition: &Location) -> bool {
        false
    }

    /// What stands before an argument that is passed by keyword.
    fn keyword(&self, _name: &str) -> Option<String> {
        None
    }

    /// What a call passes to leave out an argument before others.
    /// A language that has it also takes calls and implementations with too few or too many.
    fn filler(&self) -> Option<&'static str> {
        None
    }

    /// Whether functions of one name may be unrelated but for that.
    fn has_overloading(&self) -> bool {
        false
    }

    /// A new parameter as one declaration must spell it. `has_prototype`: some declaration has no body.
    fn spell_parameter(&self, text: &str, _name: Word, _list: &List, _has_prototype: bool) -> String {
        text.to_owned()
    }

    /// What stands in a list of no parameters.
    fn no_parameters(&self, _source: &Source) -> Option<&'static str> {
        None
    }

    /// Whether the type of a call may follow from its arguments.
    fn is_generic(&self, name: Word) -> bool {
        name.after().starts_with(['<', '[', '=', ':'])
    }

    /// Whether the code only makes a function, and runs nothing.
    fn is_function_literal(&self, source: &Source, code: Range<usize>) -> bool;

    /// The words and marks that make an expression do something, apart from calls and assignments.
    fn effects(&self) -> &'static [&'static str];

    /// The name of every constructor, if that is not its class's.
    fn constructor_name(&self) -> Option<&'static str> {
        None
    }

    /// Whether servers list every call of a constructor. If not, its class's uses are looked at too.
    fn are_constructions_listed(&self) -> bool {
        true
    }

    fn construction<'a>(&self, _class: Word<'a>, _workspace: &Workspace) -> Construction<'a> {
        Construction::None
    }

    /// For `Construction::Heir`: all of the heir's bases that may have a constructor, if it can have several.
    fn bases<'a>(&self, _heir: Word<'a>) -> Vec<Word<'a>> {
        Vec::new()
    }

    /// Whether a value fits a type by having members of the right names, though nothing declares that,
    /// and servers do not list such members together.
    fn matches_by_shape(&self) -> bool {
        false
    }

    /// Where a function's body reads its arguments other than through its parameters.
    fn unnamed_arguments<'a>(&self, _name: Word<'a>, _list: &List) -> Vec<Word<'a>> {
        Vec::new()
    }

    /// Where code in a class's body calls the class, or hands it on, without naming it.
    fn own_constructions<'a>(&self, _source: &'a Source, _body: Range<usize>) -> Vec<Word<'a>> {
        Vec::new()
    }

    /// Whether a decorator or attribute may hand the declared symbol to other code.
    fn is_handed_over(&self, _name: Word) -> bool {
        false
    }

    /// What the lines begin with that belong to the declaration below them.
    fn attribute_marks(&self) -> &'static [&'static str] {
        &[]
    }

    /// What the comments begin with that tell a tool about their whole file.
    fn file_directives(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether the members after this one get their numbers by counting on from it.
    fn numbers_later_members(&self, _name: Word) -> bool {
        false
    }

    /// The least number of values that come before a member's, if it can get its own without being named.
    fn place_of_member(&self, _name: Word) -> Option<usize> {
        None
    }

    /// The types that have such a member as their own.
    fn holders<'a>(&self, _member: Word<'a>) -> Vec<Word<'a>> {
        Vec::new()
    }

    /// `Call` where a use of such a type gives more than `place` values without names.
    /// A `Heir` is any type that takes in its members.
    fn fillings<'a>(&self, _holder: Word<'a>, _place: usize) -> Vec<Construction<'a>> {
        Vec::new()
    }

    /// How a function's documentation must change along with a parameter.
    fn retag(&self, _name: Word, _change: ParameterChange) -> Vec<(Range<usize>, String)> {
        Vec::new()
    }

    /// The code that runs to give a variable its value. Its declaration ends at `end`.
    fn initializer(&self, name: Word, end: usize) -> Option<Range<usize>> {
        assigned_value(name, end)
    }

    /// Whether a use of a type is in the header of something that is a part of that type.
    fn begins_part_of_type(&self, _name: Word) -> bool {
        false
    }

    /// What must stand in a block that has lost its last statement, which took up `removed`.
    fn empty_block(&self, _source: &Source, _removed: Range<usize>) -> Option<&'static str> {
        None
    }

    fn clauses(&self, source: &Source) -> Vec<Clause>;

    /// Where a name in a clause goes on as another symbol, whose uses servers list apart.
    fn alias<'a>(&self, name: Word<'a>) -> Option<Word<'a>> {
        name_after(name, "as")
    }

    /// The name that an item of a clause brings into its file.
    fn bound_name<'a>(&self, item: &'a str) -> Option<&'a str> {
        item.rsplit(|mark| !tokens::is_name_char(mark)).next().filter(|name| !name.is_empty())
    }

    /// Whether a word that a server lists among a symbol's uses only marks its declaration.
    fn is_modifier(&self, _word: Word) -> bool {
        false
    }
}

pub fn end_of_angles_or_token(source: &Source, token: Token, in_type: bool) -> usize {
    let end = match token.text {
        "<" if in_type => tokens::angles_end(source, token.start),
        "<" => tokens::type_arguments_end(source, token.start),
        _ => None,
    };
    end.unwrap_or(token.end())
}

/// The other name that `mark` gives to a name, as `as` does in `a as b`.
pub fn name_after<'a>(name: Word<'a>, mark: &str) -> Option<Word<'a>> {
    let mut rest = tokens::after(name.source, name.end);
    rest.next().filter(|next| next.text == mark)?;
    let alias = rest.next().filter(|alias| alias.is_word() && alias.text != name.as_str())?;
    Some(name.source.word(alias.start, alias.text.len()))
}

/// What follows the `=` after a name, up to `end`. A type's other name has none.
pub fn assigned_value(name: Word, end: usize) -> Option<Range<usize>> {
    if name.follows(&["type", "using"]) {
        return None;
    }
    let mut rest = tokens::within(name.source, name.end..end);
    rest.find(|token| tokens::is_assignment(name.source, *token))?;
    let start = rest.next()?.start;
    Some(start..start + name.source.as_str()[start..end].trim_end().trim_end_matches(';').len())
}

/// Whether the name is a member of an `enum`, and the next one is given no number.
pub fn precedes_unnumbered_member(name: Word) -> bool {
    let source = name.source;
    let Some(body) = source.brackets_around(name.start).next() else { return false };
    let before = source.code_before(body.start);
    let header = before.rfind([';', '{', '}', '(', ')']).map_or(0, |at| at + 1)..before.len();
    let rest = tokens::within(source, name.end..body.end).skip_while(|token| token.text != ",").skip(1);
    let next: Vec<_> = rest.take_while(|token| token.text != ",").collect();
    source.words_in_code(header).any(|word| word.as_str() == "enum")
        && !next.is_empty()
        && next.iter().all(|token| token.text != "=")
}

impl dyn Grammar {
    /// Whether evaluating the code may do more than give a value.
    pub fn may_have_effect(&self, source: &Source, code: Range<usize>) -> bool {
        if self.is_function_literal(source, code.clone()) {
            return false;
        }
        let text = source.as_str();
        let is_effect = |at: usize, character: char| {
            let (before, rest) = (&text[code.start..at], &text[at..code.end]);
            let token = Token { text: &rest[..character.len_utf8()], start: at, is_comment: false };
            let is_marked = |mark: &&str| {
                let is_part_of_name = mark.starts_with(tokens::is_name_char)
                    && (before.ends_with(tokens::is_name_char)
                        || rest.get(mark.len()..).is_some_and(|rest| rest.starts_with(tokens::is_name_char)));
                rest.starts_with(mark) && !is_part_of_name
            };
            let is_callee = |last| tokens::is_name_char(last) || ")]}>!.".contains(last);
            let follows_callee =
                || source.code_before(at).get(code.start..).is_some_and(|own| own.ends_with(is_callee));
            (character == '(' && follows_callee())
                || tokens::is_assignment(source, token)
                || self.effects().iter().any(is_marked)
        };
        let mut characters = text[code.clone()].char_indices().map(|(at, each)| (code.start + at, each));
        characters.any(|(at, character)| source.prose_at(at).is_none() && is_effect(at, character))
    }
}
