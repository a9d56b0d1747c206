//! Module names outside code: in `mock.patch("a.b.c")`, in entry points, and in prose.

use std::sync::Arc;

use super::modules::{Modules, exists};
use crate::config::catalogue::CATALOGUE;
use crate::dialect::moving::{Findings, Verdict, stem};
use crate::dialect::syntax::{Source, Word};
use crate::workspace::lexer::Prose;
use crate::workspace::words::{is_mentioned, is_word_char, mentions};

/// Functions that import what a string names.
const IMPORTERS: &str =
    "patch import_module __import__ importorskip find_spec import_string run_module setattr delattr include";

/// Functions that import a module whose name may be put together.
const LOADERS: [&str; 5] = ["import_module", "__import__", "find_spec", "import_string", "run_module"];

pub fn update(modules: &Modules, source: &Arc<Source>, findings: &mut Findings) {
    let (text, name) = (source.as_str(), stem(&modules.old));
    let is_python = CATALOGUE.family_of(&source.path) == Some("python");
    for at in mentions(text, &name) {
        let start = text[..at].trim_end_matches(|next| is_word_char(next) || next == '.').len();
        let word = source.word(start, at + name.len() - start);
        let (before, after) = (&text[..word.start], &text[word.end..]);
        let is_path = before.ends_with(['/', '-']) || after.starts_with(['/', '-']) || is_extension(after);
        if is_path || (is_python && word.prose().is_none()) {
            continue;
        }
        if let Some(verdict) = judge(modules, word, is_python) {
            findings.add(source, word.range(), verdict);
        }
    }
}

/// Names that a file completes while it runs and then imports, as `f"shop.plugins.{name}"` is.
pub fn doubt_computed(modules: &Modules, source: &Arc<Source>, findings: &mut Findings) {
    let (text, Some(package)) = (source.as_str(), modules.old.parent()) else { return };
    if !LOADERS.iter().any(|loader| source.in_code(loader).next().is_some()) {
        return;
    }
    for (dot, _) in text.match_indices('.') {
        let after = &text[dot + 1..];
        let joined = after.strip_prefix(['"', '\'']).is_some_and(|rest| rest.trim_start().starts_with('+'));
        let is_in_string = source.prose_at(dot).is_some_and(|region| region.kind == Prose::String);
        if !is_in_string || !(joined || after.starts_with('{') || after.starts_with("%s")) {
            continue;
        }
        let before = text[..dot].trim_end_matches(|next| is_word_char(next) || next == '.');
        let name = &text[before.len()..dot];
        let leads_there = if name.is_empty() {
            let is_own = before.ends_with(['"', '\'']) || before.ends_with("__}");
            let line = source.word(dot, 0).line();
            let is_imported = line.contains("__") || LOADERS.iter().any(|loader| line.contains(loader));
            is_own && is_imported && source.path.parent() == Some(package)
        } else {
            let root = modules.root_of(&source.path, name);
            root.is_some_and(|root| root.folder.join(name.replace('.', "/")) == package)
        };
        if leads_there && *source.path != *modules.relocation.from {
            findings.add(source, before.len()..dot + 1, Verdict::Unclear);
        }
    }
}

fn is_extension(after: &str) -> bool {
    [".py", ".pyi"]
        .iter()
        .any(|known| after.strip_prefix(known).is_some_and(|rest| !rest.starts_with(is_word_char)))
}

