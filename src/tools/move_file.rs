//! `lsp_move_file`.

use super::common::call::Call;
use super::common::tool::{Run, tool};
use super::common::written::{EditArgs, Written};
use crate::analysis::moves::{self, Moved};
use crate::analysis::refusal::Outcome;
use crate::workspace::paths;
use crate::workspace::text::unreadable;

tool! {
    name: "lsp_move_file",
    effect: Writes,
    description: "Move a file or folder and update its imports. Use instead of mv.",
    command: {
        name: "move-file",
        about: "Move a file or folder, and update its imports.",
        example: "{command_name} src/util.ts src/text/slug.ts",
    },
    pub struct MoveFile {
        file_path: String => positional(file),
        new_path: String => positional(new_path),
        edit: EditArgs => edit("move it even if that adds errors"),
    }
}

impl Run for MoveFile {
    type Output = Written;

    const WORK: &str = "Move";

    fn run(self, call: &mut Call) -> Outcome<Written> {
        let from = paths::real_parent(&call.named_path(&self.file_path));
        let mut to = paths::real_parent(&call.named_path(&self.new_path));
        from.symlink_metadata().map_err(|cause| unreadable(&from, &cause))?;
        if self.new_path.ends_with('/') && (to.is_dir() || !from.is_dir()) {
            to.extend(from.file_name());
        }
        let mode = self.edit.mode(call)?;
        let Moved { plan, verified, leftovers } = moves::move_file(&call.job, &from, &to, &mode)?;
        let names = format!("{} to {}, changing", call.view.path(&from), call.view.path(&to));
        let written =
            Written::new(&plan, mode.dry_run, &format!("Moved {names}"), &format!("Would move {names}"));
        Ok(written.verified(verified).leaving(call.view.path(&from).to_string(), leftovers))
    }

    fn only_reads(&self) -> bool {
        self.edit.is_dry_run()
    }
}
