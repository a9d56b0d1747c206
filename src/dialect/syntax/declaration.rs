//! A declared name, and from where it can be reached.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::source::{Source, Word};
use crate::client::answer::{Location, Symbol};

#[derive(Clone)]
pub struct Declaration {
    pub source: Arc<Source>,
    /// Of its name.
    pub range: Range<usize>,
    pub scope: Scope,
    /// Its own entry in the outline, if it has one.
    pub symbol: Option<Symbol>,
    /// The symbols that it belongs to, outermost first.
    pub owners: Vec<Symbol>,
    /// The words that may be other names of its owner, once they have been looked for.
    pub(in crate::dialect) owner_aliases: OnceLock<HashSet<String>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    /// It can be named only within this part of its file.
    Local(Range<usize>),
    /// As `Local`, but callers can name it too.
    Parameter(Range<usize>),
    Member,
    TopLevel,
    Unknown,
}

impl Declaration {
    /// For a symbol of which only a use is at hand.
    pub fn unknown(source: Arc<Source>, range: Range<usize>) -> Declaration {
        Declaration {
            source,
            range,
            scope: Scope::Unknown,
            symbol: None,
            owners: Vec::new(),
            owner_aliases: OnceLock::new(),
        }
    }

    /// `scope_inside` tells the scope of a name that lies in this part of the file,
    /// which is a function or a value.
    pub(super) fn read(
        source: Arc<Source>,
        range: Range<usize>,
        outline: &[Symbol],
        scope_inside: impl Fn(Word, Range<usize>) -> Scope,
    ) -> Declaration {
        let position = source.text.position(range.start);
        let symbol = outline.iter().rfind(|symbol| symbol.at.start() == position).cloned();
        let is_around = |symbol: &&Symbol| symbol.extent.contains(&position) && symbol.at.start() != position;
        let mut owners: Vec<_> = outline.iter().filter(is_around).cloned().collect();
        owners.sort_by_key(|owner| (owner.extent.start, std::cmp::Reverse(owner.extent.end)));

        let word = source.word(range.start, range.len());
        let is_listed_as_member = symbol.as_ref().is_some_and(Symbol::is_member);
        let scope = match owners.last() {
            _ if outline.is_empty() => Scope::Unknown,
            _ if word.is_member_access() => {
                // An attribute that a method assigns belongs to the method's class.
                if let Some(class) = owners.iter().rposition(Symbol::is_type) {
                    owners.truncate(class + 1);
                }
                Scope::Member
            }
            Some(owner) if owner.is_type() || owner.kind == "object" => Scope::Member,
            Some(owner) if !owner.is_namespace() && !is_listed_as_member => {
                let body = &owners.iter().find(|owner| owner.is_callable()).unwrap_or(owner).extent;
                scope_inside(word, source.text.offset_of(body.start)..source.text.offset_of(body.end))
            }
            _ if is_listed_as_member => Scope::Member,
            _ => Scope::TopLevel,
        };
        Declaration { source, range, scope, symbol, owners, owner_aliases: OnceLock::new() }
    }

    pub fn word(&self) -> Word<'_> {
        self.source.word(self.range.start, self.range.len())
    }

    pub fn name(&self) -> &str {
        self.word().as_str()
    }

    pub fn location(&self) -> Location {
        self.word().location()
    }

    pub fn is_callable(&self) -> bool {
        self.symbol.as_ref().is_some_and(Symbol::is_callable)
    }

    pub fn is_type(&self) -> bool {
        self.symbol.as_ref().is_some_and(Symbol::is_type)
    }

    pub fn is_local(&self) -> bool {
        matches!(self.scope, Scope::Local(_) | Scope::Parameter(_))
    }

    /// Whether it is local to a function that does not hold `word`.
    pub fn is_hidden_from(&self, word: Word) -> bool {
        match &self.scope {
            Scope::Local(body) | Scope::Parameter(body) => {
                word.source.path != self.source.path || !body.contains(&word.start)
            }
            Scope::Member | Scope::TopLevel | Scope::Unknown => false,
        }
    }

    /// Whether both would have one qualified name if they stood in one file.
    pub fn is_named_like(&self, other: &Declaration) -> bool {
        fn path(declaration: &Declaration) -> Vec<String> {
            let own = declaration.symbol.as_ref().map_or(declaration.name(), |symbol| &symbol.name);
            let owners = declaration.owners.iter().map(|owner| owner.name.as_str());
            owners.chain([own]).map(|name| name.replace(['*', '(', ')'], "")).collect()
        }
        !self.is_local() && !other.is_local() && path(self) == path(other)
    }
}
