//! The arguments that say which symbol a request is about: a position, or a name.

use super::arguments::{arguments, need};
use super::call::Call;
use crate::analysis::lookup::{self, Within};
use crate::analysis::refusal::Outcome;
use crate::analysis::target::{Purpose, Target};
use crate::error::Code;
use crate::workspace::text::Position;

arguments! {
    pub struct PositionArgs {
        /// Name, like Parser.parse
        symbol: Option<String>,
        file_path: Option<String>,
        /// From 1
        line: Option<usize>,
        /// From 0
        character: Option<usize>,
    }
}

impl PositionArgs {
    pub fn target(&self, call: &Call, purpose: Purpose) -> Outcome<Target> {
        match (&self.symbol, &self.file_path) {
            (Some(symbol), _) if self.line.is_none() || self.character.is_none() => {
                self.look_up(call, symbol.trim(), purpose)
            }
            (None, None) => {
                let message =
                    "Missing argument `filePath`: give `filePath`, `line` and `character`, or a `symbol`";
                Err(Code::BadRequest.because(message).into())
            }
            _ => {
                let position = Position {
                    line: need(self.line, "line")?,
                    character: need(self.character, "character")?,
                };
                Ok(Target::new(call.file(&need(self.file_path.clone(), "filePath")?)?, position))
            }
        }
    }

    /// Whether they name no place within a file.
    pub fn is_whole_file(&self) -> bool {
        self.symbol.is_none() && self.line.is_none()
    }

    /// The file, if they hold nothing else.
    pub fn file_alone(&self) -> Option<&str> {
        if self.is_whole_file() && self.character.is_none() { self.file_path.as_deref() } else { None }
    }

    pub fn file_path(&self) -> Option<String> {
        self.file_path.clone()
    }

    fn look_up(&self, call: &Call, symbol: &str, purpose: Purpose) -> Outcome<Target> {
        let (file, line, name) = match split_off_place(symbol) {
            Some((file, line, name)) => (Some(file), line, name),
            None => (self.file_path.as_deref(), self.line, symbol),
        };
        let within = match (file, line) {
            (Some(file), line) => Within::File(call.file(file)?, line),
            (None, None) => Within::WorkspaceOf(&call.caller.root),
            (None, Some(_)) => {
                return Err(Code::BadRequest
                    .because("Missing argument `filePath`, which `line` needs")
                    .into());
            }
        };
        lookup::resolve(&call.job, name, within, purpose)
    }
}

/// The parts of `FILE:NAME` or `FILE:LINE:NAME`. A double colon belongs to the name.
fn split_off_place(symbol: &str) -> Option<(&str, Option<usize>, &str)> {
    let is_single = |at: &usize| !symbol[..*at].ends_with(':') && !symbol[at + 1..].starts_with(':');
    let colon = symbol.rmatch_indices(':').map(|(at, _)| at).find(is_single)?;
    let (place, name) = (&symbol[..colon], &symbol[colon + 1..]);
    if let Some((file, line)) = place.rsplit_once(':')
        && let Ok(line) = line.parse()
    {
        return Some((file, Some(line), name));
    }
    Some((place, None, name))
}
