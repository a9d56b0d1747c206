//! Imports in plain JavaScript that would fail when it runs. Without `checkJs`, no server reports them.

use std::path::Path;
use std::sync::Arc;

use super::imports;
use crate::client::answer::{Diagnostic, Location, Severity};
use crate::dialect::syntax::{Import, Source, Word};
use crate::error::Result;
use crate::workspace::paths;
use crate::workspace::text::Text;
use crate::workspace::words::{offset_in, words};

const EXTENSIONS: [&str; 4] = ["js", "mjs", "cjs", "jsx"];

pub fn is_plain_script(file: &Path) -> bool {
    file.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known))
}

/// Relative imports of a file that is missing, or of a name that an ES module lacks. `definitions` gives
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
        let names = named_imports(source, &import);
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
        if text_of(&target.path)
            .is_none_or(|text| !lists_its_exports(&Source::new(target.path.clone(), text)))
        {
            continue;
        }
        for (name, _) in names.iter().zip(targets).filter(|(_, target)| target.is_none()) {
            let message = format!("Module '{}' has no exported member '{}'.", module.as_str(), name.as_str());
            broken.push(error(*name, "missing-export", message));
        }
    }
    Ok(broken)
}

/// `a` and `b` in `import x, { a, b as c } from`.
fn named_imports<'a>(source: &'a Source, import: &Import) -> Vec<Word<'a>> {
    let text = source.as_str();
    let Some((_, list)) = text[import.names.clone()].split_once('{') else { return Vec::new() };
    let all = words(list).map(|name| source.word(offset_in(text, name), name.len()));
    let is_whole_item = |word: &Word| word.before().ends_with(['{', ',']) && !word.after().starts_with('$');
    all.filter(|word| word.prose().is_none() && is_whole_item(word)).collect()
}

/// CommonJS can export anything, and so can a module that passes on all of a package.
fn lists_its_exports(module: &Source) -> bool {
    let passes_on_a_package =
        |import: &Import| import.is_star && !module.as_str()[import.module.clone()].starts_with('.');
    module.in_code("exports").next().is_none() && !imports::read(module).iter().any(passes_on_a_package)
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
