//! How Java's classes follow a move. A file's folder gives its package, and its name that of its class.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::syntax::{name_after, package_of};
use crate::config::catalogue::CATALOGUE;
use crate::dialect::moving::{Findings, Moving, Relocation, Verdict, stem};
use crate::dialect::syntax::{Source, Word};
use crate::error::{Result, fail};
use crate::workspace::lexer::Prose;
use crate::workspace::words::{is_word_char, mentions, words};

pub struct Classes;

#[derive(Clone, PartialEq)]
struct Class {
    package: String,
    name: String,
}

/// A class before the move, and after it.
type Change = (Class, Class);

struct Import<'a> {
    statement: Range<usize>,
    name: &'a str,
}

impl Class {
    fn qualified(&self) -> String {
        if self.package.is_empty() { self.name.clone() } else { format!("{}.{}", self.package, self.name) }
    }
}

fn statement_end(name: Word) -> usize {
    let rest = name.after();
    if rest.starts_with(';') { name.source.as_str().len() - rest.len() + 1 } else { name.end }
}

fn imports_of(source: &Source) -> Vec<Import<'_>> {
    let read = |keyword: Word<'_>| Some((keyword.start, name_after(keyword)?.range()));
    let import = |(start, range): (usize, Range<usize>)| {
        let name = source.word(range.start, range.len());
        Import { statement: start..statement_end(name), name: name.as_str() }
    };
    source.in_code("import").filter_map(read).map(import).collect()
}

/// What a move does to the class of a file.
fn change_of(relocation: &Relocation, source: &Source) -> Result<Change> {
    let old = Class {
        package: package_of(source).map_or("", |name| name.as_str()).to_owned(),
        name: stem(&source.path),
    };
    let folder = source.path.parent().unwrap_or(&source.path);
    let own_path = old.package.replace('.', "/");
    if !relocation.moves(&source.path) || !folder.ends_with(&own_path) {
        let name = stem(&relocation.destination(&source.path));
        return Ok((old.clone(), Class { name, ..old }));
    }
    let root =
        relocation.destination(folder.ancestors().nth(Path::new(&own_path).iter().count()).unwrap_or(folder));
    let new_folder = relocation.folder_after(&source.path);
    // Build tools keep each set of sources in a folder `java`.
    let is_root = |above: &&Path| *above == root || (above.ends_with("java") && root.ends_with("java"));
    let inner = new_folder.ancestors().find(is_root).and_then(|root| new_folder.strip_prefix(root).ok());
    let package = match inner {
        Some(inner) => inner.to_string_lossy().replace('/', "."),
        None if new_folder.ends_with(&own_path) => old.package.clone(),
        None => {
            fail!(EditRefused, "{} is outside the Java sources in {}", new_folder.display(), root.display())
        }
    };
    Ok((old, Class { package, name: stem(&relocation.destination(&source.path)) }))
}

impl Moving for Classes {
    fn update(&self, relocation: &Relocation, findings: &mut Findings) -> Result<()> {
        let mut sources: BTreeMap<_, _> =
            relocation.sources.iter().map(|each| (each.path.clone(), each.clone())).collect();
        let (mut changes, mut packages) = (Vec::new(), BTreeSet::new());
        for source in relocation
            .sources
            .iter()
            .filter(|each| relocation.moves(&each.path) && each.has_extension(&["java"]))
        {
            let change = change_of(relocation, source)?;
            packages.insert(change.0.package.clone());
            changes.push(change);
        }
        // Classes of the same packages stay behind, in whatever set of sources.
        let folders: Vec<_> = packages.iter().map(|package| package.replace('.', "/")).collect();
        let is_sibling = |file: &Path| {
            let is_near = |folder: &Path| {
                folders.iter().any(|own| {
                    if own.is_empty() {
                        Some(folder) == relocation.from.parent()
                    } else {
                        folder.ends_with(own)
                    }
                })
            };
            file.extension().is_some_and(|own| own == "java")
                && !relocation.moves(file)
                && file.parent().is_some_and(is_near)
        };
        for sibling in
            relocation.workspace.sources(is_sibling).iter().filter_map(|file| relocation.read(file))
        {
            changes.push(change_of(relocation, &sibling)?);
            sources.insert(sibling.path.clone(), sibling);
        }
        for source in sources.values() {
            if CATALOGUE.family_of(&source.path) == Some("java") {
                update_code(source, &change_of(relocation, source)?, &changes, findings);
            }
            for (old, new) in changes.iter().filter(|(old, new)| old != new && !old.package.is_empty()) {
                update_qualified(source, &old.qualified(), &new.qualified(), findings);
            }
            for package in packages.iter().filter(|package| !package.is_empty()) {
                update_emptied_package(source, package, &changes, findings);
            }
        }
        Ok(())
    }
}

