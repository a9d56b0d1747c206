//! What SvelteKit makes of the names and the types in a route's script. TypeScript knows none of it.

use std::path::Path;

use crate::client::Lease;
use crate::client::answer::Diagnostic;
use crate::client::requests::diagnostics::Subject;
use crate::dialect::syntax::{Source, Word};
use crate::fate::Caveat;

/// For a parameter, and for a name in a parameter's pattern.
const IMPLICIT_ANY: [u64; 2] = [7006, 7031];

pub fn is_route(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"+"))
}

fn is_hooks(file: &Path) -> bool {
    file.file_prefix().is_some_and(|name| name == "hooks")
        && file.parent().is_some_and(|up| up.ends_with("src"))
}

/// Whether a word in a string names a form action, as in `action="?/name"`.
pub fn names_action(word: Word) -> bool {
    word.source.as_str()[..word.start].ends_with("?/")
}

/// Whether the top-level statement around an offset exports a value and gives it no type.
fn is_in_untyped_export(source: &Source, offset: usize) -> bool {
    let mut lines = source.as_str()[..source.line_end(offset)].lines().rev();
    let Some(first) = lines.find(|line| line.starts_with(char::is_alphabetic)) else { return false };
    let head = first.split(['=', '(']).next().unwrap_or(first);
    head.starts_with("export ")
        && !head.contains(':')
        && lines.next().is_none_or(|line| !line.contains("@type"))
}

/// Takes out the errors that come only of lacking the types which SvelteKit adds, and notes the gap.
pub fn excuse_implied_types(lease: &Lease, subject: &Subject, found: &mut Vec<Diagnostic>) {
    let file = &*subject.path;
    let has_kit = || file.ancestors().any(|folder| folder.join("node_modules/@sveltejs/kit").exists());
    if !(is_route(file) || is_hooks(file)) || !has_kit() {
        return;
    }
    let (source, count) = (Source::new(subject.path.clone(), subject.text.clone()), found.len());
    found.retain(|error| {
        !IMPLICIT_ANY.iter().any(|code| error.code == *code)
            || !is_in_untyped_export(&source, source.text.offset_of(error.at.start()))
    });
    if found.len() < count {
        lease.note(Caveat::partial(
            "Some routes leave the types of their exports to SvelteKit, so those are not fully checked. \
             Run svelte-check too, or take the types from `./$types`."
                .to_owned(),
        ));
    }
}
