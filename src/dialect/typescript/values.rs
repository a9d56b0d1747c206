//! Telling where a name is a value from where it is a type.

use crate::dialect::syntax::{Source, Word};
use crate::workspace::words::words;

/// Functions that take a class only to compare with it.
const COMPARERS: [&str; 7] =
    ["toBeInstanceOf", "instanceOf", "instanceof", "toThrow", "toThrowError", "throw", "any"];

/// Whether a class is stored, returned or passed whole, so that other code can construct it.
pub fn is_handed_on(class: Word) -> bool {
    let rest = class.source.as_str()[class.end..].trim_start_matches([' ', '\t']);
    let is_whole = rest.is_empty() || rest.starts_with([',', ';', ')', ']', '}', '\r', '\n']);
    let is_compared = class
        .bracket()
        .and_then(|(_, callee)| callee)
        .is_some_and(|callee| COMPARERS.contains(&callee.as_str()));
    let mut first = class;
    while let Some(owner) = first.qualifier(".") {
        first = owner;
    }
    is_whole && !is_compared && class.prose().is_none() && begins_value(class.source, first.start)
}

fn begins_value(source: &Source, mut offset: usize) -> bool {
    loop {
        let here = source.word(offset, 0);
        let before = here.before();
        if let Some(left) = before.strip_suffix('=') {
            let line = source.word(left.len(), 0).line();
            let is_type = words(line).take(2).any(|word| word == "type") && !line.starts_with("const");
            return !is_type && !left.ends_with(['=', '!']);
        }
        if here.follows(&["return"]) || before.ends_with("??") || before.ends_with("||") {
            return true;
        }
        let Some(pair) = source.brackets_around(offset).next() else { return false };
        if source.as_str()[pair.start..].starts_with('(') {
            return before.ends_with(['(', ',']);
        }
        if !before.ends_with(['[', '{', ',', ':']) {
            return false;
        }
        // An item is a value if its list or object is one.
        offset = pair.start;
    }
}
