//! Carrying a `mod` item to the module's new parent.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::tree::{Transfer, files_of};
use crate::dialect::moving::{Findings, remark_of, stem};
use crate::dialect::syntax::Source;
use crate::error::{Result, fail};
use crate::workspace::words::words;

pub fn update(transfer: &Transfer, findings: &mut Findings) -> Result<()> {
    let Transfer { old, new, root, .. } = transfer;
    let name = stem(new);
    if words(&name).next() != Some(&name) {
        fail!(EditRefused, "{name:?} cannot be the name of a Rust module");
    }
    if transfer.keeps_parent() {
        for (source, range) in &transfer.declarations {
            findings.replace(source, range.clone(), &name);
        }
        return Ok(());
    }
    let Some(parent) = new.parent().filter(|parent| parent.starts_with(root) && !parent.starts_with(old))
    else {
        fail!(EditRefused, "A module can move only within its crate, and not into itself");
    };
    // What the old parent could see, the whole crate must see unless the new parent is around the old one.
    let is_hidden = !old.starts_with(parent);
    let mut items = Vec::new();
    let mut visibility = "pub(crate) ".to_owned();
    for (source, range) in &transfer.declarations {
        let text = source.as_str();
        let (whole, start) = item_around(source, range);
        let remark = remark_of(source, &(start..whole.end));
        findings.remove(source, whole.start..whole.end + remark.len());
        let mut own = text[start..range.start].trim_end().trim_end_matches("mod");
        if own.trim() == "pub" {
            own.clone_into(&mut visibility);
        } else if is_hidden || (parent == root && own.contains("super")) {
            own = "pub(crate) ";
        }
        let item = format!("{}{own}mod {name};{remark}", &text[whole.start..start]);
        if !items.contains(&item) {
            items.push(item);
        }
    }
    if is_hidden {
        widen_items(transfer, findings);
    }
    let line_break = transfer.declarations[0].0.text.line_break();
    declare(transfer, parent, &items.join(line_break), &visibility, findings);
    Ok(())
}

/// The item with its attributes and documentation, and where it begins without those.
fn item_around(source: &Source, name: &Range<usize>) -> (Range<usize>, usize) {
    let text = source.as_str();
    let line = &text[source.line_start(name.start)..name.start];
    let own = line.rsplit([';', ']', '{', '}']).next().unwrap_or(line).trim_start();
    let end = text[name.end..].find(';').map_or(name.end, |at| name.end + at + 1);
    let mut first = name.start - own.len();
    loop {
        let before = text[..first].trim_end();
        let above = source.line_start(before.len());
        let attribute = before.strip_suffix(']').and_then(|inner| source.brackets_around(inner.len()).next());
        match attribute.and_then(|pair| text[..pair.start].strip_suffix('#')) {
            Some(ahead) => first = ahead.len(),
            None if before[above..].trim_start().starts_with("///") => {
                first = before.len() - before[above..].trim_start().len()
            }
            None => return (first..end, name.start - own.len()),
        }
    }
}

/// `pub(super)` would no longer reach the old parent.
fn widen_items(transfer: &Transfer, findings: &mut Findings) {
    for source in files_of(transfer.relocation, &transfer.old) {
        for word in source.in_code("super") {
            if word.before().ends_with("pub(") && super::paths::inline_modules(&source, word.start).is_empty()
            {
                findings.replace(&source, word.range(), "crate");
            }
        }
    }
}

/// Adds `items` to a module, which is made and declared in turn if it has no file.
fn declare(transfer: &Transfer, module: &Path, items: &str, visibility: &str, findings: &mut Findings) {
    let files = files_of(transfer.relocation, module);
    let declares_old =
        |file: &&Arc<Source>| transfer.declarations.iter().any(|(source, _)| source.path == file.path);
    if let Some(source) = files.iter().find(declares_old).or(files.first()) {
        return insert_item(transfer, source, items, findings);
    }
    let line_break = transfer.declarations[0].0.text.line_break();
    findings.created.push((module.join("mod.rs"), format!("{items}{line_break}")));
    if let Some(parent) = module.parent().filter(|parent| parent.starts_with(&transfer.root)) {
        declare(transfer, parent, &format!("{visibility}mod {};", stem(module)), visibility, findings);
    }
}

/// Below the last `mod` item, or else above the first item.
fn insert_item(transfer: &Transfer, source: &Arc<Source>, item: &str, findings: &mut Findings) {
    let (text, line_break) = (source.as_str(), source.text.line_break());
    let is_leaving = |start: usize| {
        transfer.declarations.iter().any(|(own, range)| own.path == source.path && range.start == start)
    };
    let names = source.in_code("mod").filter_map(|keyword| keyword.next_word());
    let declared = names.filter(|name| name.after().starts_with(';') && name.bracket().is_none());
    if let Some(last) = declared.filter(|name| !is_leaving(name.start)).last() {
        return findings.insert_below(source, last.end, item);
    }
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let is_inner_attribute =
            source.brackets_around(offset).any(|pair| text[..pair.start].ends_with("#!"));
        let is_inside_comment = source.prose_at(offset).is_some_and(|region| region.range.start < offset);
        let is_header =
            ["//", "/*!", "#!"].iter().any(|mark| line.starts_with(mark)) && !line.starts_with("///");
        if !(is_header || is_inner_attribute || is_inside_comment || line.trim().is_empty()) {
            return findings.insert(source, offset, format!("{item}{line_break}{line_break}"));
        }
        offset += line.len();
    }
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { line_break };
    findings.insert(source, text.len(), format!("{gap}{item}{line_break}"));
}
