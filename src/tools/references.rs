//! `lsp_find_references`.

use super::common::call::Call;
use super::common::filter::FilterArgs;
use super::common::locations::Locations;
use super::common::mentions::Mentions;
use super::common::page::PageArgs;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use crate::analysis::audit::{Audit, Effort};
use crate::analysis::importers::{self, Importers};
use crate::analysis::navigate;
use crate::analysis::refusal::Outcome;
use crate::analysis::target::{Found, Purpose};
use crate::client::Feature;

tool! {
    name: "lsp_find_references",
    effect: Reads,
    description: "List every use of a symbol, or with filePath alone the imports of that file. Use instead \
        of grep.",
    command: {
        name: "references",
        about: "List every use of a symbol, or the lines that import a file.",
        example: "{command_name} Parser.parse --exclude tests\n{command_name} src/parser.ts",
    },
    pub struct References {
        at: PositionArgs => target_or_file,
        include_declaration: Option<bool> => negated(no_declaration, "leave out the declaration"),
        filter: FilterArgs => filter,
        page: PageArgs,
    }
}

impl Run for References {
    type Output = Locations;

    fn run(self, call: &mut Call) -> Outcome<Locations> {
        let filter = self.filter.filter(call)?;
        let (Found { answer, identifiers }, if_none) = match self.at.file_alone() {
            Some(file) => {
                let Importers { locations, unresolved } = importers::importers(&call.job, &call.file(file)?)?;
                let audit = Audit { locations, mentions: unresolved, ..Audit::default() };
                (Found { answer: Some(audit), identifiers: None }, "No imports of this file found")
            }
            None => {
                let target = self.at.target(call, Purpose::Read)?;
                let effort = if self.page.asks_for_all() { Effort::Whole } else { Effort::Quick };
                let with_declaration = self.include_declaration.unwrap_or(true);
                (navigate::references(&call.job, &target, with_declaration, effort)?, "No references found")
            }
        };
        let mut audit = answer.unwrap_or_default();
        let mut found = Found { answer: std::mem::take(&mut audit.locations), identifiers };
        let unfiltered = found.answer.len();
        found.answer.retain(|at| filter.admits(&at.path));
        let hidden = unfiltered - found.answer.len();

        let mut locations = Locations::new(call, found, &self.page, Feature::REFERENCES, if_none);
        locations.place(call, &audit.uses);
        let limit = self.page.limit(call.caller.max_references);
        Ok(locations.with(Mentions::new(call, audit, limit), hidden))
    }
}