/// `word` is a dotted name up to the part that has the moved module's name.
fn judge(modules: &Modules, word: Word, is_python: bool) -> Option<Verdict> {
    let (source, written) = (word.source, word.as_str());
    let (before, after) = (&source.as_str()[..word.start], &source.as_str()[word.end..]);
    let moved = modules.destination(&modules.old);
    let tail = after.trim_start_matches(|next| is_word_char(next) || next == '.' || next == ':');
    let is_whole = before.ends_with(['"', '\'']) && tail.starts_with(['"', '\'']);
    let name = written.trim_start_matches('.');
    if name != written {
        return if is_python && is_whole { judge_relative(modules, word) } else { None };
    }
    if is_python && is_whole && is_listed_submodule(modules, word) {
        return Some(Verdict::MayBecome(stem(&moved)));
    }
    let is_example = is_python && word.line().starts_with(">>> from ");
    if is_example && is_taken_from_its_package(modules, word) {
        return Some(Verdict::Unclear);
    }
    let root = modules.root_of(&source.path, name)?;
    if root.folder.join(name.replace('.', "/")) != modules.old {
        return None;
    }
    let new = modules.absolute(&moved, Some(&root.folder)).ok()?;
    let member =
        after.strip_prefix(['.', ':']).and_then(|rest| rest.split(|next| !is_word_char(next)).next());
    let has_member = member.is_some_and(|member| !member.is_empty() && holds(modules, member));
    let is_imported = before.ends_with("-m ") || (is_whole && is_given_to_importer(word));
    let is_distinct = written.contains('.') || has_member || is_imported;
    let is_settings = !is_python
        && (CATALOGUE.is_markup(&source.path)
            || matches!(CATALOGUE.family_of(&source.path), None | Some("bash")));
    let is_remark =
        word.prose().is_some_and(|region| region.kind == Prose::Comment) || word.line().starts_with('#');
    let is_statement =
        before.ends_with("import ") || (before.ends_with("from ") && word.line().contains(" import "));

    if source.is_document() || is_remark || !(is_python || is_settings) {
        return if is_distinct || is_statement { Some(Verdict::Prose) } else { None };
    }
    if is_distinct && (is_whole || is_settings) {
        // A key such as `user.name` looks like a member of a module at the top.
        let is_submodule = has_member && member.is_some_and(|member| exists(&modules.old.join(member)));
        let is_plain = written.contains('.') || is_imported || is_submodule || after.starts_with(':');
        return Some(if is_plain { root.verdict(new) } else { Verdict::MayBecome(new) });
    }
    if is_example && before.ends_with(">>> from ") {
        return Some(root.verdict(new));
    }
    // A package's bare name may be in a list of applications or plugins, and a longer string may be run.
    let may_be_listed = is_python && is_whole && modules.old.is_dir() && tail == after;
    if may_be_listed || is_imported || is_statement || (is_distinct && word.line().starts_with(">>>")) {
        return Some(Verdict::MayBecome(new));
    }
    if is_distinct { Some(Verdict::Prose) } else { None }
}

/// Whether the word's line imports it from the package of the module that moves.
fn is_taken_from_its_package(modules: &Modules, word: Word) -> bool {
    let source = word.source;
    let before = &source.as_str()[source.line_start(word.start)..word.start];
    let Some((package, _)) = before.split_once("from ").and_then(|(_, rest)| rest.split_once(" import "))
    else {
        return false;
    };
    let root = modules.root_of(&source.path, package);
    root.is_some_and(|root| root.folder.join(package.replace('.', "/")).join(word.as_str()) == modules.old)
}

fn is_given_to_importer(word: Word) -> bool {
    let callee = word.bracket().and_then(|(_, callee)| callee);
    callee.is_some_and(|callee| IMPORTERS.split_whitespace().any(|known| known == callee.as_str()))
}

/// A name that begins with dots starts from its file's package, or from one that an importer is given too.
fn judge_relative(modules: &Modules, word: Word) -> Option<Verdict> {
    let (file, name) = (&word.source.path, word.as_str().trim_start_matches('.'));
    let (dots, inner) = (word.as_str().len() - name.len(), name.replace('.', "/"));
    let folder = if file.ancestors().nth(dots)?.join(&inner) == modules.old {
        modules.relocation.folder_after(file)
    } else if dots == 1 && is_given_to_importer(word) && modules.old.ends_with(&inner) {
        modules.old.ancestors().nth(name.split('.').count())?.to_owned()
    } else {
        return None;
    };
    Some(Verdict::MayBecome(modules.relative(&modules.destination(&modules.old), &folder).ok()?))
}

/// Whether the moved module has a submodule of this name, or mentions it.
fn holds(modules: &Modules, member: &str) -> bool {
    let files = [modules.old.with_extension("py"), modules.old.join("__init__.py")];
    exists(&modules.old.join(member))
        || files
            .iter()
            .filter_map(|file| modules.relocation.read(file))
            .any(|own| is_mentioned(own.as_str(), member))
}

/// Whether its package names it in `__all__` without importing it, so that only a star loads it.
fn is_listed_submodule(modules: &Modules, word: Word) -> bool {
    let source = word.source;
    let is_in_list = source
        .brackets_around(word.start)
        .any(|pair| source.word(pair.start, 0).line().starts_with("__all__"));
    is_in_list
        && source.path.with_file_name(word.as_str()) == modules.old
        && source.in_code(word.as_str()).next().is_none()
}
