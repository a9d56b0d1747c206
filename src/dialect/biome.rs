//! Biome, which says nothing at all about a file that its config leaves out.

use std::path::PathBuf;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::plain::{Dialect, diagnose_unless};
use crate::client::answer::{Diagnostic, Severity};
use crate::client::requests::diagnostics::{self, Subject};
use crate::client::wire::question;
use crate::client::{Lease, Reach, SyncRules};
use crate::error::Result;
use crate::fate::Fate;

question!(OpenProject, "biome/open_project", OpenProjectParams => OpenedProject);
question!(IsPathIgnored, "biome/is_path_ignored", PathParams => bool);

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct OpenProjectParams {
    path: PathBuf,
    open_uninitialized: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OpenedProject {
    project_key: u64,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct PathParams {
    project_key: u64,
    path: PathBuf,
    features: Vec<String>,
}

#[derive(Default)]
pub struct Biome {
    project_key: OnceLock<u64>,
}

impl Biome {
    /// `None` from a version that has no such request.
    fn project_key(&self, lease: &Lease) -> Result<Option<u64>> {
        if self.project_key.get().is_none() {
            let params =
                OpenProjectParams { path: lease.server.launch.root.clone(), open_uninitialized: true };
            if let Ok(reply) = lease.try_ask::<OpenProject>(Reach::Project, params)? {
                let _ = self.project_key.set(reply.read(lease)?.project_key);
            }
        }
        Ok(self.project_key.get().copied())
    }
}

impl SyncRules for Biome {}

impl Dialect for Biome {
    fn diagnose(
        &self,
        lease: &Lease,
        subjects: &[Subject],
        _: Severity,
    ) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
        let Some(project_key) = self.project_key(lease)? else {
            return diagnostics::diagnose(lease, subjects);
        };
        let questions = subjects.iter().map(|subject| PathParams {
            project_key,
            path: subject.path.to_path_buf(),
            features: vec!["lint".into()],
        });
        let mut settled = Vec::new();
        for response in lease.try_ask_all::<IsPathIgnored>(Reach::Project, questions)? {
            let is_ignored = response.is_ok_and(|reply| reply.read(lease).unwrap_or(false));
            settled.push(is_ignored.then(|| Fate::Excluded("Biome's configuration leaves it out".into())));
        }
        diagnose_unless(subjects, settled, |rest| diagnostics::diagnose(lease, rest))
    }
}
