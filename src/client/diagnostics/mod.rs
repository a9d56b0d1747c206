//! Getting a file's final diagnostics, in the way that the catalogue names for each server.

mod flycheck;
mod push;
mod tsconfig;
mod tsserver;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub use flycheck::Check;

use super::answer::{Diagnostic, Location, Severity};
use super::capabilities::Feature;
use super::documents::Document;
use super::lease::{Lease, Reach};
use crate::config::catalogue::{Diagnostics, Scope};
use crate::config::pyright::Selection;
use crate::error::Result;
use crate::wait::lock;
use crate::workspace::paths::to_uri;
use crate::workspace::stamp::Stamp;
use crate::workspace::text::{Span, Text};

/// How many files are in flight at once.
pub const BATCH: usize = 32;

#[derive(Deserialize)]
struct WireDiagnostic {
    range: Span,
    severity: Option<usize>,
    #[serde(default)]
    code: Value,
    source: Option<String>,
    message: WireMessage,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum WireMessage {
    Plain(String),
    Marked { value: String },
}

/// A pull's reply or a push's parameters. With no list it is malformed, not clean.
#[derive(Deserialize)]
struct WireReport<'a> {
    #[serde(borrow, alias = "diagnostics")]
    items: Vec<&'a RawValue>,
}

/// A file to diagnose, and the text that the server has for it.
struct Subject {
    path: Arc<Path>,
    text: Arc<Text>,
    /// `None` if the server reads it from disk.
    document: Option<Document>,
}

