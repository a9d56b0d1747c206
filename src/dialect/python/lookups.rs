//! The strings, comments and other files by which Python reaches a name.

use std::ops::Range;

use crate::dialect::syntax::{Declaration, Scope, Source, Word};
use crate::workspace::lexer::Prose;
use crate::workspace::words::{is_word_char, mentions, words};
use crate::workspace::{Workspace, search};

/// What turns attributes into keys, or keys into arguments.
const NAMESPACES: [&str; 8] =
    ["__dict__", "globals()", "locals()", "vars(", "asdict(", "model_dump(", ".dict(", "**"];

/// Functions whose strings are only shown to people.
const PRINTERS: [&str; 9] =
    ["print", "echo", "getLogger", "debug", "info", "warning", "error", "exception", "skip"];

/// Functions that take a dotted path, which may lead through any module that imports the symbol.
const IMPORTERS: [&str; 5] = ["patch", "setattr", "delattr", "import_string", "resolve_name"];

/// What a project writes to have the examples in its documents run.
const DOCTEST_RUNNERS: [&str; 6] =
    ["--doctest-glob", "sphinx.ext.doctest", "-m doctest", "doctest.testfile", "DocFileSuite", "Sybil"];

pub fn is_decorated_with(own: &Declaration, parts: &[&str]) -> bool {
    let Some(symbol) = &own.symbol else { return false };
    let above = (1..symbol.at.line).rev().map(|line| own.source.text.line(line).trim());
    let mut decorators = above.take_while(|line| !line.is_empty() && !line.starts_with("def "));
    symbol.is_callable()
        && decorators.any(|line| line.starts_with('@') && parts.iter().any(|part| line.contains(part)))
}

pub fn is_live_prose(own: &Declaration, word: Word) -> bool {
    let Some(region) = word.prose() else { return false };
    let prose = &word.source.as_str()[region.range.clone()];
    let before = &word.source.as_str()[region.range.start..word.start];
    if region.kind == Prose::Comment {
        return own.is_type() && prose.starts_with("# type:") && !prose.contains("ignore");
    }
    if own.is_local() {
        return names_local(own, word, prose);
    }
    let callee = word.bracket().and_then(|(_, callee)| callee).map_or("", |callee| callee.as_str());
    if let Some(string) = word.whole_string() {
        if callee == "parametrize" {
            return is_decorated_with(own, &["fixture"]);
        }
        if is_in_list_of_exports(string) {
            return own.scope != Scope::Member;
        }
        let is_shown = PRINTERS.contains(&callee) || callee.ends_with("Error");
        let is_typed_key = own.owners.last().is_some_and(|class| class.at.text.contains("TypedDict"));
        let is_field = own.owners.last().is_some_and(|class| unpacks_into(&class.name, word.source));
        return !is_shown && (is_typed_key || is_field || !is_mere_key(string));
    }
    if callee == "attrgetter" || (IMPORTERS.contains(&callee) && before.ends_with(['.', ':'])) {
        return true;
    }
    let is_in_doctest = is_doctest_line(word.line());
    let is_format_field = own.scope == Scope::Member && before.ends_with('.') && {
        before.trim_end_matches(|next| is_word_char(next) || ".[]".contains(next)).ends_with('{')
    };
    let is_annotation = own.is_type() && prose.contains(['[', '|']) && has_no_sentence(prose);
    // An entry point is written `command = module:function`.
    let is_path = ends_path_to(own, before) && (before.ends_with(':') || !prose.contains(' '));
    is_in_doctest || is_format_field || is_annotation || is_path || is_in_program(own, word, &region.range)
}

fn is_in_list_of_exports(string: Word) -> bool {
    let list = string.source.brackets_around(string.start).next();
    list.is_some_and(|list| string.source.word(list.start, 0).line().starts_with("__all__ = ["))
}

/// Whether the string around it imports the symbol's package, and so may be run by `exec` or in a subprocess.
fn is_in_program(own: &Declaration, word: Word, string: &Range<usize>) -> bool {
    let source = word.source;
    let before = source.as_str()[source.line_start(string.start)..string.start].trim_start();
    let is_docstring = before.chars().all(char::is_alphabetic) && word.bracket().is_none();
    !is_docstring && imports_own_module(own, &source.as_str()[string.clone()])
}

