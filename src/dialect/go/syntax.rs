//! How Go is written.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::examples;
use crate::client::answer::Symbol;
use crate::dialect::syntax::{Declaration, Import, Lookup, Meeting, Modules, Scope, Source, Syntax, Word};
use crate::workspace::lexer::Prose;
use crate::workspace::words::is_mentioned;
use crate::workspace::{Workspace, search};

const KEYWORDS: &str = "break case chan const continue default defer else fallthrough for func go goto if \
    import interface map package range return select struct switch type var";

pub struct Go;

/// Whether a file belongs to no build, and is only run by its name.
pub fn is_script(text: &str) -> bool {
    ["//go:build ignore", "// +build ignore"].iter().any(|line| is_mentioned(text, line))
}

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// The name after `package`.
pub fn clause(source: &Source) -> Option<Word<'_>> {
    source.in_code("package").next()?.next_word()
}

/// The path that a `go.mod` declares.
pub fn module_path(manifest: &str) -> Option<&str> {
    let declared = manifest.lines().find_map(|line| line.trim_start().strip_prefix("module"))?;
    Some(declared.split_whitespace().next()?.trim_matches('"'))
}

/// Templates reach only exported fields and methods.
fn suits_templates(own: &Declaration) -> bool {
    own.scope == Scope::Member && is_exported(own.name())
}

/// Whether it is a method of an interface that has no name, or is declared in a function.
/// gopls gives neither as related to the methods that implement it.
fn is_in_hidden_interface(word: Word) -> bool {
    let mut around = word.source.brackets_around(word.start).map(|pair| word.source.word(pair.start, 0));
    let Some(brace) = around.next().filter(|brace| brace.follows(&["interface"])) else { return false };
    let is_in_type_group = |outer: Word| outer.follows(&["type"]) && outer.line().starts_with("type");
    match (around.next(), around.next()) {
        (None, _) => !brace.line().starts_with("type "),
        (Some(outer), None) => !is_in_type_group(outer),
        (Some(_), Some(_)) => true,
    }
}

impl Syntax for Go {
    fn lookup(&self) -> Lookup {
        Lookup::ByFunctions(&["MethodByName", "FieldByName"])
    }

    fn companions(&self, own: &Declaration, workspace: &Workspace) -> Vec<(Arc<Source>, Range<usize>)> {
        examples::naming(own, workspace)
    }

    fn implements_implicitly(&self) -> bool {
        true
    }

    /// An assertion to an interface fails silently.
    fn unchecked_match(&self, own: &Declaration, declared: Word) -> Option<Meeting> {
        let fills =
            |method, wanted| examples::receiver_of(method).is_some() && is_in_hidden_interface(wanted);
        let is_match = fills(own.word(), declared) || fills(declared, own.word());
        if is_match { Some(Meeting::InCommonUser) } else { None }
    }

    fn read_imports(&self, source: &Source) -> Vec<Import> {
        let mut imports = Vec::new();
        for keyword in source.in_code("import") {
            let next = source.as_str().len() - keyword.after().len();
            let end = source.closing(next).unwrap_or_else(|| source.line_end(next));
            let regions = &source.regions().0;
            let following = &regions[regions.partition_point(|region| region.range.start < next)..];
            let inside = following.iter().take_while(|region| region.range.end <= end);
            for path in inside.filter(|region| region.kind == Prose::String).map(|region| &region.range) {
                imports.push(Import {
                    statement: source.line_start(path.start)..path.end,
                    module: path.start + 1..path.end - 1,
                    names: path.start..path.start,
                    is_star: source.code_before(path.start).ends_with('.'),
                });
            }
        }
        imports
    }

    fn modules(&self, workspace: &Workspace) -> Option<Box<dyn Modules>> {
        let manifests = workspace.sources(|path| path.ends_with("go.mod"));
        Some(Box::new(Packages(search::scan(&manifests, |path, text| {
            Some((path.parent()?.to_owned(), module_path(text.as_str())?.into()))
        }))))
    }

    /// The go command passes over `testdata`, and names that begin with `_` or a dot.
    fn is_never_built(&self, path: &Path) -> bool {
        path.iter().any(|name: &OsStr| name == "testdata" || name.to_string_lossy().starts_with(['_', '.']))
    }

    fn may_relate_members(&self, word: Word) -> bool {
        let around = word.source.brackets_around(word.start).next();
        around.is_some_and(|pair| word.source.word(pair.start, 0).follows(&["interface"]))
    }

    /// Of the methods, only an interface's are named without a receiver.
    fn may_be_implemented(&self, symbol: &Symbol) -> bool {
        symbol.is_type() || (symbol.kind == "method" && !symbol.name.starts_with('('))
    }

    fn scope_inside(&self, word: Word, body: Range<usize>) -> Scope {
        let Some(pair) = word.source.brackets_around(word.start).next() else { return Scope::Unknown };
        if word.source.word(pair.start, 0).follows(&["struct", "interface"]) {
            return Scope::Member;
        }
        Scope::Local(body)
    }

