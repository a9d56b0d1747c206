//! What a class's text tells of how it is constructed: its bases, and the fields that count by their places.

use super::classes::{binds_member, is_in_class_body};
use crate::dialect::grammar::tokens;
use crate::dialect::syntax::{Source, Word};

/// Decorators that make a constructor from a class's fields.
const GENERATORS: [&str; 5] = ["dataclass", "define", "frozen", "mutable", "s"];

pub fn indentation(source: &Source, offset: usize) -> usize {
    let line = &source.as_str()[source.line_start(offset)..];
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// Where the block ends that the line of `header` opens.
pub fn block_end(source: &Source, header: usize) -> usize {
    let (text, own) = (source.as_str(), indentation(source, header));
    let mut end = header;
    for token in tokens::after(source, header) {
        if text[end..token.start].contains('\n') && indentation(source, token.start) <= own {
            return token.start;
        }
        end = token.end();
    }
    text.len()
}

/// The name of the class that has the word directly in its body.
pub fn class_of(member: Word<'_>) -> Option<Word<'_>> {
    let source = member.source;
    let above = source.in_code("class").take_while(|keyword| keyword.start < member.start);
    let own = indentation(source, member.start);
    let keyword = above.filter(|keyword| indentation(source, keyword.start) < own).last()?;
    keyword.next_word().filter(|_| is_in_class_body(member))
}

/// The last name of each base, without its type arguments.
pub fn bases(class: Word<'_>) -> Vec<Word<'_>> {
    let source = class.source;
    let list = tokens::after(source, class.end).find(|token| !token.text.starts_with('['));
    let Some(list) = list.filter(|list| list.text.starts_with('(')) else { return Vec::new() };
    let names = tokens::within(source, list.start + 1..list.end()).filter(|token| token.is_word());
    let is_base = |word: &Word| !word.after().starts_with(['.', '=']) && !word.before().ends_with('=');
    names.map(|token| source.word(token.start, token.text.len())).filter(is_base).collect()
}

/// The class among whose bases the word stands.
pub fn heir_of(base: Word<'_>) -> Option<Word<'_>> {
    let source = base.source;
    let open = source.brackets_around(base.start).next()?.start;
    let keyword = source.in_code("class").take_while(|keyword| keyword.start < open).last()?;
    keyword.next_word().filter(|heir| bases(*heir).iter().any(|each| each.start == base.start))
}

pub fn has_generated_constructor(class: Word) -> bool {
    tokens::annotations(class.source, class.start).any(|decorator| GENERATORS.contains(&decorator))
}

fn has_base(class: Word, endings: &[&str]) -> bool {
    bases(class).iter().any(|base| endings.iter().any(|ending| base.as_str().ends_with(ending)))
}

/// The variables of a class's own body.
fn fields(class: Word<'_>) -> impl Iterator<Item = Word<'_>> {
    let source = class.source;
    source.words_in_code(class.end..block_end(source, class.start)).filter(move |word| {
        word.after().starts_with([':', '='])
            && source.line_start(word.start) + indentation(source, word.start) == word.start
            && binds_member(*word)
            && class_of(*word).is_some_and(|own| own.start == class.start)
    })
}

/// A call of an enumeration finds any member by its first argument.
pub fn place(member: Word) -> Option<usize> {
    let class = class_of(member).filter(|_| !member.follows(&["def", "class"]))?;
    if has_base(class, &["Enum", "Flag"]) {
        return Some(0);
    }
    let is_parameter = |field: &Word| {
        let line = field.line();
        field.after().starts_with(':') && !line.contains("ClassVar") && !line.contains("init=False")
    };
    if !is_parameter(&member) || !(has_generated_constructor(class) || has_base(class, &["NamedTuple"])) {
        return None;
    }
    Some(fields(class).filter(is_parameter).take_while(|field| field.start < member.start).count())
}

/// A tuple's fields have indexes, and `auto()` counts on from the member above.
pub fn numbers_later_members(member: Word) -> bool {
    let Some(class) = class_of(member).filter(|_| !member.follows(&["def", "class"])) else { return false };
    let Some(next) = fields(class).find(|field| field.start > member.start) else { return false };
    has_base(class, &["NamedTuple"]) || (next.line().contains("auto()") && !has_base(class, &["StrEnum"]))
}