pub fn imports_own_module(own: &Declaration, program: &str) -> bool {
    let imports_it = |statement: &str| {
        let is_import = statement.starts_with("import ")
            || (statement.starts_with("from ") && statement.contains(" import "));
        is_import && words(statement).any(|part| is_own_module(own, part))
    };
    let statements = program.split(['\n', ';', '"', '\'']).flat_map(|line| line.split("\\n"));
    statements.map(str::trim_start).any(imports_it)
}

fn is_own_module(own: &Declaration, part: &str) -> bool {
    own.source.path.with_extension("").iter().any(|name| name == part)
}

fn names_local(own: &Declaration, word: Word, prose: &str) -> bool {
    let (Scope::Local(body) | Scope::Parameter(body)) = &own.scope else { return false };
    let text = word.source.as_str();
    if own.is_hidden_from(word) {
        // A key of a dictionary that is unpacked into a call of the function.
        let (Scope::Parameter(_), Some(function)) = (&own.scope, own.owners.last()) else { return false };
        let class = own.owners.iter().rfind(|owner| owner.is_type() && function.name == "__init__");
        return word.whole_string().is_some() && unpacks_into(&class.unwrap_or(function).name, word.source);
    }
    // A decorator may name the parameters, as pytest's `parametrize` does.
    let statement = word.source.brackets_around(word.start).last();
    let is_in_decorator =
        statement.is_some_and(|pair| word.source.word(pair.start, 0).line().starts_with('@'));
    let is_field = text[..word.start].ends_with(['{', '(']) || word.whole_string().is_some();
    (is_in_decorator && has_no_sentence(prose)) || (is_field && text[body.clone()].contains("locals()"))
}

/// Whether the source unpacks a dictionary into a call of this function or class.
fn unpacks_into(callee: &str, source: &Source) -> bool {
    source.in_code(callee).any(|callee| {
        let arguments = source.closing(callee.end).map(|close| &source.as_str()[callee.end..close]);
        !callee.follows(&["def", "class"]) && arguments.is_some_and(|arguments| arguments.contains("**"))
    })
}

/// Whether no two words follow each other.
fn has_no_sentence(text: &str) -> bool {
    !text
        .match_indices(' ')
        .any(|(at, _)| text[..at].ends_with(is_word_char) && text[at + 1..].starts_with(is_word_char))
}

