//! Asking a server to format a file.

use lsp_types::request::Formatting;
use lsp_types::{DocumentFormattingParams, FormattingOptions};

use crate::client::documents::Document;
use crate::client::lease::Lease;
use crate::client::ready::Reach;
use crate::client::wire::{self, List, question};
use crate::client::wire_edit::{self, WireTextEdit};
use crate::config::editorconfig::Layout;
use crate::edit::Edit;
use crate::error::Result;

question!(Formatting => List<WireTextEdit>);

/// What `layout` leaves open stays as the file has it.
pub fn format(lease: &Lease, document: &Document, layout: &Layout) -> Result<Edit> {
    let text = document.text.as_str();
    let (tab_size, insert_spaces) = indentation(text);
    let params = DocumentFormattingParams {
        text_document: wire::identifier(&document.path),
        options: FormattingOptions {
            tab_size: layout.indent_size.unwrap_or(tab_size),
            insert_spaces: layout.indents_with_spaces.unwrap_or(insert_spaces),
            insert_final_newline: layout.final_newline.or(Some(text.ends_with('\n'))),
            trim_trailing_whitespace: layout.trims_trailing_whitespace,
            ..Default::default()
        },
        work_done_progress_params: Default::default(),
    };
    let edits = lease.ask::<Formatting>(Reach::File, params)?.read(lease)?.0;
    let step = wire_edit::text_step(document.path.to_path_buf(), None, edits)
        .map_err(|cause| lease.malformed(cause))?;
    Ok(Edit { steps: vec![super::edits::in_file(lease, step)?], encoding: lease.encoding })
}

/// The width and kind of the file's first indentation, so that a formatter with no config keeps it.
fn indentation(text: &str) -> (u32, bool) {
    let indented = text.lines().filter(|line| {
        line.starts_with([' ', '\t']) && !line.trim_start().starts_with('*') && !line.trim().is_empty()
    });
    match indented.map(|line| line.len() - line.trim_start_matches(' ').len()).next() {
        Some(0) => (4, false),
        Some(2) => (2, true),
        _ => (4, true),
    }
}
