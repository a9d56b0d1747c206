//! `lsp_goto_definition`.

use super::common::call::Call;
use super::common::locations::Locations;
use super::common::page::PageArgs;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use crate::analysis::refusal::Outcome;
use crate::client::Feature;

tool! {
    name: "lsp_goto_definition",
    effect: Reads,
    description: "Find where a symbol is defined. Here and in other tools, give `symbol` (add filePath and \
        line if ambiguous), or filePath, line and character.",
    command: {
        name: "definition",
        about: "Find where a symbol is defined.",
        example: "{command_name} src/main.ts:12:8",
    },
    pub struct Definition {
        at: PositionArgs => target,
    }
}

impl Run for Definition {
    type Output = Locations;

    fn run(self, call: &mut Call) -> Outcome<Locations> {
        Locations::go_to(call, &self.at, &PageArgs::DEFAULT, Feature::DEFINITION, "No definition found")
    }
}
