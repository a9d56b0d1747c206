//! The classes that extend a class, and so may be constructed with its arguments.

use crate::dialect::grammar::{Construction, tokens};
use crate::dialect::syntax::Word;

/// `None` unless the word is the base of a class.
pub fn of(base: Word<'_>) -> Option<Construction<'_>> {
    let source = base.source;
    let mut first = base;
    while let Some(owner) = first.qualifier(".") {
        first = owner;
    }
    let extends = first.qualifier("").filter(|word| word.as_str() == "extends")?;
    let keyword = source.in_code("class").take_while(|word| word.start < extends.start).last()?;
    let name = keyword.next_word().filter(|name| name.start != extends.start);
    let mut next = tokens::after(source, name.unwrap_or(keyword).end).next()?;
    if next.text == "<" {
        next = tokens::after(source, tokens::angles_end(source, next.start)?).next()?;
    }
    if next.start != extends.start {
        return None;
    }
    let is_value = keyword.before().ends_with(['=', '(', '[', ',', ':', '?'])
        || keyword.before().ends_with("=>")
        || keyword.follows(&["return", "new"]);
    if let Some(name) = name.filter(|_| !is_value) {
        return Some(Construction::Heir(name));
    }
    // It goes by the name of whatever it is given to.
    let body = tokens::after(source, base.end).find(|token| token.text.starts_with('{'))?;
    let mut members = tokens::within(source, body.start + 1..body.end());
    let has_own = members.any(|token| token.text == "constructor");
    Some(if has_own { Construction::None } else { Construction::Possible })
}
