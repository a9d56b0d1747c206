//! Following a symbol to its definitions and its uses.

use super::target::{Found, Spot, Target};
use crate::client::Feature;
use crate::client::answer::Location;
use crate::error::Result;
use crate::session::Job;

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

pub fn references(job: &Job, target: &Target, with_declaration: bool) -> Result<Found<Vec<Location>>> {
    target.find(job, Feature::REFERENCES, Vec::is_empty, |server, spot| {
        let mut found = server.references(&spot.document, spot.offset, with_declaration)?;
        for overload in &target.overloads {
            let spot = Spot::at(server, overload)?;
            found.extend(server.references(&spot.document, spot.offset, with_declaration)?);
        }
        if !target.overloads.is_empty() {
            found.sort_unstable();
            found.dedup();
        }
        Ok(found)
    })
}
