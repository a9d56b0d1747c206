//! `lsp_delete_symbol`.

use super::common::call::Call;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use super::common::written::{EditArgs, Written};
use crate::analysis::deletion::delete_symbol;
use crate::analysis::refusal::Outcome;
use crate::analysis::target::Purpose;
use crate::analysis::usage::Refactored;

tool! {
    name: "lsp_delete_symbol",
    effect: Writes,
    description: "Delete a symbol with its docs and imports, or list what still uses it.",
    command: {
        name: "delete-symbol",
        about: "Delete a symbol, unless something uses it.",
        example: "{command_name} legacy_slug\n{command_name} Cart.total --dry-run",
    },
    pub struct DeleteSymbol {
        at: PositionArgs => target,
        edit: EditArgs => edit("delete it even if that adds errors"),
    }
}

impl Run for DeleteSymbol {
    type Output = Written;

    const WORK: &str = "Deletion";

    fn run(self, call: &mut Call) -> Outcome<Written> {
        let mode = self.edit.mode(call)?;
        let target = self.at.target(call, Purpose::Write)?;
        let Refactored { name, plan, verified, leftovers } = delete_symbol(&call.job, &target, &mode)?;
        let (done, intended) = (format!("Deleted \"{name}\" from"), format!("Would delete \"{name}\" from"));
        Ok(Written::new(&plan, mode.dry_run, &done, &intended).verified(verified).leaving(name, leftovers))
    }

    fn only_reads(&self) -> bool {
        self.edit.is_dry_run()
    }
}
