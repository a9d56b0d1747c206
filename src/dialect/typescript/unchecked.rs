//! Imports in plain JavaScript that would fail when it runs. Without `checkJs`, no server reports them.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::imports;
use crate::client::answer::{Diagnostic, Location, Severity};
use crate::config::catalogue::CATALOGUE;
use crate::dialect::syntax::{Import, Source, Word};
use crate::error::Result;
use crate::workspace::paths;
use crate::workspace::text::Text;
use crate::workspace::words::{is_mentioned, is_word_char, offset_in};

const EXTENSIONS: [&str; 4] = ["js", "mjs", "cjs", "jsx"];

pub fn is_plain_script(file: &Path) -> bool {
    file.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known))
}

/// Relative imports of a file that is missing, or of a name that a module lacks. `definitions` gives
/// those at each offset of the source, and `text_of` gives a file's text.
pub fn broken_imports(
    source: &Source,
    definitions: impl Fn(&[usize]) -> Result<Vec<Vec<Location>>>,
    text_of: impl Fn(&Path) -> Option<Arc<Text>>,
) -> Result<Vec<Diagnostic>> {
    let mut broken = Vec::new();
    for import in imports::read(source) {
        let module = source.word(import.module.start, import.module.len());
        if !module.as_str().starts_with('.') || module.as_str().contains(['$', '?']) {
            continue;
        }
        let Taken { names, default } = taken(source, &import);
        let offsets: Vec<_> = [module].iter().chain(&names).map(|word| word.start).collect();
        let elsewhere = |found: Vec<Location>| found.into_iter().find(|at| at.path != source.path);
        let mut targets = definitions(&offsets)?.into_iter().map(elsewhere);
        let Some(target) = targets.next().flatten() else {
            if is_missing(&source.path, module.as_str()) {
                broken.push(error(
                    module,
                    "missing-module",
                    format!("Cannot find module '{}'.", module.as_str()),
                ));
            }
            continue;
        };
        let Some(text) = text_of(&target.path) else { continue };
        let exporter = Source::new(target.path.clone(), text);
        if !lists_its_exports(&exporter) {
            continue;
        }
        let lacks = |name: &str| format!("Module '{}' has no exported member '{name}'.", module.as_str());
        // A server does not follow every way to export from CommonJS, so there the name itself must be gone.
        let is_common = import.names.is_empty() || exporter.in_code("exports").next().is_some();
        for (name, target) in names.iter().zip(targets) {
            if target.is_none() && !(is_common && is_mentioned(exporter.as_str(), name.as_str())) {
                broken.push(error(*name, "missing-export", lacks(name.as_str())));
            }
        }
        if let Some(name) = default
            && !is_common
            && is_plain_script(&exporter.path)
            && !is_mentioned(exporter.as_str(), "default")
        {
            broken.push(error(name, "missing-export", lacks("default")));
        }
    }
    Ok(broken)
}

/// What a source takes from a module.
#[derive(Default)]
struct Taken<'a> {
    /// `a` and `b` in `import { a, b as c }` and `const { a, b: c } = require`, and `a` in a call `m.a()`
    /// where `m` is the whole module.
    names: Vec<Word<'a>>,
    /// `x` in `import x from`.
    default: Option<Word<'a>>,
}

fn taken<'a>(source: &'a Source, import: &Import) -> Taken<'a> {
    let is_required = import.names.is_empty();
    let Some(binding) = (if is_required { required_as(source, import) } else { Some(import.names.clone()) })
    else {
        return Taken::default();
    };
    let mut taken = Taken::default();
    for word in source.words_in_code(binding.clone()).filter(|word| !word.after().starts_with('$')) {
        let depth = source.brackets_around(word.start).take_while(|pair| pair.start >= binding.start).count();
        // One with a default value may be absent.
        let is_item = word.before().ends_with(['{', ',']) && !word.after().starts_with('=');
        match depth {
            1 if is_item => taken.names.push(word),
            0 if word.before().ends_with('$') => {}
            0 if is_required || word.follows(&["as"]) => taken.names.extend(called_members(word)),
            0 if word.follows(&["import"]) => taken.default = Some(word),
            _ => {}
        }
    }
    taken
}

/// The name or the pattern in `const ... = require("m")`, if nothing is done to the module before that.
fn required_as(source: &Source, import: &Import) -> Option<Range<usize>> {
    let text = source.as_str();
    let call = text.get(..import.module.start - 1)?.trim_end().strip_suffix("require(")?;
    let after = text.get(import.module.end + 1..)?.trim_start().strip_prefix(')')?;
    if after.trim_start().starts_with(['.', '(', '[', '?']) {
        return None;
    }
    let end = call.trim_end().strip_suffix('=')?.trim_end().len();
    let start = if text[..end].ends_with('}') {
        source.brackets_around(end - 1).next()?.start
    } else {
        text[..end].trim_end_matches(is_word_char).len()
    };
    if source.word(start, 0).follows(&["const", "let", "var"]) { Some(start..end) } else { None }
}

