//! Notebooks and scripts, which servers know only while they are open.

use std::path::Path;
use std::sync::Arc;

use crate::client::Lease;
use crate::client::answer::Diagnostic;
use crate::config::notebook::{Notebook, is_notebook};
use crate::dialect::plain::Search;
use crate::dialect::syntax::{Import, Source, Word};
use crate::error::Result;

/// What IPython provides without an import.
const KERNEL_NAMES: [&str; 4] = ["display", "get_ipython", "In", "Out"];

/// Whether servers find the file by themselves.
pub fn is_module(file: &Path) -> bool {
    file.extension().is_some_and(|own| own == "py" || own == "pyi")
}

/// Opens those of the project's sources that may hold a result, and that the server has not listed.
pub fn open_unlisted(lease: &Lease, search: &Search, is_listed: impl Fn(&Path) -> bool) -> Result<()> {
    let root = &lease.server.launch.root;
    for file in search.matching(lease, |file| file.starts_with(root) && !is_listed(file)) {
        lease.hold(&file)?;
    }
    Ok(())
}

/// Whether it objects to what only a notebook may do: use the kernel's names, or wait outside a function.
pub fn is_about_notebook_idiom(diagnostic: &Diagnostic) -> bool {
    if !is_notebook(&diagnostic.at.path) {
        return false;
    }
    let (spanned, message) = (diagnostic.at.spanned(), &diagnostic.message);
    let waits = spanned.starts_with("await") || spanned.starts_with("async ");
    (KERNEL_NAMES.contains(&spanned.as_str()) && message.contains(&spanned))
        || (waits && message.contains("function"))
}

/// Looks at a notebook's code as a module.
pub fn with_code<R>(source: &Source, look: impl FnOnce(&Source, &Notebook) -> R) -> R {
    let notebook = Notebook::read(source.as_str());
    look(&Source::new(source.path.with_extension("py").into(), Arc::clone(&notebook.code)), &notebook)
}

/// Puts a test to a word as it stands in its notebook's code. One outside the code fails.
pub fn test_in_code(word: Word, test: impl FnOnce(Word) -> bool) -> bool {
    with_code(word.source, |code, notebook| {
        let start = notebook.offset_in_code(word.start);
        let in_code = code.word(start, word.as_str().len());
        notebook.range_in_file(in_code.range()) == word.range() && test(in_code)
    })
}

pub fn imports(source: &Source) -> Vec<Import> {
    with_code(source, |code, notebook| {
        let in_file = |import: Import| Import {
            statement: notebook.range_in_file(import.statement),
            module: notebook.range_in_file(import.module),
            names: notebook.range_in_file(import.names),
            ..import
        };
        super::imports::read(code).into_iter().map(in_file).collect()
    })
}
