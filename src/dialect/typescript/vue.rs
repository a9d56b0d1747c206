//! The ways in which a Vue template names a symbol, where servers miss them or would spell them wrongly.
//!
//! A template may write the property `userName` as `user-name`, the component `UserCard` as `user-card`,
//! and the directive `vFocus` only as `v-focus`. `:loud` is short for `:loud="loud"`. Whether a server ties
//! an attribute to its property depends on the version of Vue and on how the property is declared.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use super::imports;
use crate::client::answer::Location;
use crate::client::requests::{locate, navigate};
use crate::client::{Document, Lease};
use crate::config::component::{Component, Framework};
use crate::config::marks;
use crate::dialect::syntax::{Declaration, Source, Word};
use crate::edit::{Edit, Step, TextEdit};
use crate::error::{Result, fail};
use crate::workspace::text::Span;
use crate::workspace::words::word_at;

/// What a component offers to the tags that use it.
struct Role {
    /// What stands before its name in an attribute.
    prefixes: &'static [&'static str],
    /// The macro that declares it.
    declarer: &'static str,
    /// The option that declares it, which for properties is also the usual name of their object.
    option: &'static str,
}

const ROLES: [Role; 2] = [
    Role { prefixes: &["", ":", ".", "v-bind:", "v-model:"], declarer: "defineProps", option: "props" },
    Role { prefixes: &["@", "v-on:"], declarer: "defineEmits", option: "emits" },
];

fn is_vue(file: &Path) -> bool {
    Framework::of(file) == Some(Framework::Vue)
}

fn hyphenated(name: &str) -> String {
    let mut spelled = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !spelled.is_empty() {
            spelled.push('-');
        }
        spelled.push(letter.to_ascii_lowercase());
    }
    spelled
}

fn is_directive(name: &str) -> bool {
    name.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

fn source_of(lease: &Lease, file: &Path) -> Option<Source> {
    let file = locate::file(lease, file.to_owned())?;
    Some(Source::new(file.path, file.text?))
}

fn word_of<'a>(source: &'a Source, at: &Location) -> Word<'a> {
    let range = at.range_in(&source.text);
    source.word(range.start, range.len())
}

/// The name in an attribute, between `prefix` and any argument or modifiers.
fn name_after<'a>(source: &'a Source, attribute: &Range<usize>, prefix: &str) -> Option<Word<'a>> {
    let name = source.as_str()[attribute.clone()].strip_prefix(prefix)?.split(['.', ':']).next()?;
    Some(source.word(attribute.start + prefix.len(), name.len()))
}

/// Whether a word in a string names an event, or the property whose changes an event tells `v-model` of.
pub fn names_event(word: Word) -> bool {
    let is_emitted = |string: Word| {
        string.before().ends_with('(')
            && string.callees().next().is_some_and(|callee| callee.as_str().starts_with("emit"))
    };
    is_vue(&word.source.path)
        && (word.source.as_str()[..word.start].ends_with("update:")
            || word.whole_string().is_some_and(is_emitted))
}

/// Whether a word gives Vue the name of a component that `own` only declares to the type checker.
pub fn registers(own: &Declaration, word: Word) -> bool {
    if own.owners.last().is_none_or(|owner| owner.name != "GlobalComponents") {
        return false;
    }
    if let Some(string) = word.whole_string() {
        return string.before().ends_with("component(");
    }
    let list = word.source.brackets_around(word.start).next();
    word.before().ends_with(['{', ','])
        && list.is_some_and(|list| word.source.code_before(list.start).ends_with("components:"))
}

