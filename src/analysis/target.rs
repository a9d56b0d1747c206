//! The place that a request is about, and asking its server there.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::client::answer::Location;
use crate::client::{Document, Feature};
use crate::config::marks::marks_of;
use crate::dialect::syntax::Source;
use crate::dialect::{LanguageServer, syntax_of};
use crate::error::{Result, fail};
use crate::session::Job;
use crate::wait::Access;
use crate::workspace::text::{Position, Text};
use crate::workspace::words::{is_word_char, offset_in, word_at, words};

/// They are only a hint, and a minified line may have thousands.
const MAX_IDENTIFIERS: usize = 50;

pub struct Target {
    pub file: PathBuf,
    position: Position,
    /// Set if it was found by name, at its definition.
    pub definition: Option<Location>,
    /// Further declarations that the name stands for, though the server keeps them apart.
    pub overloads: Vec<Location>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    /// Nothing may be taken for close enough.
    Write,
}

/// A target in the text that the server has.
pub struct Spot {
    pub document: Document,
    pub offset: usize,
}

pub struct Found<T> {
    pub answer: T,
    /// If the answer is empty, the words on the target's line, one of which the caller may have meant.
    pub identifiers: Option<Vec<Identifier>>,
}

#[derive(Serialize)]
pub struct Identifier {
    name: String,
    character: usize,
}

impl Target {
    pub fn new(file: PathBuf, position: Position) -> Target {
        Target { file, position, definition: None, overloads: Vec::new() }
    }

    /// Puts a question that changes nothing to the server that offers `feature`.
    pub fn find<T>(
        &self,
        job: &Job,
        feature: Feature,
        is_empty: impl Fn(&T) -> bool,
        ask: impl Fn(&LanguageServer, &Spot) -> Result<T>,
    ) -> Result<Found<T>> {
        job.ask(&self.file, feature, Access::Shared, |server| {
            let spot = self.spot(server, Purpose::Read)?;
            let mut answer = ask(server, &spot)?;
            // A space between a keyword and a name touches both.
            if is_empty(&answer) && precedes_name(spot.document.text.as_str(), spot.offset) {
                answer = ask(server, &Spot { document: spot.document.clone(), offset: spot.offset + 1 })?;
            }
            let identifiers = if is_empty(&answer) { Some(spot.identifiers()) } else { None };
            Ok(Found { answer, identifiers })
        })
    }

    /// For reading, a character past the end of the line is taken for its end.
    pub fn spot(&self, server: &LanguageServer, purpose: Purpose) -> Result<Spot> {
        let Position { line, character } = self.position;
        let document = server.open(&self.file)?;
        check_line(&document.text, line, &self.file)?;
        let offset = document.text.offset_of(self.position);
        let reached = document.text.position(offset).character;
        if purpose == Purpose::Write && reached < character {
            fail!(
                BadPosition,
                "The position is past the end of line {line} of {}, which has {reached} characters",
                self.file.display()
            );
        }
        Ok(Spot { offset: onto_name(document.text.as_str(), offset), document })
    }
}

/// Moves from a space or a bracket that touches only the name after it onto that name.
fn onto_name(text: &str, offset: usize) -> usize {
    if precedes_name(text, offset) && word_at(text, offset).is_none() { offset + 1 } else { offset }
}

fn precedes_name(text: &str, offset: usize) -> bool {
    text[offset..].strip_prefix([' ', '\t', '(', '[', '{']).is_some_and(|rest| rest.starts_with(is_word_char))
}

pub fn check_line(text: &Text, line: usize, file: &Path) -> Result<()> {
    let last = (text.line_count() - usize::from(text.as_str().ends_with(['\r', '\n']))).max(1);
    if !(1..=last).contains(&line) {
        fail!(BadPosition, "There is no line {line} in {}: its lines are 1 to {last}", file.display());
    }
    Ok(())
}

impl Spot {
    pub fn at(server: &LanguageServer, location: &Location) -> Result<Spot> {
        let document = server.open(&location.path)?;
        Ok(Spot { offset: document.text.offset_of(location.start()), document })
    }

    /// The word here, if it is in code of which its server knows nothing,
    /// in a language that can turn code off.
    pub fn turned_off_word(&self, server: &LanguageServer) -> Result<Option<Location>> {
        let source = Source::of(&self.document);
        let Some(range) = word_at(source.as_str(), self.offset) else { return Ok(None) };
        let word = source.word(range.start, range.len());
        let is_turned_off = syntax_of(&source.path).may_be_turned_off(word)
            && word.prose().is_none()
            && server.offers(Feature::DEFINITION)
            && server.definitions(&self.document, &[range.start])?.concat().is_empty();
        Ok(if is_turned_off { Some(word.location()) } else { None })
    }

    /// The word here, if it leads to a macro or the like among the workspace's own files.
    pub fn name_renamed_by_mentions(&self, server: &LanguageServer) -> Result<Option<Location>> {
        let (source, syntax) = (Source::of(&self.document), syntax_of(&self.document.path));
        let Some(word) = syntax.name_at(&source, self.offset) else { return Ok(None) };
        if !syntax.may_be_turned_off(word) || !server.offers(Feature::DEFINITION) {
            return Ok(None);
        }
        for at in server.definitions(&self.document, &[word.start])?.concat() {
            if server.workspace().is_source(&at.path) {
                let home = Source::of(&server.open(&at.path)?);
                let name = at.range_in(&home.text);
                if syntax.is_renamed_by_mentions(home.word(name.start, name.len())) {
                    return Ok(Some(word.location()));
                }
            }
        }
        Ok(None)
    }

    /// The word here, if it adds a member to an object whose type the server does not know.
    pub fn attached_member(&self, server: &LanguageServer) -> Result<Option<Location>> {
        let (source, syntax) = (Source::of(&self.document), syntax_of(&self.document.path));
        let Some(word) = syntax.name_at(&source, self.offset) else { return Ok(None) };
        let is_attached = syntax.attached_to(word).is_some()
            && server.offers(Feature::DEFINITION)
            && server.definitions(&self.document, &[word.start])?.concat().is_empty();
        Ok(if is_attached { Some(word.location()) } else { None })
    }

    /// Whether the word here follows a dot in code, which makes it no keyword.
    fn is_member(&self) -> bool {
        let source = Source::of(&self.document);
        let Some(word) = syntax_of(&source.path).name_at(&source, self.offset) else { return false };
        marks_of(&source.path).is_some()
            && word.prose().is_none()
            && word.is_member_access()
            && !word.as_str().starts_with(char::is_numeric)
    }

    /// For a spot at which the server lists no references.
    pub fn may_be_a_name(&self, server: &LanguageServer) -> Result<bool> {
        if self.is_member() {
            return Ok(true);
        }
        let is_defined = server.offers(Feature::DEFINITION)
            && !server.definitions(&self.document, &[self.offset])?.concat().is_empty();
        Ok(is_defined || self.turned_off_word(server)?.is_some())
    }

    fn identifiers(&self) -> Vec<Identifier> {
        let text = &self.document.text;
        let line = text.line(text.position(self.offset).line);
        let column = |word: &str| text.position(offset_in(text.as_str(), word)).character;
        words(line)
            .take(MAX_IDENTIFIERS)
            .map(|word| Identifier { name: word.to_owned(), character: column(word) })
            .collect()
    }
}
