//! `lsp_change_signature`.

use super::common::call::Call;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use super::common::written::{EditArgs, Written};
use crate::analysis::refusal::Outcome;
use crate::analysis::signature::{Change, change_signature};
use crate::analysis::target::Purpose;
use crate::analysis::usage::Refactored;
use crate::error::{Result, fail};

tool! {
    name: "lsp_change_signature",
    effect: Writes,
    description: "Add, remove or reorder a function's parameters, in its overrides and all calls too.",
    command: {
        name: "change-signature",
        about: "Add, remove or reorder parameters, and mend every call.",
        example: "{command_name} Store.Get --add 'fresh bool' --value false\n\
            {command_name} label --order price,name",
    },
    pub struct ChangeSignature {
        at_symbol: PositionArgs => target,
        /// As declared
        add: Option<String> => option("a new parameter, as the language declares it"),
        /// What calls pass for it
        value: Option<String> => option("what existing calls pass for it"),
        /// From 1; default last
        at: Option<usize> => option("its place, from 1 and not counting a receiver (default: last)"),
        remove: Option<String> => option("the name of the parameter to remove"),
        order: Option<Vec<String>> => options("the parameters' names in their new order, with commas"),
        edit: EditArgs => edit("apply it even if it adds errors"),
    }
}

impl ChangeSignature {
    fn change(&self) -> Result<Change> {
        let trimmed = |text: &String| text.trim().to_owned();
        if self.add.is_none() && (self.value.is_some() || self.at.is_some()) {
            fail!(BadRequest, "`value` and `at` go with `add`");
        }
        match (&self.add, &self.remove, &self.order) {
            (Some(parameter), None, None) => Ok(Change::Add {
                parameter: trimmed(parameter),
                value: self.value.as_ref().map(trimmed),
                at: self.at,
            }),
            (None, Some(name), None) => Ok(Change::Remove(trimmed(name))),
            (None, None, Some(order)) => {
                let names = order.iter().flat_map(|names| names.split(','));
                Ok(Change::Order(names.map(|name| name.trim().to_owned()).collect()))
            }
            _ => fail!(BadRequest, "Give exactly one of `add`, `remove` and `order`"),
        }
    }
}

impl Run for ChangeSignature {
    type Output = Written;

    const WORK: &str = "Change of signature";

    fn run(self, call: &mut Call) -> Outcome<Written> {
        let (change, mode) = (self.change()?, self.edit.mode(call)?);
        let target = self.at_symbol.target(call, Purpose::Write)?;
        let Refactored { name, plan, verified, leftovers } =
            change_signature(&call.job, &target, &change, &mode)?;
        let what = format!("the signature of \"{name}\" in");
        let written =
            Written::new(&plan, mode.dry_run, &format!("Changed {what}"), &format!("Would change {what}"));
        Ok(written.verified(verified).leaving(name, leftovers))
    }

    fn only_reads(&self) -> bool {
        self.edit.is_dry_run()
    }
}