/// The variable of `<script setup>` that a name in the template means, unless the template has its own.
pub fn binding_of(word: Word) -> Option<Word> {
    let source = word.source;
    let is_key = word.before().ends_with(['{', ',']) && word.after().starts_with(':');
    if !is_vue(&source.path) || word.prose().is_some() || word.is_member_access() || is_key {
        return None;
    }
    let Component { scripts, tags, .. } = marks::component(&source.path, source.as_str())?;
    let names = tags.iter().flat_map(|tag| tag.attributes.iter().map(|each| &each.name).chain([&tag.name]));
    let mut no_expressions = names.chain(scripts.iter().map(|script| &script.code));
    if word.before().ends_with("</") || no_expressions.any(|part| part.contains(&word.start)) {
        return None;
    }
    let setup = scripts.iter().find(|script| source.as_str()[script.tag.clone()].contains("setup"))?;
    let imports = imports::read(source);
    let binds = |other: &Word| {
        let is_imported = imports.iter().any(|import| import.names.contains(&other.start));
        let is_declared = other.bracket().is_none() && other.follows(&["const", "let", "function", "class"]);
        (is_imported && !other.after().starts_with("as ")) || is_declared
    };
    let mut mentions = source.in_code(word.as_str());
    let binding = mentions.find(|other| setup.code.contains(&other.start) && binds(other))?;
    // `ref="name"` fills the variable of that name, unless a string asks for the element.
    let is_asked_for = word.before().trim_end_matches(['"', '\'']).ends_with("ref=")
        && ["useTemplateRef", "$refs"].iter().any(|way| source.as_str().contains(way));
    if is_asked_for { None } else { Some(binding) }
}

/// The attributes that name the symbol at `offset`.
pub fn attributes_naming(lease: &Lease, document: &Document, offset: usize) -> Result<Vec<Location>> {
    let Some(range) = word_at(document.text.as_str(), offset) else { return Ok(Vec::new()) };
    let name = &document.text.as_str()[range];
    let listed = &navigate::references(lease, document, offset, true)?;
    let (spelled, workspace) = (hyphenated(name), &lease.server.workspace);
    let mut files = BTreeSet::new();
    if is_directive(name) {
        files.extend(listed.iter().map(|at| at.path.to_path_buf()));
    } else if listed.iter().any(may_declare_member) {
        files.extend(workspace.may_mention(name));
        files.extend(workspace.may_mention(spelled.rsplit('-').next().unwrap_or(name)));
    }
    let mut found = Vec::new();
    for source in files.iter().filter(|file| is_vue(file)).filter_map(|file| source_of(lease, file)) {
        let component = marks::component(&source.path, source.as_str()).unwrap_or_default();
        for tag in &component.tags {
            for attribute in &tag.attributes {
                let named = |prefix: &&str| {
                    let word = name_after(&source, &attribute.name, prefix)?;
                    if [name, &spelled].contains(&word.as_str()) { Some(word) } else { None }
                };
                if is_directive(name) {
                    found.extend(named(&"").map(|word| word.location()));
                    continue;
                }
                for role in &ROLES {
                    if let Some(word) = role.prefixes.iter().find_map(named)
                        && let Some(component) = component_at(lease, &source.path, tag.name.start)?
                        && offers(lease, &component, role, listed)?
                    {
                        found.push(word.location());
                    }
                }
            }
        }
    }
    Ok(found)
}

fn may_declare_member(at: &Location) -> bool {
    let after = at.text.split_once(&at.spanned()).map_or(":", |(_, after)| after);
    after.starts_with(['?', ':', '('])
}

fn definitions_at(lease: &Lease, file: &Path, offset: usize) -> Result<Vec<Location>> {
    Ok(navigate::definitions(lease, &lease.open(file)?, &[offset])?.concat())
}

/// The component that a tag stands for.
fn component_at(lease: &Lease, file: &Path, tag: usize) -> Result<Option<Source>> {
    let mut found = definitions_at(lease, file, tag)?;
    if let Some(import) = found.iter().find(|at| *at.path == *file).cloned() {
        let offset = import.range_in(&lease.open(file)?.text).start;
        found.extend(definitions_at(lease, file, offset)?);
    }
    let component = found.iter().find(|at| *at.path != *file && is_vue(&at.path));
    Ok(component.and_then(|at| source_of(lease, &at.path)))
}

