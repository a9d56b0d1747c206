//! Places that a name may mean, and which of them are one symbol.

use std::cmp::Reverse;

use super::name::{Fit, Name};
use super::target::Target;
use crate::client::Document;
use crate::client::answer::{Location, Symbol};
use crate::dialect::syntax_of;

pub struct Candidate<'a> {
    /// Of the name.
    pub at: Location,
    /// `None` for a mere mention.
    pub symbol: Option<Symbol>,
    pub fit: Fit<'a>,
    pub definitions: Vec<Location>,
    overloads: Vec<Location>,
}

impl<'a> Candidate<'a> {
    pub fn mention(document: &Document, offset: usize, name: &str) -> Candidate<'a> {
        let before = &document.text.as_str()[..offset];
        let offset = syntax_of(&document.path).assigned_member(before, name).unwrap_or(offset);
        let at = Location::new(document.path.clone(), &document.text, offset..offset + name.len());
        Candidate { at, symbol: None, fit: Fit::default(), definitions: Vec::new(), overloads: Vec::new() }
    }

    pub fn declaration(document: &Document, symbol: Symbol, fit: Fit<'a>) -> Candidate<'a> {
        let text = &document.text;
        let name = symbol.bare_name();
        let before = &text.as_str()[..text.offset_of(symbol.at.start())];
        let at = match syntax_of(&document.path).assigned_member(before, name) {
            Some(member) => Location::new(document.path.clone(), text, member..member + name.len()),
            None => symbol.at.clone(),
        };
        Candidate { at, symbol: Some(symbol), fit, definitions: Vec::new(), overloads: Vec::new() }
    }

    /// A member that an assignment adds to an object.
    pub fn attached(at: Location, fit: Fit<'a>) -> Candidate<'a> {
        Candidate { definitions: vec![at.clone()], at, symbol: None, fit, overloads: Vec::new() }
    }

    /// For one that was found under another name than the caller's.
    pub fn without_fit(self) -> Candidate<'static> {
        let Candidate { at, symbol, definitions, overloads, .. } = self;
        Candidate { at, symbol, fit: Fit::default(), definitions, overloads }
    }

    pub fn into_target(self) -> Target {
        let has_body = self
            .symbol
            .as_ref()
            .is_some_and(|symbol| symbol.lines.1 > symbol.lines.0 || self.definitions.is_empty());
        let mut target = Target::new(self.at.path.to_path_buf(), self.at.start());
        if has_body || self.is_own_definition() {
            target.definition = Some(self.at);
        }
        target.overloads = self.overloads;
        target
    }

    /// As `const { parse } = require("./parser")` is.
    fn is_import(&self) -> bool {
        let is_value = self
            .symbol
            .as_ref()
            .is_some_and(|symbol| matches!(symbol.kind.as_str(), "constant" | "variable"));
        is_value
            && !self.definitions.is_empty()
            && self.definitions.iter().all(|home| home.path != self.at.path)
    }

    fn is_own_definition(&self) -> bool {
        self.definitions.iter().any(|found| is_same_place(found, &self.at))
    }

    fn places(&self) -> impl Iterator<Item = &Location> {
        self.definitions.iter().chain([&self.at])
    }

    fn shares_a_place_with(&self, other: &Candidate) -> bool {
        self.places().any(|own| other.places().any(|place| is_same_place(own, place)))
    }

    fn is_same_as(&self, other: &Candidate) -> bool {
        let (Some(a), Some(b)) = (&self.symbol, &other.symbol) else {
            return self.shares_a_place_with(other);
        };
        if a.at.path == b.at.path && a.parents == b.parents {
            let are_overloads = a.is_callable() && b.is_callable() && receiver(a) == receiver(b);
            // As the two names in `typedef struct Table { ... } Table` are.
            let are_one_declaration = a.lines.1 == b.lines.1 && a.kind != b.kind;
            if are_overloads || are_one_declaration {
                return true;
            }
        }
        // A method's definition may be given as that of the trait's method,
        // which all its implementations share.
        self.shares_a_place_with(other) && !are_methods_of_two_types(a, b)
    }
}

fn is_same_place(a: &Location, b: &Location) -> bool {
    a.start() == b.start() && a.path == b.path
}

/// What a symbol's own name has in front of its bare name, such as `(*Parser).`.
fn receiver(symbol: &Symbol) -> &str {
    &symbol.name[..symbol.name.rfind(symbol.bare_name()).unwrap_or(0)]
}

/// What encloses a symbol, outermost first, and then any receiver.
pub fn owners(symbol: &Symbol) -> Vec<&str> {
    let parents = symbol.parents.iter().map(String::as_str);
    parents.chain([receiver(symbol)]).filter(|owner| !owner.is_empty()).collect()
}

fn are_methods_of_two_types(a: &Symbol, b: &Symbol) -> bool {
    fn holder(symbol: &Symbol) -> Option<&str> {
        owners(symbol).pop()?.trim_end_matches(':').rsplit("::").next()
    }
    a.kind == "method" && b.kind == "method" && holder(a).zip(holder(b)).is_some_and(|(a, b)| a != b)
}

/// Keeps those that fit best. A variable inside some function, or a constructor,
/// counts only if nothing else does.
pub fn keep_best(candidates: &mut Vec<Candidate>, name: &Name) {
    let rank = |each: &Candidate| {
        let symbol = each.symbol.as_ref()?;
        Some((each.fit.closeness, symbol.local && name.qualifiers.is_empty(), symbol.kind == "constructor"))
    };
    let best = candidates.iter().map(rank).min();
    candidates.retain(|each| Some(rank(each)) == best);
}

/// Declarations, imports and overloads of one symbol count once, and the one with the body stands for them.
pub fn one_per_symbol(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    if !candidates.iter().all(Candidate::is_import) {
        candidates.retain(|each| !each.is_import());
    }
    candidates.sort_by_key(|each| {
        each.symbol
            .as_ref()
            .map(|symbol| Reverse((symbol.lines.1 - symbol.lines.0, each.is_own_definition())))
    });
    let mut distinct: Vec<Candidate> = Vec::new();
    for each in candidates {
        let Some(known) = distinct.iter_mut().find(|known| known.is_same_as(&each)) else {
            distinct.push(each);
            continue;
        };
        if !known.shares_a_place_with(&each) {
            known.overloads.push(each.at.clone());
        }
        known.definitions.extend(each.definitions);
        known.definitions.push(each.at);
    }
    distinct.sort_unstable_by(|a, b| a.at.cmp(&b.at));
    distinct
}
