//! How JavaScript and TypeScript are written, in files of their own and in components.

use std::iter::successors;
use std::ops::Range;
use std::path::Path;

use super::keys::{
    is_among_key_types, is_class_member, is_in_assigned_pattern, is_in_pattern, is_kept_as_key,
    is_literal_key, is_optional, is_primitive, is_tuple_label,
};
use super::{conventions, imports, sveltekit, vue};
use crate::client::Lease;
use crate::client::answer::Location;
use crate::dialect::syntax::{Declaration, Import, Lookup, Meeting, Modules, Scope, Source, Syntax, Word};
use crate::error::Result;
use crate::workspace::words::{is_mentioned, is_word_char};
use crate::workspace::{Workspace, paths};

/// Functions that take a member's name as a string.
const REFLECTION: &str = "spyOn stub spy method replace replaceProperty defineProperty deleteProperty hasOwn \
    hasOwnProperty getOwnPropertyDescriptor toHaveProperty property pick omit";

/// Functions that compare or merge objects by their keys, whatever their types.
const MATCHERS: &str = "toEqual toStrictEqual toMatchObject objectContaining toHaveBeenCalledWith \
    toHaveBeenLastCalledWith toContainEqual deepEqual deepStrictEqual eql equal assign";

/// Members that the language calls by itself.
const FIXED_MEMBERS: [&str; 6] = ["constructor", "toString", "valueOf", "toJSON", "then", "handleEvent"];

pub struct Scripts;

/// Whether it is an expression in JSX text that has quotes around it, as in `<q>"{name}"</q>`.
fn is_in_quoted_jsx(word: Word) -> bool {
    let Some(region) = word.prose() else { return false };
    let before = &word.source.as_str()[region.range.start..word.start];
    let follows_markup = word
        .source
        .code_before(region.range.start)
        .ends_with(|last| is_word_char(last) || last == '>' || last == '}');
    word.source.has_extension(&["jsx", "tsx", "js", "astro"])
        && before.starts_with(['"', '\''])
        && follows_markup
        && before.rfind('{') > before.rfind('}')
}

fn is_component(source: &Source) -> bool {
    source.has_extension(&["vue", "svelte", "astro"])
}

/// Whether a component declares it for its own use. So it is with the variable that takes a property.
fn is_private_to_component(own: &Declaration) -> bool {
    let syntax: &dyn Syntax = &Scripts;
    let is_exported = |word: Word| {
        let list = word.source.brackets_around(word.start).next().map(|pair| word.source.word(pair.start, 0));
        word.line().starts_with("export") || list.is_some_and(|list| list.follows(&["export", "type"]))
    };
    own.scope == Scope::TopLevel
        && is_component(&own.source)
        && !syntax.imports(&own.source).iter().any(|import| import.names.contains(&own.range.start))
        && !own.source.in_code(own.name()).any(is_exported)
}

/// Whether it is a module's own variable, function or class, whose name no object has as a key.
fn is_private_to_module(own: &Declaration) -> bool {
    let opens_line = |keyword: &str| own.word().line().starts_with(&format!("{keyword} {}", own.name()));
    let may_export = |word: Word| {
        let is_in_list = word.bracket().is_some_and(|(bracket, _)| bracket == '{')
            && word.before().ends_with(['{', ','])
            && word.after().starts_with([',', '}', ':']);
        let value = word.after().strip_prefix('=').map(str::trim_start);
        let is_assigned = word.is_member_access() && value.is_some_and(|value| value.starts_with(own.name()));
        word.line().starts_with("export ") || is_in_list || is_assigned
    };
    let line = own.source.line_start(own.range.start);
    own.scope == Scope::TopLevel
        && own.owners.is_empty()
        && ["const", "let", "var", "function", "async function", "class"].into_iter().any(opens_line)
        && !own.source.word(line, 0).follows(&["export", "declare"])
        && !Scripts.is_global(&own.source)
        && !own.source.in_code(own.name()).any(may_export)
}

