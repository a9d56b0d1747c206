//! Refactorings, straight from tsserver.
//!
//! The wrapper's own command creates each new file on disk before it asks for the edit. So it would write
//! in a dry run, leave files behind after a refusal, and pick another name each time that it is asked.

use serde_json::Value;

use super::tsserver;
use crate::client::Lease;
use crate::client::requests::edits::edit_on_known_text;
use crate::edit::{Edit, IfExisting, Step};
use crate::error::{Result, fail};
use crate::printing::fold;

pub const COMMAND: &str = "_typescript.applyRefactoring";

/// `arguments` are those of `COMMAND`.
pub fn edit_of_refactoring(lease: &Lease, arguments: &[Value]) -> Result<Edit> {
    let arguments = arguments.first().unwrap_or(&Value::Null);
    edit_on_known_text(lease, || {
        let refactoring = tsserver::edits_for_refactor(lease, arguments.clone())?;
        if let Some(reason) = refactoring.not_applicable_reason {
            fail!(EditRefused, "Edit refused, nothing was changed: {}", fold(&reason));
        }
        let mut steps = Vec::new();
        for file in refactoring.edits {
            if file.is_new() {
                steps.push(Step::Create { path: file.file_name.clone(), existing: IfExisting::Refuse });
            }
            steps.push(Step::Text { edits: file.text_edits(), path: file.file_name, version: None });
        }
        Ok(Edit { steps, encoding: lease.encoding })
    })
}