/// Its package, its imports, and the simple names of classes.
fn update_code(source: &Arc<Source>, (before, after): &Change, changes: &[Change], findings: &mut Findings) {
    let (declared, imports) = (package_of(source), imports_of(source));
    let line_break = source.text.line_break();
    if before.package != after.package {
        match (declared, source.in_code("package").next()) {
            (Some(name), Some(keyword)) if after.package.is_empty() => {
                findings.remove(source, keyword.start..statement_end(name))
            }
            (Some(name), _) => findings.replace(source, name.range(), &after.package),
            (None, _) => {
                findings.insert(source, 0, format!("package {};{line_break}{line_break}", after.package))
            }
        }
    }
    let header_end = imports.last().map(|last| last.statement.end).or(declared.map(statement_end));
    let is_imported = |name: &str| imports.iter().find(|import| import.name == name);
    for (old, new) in changes {
        let import = is_imported(&old.qualified());
        if let Some(import) = import
            && new.package == after.package
            && (old != new || before != after)
        {
            findings.remove(source, import.statement.clone());
        }
        let has_star = is_imported(&format!("{}.*", old.package)).is_some();
        let is_hidden = imports.iter().any(|other| other.name.ends_with(&format!(".{}", old.name)));
        if import.is_none() && (is_hidden || (old.package != before.package && !has_star)) {
            continue;
        }
        let is_use = |word: &Word| !word.is_member_access() && header_end.is_none_or(|end| word.start >= end);
        let uses: Vec<_> = source.in_code(&old.name).filter(is_use).collect();
        if old.name != new.name {
            for word in &uses {
                findings.replace(source, word.range(), &new.name);
            }
        }
        let star_follows =
            has_star && (old.package == new.package || successor(&old.package, changes).is_some());
        if !uses.is_empty() && import.is_none() && new.package != after.package && !star_follows {
            let end = if source.has_extension(&["java"]) { ";" } else { "" };
            let line = format!("import {}{end}", new.qualified());
            match header_end {
                Some(offset) if source.words_in_code(offset..source.line_end(offset)).next().is_some() => {
                    findings.insert(source, offset, format!(" {line}"))
                }
                Some(offset) => findings.insert_below(source, offset, &line),
                None => findings.insert(source, 0, line + line_break),
            }
        }
    }
}

/// The package that all classes of this one go to, if there is one.
fn successor<'a>(package: &str, changes: &'a [Change]) -> Option<&'a str> {
    let mut homes =
        changes.iter().filter(|(old, _)| old.package == package).map(|(_, new)| new.package.as_str());
    let first = homes.next()?;
    if first != package && homes.all(|home| home == first) { Some(first) } else { None }
}

/// A package that moves whole is also named on its own, as in `import a.*` and `exports a`.
fn update_emptied_package(source: &Arc<Source>, package: &str, changes: &[Change], findings: &mut Findings) {
    let Some(new) = successor(package, changes) else { return };
    for word in whole_names(source, package) {
        let is_inner = word.after().strip_prefix('.').is_some_and(|rest| rest.starts_with(is_word_char));
        let is_named = word.follows(&["import", "exports", "opens"]);
        if is_inner || (word.prose().is_none() && source.has_extension(&["java", "kt"]) && !is_named) {
            continue;
        }
        if is_named || words(package).count() > 1 {
            let verdict =
                if is_named { Verdict::Becomes(new.to_owned()) } else { Verdict::MayBecome(new.to_owned()) };
            findings.add(source, word.range(), if is_prose(word) { Verdict::Prose } else { verdict });
        }
    }
}

/// A class's full name means that class wherever it stands, as in `Class.forName` or a manifest.
fn update_qualified(source: &Arc<Source>, old: &str, new: &str, findings: &mut Findings) {
    for word in whole_names(source, old) {
        let verdict = if is_prose(word) { Verdict::Prose } else { Verdict::Becomes(new.to_owned()) };
        findings.add(source, word.range(), verdict);
    }
}

fn whole_names<'a>(source: &'a Source, name: &'a str) -> impl Iterator<Item = Word<'a>> {
    let text = source.as_str();
    mentions(text, name).filter(|at| !text[..*at].ends_with('.')).map(|at| source.word(at, name.len()))
}

/// Javadoc checks its links, so those are not prose.
fn is_prose(word: Word) -> bool {
    let is_comment = word.prose().is_some_and(|region| region.kind == Prose::Comment);
    let is_link =
        ["@link ", "@see ", "@throws "].iter().any(|tag| word.source.as_str()[..word.start].ends_with(tag));
    word.source.is_document() || (is_comment && !is_link)
}
