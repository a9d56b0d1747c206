//! The place that a request is about, given as a position or as a name.

use std::path::PathBuf;

use super::call::Call;
use super::lookup;
use super::table::{CHARACTER, FILE, LINE, SYMBOL};
use crate::client::answer::Location;
use crate::client::{Document, Feature};
use crate::dialect::LanguageServer;
use crate::error::{Result, fail};
use crate::wait::Access;
use crate::workspace::text::{Position, Text};
use crate::workspace::words::{offset_in, words};

pub struct Target {
    pub file: PathBuf,
    position: Position,
    /// Set if it was found by name, at its definition.
    pub definition: Option<Location>,
    /// Further declarations that the name stands for, though the server keeps them apart.
    pub overloads: Vec<Location>,
}

/// A target in the text that the server has.
pub struct Spot {
    pub document: Document,
    pub offset: usize,
}

impl Target {
    pub fn of(call: &Call) -> Result<Target> {
        match (call.args.get(&SYMBOL), call.args.get(&FILE)) {
            (Some(name), _) if call.args.get(&CHARACTER).is_none() || call.args.get(&LINE).is_none() => {
                lookup::resolve(call, &name)
            }
            (None, None) => fail!(
                BadRequest,
                "Missing argument `filePath`: give `filePath`, `line` and `character`, or a `symbol`"
            ),
            _ => {
                let position =
                    Position { line: call.args.need(&LINE)?, character: call.args.need(&CHARACTER)? };
                Ok(Target {
                    file: call.file(&call.args.need(&FILE)?)?,
                    position,
                    definition: None,
                    overloads: Vec::new(),
                })
            }
        }
    }

    pub fn at(location: &Location, is_definition: bool, overloads: Vec<Location>) -> Target {
        Target {
            overloads,
            file: location.path.to_path_buf(),
            position: location.start(),
            definition: is_definition.then(|| location.clone()),
        }
    }

    /// Runs `work` with the server that offers `feature`. Exclusive access is for writing, where no position is clamped.
    pub fn ask<T>(
        &self,
        call: &Call,
        feature: Feature,
        access: Access,
        work: impl Fn(&LanguageServer, &Spot) -> Result<T>,
    ) -> Result<T> {
        call.job.ask(&self.file, feature, access, |server| {
            work(server, &self.spot(server, access == Access::Exclusive)?)
        })
    }

    pub fn spot(&self, server: &LanguageServer, to_write: bool) -> Result<Spot> {
        let (document, Position { line, character }) = (server.open(&self.file)?, self.position);
        check_line(&document.text, line, &self.file)?;
        let offset = document.text.offset_of(self.position);
        let reached = document.text.position(offset).character;
        if to_write && reached < character {
            fail!(
                BadPosition,
                "The position is past the end of line {line} of {}, which has {reached} characters",
                self.file.display()
            );
        }
        Ok(Spot { document, offset })
    }
}

pub fn check_line(text: &Text, line: usize, file: &std::path::Path) -> Result<()> {
    let last = (text.line_count() - usize::from(text.as_str().ends_with(['\r', '\n']))).max(1);
    if !(1..=last).contains(&line) {
        fail!(BadPosition, "There is no line {line} in {}: its lines are 1 to {last}", file.display());
    }
    Ok(())
}

#[derive(serde::Serialize)]
pub struct Identifier {
    name: String,
    character: usize,
}

impl Spot {
    /// What a caller who missed may have meant.
    pub fn identifiers(&self) -> Vec<Identifier> {
        let text = &self.document.text;
        let line = text.line(text.position(self.offset).line);
        let column = |word: &str| text.position(offset_in(text.as_str(), word)).character;
        words(line)
            .take(50)
            .map(|word| Identifier { name: word.to_owned(), character: column(word) })
            .collect()
    }
}