/// Whether the symbol of `listed` is one of a component's properties, or of its events.
fn offers(lease: &Lease, component: &Source, role: &Role, listed: &[Location]) -> Result<bool> {
    let opens_declarations = |brace: Range<usize>| {
        let before = component.code_before(brace.start);
        before.strip_suffix(['<', '(']).is_some_and(|callee| callee.ends_with(role.declarer))
            || before.strip_suffix(':').is_some_and(|key| key.ends_with(role.option))
    };
    for word in listed.iter().filter(|at| at.path == component.path).map(|at| word_of(component, at)) {
        let is_key = !word.before().ends_with([':', '.']) && word.after().starts_with(['?', ':', '(']);
        if word.qualifier(".").is_some_and(|owner| owner.as_str() == role.option)
            || (is_key && component.brackets_around(word.start).next().is_some_and(opens_declarations))
        {
            return Ok(true);
        }
    }
    for call in component.in_code(role.declarer).filter(|call| call.after().starts_with('<')) {
        for declared in definitions_at(lease, &component.path, call.end + "<".len())? {
            let Some(home) = source_of(lease, &declared.path) else { continue };
            let name = word_of(&home, &declared);
            let body = home.as_str()[name.end..].find('{').map(|length| name.end + length);
            let is_in_body = |at: &Location| {
                let brace = home.brackets_around(word_of(&home, at).start).next();
                brace.is_some_and(|brace| Some(brace.start) == body)
            };
            if listed.iter().filter(|at| at.path == declared.path).any(is_in_body) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Adds `attributes` to a rename, and spells the new name in templates as each place needs it.
pub fn respell(lease: &Lease, edit: &mut Edit, attributes: &[Location], old: &str, new: &str) -> Result<()> {
    if is_directive(old)
        && !is_directive(new)
        && let Some(at) = attributes.first()
    {
        fail!(
            EditRefused,
            "Rename refused, nothing was changed: {}:{} uses `{old}` as a directive, \
             whose name must begin with `v` and a capital.",
            at.path.display(),
            at.line
        );
    }
    for at in attributes {
        let Some(Source { text, .. }) = source_of(lease, &at.path) else { continue };
        let range = at.range_in(&text);
        let is_there = |(path, each): (&std::path::PathBuf, &TextEdit)| {
            **path == *at.path && text.range(each.span, edit.encoding).start == range.start
        };
        if !edit.text_edits().any(is_there) {
            let [start, end] = [range.start, range.end].map(|offset| text.point(offset, edit.encoding));
            let edits = vec![TextEdit { span: Span { start, end }, text: new.to_owned() }];
            let steps = vec![Step::Text { path: at.path.to_path_buf(), version: None, edits }];
            edit.join(Edit { steps, encoding: edit.encoding });
        }
    }
    for step in &mut edit.steps {
        let Step::Text { path, edits, .. } = step else { continue };
        if is_vue(path)
            && let Some(source) = source_of(lease, path)
        {
            let component = marks::component(path, source.as_str()).unwrap_or_default();
            for each in edits.iter_mut().filter(|each| each.text == new) {
                let range = source.text.range(each.span, edit.encoding);
                each.text = spelled_like(&source.as_str()[range.clone()], new);
                if let Some(end) = end_of_shorthand(&source, &component, range.start) {
                    each.text += &format!("{}=\"{old}\"", &source.as_str()[range.end.min(end)..end]);
                    each.span.end = source.text.point(end, edit.encoding);
                }
            }
        }
    }
    Ok(())
}

/// One word stays as it is, since in lower case it might name an HTML element.
fn spelled_like(written: &str, new: &str) -> String {
    let spelled = hyphenated(new);
    if written.contains('-') && spelled.contains('-') { spelled } else { new.to_owned() }
}

/// Where the attribute around an offset ends, if it binds the variable of its own name.
fn end_of_shorthand(source: &Source, component: &Component, offset: usize) -> Option<usize> {
    let mut attributes = component.tags.iter().flat_map(|tag| &tag.attributes);
    let attribute = attributes.find(|each| each.name.contains(&offset))?;
    let written = &source.as_str()[attribute.name.clone()];
    let is_bound = written.starts_with([':', '.']) || written.starts_with("v-bind:");
    if is_bound && !attribute.has_value { Some(attribute.name.end) } else { None }
}
