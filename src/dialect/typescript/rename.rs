//! Renaming the symbol itself, where TypeScript's servers would only give it an alias.
//!
//! Asked at an import, they write `old as new`. Asked at the declaration, they stop at each
//! re-export with `new as old`. Renaming from beyond each such stop too gives the whole edit.

use std::collections::HashSet;

use super::components::is_left_to_its_server;
use crate::client::answer::Location;
use crate::client::requests::{locate, navigate, rename};
use crate::client::{Document, Feature, Lease};
use crate::edit::{Edit, Step};
use crate::error::Result;

pub fn rename_everywhere(
    lease: &Lease,
    document: &Document,
    offset: usize,
    old: &str,
    new: &str,
) -> Result<Edit> {
    let mut edit = rename::rename(lease, document, offset, new)?;
    let aliases = [format!("{old} as {new}"), format!("{new} as {old}")];
    let makes_alias = |edit: &Edit| edit.text_edits().any(|(_, each)| aliases.contains(&each.text));
    if !edit.only_edits_text() || !makes_alias(&edit) {
        return Ok(edit);
    }
    // Behind `import {other as old}` the symbol has another name, and the alias is what was meant.
    let definitions = navigate::go_to(lease, Feature::DEFINITION, document, offset)?;
    let Some(declared) = definitions.into_iter().find(|found| found.spanned() == old) else {
        return Ok(edit);
    };
    if is_left_to_its_server(lease, &declared.path) {
        drop_aliases(&mut edit, &aliases, new);
        return Ok(edit);
    }

    let home = lease.hold(&declared.path)?;
    let offset = home.text.offset_of(declared.start());
    let mut whole = rename::rename(lease, &home, offset, new)?;
    let mut uses =
        if makes_alias(&whole) { navigate::references(lease, &home, offset, true)? } else { Vec::new() };
    uses.retain(|found| found.spanned() == old && !is_left_to_its_server(lease, &found.path));
    drop_aliases(&mut whole, &aliases, new);
    while let Some((document, offset)) = next_unrenamed(lease, &mut uses, &whole)? {
        let mut part = rename::rename(lease, &document, offset, new)?;
        // Any other is not beyond a re-export.
        if makes_alias(&part) {
            drop_aliases(&mut part, &aliases, new);
            whole.join(part);
        }
    }
    Ok(whole)
}

pub(super) fn drop_aliases(edit: &mut Edit, aliases: &[String], new: &str) {
    for step in &mut edit.steps {
        let Step::Text { edits, .. } = step else { continue };
        for each in edits.iter_mut().filter(|each| aliases.contains(&each.text)) {
            each.text = new.to_owned();
        }
    }
}

fn next_unrenamed(
    lease: &Lease,
    uses: &mut Vec<Location>,
    renamed: &Edit,
) -> Result<Option<(Document, usize)>> {
    let done: HashSet<_> =
        renamed.text_edits().map(|(path, each)| (path.as_path(), each.span.start)).collect();
    while let Some(found) = uses.pop() {
        let Some(text) = locate::file(lease, found.path.to_path_buf()).and_then(|file| file.text) else {
            continue;
        };
        let offset = text.offset_of(found.start());
        if !done.contains(&(&*found.path, text.point(offset, lease.encoding))) {
            return Ok(Some((lease.hold(&found.path)?, offset)));
        }
    }
    Ok(None)
}
