//! `lsp_hover`.

use serde::Serialize;

use super::common::call::Call;
use super::common::output::Output;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use super::common::view::View;
use crate::analysis::refusal::Outcome;
use crate::analysis::target::{Identifier, Purpose};
use crate::client::Feature;
use crate::printing::printable_lines;

tool! {
    name: "lsp_hover",
    effect: Reads,
    description: "Show a symbol's type, signature and documentation.",
    command: {
        name: "hover",
        about: "Show a symbol's signature and documentation.",
        example: "{command_name} Parser.parse",
    },
    pub struct Hover {
        at: PositionArgs => target,
    }
}

#[derive(Serialize)]
pub struct Documentation {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    identifiers: Option<Vec<Identifier>>,
}

impl Run for Hover {
    type Output = Documentation;

    fn run(self, call: &mut Call) -> Outcome<Documentation> {
        let target = self.at.target(call, Purpose::Read)?;
        let found = target.find(&call.job, Feature::HOVER, String::is_empty, |server, spot| {
            server.hover(&spot.document, spot.offset)
        })?;
        Ok(Documentation { text: found.answer, identifiers: found.identifiers })
    }
}

impl Output for Documentation {
    fn text(&self, _: &View) -> String {
        if self.is_empty() { "No hover information found".to_owned() } else { printable_lines(&self.text) }
    }

    fn is_empty(&self) -> bool {
        self.text.is_empty()
    }
}
