//! `lsp_find_references`.

use super::common::call::Call;
use super::common::locations::Locations;
use super::common::mentions::Mentions;
use super::common::page::PageArgs;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use crate::analysis::audit::Effort;
use crate::analysis::navigate;
use crate::analysis::refusal::Outcome;
use crate::analysis::target::{Found, Purpose};
use crate::client::Feature;

tool! {
    name: "lsp_find_references",
    effect: Reads,
    description: "List every use of a symbol in the project. Use instead of grep before changing or \
        removing it.",
    command: {
        name: "references",
        about: "List every use of a symbol.",
        example: "{command_name} Parser.parse | cut -d: -f1 | sort -u",
    },
    pub struct References {
        at: PositionArgs => target,
        include_declaration: Option<bool> => negated(no_declaration, "leave out the declaration"),
        page: PageArgs,
    }
}

impl Run for References {
    type Output = Locations;

    fn run(self, call: &mut Call) -> Outcome<Locations> {
        let target = self.at.target(call, Purpose::Read)?;
        let limit = self.page.limit(call.caller.max_references);
        let effort = if self.page.asks_for_all() { Effort::Whole } else { Effort::Quick };
        let with_declaration = self.include_declaration.unwrap_or(true);
        let Found { answer, identifiers } =
            navigate::references(&call.job, &target, with_declaration, effort)?;
        let mut audit = answer.unwrap_or_default();
        let found = Found { answer: std::mem::take(&mut audit.locations), identifiers };
        let locations = Locations::new(call, found, &self.page, Feature::REFERENCES, "No references found");
        Ok(locations.with(Mentions::new(call, audit, limit)))
    }
}
