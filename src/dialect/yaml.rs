//! yaml-language-server. It takes templates, and files with tags of their own, for plain YAML.

use crate::client::answer::{Diagnostic, Severity};
use crate::client::requests::diagnostics::{self, Subject};
use crate::client::{Lease, SyncRules};
use crate::dialect::plain::Dialect;
use crate::error::Result;
use crate::fate::{Caveat, Fate};

/// How the directives of Go's templates, Jinja and ERB begin.
const DIRECTIVES: [&str; 3] = ["{{", "{%", "<%"];

/// That is the network's fault, and not the file's.
const UNFETCHED_SCHEMA: &str = "Unable to load schema from 'http";

pub struct Yaml;

/// Whether it is text from which YAML is made. Plain YAML may hold such marks too, but in quotes or blocks.
fn is_template(subject: &Subject, errors: &[Diagnostic]) -> bool {
    let is_in_chart = |folder: &std::path::Path| {
        folder.ends_with("templates") && folder.with_file_name("Chart.yaml").exists()
    };
    let has_directive = |error: &Diagnostic| {
        let rest: String = error.at.text.chars().skip(error.at.character.saturating_sub(1)).collect();
        DIRECTIVES
            .iter()
            .any(|mark| rest.trim_start().starts_with(mark) || error.at.text.trim().starts_with(mark))
    };
    subject.path.ancestors().any(is_in_chart) || errors.iter().any(has_directive)
}

impl SyncRules for Yaml {}

impl Dialect for Yaml {
    fn diagnose(
        &self,
        lease: &Lease,
        subjects: &[Subject],
        _: Severity,
    ) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
        let mut fates = diagnostics::diagnose(lease, subjects)?;
        for (subject, fate) in subjects.iter().zip(&mut fates) {
            let Fate::Checked(found) = fate else { continue };
            // What a tag such as CloudFormation's `!Ref` means is up to the program that reads the file.
            found.retain(|each| !each.message.starts_with("Unresolved tag"));
            for unfetched in found.extract_if(.., |each| each.message.starts_with(UNFETCHED_SCHEMA)) {
                let cause = unfetched.message.trim_end_matches('.');
                lease.note(Caveat::partial(format!(
                    "Some files are not checked against their schema: {cause}."
                )));
            }
            if !found.is_empty() && is_template(subject, found) {
                *fate = Fate::Excluded("It is a template, and becomes YAML only when it is rendered".into());
            }
        }
        Ok(fates)
    }
}
