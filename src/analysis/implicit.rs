//! The uses of a function that do not spell its name, as where a class is called or an operator applied.

use std::sync::Arc;

use super::audit::Audit;
use super::signature::{HandedOn, usage_of_function};
use super::target::Target;
use crate::client::Feature;
use crate::client::answer::Location;
use crate::dialect::syntax::Source;
use crate::dialect::{grammar_of, syntax_of};
use crate::error::Result;
use crate::fate::Caveat;
use crate::session::Job;
use crate::wait::Access;

/// Adds a constructor's calls to its audit, or notes that a function has callers which cannot be listed.
/// `declared` is where its definition states its name.
pub fn account_for_unspelled_uses(job: &Job, declared: &Location, audit: &mut Audit) -> Result<()> {
    let file = &declared.path;
    if !job.workspace_of(file).workspace.is_source(file) {
        return Ok(());
    }
    if grammar_of(file).is_some_and(|grammar| grammar.constructor_name() == Some(&audit.name)) {
        let usage =
            usage_of_function(job, &Target::new(file.to_path_buf(), declared.start()), HandedOn::Doubt)?;
        audit.locations.extend(usage.audit.uses.iter().map(|site| site.location()));
        Location::sort(&mut audit.locations);
        (audit.uses, audit.mentions) = (usage.audit.uses, usage.audit.mentions);
        audit.mentions.sort_by_key(|mention| mention.kind);
        return Ok(());
    }
    let is_fixed = job.ask(file, Feature::DEFINITION, Access::Shared, |server| {
        let document = server.open(file)?;
        let outline = if server.offers(Feature::OUTLINE) { server.outline(&document)? } else { Vec::new() };
        let (syntax, name) = (syntax_of(file), declared.range_in(&document.text));
        Ok(syntax.is_fixed_name(&syntax.declaration(Arc::new(Source::of(&document)), name, &outline)))
    })?;
    if is_fixed {
        let name = &audit.name;
        job.note(Caveat::partial(format!(
            "The language calls `{name}` by itself, and those calls are not listed."
        )));
    }
    Ok(())
}
