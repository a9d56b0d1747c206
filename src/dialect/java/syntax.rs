//! How Java is written.

use std::ops::Range;

use crate::dialect::syntax::{Declaration, Lookup, Scope, Source, Syntax, Word};
use crate::workspace::Workspace;
use crate::workspace::lexer::Prose;
use crate::workspace::words::{is_word_char, mentions};

/// Methods that take a member's name as a string.
const REFLECTION: &str = "getMethod getDeclaredMethod getField getDeclaredField findMethod findField \
    findVirtual findStatic findSpecial findGetter findSetter findVarHandle findStaticVarHandle newUpdater \
    setField invokeMethod valueOf";
/// Methods that the runtime calls by name, without any interface that declares them.
const CALLED_BY_NAME: [&str; 6] =
    ["main", "readObject", "readObjectNoData", "readResolve", "writeObject", "writeReplace"];
const PROSE_FILES: [&str; 4] = ["md", "adoc", "rst", "txt"];

pub struct Java;

/// The dotted name after a keyword.
pub fn name_after(keyword: Word) -> Option<Word> {
    let mut first = keyword.next_word()?;
    if first.as_str() == "static" {
        first = first.next_word()?;
    }
    let rest = &keyword.source.as_str()[first.start..];
    let length = rest.find(|next| !is_word_char(next) && next != '.' && next != '*').unwrap_or(rest.len());
    Some(keyword.source.word(first.start, length))
}

/// What a source's `package` line names.
pub fn package_of(source: &Source) -> Option<Word<'_>> {
    name_after(source.in_code("package").next()?)
}

/// Whether a text ends with all that qualifies the symbol, as `shop.cart.` does for `shop.cart.Item`.
fn ends_with_qualifier(before: &str, own: &Declaration) -> bool {
    let package = package_of(&own.source).into_iter().flat_map(|package| package.as_str().split('.'));
    let types = own.owners.iter().filter(|owner| owner.is_type()).map(|owner| owner.bare_name());
    let is_separator = |next| ".$#/".contains(next);
    let path = &before[before.trim_end_matches(|next| is_word_char(next) || is_separator(next)).len()..];
    let written: Vec<_> = path.split(is_separator).filter(|part| !part.is_empty()).collect();
    let wanted: Vec<_> = package.chain(types).collect();
    !wanted.is_empty() && written.ends_with(&wanted)
}

impl Syntax for Java {
    fn lookup(&self) -> Lookup {
        Lookup::ByFunctions(&["getMethod", "getDeclaredMethod", "getField", "getDeclaredField"])
    }

    /// jdtls lists the members of a local or anonymous class, so what else lies in a method is a variable.
    fn scope_inside(&self, _: Word, body: Range<usize>) -> Scope {
        Scope::Local(body)
    }

    fn cannot_mean(&self, own: &Declaration, word: Word) -> bool {
        own.is_hidden_from(word) || (own.is_local() && word.is_member_access())
    }

    /// The parts of a package's name lead to no file, nor at times does a variable before `instanceof`.
    fn is_plainly_other(&self, own: &[Declaration], word: Word, _: &Workspace) -> bool {
        if word.after().starts_with("instanceof ") && own.iter().all(Declaration::is_callable) {
            return true;
        }
        let is_package = word.line().starts_with("package ")
            || (word.line().starts_with("import ") && word.after().starts_with('.'));
        is_package
            && word.source.has_extension(&["java"])
            && !own.iter().any(|own| own.is_type() || own.scope == Scope::Unknown)
    }

    fn is_live_prose(&self, own: &Declaration, word: Word) -> bool {
        let Some(region) = word.prose().filter(|region| region.kind == Prose::String) else { return false };
        if own.is_local() {
            return false;
        }
        if ends_with_qualifier(&word.source.as_str()[region.range.start..word.start], own) {
            return true;
        }
        let Some(string) = word.whole_string() else { return false };
        if own.is_type() {
            return package_of(&own.source).is_none();
        }
        // An annotation may name a member, as JUnit's `@MethodSource` and JPA's `mappedBy` do.
        word.source.brackets_around(string.start).any(|pair| {
            let before = word.source.code_before(pair.start);
            let ahead = before.trim_end_matches(is_word_char);
            ahead.ends_with('@') || REFLECTION.split_whitespace().any(|name| name == &before[ahead.len()..])
        })
    }

    /// Configuration names a class in full: Spring's XML, properties, manifests and lists of services.
    fn live_parts(&self, own: &Declaration, foreign: &Source, _: &Workspace) -> Vec<Range<usize>> {
        if own.is_local() || foreign.has_extension(&PROSE_FILES) {
            return Vec::new();
        }
        let text = foreign.as_str();
        // Where XML names the class, its attributes may name the members.
        let names_owner = own.owners.last().is_some_and(|owner| {
            let outer = Declaration { owners: own.owners[..own.owners.len() - 1].to_vec(), ..own.clone() };
            owner.is_type()
                && foreign.has_extension(&["xml", "fxml"])
                && mentions(text, owner.bare_name()).any(|at| ends_with_qualifier(&text[..at], &outer))
        });
        let is_live = |at: &usize| {
            ends_with_qualifier(&text[..*at], own) || (names_owner && text[..*at].ends_with(['"', '\'', '#']))
        };
        mentions(text, own.name()).filter(is_live).map(|at| at..at + own.name().len()).collect()
    }

    fn is_fixed_name(&self, own: &Declaration) -> bool {
        let line = own.word().line();
        match own.name() {
            "main" => own.is_callable() && line.contains("static void"),
            name => {
                own.is_callable()
                    && CALLED_BY_NAME.contains(&name)
                    && own.source.as_str().contains("Serializable")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn only_strings_that_can_look_a_name_up_are_live() {
        let home = Arc::new(Source::example("Cart.java", "/* package a; */ package shop.cart; total"));
        let own = Declaration { scope: Scope::Member, ..Declaration::unknown(home, 36..41) };
        let is_live = |code: &&str| {
            let source = Source::example("A.java", code);
            Java.is_live_prose(&own, source.word(code.find("total").unwrap(), 5))
        };
        let live = [r#"c.getMethod("total")"#, r#"@Source({"a", "total"})"#, r#"load("shop.cart.total")"#];
        let prose = [r#"map.get("total")"#, r#"print("the total")"#, r#"load("cart.total")"#, "// total"];
        assert_eq!(live.into_iter().filter(|code| !is_live(code)).collect::<Vec<_>>(), [""; 0]);
        assert_eq!(prose.into_iter().filter(is_live).collect::<Vec<_>>(), [""; 0]);
    }
}
