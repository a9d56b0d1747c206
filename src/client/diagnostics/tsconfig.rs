//! Making sure that a TypeScript server has understood the project's config.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::client::answer::{Diagnostic, Severity};
use crate::client::lease::Lease;
use crate::config::catalogue::Diagnostics;
use crate::config::marker::upwards;
use crate::error::Result;
use crate::fate::Caveat;
use crate::wait::{Poll, lock};

/// TypeScript's complaints about options that are deprecated or removed, and about missing type packages.
/// It still loads the project, but its own compiler would stop there.
fn is_mild_config_error(code: &Value) -> bool {
    matches!(code.as_u64(), Some(5101..=5111 | 2688))
}

impl Lease<'_> {
    /// A config file's push trails the loading of its project. It is awaited once, and not for long.
    fn first_push(&self, config: &Arc<Path>) -> Result<Vec<Diagnostic>> {
        let is_first =
            lock(&self.server.documents).projects.problems.insert(config.clone(), Vec::new()).is_none();
        let give_up = Instant::now() + Duration::from_secs(2);
        self.wait("report on the project's configuration", |state| {
            let is_due = is_first && !state.pushes.contains_key(&**config) && Instant::now() < give_up;
            if is_due { Poll::WaitUntil(give_up) } else { Poll::Done(()) }
        })?;
        self.pushed(config)
    }

    /// For each file, whether a config includes it or none lies above it.
    pub(in crate::client) fn in_some_tsconfig(&self, files: &[PathBuf]) -> Result<Vec<bool>> {
        let config_above = |path: &Path| {
            let beside = upwards(path, &self.server.workspace.root)
                .flat_map(|folder| ["tsconfig.json", "jsconfig.json"].map(|name| folder.join(name)));
            beside.into_iter().find(|config| config.exists())
        };
        let left_out_by =
            |(path, project): (&PathBuf, Option<_>)| project.is_none().then(|| config_above(path)).flatten();
        let left_out: Vec<_> = files.iter().zip(self.projects_of(files)?).map(left_out_by).collect();
        for config in left_out.iter().flatten().collect::<HashSet<_>>() {
            let mut near = self.server.sources();
            near.retain(|path| config.parent().is_some_and(|folder| path.starts_with(folder)));
            if self.projects_of(&near)?.iter().all(Option::is_none) {
                self.note(Caveat::partial(format!(
                    "{} includes none of the source files below it.",
                    config.display()
                )));
            }
        }
        Ok(left_out.iter().map(Option::is_none).collect())
    }

    /// With a broken `tsconfig.json` the server falls back on defaults, and its results are not the compiler's.
    pub(super) fn vet_tsconfigs(&self, files: &[PathBuf]) -> Result<()> {
        let mut configs: Vec<_> = self.projects_of(files)?.into_iter().flatten().collect();
        configs.sort_unstable();
        configs.dedup();
        for config in configs {
            let by_request = self.server.spec.diagnostics == Diagnostics::Tsserver;
            let problems =
                if by_request { self.tsconfig_problems(&config)? } else { self.first_push(&config)? };
            for problem in problems.iter().filter(|problem| problem.severity == Severity::Error) {
                let cause = format!("{}:{}: {}", config.display(), problem.at.line, problem.message);
                if !is_mild_config_error(&problem.code) {
                    return Err(self.not_loaded(&cause));
                }
                self.note(Caveat::partial(format!(
                    "Results may differ from the compiler's until this is fixed: {cause}"
                )));
            }
        }
        Ok(())
    }
}
