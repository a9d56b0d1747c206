//! Who calls a function, with each function's mentions accounted for.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::audit::{Audit, Effort, Mention, Site};
use super::implicit::account_for_unspelled_uses;
use super::navigate;
use super::target::{Found, Target};
use crate::client::Feature;
use crate::client::answer::{CallNode, Location, Symbol};
use crate::dialect::syntax::Word;
use crate::dialect::{grammar_of, reading};
use crate::error::Result;
use crate::fate::Caveat;
use crate::session::Job;
use crate::wait::Access;

/// A tree of calls grows exponentially with its depth.
const MAX_EXPANDED: usize = 500;

pub struct Callers {
    pub calls: Vec<CallNode>,
    /// Of the function that was asked about.
    pub audit: Option<Audit>,
    /// Mentions of the functions further up the tree that may be calls.
    pub unresolved_above: Vec<Mention>,
    /// Where that function is used without being called, as when it is passed to another.
    pub value_uses: Vec<Location>,
}

struct Walk<'a> {
    job: &'a Job<'a>,
    follows: &'a dyn Fn(&Path) -> bool,
    /// To what depth each function's callers have been listed.
    /// None is listed twice, which also ends recursion.
    expanded: HashMap<Location, usize>,
    unresolved: Vec<Mention>,
}

/// The callers, and theirs down to `depth` for those whose file passes `follows`.
pub fn callers(
    job: &Job,
    target: &Target,
    depth: usize,
    follows: &dyn Fn(&Path) -> bool,
) -> Result<Found<Callers>> {
    let mut walk = Walk { job, follows, expanded: HashMap::new(), unresolved: Vec::new() };
    let (Found { answer: mut calls, identifiers }, audit) = walk.direct_callers(target)?;
    let mut value_uses = Vec::new();
    for site in audit.iter().flat_map(|audit| &audit.uses) {
        let (at, word) = (site.location(), site.word());
        // Some servers list a function that is only passed on among the calls.
        let may_be_call = is_called(word) || grammar_of(&at.path).is_none();
        if (may_be_call && is_among(site, &calls)) || word.prose().is_some() || reading::is_in_import(word) {
            continue;
        }
        let is_known = audit.iter().flat_map(|audit| &audit.declarations).any(|own| own.location() == at);
        // A call would be among the calls by now.
        if is_known || is_called(word) || declares(&walk.outline(&at.path)?, &at) {
            walk.expanded.insert(at, depth);
        } else {
            value_uses.push(at);
        }
    }
    walk.expand(&mut calls, depth - 1)?;
    let mut told: HashSet<_> =
        audit.iter().flat_map(Audit::unresolved).map(|each| each.site.location()).collect();
    walk.unresolved.retain(|each| told.insert(each.site.location()));
    let identifiers = if calls.is_empty() { identifiers } else { None };
    Ok(Found { answer: Callers { calls, audit, unresolved_above: walk.unresolved, value_uses }, identifiers })
}

fn is_called(word: Word) -> bool {
    match grammar_of(&word.source.path) {
        Some(grammar) => grammar.arguments_at(word).is_some(),
        None => word.has_arguments(),
    }
}

fn is_among(site: &Site, calls: &[CallNode]) -> bool {
    let at = site.location();
    let mut sites = calls.iter().flat_map(|call| &call.sites);
    sites.any(|call| call.path == at.path && (call.start()..call.end()).contains(&at.start()))
}

fn declares(outline: &[Symbol], at: &Location) -> bool {
    outline.iter().any(|symbol| symbol.at.start() == at.start())
}

impl Walk<'_> {
    fn direct_callers(&self, target: &Target) -> Result<(Found<Vec<CallNode>>, Option<Audit>)> {
        let mut found = target.find(self.job, Feature::CALLS, Vec::is_empty, |server, spot| {
            let calls = server.callers(&spot.document, spot.offset)?;
            // The audit makes up for what the server knows that it misses.
            server.take_caveats();
            Ok(calls)
        })?;
        let mut audit = navigate::references(self.job, target, true, Effort::Quick)?.answer;
        if let Some(audit) = &mut audit
            && let Some(declared) = navigate::go_to(self.job, target, Feature::DEFINITION)?.answer.first()
        {
            account_for_unspelled_uses(self.job, declared, audit)?;
        }
        for site in audit.iter().flat_map(|audit| &audit.uses) {
            let is_call = is_called(site.word()) && site.word().prose().is_none();
            if is_call && !is_among(site, &found.answer) {
                self.add_call(site.location(), &mut found.answer)?;
            }
        }
        found.answer.sort_by(|a, b| a.symbol.at.cmp(&b.symbol.at));
        Ok((found, audit))
    }

    fn outline(&self, file: &Path) -> Result<Vec<Symbol>> {
        self.job.ask(file, Feature::REFERENCES, Access::Shared, |server| {
            if server.offers(Feature::OUTLINE) { server.outline(&server.open(file)?) } else { Ok(Vec::new()) }
        })
    }

    /// Adds a call that the server left out, unless it is a declaration.
    fn add_call(&self, at: Location, calls: &mut Vec<CallNode>) -> Result<()> {
        let outline = self.outline(&at.path)?;
        if declares(&outline, &at) {
            return Ok(());
        }
        let around: Vec<_> =
            outline.into_iter().filter(|symbol| symbol.extent.contains(&at.start())).collect();
        let caller = around.iter().rfind(|symbol| symbol.is_callable()).or(around.first());
        let symbol = caller.cloned().unwrap_or_else(|| Symbol::of_file(&at));
        match calls
            .iter_mut()
            .find(|call| call.symbol.at.path == at.path && call.symbol.at.start() == symbol.at.start())
        {
            Some(known) => {
                known.sites.push(at);
                known.sites.sort_unstable();
            }
            None => calls.push(CallNode { symbol, sites: vec![at], calls: Vec::new() }),
        }
        Ok(())
    }

    fn expand(&mut self, calls: &mut [CallNode], depth: usize) -> Result<()> {
        for call in calls {
            let at = &call.symbol.at;
            let is_listed = self.expanded.get(at).is_some_and(|listed| *listed >= depth);
            if depth == 0 || is_listed || !(self.follows)(&at.path) || at.spanned() != call.symbol.bare_name()
            {
                continue;
            }
            if self.expanded.len() >= MAX_EXPANDED {
                let reason =
                    format!("The tree was cut after {MAX_EXPANDED} functions. Ask with a smaller depth.");
                self.job.note(Caveat::partial(reason));
                return Ok(());
            }
            self.expanded.insert(at.clone(), depth);
            let (found, audit) = self.direct_callers(&Target::new(at.path.to_path_buf(), at.start()))?;
            self.unresolved.extend(audit.iter().flat_map(Audit::unresolved).cloned());
            call.calls = found.answer;
            self.expand(&mut call.calls, depth - 1)?;
        }
        Ok(())
    }
}
