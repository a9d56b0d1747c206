//! The code in a file, for those who read it by its grammar.
//!
//! That is the file's own text, except in a notebook, where the code is spread over strings of JSON.

use std::ops::Range;
use std::sync::Arc;

use super::audit::Site;
use crate::config::notebook::{Notebook, is_notebook};
use crate::dialect::grammar::Rewrite;
use crate::dialect::syntax::Source;
use crate::edit::Draft;
use crate::error::{Result, fail};

#[derive(Clone)]
pub struct CodeView {
    pub code: Arc<Source>,
    file: Arc<Source>,
    notebook: Option<Arc<Notebook>>,
}

impl CodeView {
    pub fn of(file: &Arc<Source>) -> CodeView {
        if !is_notebook(&file.path) {
            return CodeView { code: file.clone(), file: file.clone(), notebook: None };
        }
        let notebook = Notebook::read(file.as_str());
        let code = Source::new(file.path.with_extension("py").into(), notebook.code.clone());
        CodeView { code: Arc::new(code), file: file.clone(), notebook: Some(Arc::new(notebook)) }
    }

    pub fn offset_in_code(&self, offset: usize) -> usize {
        self.notebook.as_ref().map_or(offset, |notebook| notebook.offset_in_code(offset))
    }

    pub fn range_in_file(&self, code: Range<usize>) -> Range<usize> {
        match &self.notebook {
            Some(notebook) => notebook.range_in_file(code),
            None => code,
        }
    }

    /// A name in the file, as it stands in the code. `None` if it is outside that.
    pub fn site(&self, name: &Range<usize>) -> Option<Site> {
        let start = self.offset_in_code(name.start);
        let range = start..start + name.len();
        if self.range_in_file(range.clone()) != *name {
            return None;
        }
        Some(Site { source: self.code.clone(), range })
    }

    /// Adds changes to the code to a draft of the file.
    pub fn add_to(&self, draft: &mut Draft, rewrite: Rewrite) -> Result<()> {
        let Source { path, text, .. } = &*self.file;
        for (range, new) in rewrite.finish() {
            let Some(notebook) = &self.notebook else {
                draft.replace(path, text, range, &new)?;
                continue;
            };
            let parts = if new.is_empty() { notebook.parts_in_cells(range) } else { vec![range] };
            for part in parts {
                let Some((range, new)) = notebook.replacement(part, &new) else {
                    fail!(EditRefused, "An edit of {} would span its cells", path.display());
                };
                draft.replace(path, text, range, &new)?;
            }
        }
        Ok(())
    }
}
