//! Work for one of a file's servers, chosen by name.

use std::path::Path;

use super::fates::gravest;
use crate::config::catalogue::CATALOGUE;
use crate::config::launch::LaunchPlan;
use crate::dialect::LanguageServer;
use crate::error::{Code, Result};
use crate::fate::Fate;
use crate::session::Job;
use crate::wait::Access;

/// Runs `work` in an exclusive turn, and again if the server crashes. `None` if the file has no such server.
pub fn ask<T: Send>(
    job: &Job,
    file: &Path,
    name: &str,
    work: impl Fn(&LanguageServer) -> Result<T> + Sync,
) -> Result<Option<T>> {
    let is_named = |launch: &LaunchPlan| launch.name() == name;
    let covered = job.fan_out(vec![file.to_owned()], is_named, Access::Exclusive, |server, _| {
        match work(server) {
            Err(cause) if cause.code == Code::ServerFailed => Err(cause),
            // A refusal is this server's answer, which the absence of another must not stand in for.
            answer => Ok(vec![(file.to_owned(), Fate::Checked(answer))]),
        }
    });
    let (shares, coverage) = covered.into_parts();
    for caveat in coverage.caveats() {
        job.note(caveat.clone());
    }
    match (shares.into_iter().flat_map(|share| share.checked).next(), gravest(&coverage)) {
        (Some((_, answer)), _) => answer.map(Some),
        (None, Some(cause)) if !matches!(cause.code, Code::NoServer | Code::ServerNotFound) => Err(cause),
        (None, _) => Ok(None),
    }
}

/// Names the installed servers that are not in use for a file, for a caller who misses a `feature`.
pub fn others(job: &Job, file: &Path, feature: &str) -> Option<String> {
    let session = job.workspace_of(file);
    let names = session.config().ok()?.alternatives(file, &*session.route(file).ok()?);
    let (language, _) = CATALOGUE.language_of(file)?;
    if names.is_empty() {
        return None;
    }
    Some(format!(
        "Also installed for {}, and perhaps with {feature}: {}. \
         To use one, give it a higher `priority` in the config.",
        language.name,
        names.join(", ")
    ))
}
