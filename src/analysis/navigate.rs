//! Following a symbol to its definitions and its uses.

use std::collections::HashSet;

use super::audit::{Audit, Effort, Start, audit};
use super::target::{Found, Spot, Target};
use crate::client::Feature;
use crate::client::answer::Location;
use crate::dialect::syntax::{Declaration, Source};
use crate::dialect::{LanguageServer, syntax_of};
use crate::error::Result;
use crate::fate::Caveat;
use crate::session::Job;
use crate::workspace::words::is_word_char;

pub fn go_to(job: &Job, target: &Target, feature: Feature) -> Result<Found<Vec<Location>>> {
    target.find(job, feature, Vec::is_empty, |server, spot| {
        let found = match &target.definition {
            // Asked at a definition, some servers answer with its declaration.
            Some(known) if feature == Feature::DEFINITION => vec![known.clone()],
            _ => server.go_to(feature, &spot.document, spot.offset)?,
        };
        let session = job.workspace_of(&target.file);
        for each in &found {
            session.note_pointer(&each.path, &server.launch().root);
        }
        Ok(found)
    })
}

/// `None` if there is no symbol at the target.
pub fn references(
    job: &Job,
    target: &Target,
    with_declaration: bool,
    effort: Effort,
) -> Result<Found<Option<Audit>>> {
    let found = target.find(
        job,
        Feature::REFERENCES,
        |listing: &Testimony| listing.all.is_empty(),
        |server, spot| list(server, spot, target, with_declaration),
    )?;
    let Found { answer: Testimony { name, all, declarations, caveats }, mut identifiers } = found;
    let mut audit = match name {
        Some(at) => {
            let advice = caveats.into_iter().map(|caveat| caveat.reason).collect();
            let start =
                Start { name: at.spanned(), at, listed: all, overloads: target.overloads.clone(), advice };
            identifiers = None;
            audit(job, start, effort)?
        }
        None => {
            for caveat in caveats {
                job.note(caveat);
            }
            if all.is_empty() {
                return Ok(Found { answer: None, identifiers });
            }
            Audit { locations: all, ..Audit::default() }
        }
    };
    if !with_declaration {
        let twins = audit.declarations.iter().filter(|each| each.symbol.is_some()).map(Declaration::location);
        let hidden: HashSet<_> = declarations.into_iter().chain(twins).collect();
        audit.locations.retain(|at| !hidden.contains(at));
    }
    Ok(Found { answer: Some(audit), identifiers })
}

/// What a symbol's own server says of its uses.
struct Testimony {
    /// The word at the target, if that is a name.
    name: Option<Location>,
    all: Vec<Location>,
    /// Those of `all` that are declarations, if that was asked for.
    declarations: Vec<Location>,
    caveats: Vec<Caveat>,
}

fn list(server: &LanguageServer, spot: &Spot, target: &Target, with_declaration: bool) -> Result<Testimony> {
    let ask = |with_declaration| {
        let mut found = server.references(&spot.document, spot.offset, with_declaration)?;
        for overload in &target.overloads {
            let spot = Spot::at(server, overload)?;
            found.extend(server.references(&spot.document, spot.offset, with_declaration)?);
        }
        Result::Ok(found)
    };
    let all = ask(true)?;
    let mut declarations = Vec::new();
    if !with_declaration {
        let uses: HashSet<_> = ask(false)?.into_iter().collect();
        declarations.extend(all.iter().filter(|at| !uses.contains(at)).cloned());
    }
    let source = Source::of(&spot.document);
    let mut name = syntax_of(&source.path).name_at(&source, spot.offset).map(|word| word.location());
    if let Some(at) = &name {
        // At a keyword, a server may list what the keyword declares.
        // At a module's path, it lists the importers.
        let letters = |at: &Location| at.spanned().trim_matches(|mark| !is_word_char(mark)).to_owned();
        let is_listed = all.iter().any(|each| letters(each) == letters(at));
        if !is_listed && (!all.is_empty() || !spot.may_be_a_name(server)?) {
            name = None;
        }
    }
    Ok(Testimony { name, all, declarations, caveats: server.take_caveats() })
}
