//! Python's import statements, and the files that they may load.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::dialect::syntax::{Import, Modules, Source};
use crate::workspace::Workspace;
use crate::workspace::words::{is_word_char, offset_in};

pub fn read(source: &Source) -> Vec<Import> {
    let text = source.as_str();
    let mut imports = Vec::new();
    for keyword in source.in_code("import") {
        let end = statement_end(source, keyword.end);
        let before = text[..keyword.start].trim_end_matches(is_gap);
        let is_in_module = |next| is_word_char(next) || next == '.';
        let ahead = before.trim_end_matches(is_in_module);
        let module = ahead.len()..before.len();
        if let Some(start) = ahead.trim_end_matches(is_gap).strip_suffix("from").map(str::len)
            && !text[module.end..keyword.start].replace("\\\r\n", "").replace("\\\n", "").contains('\n')
        {
            let is_star = keyword.after().starts_with('*');
            imports.push(Import { statement: start..end, module, names: keyword.end..end, is_star });
            continue;
        }
        for module in first_words(source, keyword.end..end) {
            imports.push(Import { statement: keyword.start..end, module, names: end..end, is_star: false });
        }
    }
    imports
}

fn is_gap(next: char) -> bool {
    next.is_whitespace() || next == '\\'
}

fn statement_end(source: &Source, mut at: usize) -> usize {
    let bytes = source.as_str().as_bytes();
    while let Some(byte) = bytes.get(at) {
        at = match byte {
            b'\n' | b'\r' | b';' | b'#' => break,
            b'(' => source.closing(at).unwrap_or(at) + 1,
            b'\\' if bytes[at + 1..].starts_with(b"\r\n") => at + 3,
            b'\\' => at + 2,
            _ => at + 1,
        };
    }
    source.as_str().floor_char_boundary(at)
}

/// The dotted name with which each item of a list begins: `a.b` and `d` in `a.b as c, d`.
fn first_words(source: &Source, list: Range<usize>) -> Vec<Range<usize>> {
    let text = source.as_str();
    let mut found = Vec::new();
    let mut is_first = true;
    for part in text[list].split_inclusive(|next| !is_word_char(next) && next != '.') {
        let start = offset_in(text, part);
        if source.prose_at(start).is_some() {
            continue;
        }
        let word = part.trim_end_matches(|next| !is_word_char(next));
        if is_first && !word.is_empty() {
            found.push(start..start + word.len());
            is_first = false;
        }
        is_first |= part.ends_with(',');
    }
    found
}

/// What is taken from a package may be a module itself.
pub fn modules_of(source: &Source, import: &Import) -> Vec<String> {
    let text = source.as_str();
    let module = &text[import.module.clone()];
    let dot = if module.ends_with('.') { "" } else { "." };
    let mut modules = vec![module.to_owned()];
    for name in first_words(source, import.names.clone()) {
        modules.push(format!("{module}{dot}{}", &text[name]));
    }
    if import.names.is_empty() {
        // `import a.b` binds `a`.
        modules.extend(module.match_indices('.').map(|(at, _)| module[..at].to_owned()));
    }
    modules
}

/// Any folder that is not a package may be on the search path.
pub struct SearchPath {
    root: PathBuf,
    packages: HashSet<PathBuf>,
}

impl SearchPath {
    pub fn of(workspace: &Workspace) -> SearchPath {
        let markers = workspace.sources(|path| path.file_stem().is_some_and(|stem| stem == "__init__"));
        let packages = markers.iter().filter_map(|marker| marker.parent()).map(Path::to_owned).collect();
        SearchPath { root: workspace.root.clone(), packages }
    }
}

impl Modules for SearchPath {
    fn keys_of(&self, file: &Path) -> Vec<PathBuf> {
        let mut module = file.with_extension("");
        if module.ends_with("__init__") {
            module.pop();
        }
        let mut keys = vec![module.clone()];
        for folder in module.ancestors().skip(1) {
            if !self.packages.contains(folder) || folder == self.root {
                keys.extend(module.strip_prefix(folder).ok().map(Path::to_owned));
            }
            if !folder.starts_with(&self.root) {
                break;
            }
        }
        keys
    }

    fn resolve(&self, importer: &Path, module: &str) -> Vec<PathBuf> {
        let name = module.trim_start_matches('.');
        let path = PathBuf::from(name.replace('.', "/"));
        let mut above = importer.ancestors();
        match module.len() - name.len() {
            // A script's own folder is searched too, and checkers try those above it.
            0 => {
                let folders = above.skip(1).take_while(|folder| folder.starts_with(&self.root));
                folders.map(|folder| folder.join(&path)).chain([path.clone()]).collect()
            }
            dots => above.nth(dots).map(|package| package.join(path)).into_iter().collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_import_gives_its_modules() {
        let text = "import a.b as c, d  # import no\nfrom . import (e,  # f, g\n  h as i)\nx = 'import no'\n\
            if x: from ..j.k \\\n  import *\nyield from y\nimport z";
        let source = Source::example("a.py", text);
        let modules: Vec<_> =
            read(&source).iter().map(|import| modules_of(&source, import).join(" ")).collect();
        assert_eq!(modules, ["a.b a", "d", ". .e .h", "..j.k", "z"]);
    }

    #[test]
    fn a_module_inside_a_package_is_not_found_by_its_last_name() {
        let search = SearchPath { root: "/w".into(), packages: ["/w/src/shop".into()].into() };
        let leads_there = |importer: &str, module| {
            let keys = search.keys_of(Path::new("/w/src/shop/json.py"));
            search.resolve(Path::new(importer), module).iter().any(|key| keys.contains(key))
        };
        assert!(leads_there("/w/tests/a.py", "shop.json"));
        assert!(leads_there("/w/src/shop/inner/a.py", "..json"));
        assert!(!leads_there("/w/tests/a.py", "json"));
    }
}