    fn cannot_mean(&self, own: &Declaration, word: Word) -> bool {
        let is_private = matches!(own.scope, Scope::Member | Scope::TopLevel) && !is_exported(own.name());
        let is_package = own.word().follows(&["package"]);
        own.is_hidden_from(word)
            || (is_private
                && !is_package
                && word.prose().is_none()
                && word.source.path.parent() != own.source.path.parent())
    }

    fn is_plainly_other(&self, _: &[Declaration], word: Word, _: &Workspace) -> bool {
        word.follows(&["package", "goto", "break", "continue"])
    }

    fn is_live_prose(&self, own: &Declaration, word: Word) -> bool {
        let Some(region) = word.prose() else { return false };
        let before = &word.source.as_str()[region.range.start..word.start];
        match region.kind {
            Prose::Comment => before.starts_with("//go:linkname ") || before == "//export ",
            Prose::String => {
                let callee = word.bracket().and_then(|(_, callee)| callee);
                let is_reflected = callee.is_some_and(|callee| callee.as_str().ends_with("ByName"));
                let is_in_template = before.ends_with('.') && before.rfind("{{") > before.rfind("}}");
                suits_templates(own) && (is_reflected || is_in_template)
            }
        }
    }

    fn live_parts(&self, own: &Declaration, foreign: &Source, _: &Workspace) -> Vec<Range<usize>> {
        if foreign.has_extension(&["s"]) && foreign.path.parent() == own.source.path.parent() {
            return foreign.between("·", "(");
        }
        if own.scope == Scope::TopLevel && !own.is_callable() && !foreign.is_document() {
            // The linker sets a variable that is named in `-X main.version=1`.
            let assignment = format!(".{}=", own.name());
            let found = foreign.as_str().match_indices(&assignment).map(|(at, _)| at..at + assignment.len());
            return found.filter(|part| foreign.word(part.start, 0).line().contains("-X")).collect();
        }
        if suits_templates(own) && !foreign.has_extension(&["md"]) {
            let mut actions = foreign.between("{{", "}}");
            actions.retain(|action| foreign.as_str()[action.clone()].contains(&format!(".{}", own.name())));
            return actions;
        }
        Vec::new()
    }

    fn qualifier<'a>(&self, word: Word<'a>) -> Option<Word<'a>> {
        word.qualifier(".")
    }

    /// The standard library looks for these methods in any value that it is given.
    fn is_fixed_name(&self, own: &Declaration) -> bool {
        let fixed = match own.scope {
            Scope::Member => {
                "String GoString Format Error Unwrap Is As \
                 MarshalJSON UnmarshalJSON MarshalText UnmarshalText"
            }
            _ => "init main",
        };
        own.is_callable() && fixed.split(' ').any(|name| name == own.name())
    }

    fn may_be_turned_off(&self, word: Word) -> bool {
        !KEYWORDS.split_whitespace().any(|keyword| keyword == word.as_str())
    }

    /// Each platform may have its own file with one function.
    fn may_hold_twins(&self, own: &Path, other: &Path) -> bool {
        own != other && own.parent() == other.parent()
    }

    fn are_twins(&self, own: &Declaration, other: &Declaration) -> bool {
        let [own_package, other_package] = [own, other].map(|each| Some(clause(&each.source)?.as_str()));
        own.is_named_like(other)
            && own.name() != "init"
            && own_package == other_package
            && !is_script(own.source.as_str())
            && !is_script(other.source.as_str())
    }

    fn reaches_beyond_mentions(&self, own: &Declaration, _: &Workspace) -> bool {
        matches!(own.scope, Scope::Member | Scope::Unknown)
    }
}

/// Each module's folder and path.
struct Packages(Vec<(PathBuf, PathBuf)>);

impl Modules for Packages {
    fn keys_of(&self, file: &Path) -> Vec<PathBuf> {
        let folder = file.parent().unwrap_or(file);
        let import_paths =
            self.0.iter().filter_map(|(root, module)| Some(module.join(folder.strip_prefix(root).ok()?)));
        import_paths.chain([folder.to_owned()]).collect()
    }

    fn resolve(&self, _: &Path, module: &str) -> Vec<PathBuf> {
        vec![module.into()]
    }

    fn implied(&self, importer: &Path) -> Option<PathBuf> {
        importer.parent().map(Path::to_owned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_read_singly_and_in_groups() {
        let text = "package a\nimport \"x\"\nimport (\n\tb \"y/z\" // \"no\"\n\t. \"w\"\n)\nvar s = \"no\"";
        let imports = Go.read_imports(&Source::example("a.go", text));
        let found: Vec<_> = imports.iter().map(|each| (&text[each.module.clone()], each.is_star)).collect();
        assert_eq!(found, [("x", false), ("y/z", false), ("w", true)]);
    }
}
