//! A file that goes to another package. Each use of a name is qualified as its own file will need.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::imports::{self, Changes, Spec};
use super::packages::{declared, import_path, is_name};
use crate::dialect::go::syntax::clause;
use crate::dialect::go::syntax::is_script;
use crate::dialect::moving::{Findings, Relocation, Verdict, stem};
use crate::dialect::syntax::{Source, Word};
use crate::error::{Result, fail};

struct Package {
    path: String,
    name: String,
}

struct Transfer<'a> {
    old: Package,
    new: Package,
    /// What the file declares.
    leaving: BTreeSet<&'a str>,
    /// What the rest of its package declares.
    staying: BTreeSet<&'a str>,
}

/// The package that a file is in.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Old,
    New,
    Neither,
}

fn package_name(source: &Source) -> &str {
    clause(source).map_or("", |name| name.as_str())
}

pub fn change_package(relocation: &Relocation, findings: &mut Findings) -> Result<()> {
    let (Some(old_folder), Some(new_folder)) = (relocation.from.parent(), relocation.to.parent()) else {
        return Ok(());
    };
    if old_folder == new_folder {
        return Ok(());
    }
    let Some(moved) = relocation.read(relocation.from) else { return Ok(()) };
    let Some(own) = clause(&moved) else { return Ok(()) };
    let old_name = own.as_str().strip_suffix("_test").unwrap_or(own.as_str());
    let neighbours = relocation.read_folder(new_folder, "go");
    let new_name = name_in(new_folder, &neighbours, old_name, &moved)?;
    findings.replace(&moved, own.start..own.start + old_name.len(), &new_name);
    let (Some(old_path), Some(new_path)) = (import_path(old_folder), import_path(new_folder)) else {
        return Ok(());
    };
    if old_name != own.as_str() {
        // An external test imports all that it uses.
        return Ok(());
    }

    let mut siblings = relocation.read_folder(old_folder, "go");
    siblings.retain(|source| source.path != moved.path && package_name(source) == old_name);
    let transfer = Transfer {
        old: Package { path: old_path, name: old_name.to_owned() },
        new: Package { path: new_path, name: new_name },
        leaving: declared(&moved),
        staying: siblings.iter().flat_map(|source| declared(source)).collect(),
    };
    transfer.doubt_start_up(&moved, &siblings, findings);
    transfer.update(&moved, Side::Old, Side::New, findings);
    for source in &siblings {
        transfer.update(source, Side::Old, Side::Old, findings);
    }
    for source in relocation.search("go", &transfer.old.path) {
        let folder = source.path.parent();
        if folder == Some(old_folder) && package_name(&source) == old_name {
            continue;
        }
        let is_neighbour = folder == Some(new_folder) && package_name(&source) == transfer.new.name;
        let side = if is_neighbour { Side::New } else { Side::Neither };
        transfer.update(&source, side, side, findings);
    }
    Ok(())
}

/// The name of the package in a folder, which may have no files yet.
fn name_in(folder: &Path, files: &[Arc<Source>], old_name: &str, moved: &Source) -> Result<String> {
    let built = files.iter().filter(|source| !is_script(source.as_str()));
    if let Some(name) = built.map(|source| package_name(source)).find(|name| !name.is_empty()) {
        return Ok(name.strip_suffix("_test").unwrap_or(name).to_owned());
    }
    if old_name == "main" && declared(moved).contains("main") {
        return Ok(old_name.to_owned());
    }
    let name = stem(folder).replace('-', "");
    if !is_name(&name) {
        fail!(EditRefused, "No Go package can be named after the folder {}", folder.display());
    }
    Ok(name)
}

