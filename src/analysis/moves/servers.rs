//! What language servers make of a move.

use std::path::Path;

use crate::analysis::named_server;
use crate::client::Feature;
use crate::config::catalogue::CATALOGUE;
use crate::dialect::moving::{Relocation, ServerRole};
use crate::dialect::{import_name, moving_of};
use crate::edit::Draft;
use crate::error::{Code, Result};
use crate::session::Job;
use crate::wait::Access;
use crate::workspace::words::is_mentioned;

/// The edits of the servers of `samples`, which are files that move.
pub fn draft(job: &Job, relocation: &Relocation, samples: &[&Path]) -> Result<Draft> {
    let session = job.workspace_of(relocation.from);
    let mut draft = Draft::default();
    let mut asked = Vec::new();
    for sample in samples {
        let is_users_language = CATALOGUE.language_of(sample).is_none() && session.route(sample).is_ok();
        let role =
            if is_users_language { ServerRole::Needed } else { moving_of(sample).server_role(relocation) };
        if role == ServerRole::NotAsked {
            continue;
        }
        if let Ok(route) = session.route(sample) {
            if asked.contains(&route.servers) {
                continue;
            }
            asked.push(route.servers.clone());
        }
        let answer = job.ask(sample, Feature::MOVE_FILE, Access::Exclusive, |server| {
            let _open = server.open(sample)?;
            Draft::of(server.move_file(relocation.from, relocation.to)?, |path| server.text_of(path))
        });
        match answer {
            // Where two servers differ, the first one's edit stands, and the trial judges it.
            Ok(edit) => drop(draft.merge(edit)?),
            Err(cause) => {
                let is_dispensable = match cause.code {
                    Code::Unsupported => role == ServerRole::Helps,
                    Code::NoServer | Code::ServerNotFound => {
                        role == ServerRole::Helps || !may_have_imports(relocation, sample)
                    }
                    _ => false,
                };
                if is_dispensable {
                    continue;
                }
                return Err(match named_server::others(job, sample, "moves") {
                    Some(hint) if cause.code == Code::Unsupported => {
                        cause.code.because(format!("{cause}\n{hint}"))
                    }
                    _ => cause,
                });
            }
        }
    }
    Ok(draft)
}

/// Whether code in the language of `sample` mentions what moves.
fn may_have_imports(relocation: &Relocation, sample: &Path) -> bool {
    let name = import_name(relocation.from);
    let mut same_family = relocation.sources_of(CATALOGUE.family_of(sample).unwrap_or_default());
    same_family.any(|source| is_mentioned(source.as_str(), &name))
}
