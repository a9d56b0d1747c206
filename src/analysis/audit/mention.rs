//! What an audit finds.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use crate::client::answer::Location;
use crate::dialect::syntax::{Declaration, Source, Word};

#[derive(Default)]
pub struct Audit {
    pub name: String,
    /// Sorted. A use under another name, such as an alias, is among them if a server listed it.
    pub locations: Vec<Location>,
    /// The uses that spell the name, in the order of files and offsets.
    pub uses: Vec<Site>,
    /// The unresolved mentions that the caller has declared to be uses.
    pub assumed: Vec<Site>,
    /// The other mentions, by kind and then by place.
    pub mentions: Vec<Mention>,
    /// How many of the unresolved mentions were not put to a server, for lack of time.
    pub unexamined: usize,
    /// The symbol's declaration and its twins. Empty if nothing called for a look at them.
    pub declarations: Vec<Declaration>,
    /// Members of dependencies that the symbol overrides or implements.
    pub inherited: Vec<Location>,
    /// What the servers said about their blind spots. It may help to resolve mentions.
    pub advice: Vec<String>,
}

/// A piece of a source.
#[derive(Clone)]
pub struct Site {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

/// The most urgent comes first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// It may be a use, and no server can tell.
    Unresolved,
    /// Prose inside a string.
    String,
    Comment,
    /// In a file that cannot reach the symbol.
    Text,
    /// Another symbol of that name.
    Other,
}

#[derive(Clone)]
pub struct Mention {
    pub site: Site,
    pub kind: Kind,
}

impl Site {
    pub fn word(&self) -> Word<'_> {
        self.source.word(self.range.start, self.range.len())
    }

    pub fn location(&self) -> Location {
        self.word().location()
    }
}

impl Serialize for Mention {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Shape {
            #[serde(flatten)]
            at: Location,
            kind: Kind,
        }
        Shape { at: self.site.location(), kind: self.kind }.serialize(serializer)
    }
}

impl Audit {
    pub fn empty(name: String) -> Audit {
        Audit { name, ..Audit::default() }
    }

    pub fn unresolved(&self) -> &[Mention] {
        &self.mentions[..self.mentions.partition_point(|each| each.kind == Kind::Unresolved)]
    }
}
