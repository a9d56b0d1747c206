//! All that one should know of a symbol before changing it.

use std::panic::resume_unwind;
use std::thread;

use super::audit::{Audit, Effort};
use super::folding::{self, Fold};
use super::implicit::account_for_unspelled_uses;
use super::target::{Found, Target};
use super::{navigate, symbols};
use crate::client::Feature;
use crate::client::answer::Location;
use crate::dialect::syntax::Declaration;
use crate::dialect::syntax_of;
use crate::error::{Code, Result};
use crate::fate::Caveat;
use crate::session::Job;
use crate::wait::Access;
use crate::workspace::paths;

#[derive(Default)]
pub struct Inspection {
    /// Its signature and documentation, as Markdown.
    pub documentation: String,
    /// The whole lines of its definition, and where they are.
    pub source: Option<(Location, String)>,
    pub folds: Vec<Fold>,
    /// What implements or overrides it, and its further declarations. Sorted.
    pub implementations: Vec<Location>,
    /// Its server has no way to list what implements a type.
    pub lacks_implementations: bool,
    /// Its `locations` hold neither its declaration nor the `implementations`.
    pub audit: Audit,
}

pub fn inspect(job: &Job, target: &Target) -> Result<Found<Inspection>> {
    // The search for references takes longest, so the other questions are asked meanwhile.
    let (references, described) = thread::scope(|scope| {
        let other = thread::Builder::new().spawn_scoped(scope, || describe(job, target));
        let references = navigate::references(job, target, true, Effort::Quick);
        let described = match other {
            Ok(other) => other.join().unwrap_or_else(|panic| resume_unwind(panic)),
            Err(_) => describe(job, target),
        };
        (references, described)
    });
    let Found { answer: audit, identifiers } = references?;
    let (mut inspection, own) = described?;
    let mut audit = audit.unwrap_or_default();

    if let Some(own) = &own {
        account_for_unspelled_uses(job, own, &mut audit)?;
    }

    let is_same = |a: &Location, b: &Location| a.start() == b.start() && a.path == b.path;
    let implementations = &mut inspection.implementations;
    let twins = audit.declarations.iter().filter(|each| each.symbol.is_some());
    implementations.extend(twins.map(Declaration::location));
    Location::sort(implementations);
    audit.locations.retain(|at| !implementations.iter().chain(&own).any(|other| is_same(at, other)));
    let workspace = &job.workspace_of(&target.file).workspace;
    audit.locations.retain(|at| workspace.is_source(&at.path) || !paths::looks_installed(&at.path));
    let shown = inspection.source.as_ref().map(|(at, _)| at);
    implementations.retain(|at| {
        !shown.is_some_and(|shown| shown.path == at.path && (shown.line..=shown.end_line).contains(&at.line))
    });
    inspection.audit = audit;
    Ok(Found { answer: inspection, identifiers })
}

/// All but the audit, and where its definition states its name.
fn describe(job: &Job, target: &Target) -> Result<(Inspection, Option<Location>)> {
    let hover = target.find(job, Feature::HOVER, String::is_empty, |server, spot| {
        server.hover(&spot.document, spot.offset)
    });
    let documentation = if_offered(hover)?.map(|found| found.answer).unwrap_or_default();
    let mut inspection = Inspection { documentation, ..Inspection::default() };
    let Some(definition) = if_offered(symbols::definition(job, target))?.and_then(|found| found.answer)
    else {
        return Ok((inspection, None));
    };
    inspection.folds = folding::folds(job, &definition.lines, &definition.text)?;
    let symbol = definition.symbol.as_ref();
    let is_type = symbol.is_some_and(|symbol| symbol.is_type());
    let name = &definition.name;
    if symbol.is_some_and(|symbol| syntax_of(&name.path).may_be_implemented(symbol)) {
        let found = job.ask(&name.path, Feature::IMPLEMENTATION, Access::Shared, |server| {
            let document = server.open(&name.path)?;
            server.go_to(Feature::IMPLEMENTATION, &document, document.text.offset_of(name.start()))
        });
        match if_offered(found) {
            Ok(Some(found)) => inspection.implementations = found,
            // The audit finds the overrides of a member.
            Ok(None) => inspection.lacks_implementations = is_type,
            Err(cause) if cause.code == Code::ServerFailed => {
                job.note(Caveat::partial(format!("Its implementations are unknown: {cause}")));
            }
            Err(cause) => return Err(cause),
        }
    }
    inspection.source = Some((definition.lines, definition.text));
    Ok((inspection, Some(definition.name)))
}

fn if_offered<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Ok(answer) => Ok(Some(answer)),
        Err(cause) if cause.code == Code::Unsupported => Ok(None),
        Err(cause) => Err(cause),
    }
}
