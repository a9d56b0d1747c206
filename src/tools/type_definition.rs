//! `lsp_goto_type_definition`.

use super::common::call::Call;
use super::common::locations::Locations;
use super::common::page::PageArgs;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use crate::analysis::refusal::Outcome;
use crate::client::Feature;

tool! {
    name: "lsp_goto_type_definition",
    effect: Reads,
    description: "Find where a value's type is defined.",
    command: {
        name: "type-definition",
        about: "Find where a value's type is defined.",
        example: "{command_name} main.go:20:config",
    },
    pub struct TypeDefinition {
        at: PositionArgs => target,
    }
}

impl Run for TypeDefinition {
    type Output = Locations;

    fn run(self, call: &mut Call) -> Outcome<Locations> {
        Locations::go_to(
            call,
            &self.at,
            &PageArgs::DEFAULT,
            Feature::TYPE_DEFINITION,
            "No type definition found",
        )
    }
}
