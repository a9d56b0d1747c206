//! `lsp_read_symbol`.

use serde::Serialize;

use super::common::call::Call;
use super::common::output::Output;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use super::common::view::View;
use crate::analysis::refusal::Outcome;
use crate::analysis::symbols;
use crate::analysis::target::{Identifier, Purpose};
use crate::client::answer::Location;
use crate::printing::{printable, shorten};

const MAX_LINE_CHARACTERS: usize = 2000;

tool! {
    name: "lsp_read_symbol",
    effect: Reads,
    description: "Show the whole source of a function, class or type. Cheaper than reading its file.",
    command: {
        name: "read-symbol",
        about: "Print the source of a symbol's definition.",
        example: "{command_name} Parser.parse",
    },
    pub struct ReadSymbol {
        at: PositionArgs => target,
    }
}

#[derive(Serialize)]
pub struct SymbolSource {
    text: String,
    location: Option<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    identifiers: Option<Vec<Identifier>>,
}

impl Run for ReadSymbol {
    type Output = SymbolSource;

    fn run(self, call: &mut Call) -> Outcome<SymbolSource> {
        let found = symbols::source(&call.job, &self.at.target(call, Purpose::Read)?)?;
        let (location, text) = found.answer.unzip();
        Ok(SymbolSource { text: text.unwrap_or_default(), location, identifiers: found.identifiers })
    }
}

impl Output for SymbolSource {
    fn text(&self, view: &View) -> String {
        let Some(location) = &self.location else { return "No definition found".to_owned() };
        let width = location.end_line.to_string().len();
        let mut text = view.place(location);
        for (line, number) in self.text.lines().zip(location.line..) {
            text += &format!("\n{number:width$} {}", printable(&shorten(line, MAX_LINE_CHARACTERS)));
        }
        text
    }

    fn is_empty(&self) -> bool {
        self.text.is_empty()
    }
}