/// Whether a string is only a dictionary's key or is compared with another, and so names no attribute.
fn is_mere_key(string: Word) -> bool {
    let open = string.source.brackets_around(string.start).next().map_or(0, |pair| pair.start);
    let container = last_operand(&string.source.as_str()[..open]);
    if NAMESPACES.iter().any(|namespace| container.contains(namespace)) {
        return false;
    }
    let (before, after) = (string.before(), string.after());
    let is_compared = ["==", "!="].iter().any(|mark| before.ends_with(mark) || after.starts_with(mark));
    match string.bracket() {
        _ if is_compared => !last_operand(before.trim_end_matches(['=', '!', ' '])).contains("name"),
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

fn last_operand(code: &str) -> &str {
    code.rsplit([' ', ',', '\n', '=']).next().unwrap_or(code)
}

/// Whether a text ends in a path such as `shop.cli:` or `shop.cart.Cart.` that may lead to the symbol.
fn ends_path_to(own: &Declaration, before: &str) -> bool {
    let path = &before[before.trim_end_matches(|next| is_word_char(next) || ".:".contains(next)).len()..];
    let mut parts = path.split(['.', ':']).filter(|part| !part.is_empty());
    let is_own_module = |part: &str| is_own_module(own, part);
    match own.owners.last() {
        Some(owner) if parts.clone().next_back() == Some(&owner.name) => true,
        // A member may be reached through a subclass or an instance, which takes a longer path.
        Some(_) => parts.clone().count() > 1 && parts.next().is_some_and(is_own_module),
        None => parts.next().is_some_and(is_own_module),
    }
}

fn is_doctest_line(line: &str) -> bool {
    line.starts_with(">>> ") || line.starts_with("... ")
}

/// Whether the project may run the examples in a document. pytest takes some by their name alone.
fn runs_examples(document: &Source, workspace: &Workspace) -> bool {
    let name = document.path.file_name().unwrap_or_default().to_string_lossy();
    let names_a_runner = |runner: &&str| {
        let files = workspace.may_mention(words(runner).last().unwrap_or(runner));
        search::scan(&files, |_, text| Some(text.as_str().contains(runner))).contains(&true)
    };
    (name.starts_with("test") && name.ends_with(".txt")) || DOCTEST_RUNNERS.iter().any(names_a_runner)
}

pub fn live_parts(own: &Declaration, foreign: &Source, workspace: &Workspace) -> Vec<Range<usize>> {
    let text = foreign.as_str();
    if own.is_local() || foreign.has_extension(&["po"]) {
        return Vec::new();
    }
    let named = || mentions(text, own.name()).map(|at| at..at + own.name().len());
    let mut parts = Vec::new();
    if foreign.is_document() {
        parts.extend(named().filter(|name| is_doctest_line(foreign.word(name.start, 0).line())));
        if !parts.is_empty() && !runs_examples(foreign, workspace) {
            parts.clear();
        }
    }
    if foreign.is_document() && !foreign.has_extension(&["txt"]) {
        return parts;
    }
    if foreign.is_script_for("python") || foreign.has_extension(&["pyx", "pxd", "pyw"]) {
        return vec![foreign.whole()];
    }
    if foreign.has_extension(&["html", "jinja", "jinja2", "j2", "txt", "xml"]) {
        let tags = [foreign.between("{{", "}}"), foreign.between("{%", "%}")].concat();
        let is_attribute = |name: &Range<usize>| {
            let fits = own.scope != Scope::Member || text[..name.start].ends_with('.');
            fits && tags.iter().any(|tag| tag.contains(&name.start))
        };
        if own.scope == Scope::Member || is_decorated_with(own, &["filter", "tag", "template"]) {
            parts.extend(named().filter(is_attribute));
        }
    } else {
        // An entry point, a dotted path in some program's settings, or what follows `python -c`.
        let is_run = |name: &Range<usize>| imports_own_module(own, foreign.word(name.start, 0).line());
        parts.extend(named().filter(|name| ends_path_to(own, &text[..name.start]) || is_run(name)));
    }
    parts
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn only_strings_that_can_look_a_name_up_are_live() {
        let home = Arc::new(Source::example("/w/shop/cart.py", "total = 1"));
        let mut own = Declaration::unknown(home, 0..5);
        own.scope = Scope::TopLevel;
        let is_live = |code: &&str| {
            let source = Source::example("/w/a.py", code);
            is_live_prose(&own, source.word(code.find("total").unwrap(), 5))
        };
        let live = [
            "getattr(x, 'total')",
            "__all__ = ['a', 'total']",
            "patch('shop.cart.total')",
            "globals()['total']",
            "patch(f'{MODULE}.total')",
            "setup(entry_points=['shop = shop.cart:total'])",
            "Cart(**{'total': 2})",
            "attrgetter('total.real')",
            "run([python, '-c', 'import shop; shop.total()'])",
            "CODE = b'''\nfrom shop import cart\nprint(cart.total)\n'''",
            "'''\n>>> total()\n'''",
        ];
        let prose = [
            "print('the total')",
            "row['total']",
            "@mark.parametrize('total', [1])",
            "'''Use it so:\n    import shop\n    shop.total()\n'''",
            "print('total', 1)",
            "{'total': 1}",
            "row.get('total')",
            "'site.total'",
            "# total",
        ];
        assert_eq!(live.into_iter().filter(|code| !is_live(code)).collect::<Vec<_>>(), [""; 0]);
        assert_eq!(prose.into_iter().filter(is_live).collect::<Vec<_>>(), [""; 0]);
    }
}