impl Transfer<'_> {
    fn package(&self, side: Side) -> &Package {
        if side == Side::Old { &self.old } else { &self.new }
    }

    /// What a file does as its package loads is lost to the old package's importers, unless that package
    /// comes to import the new one.
    fn doubt_start_up(&self, moved: &Arc<Source>, siblings: &[Arc<Source>], findings: &mut Findings) {
        let is_test = |source: &Source| stem(&source.path).ends_with("_test");
        let needs_it = |source: &&Arc<Source>| {
            let mut uses = self.leaving.iter().flat_map(|name| source.in_code(name));
            uses.any(|word| !word.is_member_access() && is_package_level_use(word))
        };
        let built: Vec<_> = siblings.iter().filter(|source| !is_test(source)).collect();
        if is_test(moved) || built.is_empty() || built.iter().any(needs_it) {
            return;
        }
        let is_run = |blank: &Word| {
            let value = blank.after().strip_prefix('=').and_then(|rest| rest.lines().next());
            blank.follows(&["var"])
                && blank.bracket().is_none()
                && value.is_some_and(|code| code.contains('('))
        };
        let functions = moved.in_code("init").filter(|word| word.follows(&["func"]));
        for name in functions.chain(moved.in_code("_").filter(is_run)) {
            findings.add(moved, name.range(), Verdict::Unclear);
        }
        let specs = imports::read(moved);
        for spec in
            specs.iter().filter(|spec| spec.alias == Some("_") && !["embed", "unsafe"].contains(&spec.path))
        {
            findings.add(moved, spec.range.start..spec.range.start + "_".len(), Verdict::Unclear);
        }
    }

    /// For a file that is in one package `before` the move, and in one `after` it.
    fn update(&self, source: &Arc<Source>, before: Side, after: Side, findings: &mut Findings) {
        let specs = imports::read(source);
        let spec_of = |side| specs.iter().find(|spec: &&Spec| spec.path == self.package(side).path);
        let qualifier = |side| spec_of(side).and_then(|spec| spec.alias).unwrap_or(&self.package(side).name);
        let is_qualifier = |word: Word, side| {
            spec_of(side).is_some() && word.as_str() == qualifier(side) && word.after().starts_with('.')
        };
        let home_of = |name| if self.leaving.contains(name) { Side::New } else { Side::Old };

        // Each use: its qualifier, which may be empty, and the package that it will be in.
        let mut uses = Vec::new();
        let mut has_changed = before != after;
        for word in source.words_in_code(0..source.as_str().len()) {
            let name = word.as_str();
            if word.is_member_access() || imports::is_in_header(source, word.start) {
                continue;
            }
            if let Some(side) = [Side::Old, Side::New].into_iter().find(|side| is_qualifier(word, *side)) {
                let Some(member) = source.word(word.start, name.len() + 1).next_word() else { continue };
                let home = if side == Side::Old { home_of(member.as_str()) } else { side };
                has_changed |= home != side;
                uses.push((word.start..member.start, home));
            } else if before == Side::Old
                && (self.leaving.contains(name) || self.staying.contains(name))
                && home_of(name) != after
                && is_package_level_use(word)
            {
                has_changed = true;
                uses.push((word.start..word.start, home_of(name)));
            }
        }
        if !has_changed {
            return;
        }

        let mut changes = Changes::default();
        for side in [Side::New, Side::Old] {
            let is_needed = side != after && uses.iter().any(|(_, home)| *home == side);
            let mut name = qualifier(side).to_owned();
            match spec_of(side) {
                Some(spec) if !is_needed && spec.alias != Some("_") => {
                    changes.replaced.push((spec.range.start, String::new()))
                }
                None if is_needed => {
                    let is_taken = |word: Word| {
                        let is_leaving = uses.iter().any(|(range, _)| range.start == word.start)
                            && uses.iter().all(|(_, home)| *home == side);
                        !word.is_member_access() && !imports::is_in_header(source, word.start) && !is_leaving
                    };
                    let needs_alias = source.in_code(&name).any(is_taken);
                    if needs_alias {
                        name.push_str("pkg");
                    }
                    let alias = if needs_alias { Some(name.as_str()) } else { None };
                    changes.added.push(imports::spell(alias, &self.package(side).path));
                }
                _ => {}
            }
            for (range, _) in uses.iter().filter(|(_, home)| *home == side) {
                let new = if side == after { String::new() } else { format!("{name}.") };
                findings.replace(source, range.clone(), new);
            }
        }
        changes.apply(source, &specs, findings);
    }
}

/// Whether a name that the package declares means that here, and not a field, a method or a local namesake.
/// A mistake either way does not compile, so the trial finds it.
fn is_package_level_use(word: Word) -> bool {
    let (source, line) = (word.source, word.line());
    let pair = source.brackets_around(word.start).next();
    let begins_line = line.starts_with(word.as_str())
        && source.as_str()[source.line_start(word.start)..word.start].trim().is_empty();
    let rest_of_line =
        source.as_str()[word.end..source.line_end(word.end)].split("//").next().unwrap_or("").trim();
    let is_in_type =
        pair.as_ref().is_some_and(|pair| source.word(pair.start, 0).follows(&["struct", "interface"]));
    let is_embedded = rest_of_line.is_empty()
        || rest_of_line.starts_with(['`', '[', '|']) && !rest_of_line.starts_with("[]");
    let is_member = is_in_type && (begins_line || word.before().ends_with(['{', ','])) && !is_embedded;
    let is_method = line.starts_with("func (")
        && pair.is_none()
        && word.before().ends_with(')')
        && rest_of_line.starts_with('(');
    let is_map = pair.as_ref().is_some_and(|pair| source.word(pair.start, 0).line().contains("map["));
    let is_key = rest_of_line.starts_with(':')
        && word.before().ends_with(['{', ','])
        && !line.starts_with("case ")
        && !is_map;
    !is_member && !is_method && !is_key && !is_shadowed(word)
}

/// Whether the function around it declares the name, as a variable or a parameter.
fn is_shadowed(word: Word) -> bool {
    let source = word.source;
    let Some(outermost) = source.brackets_around(word.start).last() else { return false };
    let start = source.line_start(outermost.start);
    let declares = |other: Word| {
        let after = &source.as_str()[other.end..source.line_end(other.end)];
        let list = after.trim_start_matches(|next: char| next.is_alphanumeric() || "_, ".contains(next));
        let is_parameter = other.bracket().is_some_and(|(bracket, _)| bracket == '(')
            && other.before().ends_with(['(', ','])
            && after.strip_prefix(' ').is_some_and(|rest| {
                rest.starts_with(char::is_alphabetic)
                    || rest.starts_with(['[', '.'])
                    || (rest.starts_with('*') && !rest.starts_with("* "))
            });
        list.starts_with(":=") || other.follows(&["var", "const"]) || is_parameter
    };
    source.in_code(word.as_str()).filter(|other| (start..=word.start).contains(&other.start)).any(declares)
}
