//! `lsp_rename`.

use super::common::call::Call;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use super::common::written::{EditArgs, Written};
use crate::analysis::refusal::Outcome;
use crate::analysis::rename::{self, Renamed};
use crate::analysis::target::Purpose;
use crate::error::Code;

tool! {
    name: "lsp_rename",
    effect: Writes,
    description: "Rename a symbol in all files, on disk. Refused if it would add errors. Use instead of \
        search and replace.",
    command: {
        name: "rename",
        about: "Rename a symbol everywhere, unless that adds errors.",
        example: "{command_name} slugify to_slug\n\
            {command_name} util.py:3:5 to_slug --dry-run > rename.patch",
    },
    pub struct Rename {
        at: PositionArgs => target,
        new_name: String => positional(new),
        /// Also in comments and other kinds of file
        comments: Option<bool> => switch("also rename it in comments, and in other kinds of file"),
        edit: EditArgs => edit("apply it even if it adds errors"),
    }
}

impl Run for Rename {
    type Output = Written;

    const WORK: &str = "Rename";

    fn run(self, call: &mut Call) -> Outcome<Written> {
        let new = &self.new_name;
        if new.trim().is_empty() {
            return Err(Code::BadRequest.because("`newName` is empty").into());
        }
        let mode = self.edit.mode(call)?;
        let target = self.at.target(call, Purpose::Write)?;
        let Renamed { old, plan, verified, leftovers } =
            rename::rename(&call.job, &target, new, self.comments == Some(true), &mode)?;
        let names = format!("\"{old}\" to \"{new}\" in");
        let written =
            Written::new(&plan, mode.dry_run, &format!("Renamed {names}"), &format!("Would rename {names}"));
        Ok(written.verified(verified).leaving(old, leftovers))
    }

    fn only_reads(&self) -> bool {
        self.edit.is_dry_run()
    }
}
