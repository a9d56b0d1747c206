//! Dart's analysis server. It pushes nothing for a clean file, but reports each analysis as progress.

use std::time::Duration;

use crate::client::answer::{Diagnostic, Severity};
use crate::client::requests::diagnostics::{self, Subject};
use crate::client::requests::navigate;
use crate::client::{Lease, Reach, SyncRules, await_ready};
use crate::dialect::plain::Dialect;
use crate::error::Result;
use crate::fate::Fate;

pub struct Dart;

impl SyncRules for Dart {}

impl Dialect for Dart {
    fn defects(&self, lease: &Lease) -> Result<Vec<String>> {
        let root = &lease.server.launch.root;
        let is_resolved =
            root.ancestors().any(|folder| folder.join(".dart_tool/package_config.json").exists());
        if is_resolved || !root.join("pubspec.yaml").exists() {
            return Ok(Vec::new());
        }
        Ok(vec!["Its `package:` imports are not resolved. Run `dart pub get`.".to_owned()])
    }

    fn diagnose(
        &self,
        lease: &Lease,
        subjects: &[Subject],
        _: Severity,
    ) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
        // It answers only once it has resolved the file, so the analysis of every change has begun by then.
        for document in subjects.iter().filter_map(|subject| subject.document.as_ref()) {
            navigate::definitions(lease, document, &[0])?;
        }
        await_ready(lease, Reach::Project)?;
        let pushed = |subject: &Subject| diagnostics::pushed(lease, &subject.path, Duration::ZERO).into();
        Ok(subjects.iter().map(pushed).collect())
    }
}
