//! `lsp_apply_edit`.

use std::path::PathBuf;

use super::common::arguments::Object;
use super::common::call::Call;
use super::common::tool::{Run, tool};
use super::common::written::{DryRunArgs, Written};
use crate::analysis::refusal::Outcome;
use crate::analysis::write;
use crate::client::wire_edit;
use crate::edit::plan::Plan;
use crate::edit::{Edit, Step};
use crate::error::{Code, Result};
use crate::workspace::paths;
use crate::workspace::text::Encoding;

tool! {
    name: "lsp_apply_edit",
    effect: Writes,
    description: "Apply an LSP WorkspaceEdit, wholly or not at all.",
    command: {
        name: "apply-edit",
        about: "Apply an LSP WorkspaceEdit, wholly or not at all.",
        example: "{command_name} < edit.json",
    },
    pub struct ApplyEdit {
        /// Lines from 0, UTF-16 columns
        edit: Object => json_file(file),
        preview: DryRunArgs => dry_run,
    }
}

impl Run for ApplyEdit {
    type Output = Written;

    fn run(self, call: &mut Call) -> Outcome<Written> {
        let dry_run = self.preview.is_dry_run();
        let edit = decode(self.edit.0.get())?;
        // A worktree inside ours has its own lock and servers. An edit cannot reach any further out.
        let own = call.job.workspace_of(&call.caller.root);
        let home = &own.workspace.root;
        let session = match first_path(&edit) {
            Some(path) if path.starts_with(home) => call.job.workspace_of(&path),
            _ => own.clone(),
        };
        let plan = Plan::new(&edit, &session.workspace.root, &|_| None)?;
        write::commit(&call.job, &session.workspace, &plan, dry_run)?;
        Ok(Written::new(&plan, dry_run, "Changed", "Would change"))
    }

    fn only_reads(&self) -> bool {
        self.preview.is_dry_run()
    }
}

fn decode(json: &str) -> Result<Edit> {
    let malformed =
        |cause: String| Code::BadRequest.because(format!("`edit` is not a WorkspaceEdit: {cause}"));
    let has_fields = json.contains('"');
    match wire_edit::decode(json, Encoding::Utf16).map_err(malformed)? {
        None if has_fields => Err(malformed("it has neither `changes` nor `documentChanges`".into())),
        edit => Ok(edit.unwrap_or_default()),
    }
}

fn first_path(edit: &Edit) -> Option<PathBuf> {
    let (Step::Text { path, .. }
    | Step::Create { path, .. }
    | Step::Rename { from: path, .. }
    | Step::Delete { path, .. }) = edit.steps.first()?;
    Some(paths::real_parent(path))
}
