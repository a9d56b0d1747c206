//! Telling imports, also in the languages whose imports `Syntax` does not read.

use std::path::{Path, PathBuf};

use crate::dialect::registry::syntax_of;
use crate::dialect::rust::crate_name;
use crate::dialect::syntax::Word;

/// The words by which code can name a file's module.
pub struct ModuleNames {
    /// Each word, and the folder below which it may mean that.
    pub words: Vec<(String, PathBuf)>,
    /// Whether the language has no other way to name it.
    pub are_all: bool,
}

impl ModuleNames {
    pub fn of(file: &Path) -> ModuleNames {
        let anywhere = |name: String| (name, PathBuf::new());
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if file.extension().is_none_or(|extension| extension != "rs") {
            return ModuleNames { words: vec![anywhere(stem)], are_all: false };
        }
        let folder = file.parent().unwrap_or(file);
        let below = |word: &str, folder: &Path| (word.to_owned(), folder.to_owned());
        let words = match stem.as_str() {
            "lib" | "main" => {
                let inside = [below("crate", folder), below("super", folder)];
                inside.into_iter().chain(crate_name(folder).map(anywhere)).collect()
            }
            "mod" => {
                let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
                vec![anywhere(name), below("super", folder)]
            }
            _ => vec![anywhere(stem), below("super", &file.with_extension(""))],
        };
        ModuleNames { words, are_all: true }
    }
}

/// Whether a word stands in a statement that only brings in names, or passes them on.
pub fn is_in_import(word: Word) -> bool {
    let source = word.source;
    let syntax = syntax_of(&source.path);
    if syntax.imports(source).iter().any(|import| import.statement.contains(&word.start)) {
        return true;
    }
    let starts = [word.start].into_iter().chain(source.brackets_around(word.start).map(|pair| pair.start));
    starts.map(|start| source.word(start, 0).line()).any(|line| syntax.begins_import(line))
}

/// Whether a module's name stands where it brings the module in. In Rust a path does that without an import.
pub fn leads_to_module(word: Word) -> bool {
    let is_in_path = word.after().starts_with("::") || word.follows(&["mod"]);
    is_in_import(word) || (is_in_path && word.source.has_extension(&["rs"]))
}
