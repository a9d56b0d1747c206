//! Methods that are tied together by their name alone, where a value fits a type by its shape.
//!
//! No server lists such ties, and a compiler does not mind if arguments of one type change places across
//! them. It does mind if one side loses the name. So the method is renamed on trial.

use crate::analysis::audit::Site;
use crate::analysis::refusal::Outcome;
use crate::analysis::usage::Usage;
use crate::dialect::ambient::with_proxies;
use crate::edit::Draft;
use crate::session::Job;

/// Whether anything but the listed uses depends on the method's name. `None` if that cannot be told.
pub fn is_matched_by_shape(job: &Job, usage: &Usage) -> Outcome<Option<bool>> {
    let audit = &usage.audit;
    let Some(home) = audit.declarations.first() else { return Ok(None) };
    let declared =
        audit.declarations.iter().map(|own| Site { source: own.source.clone(), range: own.range.clone() });
    let (mut draft, other_name) = (Draft::default(), format!("{}OnTrial", audit.name));
    for site in declared.chain(audit.uses.iter().cloned()) {
        let Site { source, range } = &site;
        if site.word().as_str() == audit.name && !draft.touches(&source.path, range) {
            draft.replace(&source.path, &source.text, range.clone(), &other_name)?;
        }
    }
    let plan = with_proxies(&draft)?.plan(&job.workspace_of(&home.source.path).workspace.root)?;
    usage.would_break_if_renamed(job, &plan, &other_name)
}
