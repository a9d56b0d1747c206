//! What SvelteKit makes of the names and the types in a route's files. TypeScript knows none of it.

use std::path::{Path, PathBuf};

use super::proxies;
use crate::client::Lease;
use crate::client::answer::Diagnostic;
use crate::client::requests::diagnostics::Subject;
use crate::dialect::syntax::{Source, Word};
use crate::fate::Caveat;
use crate::workspace::text::Text;

/// For a parameter, and for a name in a parameter's pattern.
const IMPLICIT_ANY: [u64; 2] = [7006, 7031];

pub fn is_route(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"+"))
}

/// Whether it is a file whose exports SvelteKit gives types to.
pub fn has_implied_types(file: &Path) -> bool {
    let lies_in = |folder| file.parent().is_some_and(|own| own.ends_with(folder));
    is_route(file)
        || lies_in("src/params")
        || (lies_in("src") && file.file_prefix().is_some_and(|name| name == "hooks"))
}

/// The scripts from which a route's file gets its data, without their extensions. They need not exist.
pub fn loaders_of(file: &Path) -> Vec<PathBuf> {
    let mut loaders = Vec::new();
    if !is_route(file) {
        return loaders;
    }
    if file.file_prefix().is_some_and(|name| name == "+page") {
        loaders.extend(["+page", "+page.server"].map(|name| file.with_file_name(name)));
    }
    for folder in file.ancestors().skip(1) {
        loaders.extend(["+layout", "+layout.server"].map(|name| folder.join(name)));
    }
    loaders
}

/// Whether a word in a string names a form action, as in `action="?/name"`.
pub fn names_action(word: Word) -> bool {
    word.source.as_str()[..word.start].ends_with("?/")
}

/// Whether the statement that begins with this word exports a value and gives it no type.
fn is_untyped_export(keyword: Word) -> bool {
    let text = keyword.source.as_str();
    let comments = &text[keyword.source.code_before(keyword.start).len()..keyword.start];
    let head = text[keyword.start..].split(['=', '(', '\n']).next().unwrap_or_default();
    let declares = |next: Word| ["const", "let", "function", "async"].contains(&next.as_str());
    keyword.next_word().is_some_and(declares) && !head.contains(':') && !comments.contains("@type")
}

/// For a server without Svelte's plugin: notes that the types which SvelteKit adds are lacking, and takes
/// out the errors that come only of that.
pub fn excuse_implied_types(lease: &Lease, subject: &Subject, found: &mut Vec<Diagnostic>) {
    let file = &*subject.path;
    let has_kit = || file.ancestors().any(|folder| folder.join("node_modules/@sveltejs/kit").exists());
    if !has_implied_types(file) || !has_kit() {
        return;
    }
    let source = Source::new(subject.path.clone(), subject.text.clone());
    let untyped: Vec<_> = source.in_code("export").filter(|keyword| is_untyped_export(*keyword)).collect();
    if untyped.is_empty() {
        return;
    }
    found.retain(|error| {
        let end = source.line_end(source.text.offset_of(error.at.start()));
        let is_statement = |at: &usize| source.as_str()[*at..].starts_with(char::is_alphabetic);
        let mut lines = source.as_str()[..end].rmatch_indices('\n').map(|(at, _)| at + 1);
        let statement = lines.find(is_statement).unwrap_or(0);
        !IMPLICIT_ANY.iter().any(|code| error.code == *code)
            || !untyped.iter().any(|keyword| keyword.start == statement)
    });
    lease.note(Caveat::partial(
        "Some routes leave the types of their exports to SvelteKit, so those are not fully checked. \
         Run `lspipe install svelte-typescript`."
            .to_owned(),
    ));
}

/// Whether the types that were generated from a route's script no longer tell what it exports.
fn has_outdated_types(script: &Path) -> bool {
    let Some(proxy) = proxies::proxy_of(script) else { return false };
    if proxy.is_file() {
        return proxies::is_outdated(&proxy, script);
    }
    let Ok(text) = Text::read(script) else { return false };
    let source = Source::new(script.into(), text.into());
    let is_exported = |name| source.in_code(name).any(|word| word.line().starts_with("export "));
    let imported = format!("/{}.js", script.file_stem().unwrap_or_default().display());
    let types = Text::read(&proxy.with_file_name("$types.d.ts"));
    ["load", "actions"].into_iter().any(is_exported)
        && !types.is_ok_and(|types| types.as_str().contains(&imported))
}

/// Notes that a route's file is judged by generated types which lag behind the sources, if so.
pub fn excuse_outdated_types(lease: &Lease, file: &Path, found: &mut Vec<Diagnostic>) {
    if !is_route(file) {
        return;
    }
    let Some(folder) = proxies::types_folder(file) else { return };
    let is_new = !folder.join("$types.d.ts").is_file() && !file.ends_with("+error.svelte");
    if is_new {
        found.retain(|error| !error.at.spanned().contains("./$types"));
    }
    let loaders = loaders_of(file);
    let mut scripts = loaders.iter().flat_map(|stem| ["js", "ts"].map(|end| stem.with_added_extension(end)));
    if is_new || scripts.any(|script| script != file && has_outdated_types(&script)) {
        lease.note(Caveat::partial(
            "SvelteKit's generated types are older than some routes, so their pages are not fully checked. \
             Run `npx svelte-kit sync`."
                .to_owned(),
        ));
    }
}
