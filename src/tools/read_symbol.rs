//! `lsp_read_symbol`.

use serde::Serialize;

use super::common::call::Call;
use super::common::listing::{numbered, unfolded_lines, with_remarks};
use super::common::output::{Body, Output};
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use super::common::view::{View, join_lines};
use crate::analysis::folding::{self, Fold};
use crate::analysis::refusal::Outcome;
use crate::analysis::symbols::{self, Definition};
use crate::analysis::target::{Found, Identifier, Purpose};
use crate::client::answer::Location;

tool! {
    name: "lsp_read_symbol",
    effect: Reads,
    description: "Show the source of a function, class or type. Cheaper than reading its file.",
    command: {
        name: "read-symbol",
        about: "Print the source of a symbol's definition.",
        example: "{command_name} Parser.parse",
    },
    pub struct ReadSymbol {
        at: PositionArgs => target,
        /// Do not fold a long class
        whole: Option<bool> => switch("do not fold the members of a long class or module"),
    }
}

#[derive(Default, Serialize)]
pub struct SymbolSource {
    text: String,
    location: Option<Location>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    folded: Vec<Fold>,
    #[serde(skip_serializing_if = "Option::is_none")]
    identifiers: Option<Vec<Identifier>>,
    /// Of each line of `text`.
    #[serde(skip)]
    numbers: Vec<usize>,
}

impl Run for ReadSymbol {
    type Output = SymbolSource;

    fn run(self, call: &mut Call) -> Outcome<SymbolSource> {
        let target = self.at.target(call, Purpose::Read)?;
        let Found { answer, identifiers } = symbols::definition(&call.job, &target)?;
        let Some(Definition { lines: at, text, .. }) = answer else {
            return Ok(SymbolSource { identifiers, ..SymbolSource::default() });
        };
        let folded =
            if self.whole == Some(true) { Vec::new() } else { folding::folds(&call.job, &at, &text)? };
        let (numbers, lines): (Vec<_>, Vec<_>) = unfolded_lines(&at, &text, &folded).into_iter().unzip();
        Ok(SymbolSource { text: join_lines(lines), location: Some(at), folded, identifiers, numbers })
    }
}

impl SymbolSource {
    fn listing(&self, view: &View) -> String {
        let Some(location) = &self.location else { return "No definition found".to_owned() };
        let mut text = view.place(location);
        for (line, number) in self.text.lines().zip(&self.numbers) {
            text += &numbered(location, *number, line);
        }
        text
    }
}

impl Output for SymbolSource {
    fn text(&self, view: &View) -> String {
        with_remarks(self.listing(view), self.remarks(view))
    }

    fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    fn print(&self, view: &View) -> Body {
        Body::Lines(self.listing(view))
    }

    fn remarks(&self, view: &View) -> Vec<String> {
        let count: usize = self.folded.iter().map(|fold| fold.end_line + 1 - fold.line).sum();
        if count == 0 {
            return Vec::new();
        }
        let whole = view.argument("whole");
        vec![format!("{count} lines of its members are folded. Ask for one by name, or pass {whole}")]
    }
}