impl Lease<'_> {
    /// Whether diagnostics come from a run over the whole project as it is on disk.
    pub fn diagnoses_the_disk(&self) -> bool {
        self.server.spec.diagnostics == Diagnostics::Flycheck
    }

    pub fn diagnoses_unsaved_text(&self) -> bool {
        !self.diagnoses_the_disk() && !self.server.spec.diagnoses_saved_text
    }

    pub fn answers_diagnostics_on_request(&self) -> bool {
        matches!(self.server.spec.diagnostics, Diagnostics::Pull | Diagnostics::Tsserver)
    }

    pub fn diagnoses_files_alone(&self) -> bool {
        self.server.spec.single_file || self.server.spec.linter
    }

    /// Those at least as severe as `mildest`.
    pub fn diagnose(&self, files: &[PathBuf], mildest: Severity) -> Result<Vec<Diagnostic>> {
        let question = Stamp::digest((files, mildest, self.state(|state| state.refreshes)));
        let remembered = lock(&self.server.documents).reports.get(&question);
        if let Some(found) = remembered {
            return self.ensure_loaded().map(|()| found);
        }
        let found = self.diagnose_afresh(files, mildest)?;
        let is_followed = || files.iter().all(|file| self.server.workspace.covers(file));
        if self.answers_diagnostics_on_request()
            && self.is_predictable()
            && !self.has_caveats()
            && is_followed()
        {
            let bytes = found.iter().map(|each| 200 + 2 * each.message.len() + each.at.text.len()).sum();
            lock(&self.server.documents).reports.keep(question, &found, bytes);
        }
        Ok(found)
    }

    fn diagnose_afresh(&self, files: &[PathBuf], mildest: Severity) -> Result<Vec<Diagnostic>> {
        let known = self.server.spec;
        let matters = |each: &Diagnostic| each.severity <= mildest;
        if self.diagnoses_the_disk() {
            return Ok(self.diagnose_by_check(files)?.into_iter().filter(matters).collect());
        }
        let mut found = Vec::new();
        for (number, batch) in files.chunks(BATCH).enumerate() {
            if files.len() > BATCH {
                self.deadline.report(format_args!(
                    "{}: checked {} of {} files",
                    self.server.name(),
                    number * BATCH,
                    files.len()
                ));
            }
            let is_pushed = |path: &&PathBuf| {
                matches!(known.scope, Scope::Builds(_)) && self.server.launch.is_manifest(path)
            };
            let (manifests, batch): (Vec<_>, Vec<_>) = batch.iter().partition(is_pushed);
            for manifest in manifests {
                // Its problems are pushed as the project loads, which a search waits for.
                self.search_symbols("lspipe")?;
                found.extend(self.pushed(manifest)?.into_iter().filter(matters));
            }
            let subjects = self.subjects(
                &batch.into_iter().cloned().collect::<Vec<_>>(),
                known.diagnoses_closed_files && files.len() > 1,
            )?;
            let reported = match known.diagnostics {
                Diagnostics::Tsserver => self.diagnose_by_tsserver(&subjects, mildest)?,
                Diagnostics::Pull => self.pull(&subjects)?,
                Diagnostics::Auto if self.offers(Feature::PULL) => self.pull(&subjects)?,
                _ => self.diagnose_by_push(&subjects)?,
            };
            // Only fixes need the originals, and those are asked for file by file.
            let slim = |each: Diagnostic| Diagnostic {
                original: each.original.filter(|_| files.len() == 1),
                ..each
            };
            found.extend(reported.into_iter().filter(matters).map(slim));
        }
        if known.scope == Scope::Tsconfig {
            self.vet_tsconfigs(files)?;
        }
        Ok(found)
    }

    fn subjects(&self, files: &[PathBuf], may_stay_closed: bool) -> Result<Vec<Subject>> {
        let mut closed = vec![may_stay_closed; files.len()];
        if may_stay_closed && self.server.spec.scope == Scope::Tsconfig {
            // The first file of each project is opened, which keeps that project loaded.
            let projects = self.projects_of(files)?;
            closed = projects
                .iter()
                .enumerate()
                .map(|(index, project)| project.is_some() && projects[..index].contains(project))
                .collect();
        }
        if may_stay_closed && self.server.spec.scope == Scope::PyrightConfig {
            // It calls a closed file clean unless it has listed it.
            self.load_project()?;
            let selection = Selection::of(&self.server.launch);
            closed = files.iter().map(|path| selection.selects(path)).collect();
        }
        let subject = |(path, closed): (&PathBuf, bool)| {
            let on_disk = (closed && self.text_of(path).is_none()).then(|| Text::read(path)).transpose()?;
            match on_disk.filter(Text::reads_alike_everywhere) {
                Some(text) => {
                    Ok(Subject { path: path.as_path().into(), text: Arc::new(text), document: None })
                }
                None => self.open(path).map(|open| Subject {
                    path: open.path.clone(),
                    text: open.text.clone(),
                    document: Some(open),
                }),
            }
        };
        files.iter().zip(closed).map(subject).collect()
    }

    /// The server's own analysis of one file, whatever its usual source of diagnostics.
    pub(super) fn pull_one(&self, path: &Path) -> Result<Vec<Diagnostic>> {
        self.pull(&self.subjects(&[path.to_owned()], false)?)
    }

    fn pull(&self, subjects: &[Subject]) -> Result<Vec<Diagnostic>> {
        let method = Feature::PULL.method;
        let identifier = self
            .offer(Feature::PULL)
            .and_then(|offer| offer.get("identifier").filter(|name| name.is_string()).cloned());
        let question = |subject: &Subject| {
            let mut params = json!({ "textDocument": { "uri": to_uri(&subject.path) } });
            identifier.iter().for_each(|name| params["identifier"] = name.clone());
            params
        };
        let outcomes =
            self.try_ask_all(Reach::File, method, &subjects.iter().map(question).collect::<Vec<_>>())?;
        let mut found = Vec::new();
        for (subject, outcome) in subjects.iter().zip(outcomes) {
            match outcome {
                Ok(reply) => found.extend(self.read_report(reply.json(), &subject.path, &subject.text)?),
                Err(refusal) if !self.is_in_no_build(&refusal) => {
                    return Err(self
                        .refused(method, &refusal)
                        .after(format_args!("{}: ", subject.path.display())));
                }
                // Opening it makes the server look for a build that holds it.
                Err(_) if subject.document.is_none() => found.extend(self.pull_one(&subject.path)?),
                Err(_) => self.note_in_no_build(&subject.path)?,
            }
        }
        Ok(found)
    }

    fn read_report(&self, json: &str, path: &Arc<Path>, text: &Text) -> Result<Vec<Diagnostic>> {
        self.decode::<WireReport>(json)?
            .items
            .into_iter()
            .map(|item| self.read_diagnostic(item, path, text))
            .collect()
    }

    fn read_diagnostic(&self, item: &RawValue, path: &Arc<Path>, text: &Text) -> Result<Diagnostic> {
        let wire: WireDiagnostic = self.decode(item.get())?;
        let (WireMessage::Plain(message) | WireMessage::Marked { value: message }) = wire.message;
        let mut range = text.range(wire.range, self.encoding);
        // No line follows the final line break, so nobody could ask about a place there.
        if range.start == text.as_str().len() {
            let end = text.as_str().trim_end_matches(['\r', '\n']).len();
            range = end..end;
        }
        Ok(Diagnostic {
            at: Location::new(path.clone(), text, range),
            severity: wire
                .severity
                .and_then(|level| Severity::ALL.get(level.wrapping_sub(1)).copied())
                .unwrap_or(Severity::Error),
            message,
            code: wire.code,
            source: wire
                .source
                .filter(|source| !source.is_empty())
                .unwrap_or_else(|| self.server.name().to_owned()),
            original: Some(item.to_owned()),
        })
    }

    /// The latest push for a file that need not be open.
    pub(super) fn pushed(&self, path: &Path) -> Result<Vec<Diagnostic>> {
        let push = self.state(|state| state.pushes.get(path).cloned());
        match push.and_then(|push| Some((push, self.file(path.to_owned())?))) {
            Some((push, file)) => file
                .text
                .map_or(Ok(Vec::new()), |text| self.read_report(push.params.json(), &file.path, &text)),
            None => Ok(Vec::new()),
        }
    }
}