/// The call in which a function is written as an argument. Only that can see the function's name.
fn call_around_function(own: &Declaration) -> Option<Range<usize>> {
    let before = own.word().before().strip_suffix("function")?.trim_end();
    let before = before.strip_suffix("async").unwrap_or(before).trim_end();
    if before.ends_with(['(', ',']) { own.source.brackets_around(own.range.start).next() } else { None }
}

/// Astro looks some names up in a component, SvelteKit all that a route's script exports, and others
/// what their conventions list.
fn is_read_by_framework(own: &Declaration) -> bool {
    let is_exported = own.word().line().starts_with("export ") && !own.word().follows(&["type", "interface"]);
    let is_route = sveltekit::is_route(&own.source.path);
    match own.name() {
        _ if own.scope != Scope::TopLevel => false,
        "Props" | "getStaticPaths" | "prerender" if own.source.has_extension(&["astro"]) => true,
        name if is_exported && conventions::is_looked_up(&own.source.path, name) => true,
        name => is_route && is_exported && !is_component(&own.source) && !name.starts_with('_'),
    }
}

/// The path without the extensions of a script or of its declarations.
fn module_of(file: &Path) -> std::path::PathBuf {
    let module = file.with_extension("");
    if module.extension().is_some_and(|own| own == "d") { module.with_extension("") } else { module }
}

/// Whether it may take the symbol from its module, as `const { name } = await import(path)` does.
fn may_take_export(own: &Declaration, word: Word) -> bool {
    let lists_exports = || ["exports", "export {"].iter().any(|mark| own.source.as_str().contains(mark));
    Scripts.is_shorthand(word)
        && is_in_pattern(word)
        && (own.word().line().starts_with("export ") || lists_exports())
}

impl Syntax for Scripts {
    fn lookup(&self) -> Lookup {
        Lookup::BySubscript
    }

    /// Only a module that is imported whole has an export as its member.
    fn is_lookup_key(&self, own: &Declaration, word: Word) -> bool {
        let Some(('[', Some(object))) = word.bracket() else { return false };
        let binds_it = |import: &Import| {
            is_mentioned(word.source.word(import.statement.start, 0).line(), object.as_str())
        };
        own.scope != Scope::TopLevel || <dyn Syntax>::imports(&Scripts, word.source).iter().any(binds_it)
    }

    /// In a Svelte component, `$name` reads the store `name`.
    fn is_letter(&self, file: &Path, character: char) -> bool {
        is_word_char(character)
            || (matches!(character, '$' | '#') && file.extension().is_none_or(|own| own != "svelte"))
    }

    fn read_imports(&self, source: &Source) -> Vec<Import> {
        imports::read(source)
    }

    fn begins_import(&self, line: &str) -> bool {
        line.starts_with("import ") || line.starts_with("export {")
    }

    fn begins_export(&self, line: &str) -> bool {
        line.starts_with("export")
    }

    fn is_filler_qualifier(&self, qualifier: &str) -> bool {
        qualifier == "prototype"
    }

    /// In `X.prototype.m = function m() {}` only the body can see the second `m`, so people mean the first.
    fn assigned_member(&self, before: &str, name: &str) -> Option<usize> {
        let rest = before.trim_end_matches(|next: char| next.is_whitespace() || next == '*');
        let rest = rest.strip_suffix("function")?.trim_end();
        let rest = rest.strip_suffix("async").unwrap_or(rest).trim_end();
        let rest = rest.strip_suffix(['=', ':'])?.trim_end().strip_suffix(name)?;
        if rest.ends_with(|next| is_word_char(next) || next == '$') { None } else { Some(rest.len()) }
    }

