//! `lsp_goto_implementation`.

use super::common::call::Call;
use super::common::locations::Locations;
use super::common::page::PageArgs;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use crate::analysis::refusal::Outcome;
use crate::client::Feature;

tool! {
    name: "lsp_goto_implementation",
    effect: Reads,
    description: "Find what implements an interface, trait or method.",
    command: {
        name: "implementation",
        about: "Find what implements an interface, trait or method.",
        example: "{command_name} Reader",
    },
    pub struct Implementation {
        at: PositionArgs => target,
        page: PageArgs,
    }
}

impl Run for Implementation {
    type Output = Locations;

    fn run(self, call: &mut Call) -> Outcome<Locations> {
        Locations::go_to(call, &self.at, &self.page, Feature::IMPLEMENTATION, "No implementation found")
    }
}
