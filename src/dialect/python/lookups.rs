//! The strings, comments and other files by which Python reaches a name.

use std::ops::Range;

use crate::dialect::syntax::{Declaration, Scope, Source, Word};
use crate::workspace::lexer::Prose;
use crate::workspace::words::{is_word_char, mentions};

const NAMESPACES: [&str; 4] = ["__dict__", "globals()", "locals()", "vars("];

pub fn is_live_prose(own: &Declaration, word: Word) -> bool {
    let Some(region) = word.prose() else { return false };
    let prose = &word.source.as_str()[region.range.clone()];
    let before = &word.source.as_str()[region.range.start..word.start];
    if region.kind == Prose::Comment {
        return own.is_type() && prose.starts_with("# type:") && !prose.contains("ignore");
    }
    if own.is_local() {
        // A decorator may name the parameters, as pytest's `parametrize` does.
        let statement = word.source.brackets_around(word.start).last();
        let is_in_decorator =
            statement.is_some_and(|pair| word.source.word(pair.start, 0).line().starts_with('@'));
        return is_in_decorator && !own.is_hidden_from(word) && has_no_sentence(prose);
    }
    if let Some(string) = word.whole_string() {
        return !is_mere_key(string);
    }
    let is_in_doctest = word.line().starts_with(">>> ") || word.line().starts_with("... ");
    let is_format_field = own.scope == Scope::Member && before.ends_with('.') && {
        before.trim_end_matches(|next| is_word_char(next) || ".[]".contains(next)).ends_with('{')
    };
    let is_annotation = own.is_type() && prose.contains(['[', '|']) && has_no_sentence(prose);
    is_in_doctest || is_format_field || is_annotation || (!prose.contains(' ') && ends_path_to(own, before))
}

/// Whether no two words follow each other.
fn has_no_sentence(text: &str) -> bool {
    !text
        .match_indices(' ')
        .any(|(at, _)| text[..at].ends_with(is_word_char) && text[at + 1..].starts_with(is_word_char))
}

/// Whether a string is only a dictionary's key or is compared with another, and so names no attribute.
fn is_mere_key(string: Word) -> bool {
    if NAMESPACES.iter().any(|namespace| string.line().contains(namespace)) {
        return false;
    }
    let (before, after) = (string.before(), string.after());
    let is_compared = ["==", "!="].iter().any(|mark| before.ends_with(mark) || after.starts_with(mark));
    match string.bracket() {
        _ if is_compared => !string.line().contains("name"),
        Some(('{', _)) => after.starts_with(':'),
        Some(('[', subscripted)) => {
            let is_subscript = subscripted.is_some() || before.ends_with("][") || before.ends_with(")[");
            // A capital begins a generic type, whose argument may be a forward reference.
            is_subscript && !string.as_str()[1..].starts_with(char::is_uppercase)
        }
        Some(('(', Some(callee))) => {
            callee.is_member_access() && ["get", "pop", "setdefault"].contains(&callee.as_str())
        }
        _ => false,
    }
}

/// Whether a text ends in a path such as `shop.cli:` or `shop.cart.Cart.` that may lead to the symbol.
fn ends_path_to(own: &Declaration, before: &str) -> bool {
    let path = &before[before.trim_end_matches(|next| is_word_char(next) || ".:".contains(next)).len()..];
    let mut parts = path.split(['.', ':']).filter(|part| !part.is_empty());
    let is_own_module = |part: &str| own.source.path.with_extension("").iter().any(|name| name == part);
    match own.owners.last() {
        Some(owner) if parts.clone().next_back() == Some(&owner.name) => true,
        // A member may be reached through a subclass or an instance, which takes a longer path.
        Some(_) => parts.clone().count() > 1 && parts.next().is_some_and(is_own_module),
        None => parts.next().is_some_and(is_own_module),
    }
}

pub fn live_parts(own: &Declaration, foreign: &Source) -> Vec<Range<usize>> {
    let text = foreign.as_str();
    if own.is_local() || foreign.has_extension(&["md", "rst", "po"]) {
        return Vec::new();
    }
    if foreign.is_script_for("python") || foreign.has_extension(&["pyx", "pxd", "pyw"]) {
        return vec![foreign.whole()];
    }
    if foreign.has_extension(&["ipynb"]) {
        return notebook_code(foreign);
    }
    let mut parts = Vec::new();
    let named = mentions(text, own.name()).map(|at| at..at + own.name().len());
    if foreign.has_extension(&["html", "jinja", "jinja2", "j2", "txt", "xml"]) {
        let tags = [foreign.between("{{", "}}"), foreign.between("{%", "%}")].concat();
        let is_attribute = |name: &Range<usize>| {
            text[..name.start].ends_with('.') && tags.iter().any(|tag| tag.contains(&name.start))
        };
        if own.scope == Scope::Member {
            parts.extend(named.filter(is_attribute));
        }
    } else {
        // An entry point, or a dotted path in some program's settings.
        parts.extend(named.filter(|name| ends_path_to(own, &text[..name.start])));
    }
    parts
}

/// The sources of a notebook's code cells.
fn notebook_code(notebook: &Source) -> Vec<Range<usize>> {
    #[derive(serde::Deserialize)]
    struct Notebook<'a> {
        #[serde(borrow)]
        cells: Vec<Cell<'a>>,
    }

    #[derive(serde::Deserialize)]
    struct Cell<'a> {
        cell_type: String,
        #[serde(borrow)]
        source: &'a serde_json::value::RawValue,
    }

    let text = notebook.as_str();
    let Ok(Notebook { cells }) = serde_json::from_str(text) else { return vec![notebook.whole()] };
    let code = cells.iter().filter(|cell| cell.cell_type == "code").map(|cell| {
        let start = crate::workspace::words::offset_in(text, cell.source.get());
        start..start + cell.source.get().len()
    });
    code.collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn only_strings_that_can_look_a_name_up_are_live() {
        let home = Arc::new(Source::example("/w/shop/cart.py", "total = 1"));
        let own = Declaration { scope: Scope::TopLevel, ..Declaration::unknown(home, 0..5) };
        let is_live = |code: &&str| {
            let source = Source::example("/w/a.py", code);
            is_live_prose(&own, source.word(code.find("total").unwrap(), 5))
        };
        let live = [
            "getattr(x, 'total')",
            "__all__ = ['a', 'total']",
            "patch('shop.cart.total')",
            "globals()['total']",
            "'''\n>>> total()\n'''",
        ];
        let prose = [
            "print('the total')",
            "row['total']",
            "{'total': 1}",
            "row.get('total')",
            "'site.total'",
            "# total",
        ];
        assert_eq!(live.into_iter().filter(|code| !is_live(code)).collect::<Vec<_>>(), [""; 0]);
        assert_eq!(prose.into_iter().filter(is_live).collect::<Vec<_>>(), [""; 0]);
    }
}