/// `a` in each `m.a(`, unless `m` is used whole somewhere, and so may be changed or declared again.
fn called_members(module: Word<'_>) -> Vec<Word<'_>> {
    let source = module.source;
    let mut members = Vec::new();
    for word in source.in_code(module.as_str()) {
        if word.start == module.start || word.is_member_access() || word.before().ends_with('$') {
            continue;
        }
        let Some(rest) = word.after().strip_prefix('.') else { return Vec::new() };
        members.extend(source.word(offset_in(source.as_str(), rest), 0).next_word());
    }
    // One that is also tested for, or assigned, may be absent.
    let (mut calls, others): (Vec<_>, Vec<_>) =
        members.into_iter().partition(|word| word.after().starts_with('('));
    calls.retain(|call| !others.iter().any(|other| other.as_str() == call.as_str()));
    calls
}

/// Whether each export is spelled out, and none comes from a package or from a value that code computes.
fn lists_its_exports(module: &Source) -> bool {
    let passes_on_a_package =
        |import: &Import| import.is_star && !module.as_str()[import.module.clone()].starts_with('.');
    module.in_code("exports").all(names_exports) && !imports::read(module).iter().any(passes_on_a_package)
}

/// For `exports.a`, and for `exports = { a, b }` with no spread, computed key or prototype.
fn names_exports(exports: Word) -> bool {
    let (source, text) = (exports.source, exports.source.as_str());
    let Some(value) = exports.after().strip_prefix('=').map(str::trim_start) else {
        return exports.after().starts_with('.');
    };
    let open = offset_in(text, value);
    let (true, Some(close)) = (value.starts_with('{'), source.closing(open)) else { return false };
    let is_key = |at: usize| {
        source.code_before(at).ends_with(['{', ','])
            && source.brackets_around(at).next().is_some_and(|pair| pair.start == open)
    };
    let mut marks =
        ["...", "[", "__proto__"].into_iter().flat_map(|mark| text[open..close].match_indices(mark));
    !marks.any(|(at, _)| is_key(open + at))
}

/// Whether a relative import leads to nothing, or to a file such as a style sheet.
pub fn loads_no_code(importer: &Path, module: &str) -> bool {
    let path = importer.with_file_name(module);
    let is_asset = path.is_file() && CATALOGUE.family_of(&path) != CATALOGUE.family_of(importer);
    module.starts_with('.') && (is_asset || is_missing(importer, module))
}

/// Whether no file or folder could be meant, whatever extension a bundler adds or exchanges.
fn is_missing(importer: &Path, module: &str) -> bool {
    let path = paths::normalized(&importer.with_file_name(module));
    let wanted = if is_plain_script(&path) { path.file_stem() } else { path.file_name() };
    let (Some(folder), Some(wanted)) = (path.parent(), wanted) else { return false };
    let mut entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    !entries.any(|entry| entry.file_name() == Some(wanted) || entry.file_stem() == Some(wanted))
}

fn error(at: Word, code: &str, message: String) -> Diagnostic {
    Diagnostic {
        at: at.location(),
        severity: Severity::Error,
        message,
        code: code.into(),
        source: "lspipe".to_owned(),
        related: Vec::new(),
        original: None,
        suggestions: Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_must_exist_are_taken() {
        let cases = [
            ("import x, { a, b as c } from './m';", "a b x"),
            ("import * as m from './m'; m.a(); m.b; if (m.c) m.c(); o.m.d();", "a"),
            ("const {\n a, b: c, d = 1, e: { f }, ...g } = require('./m');", "a b e"),
            ("const m = require('./m'); m.a();", "a"),
            ("const m = require('./m'); m.a(); [].map(m => m.b());", ""),
            ("const { a } = require('./m').inner, { b } = require('./m')();", ""),
            ("o.m = require('./m'); m.a(); require('./é", ""),
        ];
        for (text, expected) in cases {
            let source = Source::example("a.js", text);
            let all = imports::read(&source).into_iter().map(|import| taken(&source, &import));
            let words = all.flat_map(|taken| taken.names.into_iter().chain(taken.default));
            assert_eq!(words.map(|word| word.as_str()).collect::<Vec<_>>().join(" "), expected, "{text}");
        }
    }

    #[test]
    fn exports_that_code_computes_are_not_listed() {
        let lists = |text: &&str| lists_its_exports(&Source::example("a.js", text));
        assert!(["exports.a = 1", "module.exports = { a: [1], b() { f(...c) } }"].iter().all(lists));
        let computed = [
            "module.exports = f",
            "module.exports = { a, ...b }",
            "module.exports = { [a]: 1 }",
            "exports[a] = 1",
            "Object.assign(exports, a)",
        ];
        assert!(!computed.iter().any(lists));
    }
}