    /// As in `Cart.prototype.tally = ...` at the top level, unless the object is another module's.
    fn attached_to<'a>(&self, word: Word<'a>) -> Option<Vec<&'a str>> {
        let is_assigned = word.after().strip_prefix('=').is_some_and(|rest| !rest.starts_with(['=', '>']));
        if !is_assigned || word.prose().is_some() || word.bracket().is_some() {
            return None;
        }
        let mut owners = Vec::from_iter(successors(word.qualifier("."), |owner| owner.qualifier(".")));
        owners.reverse();
        let (root, syntax): (_, &dyn Syntax) = (owners.first()?.as_str(), &Scripts);
        let is_imported = |other: Word| {
            syntax.imports(word.source).iter().any(|import| import.statement.contains(&other.start))
        };
        if word.source.in_code(root).any(is_imported) {
            return None;
        }
        Some(owners.iter().map(Word::as_str).filter(|name| !self.is_filler_qualifier(name)).collect())
    }

    fn modules(&self, workspace: &Workspace) -> Option<Box<dyn Modules>> {
        Some(Box::new(imports::Layout::of(workspace)))
    }

    fn is_global(&self, source: &Source) -> bool {
        let is_outermost = |word: Word| word.bracket().is_none() && !word.after().starts_with('(');
        let is_module = ["import", "export"].iter().any(|keyword| source.in_code(keyword).any(is_outermost))
            || ["exports", "require"].iter().any(|name| source.in_code(name).next().is_some())
            || is_component(source);
        let augments = |word: Word| word.after().starts_with("global") || word.after().starts_with("module");
        !is_module || source.in_code("declare").any(augments)
    }

    fn scope_inside(&self, word: Word, body: Range<usize>) -> Scope {
        let is_parameter = word.bracket().is_some_and(|(bracket, _)| bracket == '(')
            && !word.follows(&["public", "protected", "private", "readonly"]);
        if is_parameter || word.follows(&["const", "let", "var", "function"]) {
            return Scope::Local(body);
        }
        if is_in_pattern(word) { Scope::Unknown } else { Scope::Member }
    }

    fn cannot_mean(&self, own: &Declaration, word: Word) -> bool {
        let text = word.source.as_str();
        let has_prefix = text[..word.start].ends_with('$') && self.is_letter(&word.source.path, '$');
        let is_elsewhere = word.source.path != own.source.path && is_private_to_component(own);
        if let Some(call) = call_around_function(own) {
            return word.source.path != own.source.path || !call.contains(&word.start);
        }
        own.is_hidden_from(word) || is_elsewhere || has_prefix || text[word.end..].starts_with('$')
    }

    fn binding_of<'a>(&self, word: Word<'a>) -> Option<Word<'a>> {
        vue::binding_of(word)
    }

    /// The server knows every variable, so a bare word that it does not know is a keyword,
    /// a label or JSX text.
    fn is_plainly_other(&self, own: &[Declaration], word: Word, _: &Workspace) -> bool {
        let is_reachable = |own: &Declaration| match own.scope {
            Scope::TopLevel => self.is_global(&own.source) || may_take_export(own, word),
            Scope::Member if is_tuple_label(word) => false,
            // A component's property, as an attribute or a key.
            Scope::Member => word.after().starts_with([':', '=']) || self.is_shorthand(word),
            Scope::Local(_) | Scope::Parameter(_) | Scope::Unknown => false,
        };
        let syntax: &dyn Syntax = &Scripts;
        if word.is_member_access() || word.prose().is_some() {
            let is_no_member = |own| word.is_member_access() && is_private_to_module(own);
            return own.iter().all(|own| own.is_local() || is_no_member(own));
        }
        !is_component(word.source)
            && !own.iter().any(is_reachable)
            && !syntax.imports(word.source).iter().any(|import| import.names.contains(&word.start))
    }

    /// A member that is taken from a value of unknown type counts as a new variable.
    fn doubts(&self, own: &Declaration, word: Word, is_own_definition: bool) -> bool {
        match own.scope {
            _ if vue::registers(own, word) => true,
            // The server sees only the variable there.
            Scope::Member if self.is_shorthand(word) && is_in_assigned_pattern(word) => true,
            _ if !is_own_definition => false,
            Scope::Member => self.is_shorthand(word) && is_in_pattern(word),
            Scope::TopLevel => {
                // A mock's factory stands in for the exports of a module.
                let is_mock = |callee: Word| ["mock", "doMock"].contains(&callee.as_str());
                may_take_export(own, word) || (is_literal_key(word) && word.callees().any(is_mock))
            }
            Scope::Local(_) | Scope::Parameter(_) | Scope::Unknown => false,
        }
    }

    fn is_loose_key(&self, own: &Declaration) -> bool {
        own.scope != Scope::TopLevel && is_literal_key(own.word()) && !own.word().line().contains("exports")
    }

    /// An optional member is satisfied by a value that lacks it.
    fn unchecked_match(&self, own: &Declaration, declared: Word) -> Option<Meeting> {
        let is_matcher = |callee: Word| MATCHERS.split_whitespace().any(|name| name == callee.as_str());
        let fills = |member: Word, optional: Word| {
            is_class_member(member)
                && is_optional(optional)
                && !(member.has_arguments() && is_primitive(optional))
        };
        // As a test passes them to a component that it mounts.
        let is_among_properties =
            declared.source.brackets_around(declared.start).next().is_some_and(|pair| {
                is_component(&own.source) && declared.source.code_before(pair.start).ends_with("props:")
            });
        if own.scope != Scope::Member {
            None
        } else if is_literal_key(declared)
            && (is_optional(own.word()) || is_among_properties || declared.callees().any(is_matcher))
        {
            Some(Meeting::InItsFile)
        } else if fills(declared, own.word()) || fills(own.word(), declared) {
            Some(Meeting::InCommonUser)
        } else {
            None
        }
    }

    fn is_live_prose(&self, own: &Declaration, word: Word) -> bool {
        let names_member = vue::names_event(word) || sveltekit::names_action(word);
        if is_in_quoted_jsx(word) || (own.scope == Scope::Member && names_member) || vue::registers(own, word)
        {
            return true;
        }
        let Some(string) = word.whole_string() else { return false };
        if own.is_local() {
            return false;
        }
        let is_reflection = |callee: Word| {
            REFLECTION.split_whitespace().any(|name| name == callee.as_str())
                || callee
                    .qualifier(".")
                    .is_some_and(|owner| ["Reflect", "hasOwnProperty"].contains(&owner.as_str()))
        };
        let is_used_as_key = match string.bracket() {
            Some(('[', subscripted)) => own.scope != Scope::TopLevel || subscripted.is_some(),
            Some(('(', Some(callee))) => is_reflection(callee),
            Some(('{', _)) => {
                string.before().ends_with(['{', ',', ';']) && string.after().starts_with([':', '(', '?'])
            }
            _ => false,
        };
        is_used_as_key
            || is_kept_as_key(string)
            || string.after().starts_with("in ")
            || is_among_key_types(string)
    }

    fn live_parts(&self, own: &Declaration, foreign: &Source, _: &Workspace) -> Vec<Range<usize>> {
        let text = foreign.as_str();
        let is_html = foreign.has_extension(&["html", "htm"]);
        let is_own_template =
            is_html && foreign.path.with_extension("") == own.source.path.with_extension("");
        let is_script = ["node", "deno", "bun", "tsx"].iter().any(|program| foreign.is_script_for(program));
        let imports_it = |code: &str| {
            code.lines()
                .any(|line| line.trim_start().starts_with("import ") && is_mentioned(line, own.name()))
        };
        if own.is_local() {
            return Vec::new();
        }
        if is_script || (is_own_template && own.scope == Scope::Member) {
            return vec![foreign.whole()];
        }
        if is_html && own.scope == Scope::TopLevel && self.is_global(&own.source) {
            return [foreign.between("<script", "</script"), foreign.between(" on", ">")].concat();
        }
        let mut parts = if is_html { foreign.between("<script", "</script") } else { Vec::new() };
        if foreign.has_extension(&["mdx"]) {
            parts.push(foreign.whole());
        }
        parts.retain(|part| imports_it(&text[part.clone()]));
        parts
    }

    fn is_shorthand(&self, word: Word) -> bool {
        let Some(pair) = word.source.brackets_around(word.start).next() else { return false };
        let list = word.source.word(pair.start, 0);
        let is_import = list.follows(&["import", "export", "type"]) || list.line().starts_with("import ");
        let (before, after) = (word.before(), word.after());
        let is_assigned = after.starts_with('=') && is_in_pattern(word);
        // `{name}` after `=` or `>` is an expression in JSX.
        let is_jsx = word.source.as_str()[..pair.start].ends_with(['=', '>']) && !before.ends_with(',');
        word.source.as_str()[pair.start..].starts_with('{')
            && before.ends_with(['{', ','])
            && (is_assigned || !after.starts_with(|next| is_word_char(next) || ":(.?<[=".contains(next)))
            && !is_import
            && !is_jsx
    }

    fn respell(&self, own: &Declaration, word: Word, new: &str) -> String {
        let old = word.as_str();
        match own.scope {
            _ if !self.is_shorthand(word) => new.to_owned(),
            Scope::Member => format!("{new}: {old}"),
            Scope::TopLevel if is_in_pattern(word) => format!("{new}: {old}"),
            Scope::Unknown => new.to_owned(),
            Scope::TopLevel | Scope::Local(_) | Scope::Parameter(_) => format!("{old}: {new}"),
        }
    }

    fn is_alias(&self, word: Word) -> bool {
        let syntax: &dyn Syntax = &Scripts;
        let is_in_list =
            word.bracket().is_some_and(|(bracket, _)| bracket == '{') && word.line().starts_with("export {");
        word.follows(&["as"])
            && (is_in_list
                || syntax.imports(word.source).iter().any(|import| import.names.contains(&word.start)))
    }

    fn qualifier<'a>(&self, word: Word<'a>) -> Option<Word<'a>> {
        word.qualifier(".")
    }

    fn may_meet_catch_all(&self, word: Word) -> bool {
        word.is_member_access() || word.prose().is_some() || word.after().starts_with('=')
    }

    fn leads_to_callee_too(&self, word: Word) -> bool {
        word.after().starts_with(['(', '<'])
    }

    fn is_fixed_name(&self, own: &Declaration) -> bool {
        is_read_by_framework(own)
            || (own.is_callable() && own.scope == Scope::Member && FIXED_MEMBERS.contains(&own.name()))
    }

    /// A script and its declarations.
    fn may_hold_twins(&self, own: &Path, other: &Path) -> bool {
        let declares = |file: &Path| module_of(file) != file.with_extension("");
        declares(own) != declares(other) && module_of(own) == module_of(other)
    }

    fn may_be_copy(&self, own: &Path, other: &Path) -> bool {
        let is_project =
            |folder: &&Path| ["package.json", "tsconfig.json"].iter().any(|name| folder.join(name).exists());
        let project = own.ancestors().skip(1).find(is_project);
        project.is_some_and(|folder| {
            other.starts_with(folder) && paths::packages_folder(other, folder).is_none()
        })
    }

    /// The servers list a member's relatives among its references.
    fn relatives(&self, _: &Lease, _: &Declaration) -> Result<Vec<Location>> {
        Ok(Vec::new())
    }

    fn reaches_beyond_mentions(&self, own: &Declaration, _: &Workspace) -> bool {
        let is_private = own.word().line().starts_with("private ") || own.name().starts_with('#');
        matches!(own.scope, Scope::Member | Scope::Unknown) && !is_private
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_expression_stands_for_the_member_of_its_name() {
        let cases = [
            ("Cart.prototype.tally = function ", Some(15)),
            ("exports.tally =\n  async function* ", Some(8)),
            ("{ tally: function ", Some(2)),
            ("Cart.retally = function ", None),
            ("Cart.$tally = function ", None),
            ("Cart.tally == function ", None),
            ("function ", None),
        ];
        for (before, expected) in cases {
            assert_eq!(Scripts.assigned_member(before, "tally"), expected, "{before}");
        }
    }

    #[test]
    fn a_shorthand_is_a_key_and_a_variable_at_once() {
        let is_shorthand =
            |code: &&str| Scripts.is_shorthand(Source::example("a.tsx", code).in_code("x").next().unwrap());
        let shorthands = ["f({ x })", "o = { a, x, b }", "const { x = 1 } = o"];
        let others = [
            "f({ x: 1 })",
            "import { x } from 'a'",
            "f(a, x)",
            "<a b={x} />",
            "o = { x() {} }",
            "o = { a: x }",
        ];
        assert_eq!(shorthands.into_iter().filter(|code| !is_shorthand(code)).collect::<Vec<_>>(), [""; 0]);
        assert_eq!(others.into_iter().filter(is_shorthand).collect::<Vec<_>>(), [""; 0]);
    }
}
