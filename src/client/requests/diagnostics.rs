//! Getting a file's final diagnostics, by pull or by push as the catalogue says.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lsp_types::TextDocumentIdentifier;
use lsp_types::request::{DocumentDiagnosticRequest, Request as _};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::locate::{self, Locator, WireLocation};
use crate::client::answer::{Diagnostic, Location, RelatedNote, Severity};
use crate::client::capabilities::Feature;
use crate::client::documents::Document;
use crate::client::lease::Lease;
use crate::client::push::{Heard, SILENCE, listen};
use crate::client::ready::{Reach, await_ready, ensure_loaded};
use crate::client::wire::{self, question};
use crate::config::catalogue::Diagnostics;
use crate::error::{Error, Result};
use crate::fate::{Caveat, Fate};
use crate::rpc::ResponseError;
use crate::wait::{Access, Poll, lock};
use crate::workspace::text::{Span, Text};

question!(PullDiagnostics, DocumentDiagnosticRequest::METHOD, PullParams => WireReport<'a>);

/// Not that of `lsp-types`, which writes null for what is absent. TypeScript rejects that.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct PullParams {
    text_document: TextDocumentIdentifier,
    #[serde(skip_serializing_if = "Option::is_none")]
    identifier: Option<String>,
}

/// A pull's reply or a push's parameters. With no list it is malformed, not clean.
#[derive(Deserialize)]
pub struct WireReport<'a> {
    #[serde(borrow, alias = "diagnostics")]
    items: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireDiagnostic<'a> {
    range: Span,
    severity: Option<usize>,
    #[serde(default)]
    code: Value,
    source: Option<String>,
    message: WireMessage,
    /// Left undecoded, so that an odd note does not cost the diagnostic.
    #[serde(borrow)]
    related_information: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum WireMessage {
    Plain(String),
    Marked { value: String },
}

#[derive(Deserialize)]
struct WireNote<'a> {
    #[serde(borrow)]
    location: WireLocation<'a>,
    message: String,
}

/// A file to diagnose, and the text that the server has for it.
#[derive(Clone)]
pub struct Subject {
    pub path: Arc<Path>,
    pub text: Arc<Text>,
    /// `None` if the server reads it from disk.
    pub document: Option<Document>,
}

impl Subject {
    pub fn open(lease: &Lease, path: &Path) -> Result<Subject> {
        let document = lease.open(path)?;
        Ok(Subject { path: document.path.clone(), text: document.text.clone(), document: Some(document) })
    }

    /// Leaves a closed file closed, unless the server might read it otherwise than we do.
    pub fn on_disk(lease: &Lease, path: &Path) -> Result<Subject> {
        if lease.text_of(path).is_none() {
            let text = Text::read(path)?;
            if text.reads_alike_everywhere() {
                return Ok(Subject { path: path.into(), text: Arc::new(text), document: None });
            }
        }
        Subject::open(lease, path)
    }
}

/// A fate for each subject, in order.
pub fn diagnose(lease: &Lease, subjects: &[Subject]) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
    let pulls = match lease.server.spec.diagnostics {
        Diagnostics::Pull => true,
        Diagnostics::Auto => lease.offers(Feature::PULL),
        Diagnostics::Push | Diagnostics::Reopen => false,
    };
    if !pulls && let Some(pushed) = await_pushes(lease, subjects)? {
        return Ok(pushed.into_iter().map(Fate::Checked).collect());
    }
    let outcomes = subjects.iter().zip(pull(lease, subjects)?);
    Ok(outcomes
        .map(|(subject, outcome)| outcome.map_err(|error| refused(lease, subject, &error)).into())
        .collect())
}

pub fn refused(lease: &Lease, subject: &Subject, error: &ResponseError) -> Error {
    lease
        .refused(DocumentDiagnosticRequest::METHOD, error)
        .after(format_args!("{}: ", subject.path.display()))
}

/// Asks each of the server's sources of diagnostics about each subject.
pub fn pull(lease: &Lease, subjects: &[Subject]) -> Result<Vec<Result<Vec<Diagnostic>, ResponseError>>> {
    let mut found: Vec<_> = subjects.iter().map(|_| Ok(Vec::new())).collect();
    let mut asked = BTreeSet::new();
    // Looked up afresh each time, since a source may be registered while another is being asked.
    while let Some(source) = sources(lease).into_iter().find(|source| !asked.contains(source)) {
        let question = |subject: &Subject| PullParams {
            text_document: wire::identifier(&subject.path),
            identifier: source.clone(),
        };
        let responses = lease.try_ask_all::<PullDiagnostics>(Reach::File, subjects.iter().map(question))?;
        for ((subject, response), found) in subjects.iter().zip(responses).zip(&mut found) {
            match (response, &mut *found) {
                (Ok(reply), Ok(all)) => {
                    all.extend(read_report(lease, reply.read(lease)?, &subject.path, &subject.text)?)
                }
                (Err(error), _) => *found = Err(error),
                (Ok(_), Err(_)) => {}
            }
        }
        // A known server that registers late has one source, and has just answered for it.
        if source.is_none() && lease.server.spec.diagnostics == Diagnostics::Pull {
            break;
        }
        asked.insert(source);
    }
    Ok(found)
}

/// The identifiers under which the server offers diagnostics. Never empty.
fn sources(lease: &Lease) -> BTreeSet<Option<String>> {
    let identifier = |offer: &Value| offer["identifier"].as_str().map(str::to_owned);
    let offered: BTreeSet<_> = lease.state(|state| state.offers(Feature::PULL).map(identifier).collect());
    if offered.is_empty() { BTreeSet::from([None]) } else { offered }
}

/// `None` if the server turns out to offer pulls after all.
fn await_pushes(lease: &Lease, subjects: &[Subject]) -> Result<Option<Vec<Vec<Diagnostic>>>> {
    let server = lease.server;
    let _turn = server.diagnosing.take(Access::Exclusive, lease.deadline, "earlier diagnostics")?;
    await_ready(lease, Reach::File)?;
    let mut documents = Vec::new();
    for subject in subjects {
        let open = lease.open(&subject.path)?;
        let mut files = lock(&server.files);
        let resent = if files.is_stale(&open.path) { files.resend(&open.path) } else { None };
        documents.push(resent.unwrap_or(open));
    }
    let (mut found, asked) = (Vec::new(), Instant::now());
    for document in documents {
        let mut heard = listen(lease, &document, asked)?;
        if matches!(heard, Heard::Undated) {
            // That push may be for the version before. After sending the same text again, the next cannot be.
            let again = lock(&server.files).resend(&document.path);
            heard = listen(lease, again.as_ref().unwrap_or(&document), Instant::now())?;
        }
        match heard {
            Heard::Current | Heard::Undated => {}
            Heard::PullOffered => return Ok(None),
            Heard::Nothing => lease.note(Caveat::assumed(format!(
                "{} sent nothing for {} s, so its last report is assumed to hold. \
                 Run the compiler to be sure.",
                server.name(),
                SILENCE.as_secs()
            ))),
        }
        lease.deadline.note_answer();
        found.push(last_push(lease, &document.path, &document.text)?);
    }
    Ok(Some(found))
}

fn last_push(lease: &Lease, path: &Arc<Path>, text: &Text) -> Result<Vec<Diagnostic>> {
    let Some(push) = lease.state(|state| state.pushes.get(&**path).cloned()) else { return Ok(Vec::new()) };
    read_report(lease, push.params.decode().map_err(|cause| lease.malformed(cause))?, path, text)
}

/// The latest push for a file that need not be open, such as a manifest.
/// A first one is awaited for `patience`.
pub fn pushed(lease: &Lease, path: &Path, patience: Duration) -> Result<Vec<Diagnostic>> {
    let give_up = Instant::now() + patience;
    lease.wait("report on the project's configuration", |state| {
        if state.pushes.contains_key(path) || Instant::now() >= give_up {
            Poll::Done(())
        } else {
            Poll::WaitUntil(give_up)
        }
    })?;
    match locate::file(lease, path.to_owned()) {
        Some(locate::File { path, text: Some(text), .. }) => last_push(lease, &path, &text),
        _ => Ok(Vec::new()),
    }
}

fn read_report(lease: &Lease, report: WireReport, path: &Arc<Path>, text: &Text) -> Result<Vec<Diagnostic>> {
    report.items.into_iter().map(|item| read_diagnostic(lease, item, path, text)).collect()
}

pub fn read_diagnostic(lease: &Lease, item: &RawValue, path: &Arc<Path>, text: &Text) -> Result<Diagnostic> {
    let wire: WireDiagnostic = serde_json::from_str(item.get()).map_err(|cause| lease.malformed(cause))?;
    let (WireMessage::Plain(message) | WireMessage::Marked { value: message }) = wire.message;
    let severity = wire.severity.and_then(|level| Severity::ALL.get(level.wrapping_sub(1)).copied());
    let notes =
        wire.related_information.and_then(|notes| serde_json::from_str::<Vec<WireNote>>(notes.get()).ok());
    let locator = Locator::new(lease);
    let related = notes.into_iter().flatten().filter_map(|WireNote { location, message }| {
        Some(RelatedNote { at: locator.locate(&locator.file(&location.uri)?, location.range), message })
    });
    Ok(Diagnostic {
        at: Location::of_problem(path.clone(), text, lease.range(path, text, wire.range)),
        severity: severity.unwrap_or(Severity::Error),
        message: lease.notebook(path, text).and_then(|notebook| notebook.fault.clone()).unwrap_or(message),
        code: wire.code,
        source: wire
            .source
            .filter(|source| !source.is_empty())
            .unwrap_or_else(|| lease.server.name().to_owned()),
        related: related.collect(),
        original: Some(item.to_owned()),
        suggestions: Vec::new(),
    })
}

/// The diagnostics that were kept for a file, if no text has changed since.
pub fn recall(lease: &Lease, path: &Path, mildest: Severity) -> Result<Option<Vec<Diagnostic>>> {
    let (_, era) = lease.eras();
    let kept = lock(&lease.server.answers).diagnostics.get(era, &(path.to_owned(), mildest));
    if kept.is_some() {
        ensure_loaded(lease)?;
    }
    Ok(kept)
}

/// Whether the diagnostics given so far hold until a followed file changes.
pub fn are_lasting(lease: &Lease) -> bool {
    lease.server.spec.diagnostics == Diagnostics::Pull && lease.is_predictable() && !lease.has_caveats()
}

/// Runs `diagnose`, and keeps what it finds where nothing could change that unnoticed.
pub fn remembering(
    lease: &Lease,
    mildest: Severity,
    diagnose: impl FnOnce() -> Result<crate::fate::Fates<Vec<Diagnostic>>>,
) -> Result<crate::fate::Fates<Vec<Diagnostic>>> {
    let (_, era) = lease.eras();
    let fates = diagnose()?;
    if !are_lasting(lease) {
        return Ok(fates);
    }
    for (path, fate) in &fates {
        if let Fate::Checked(found) = fate
            && lease.server.workspace.covers(path)
        {
            let bytes = found.iter().map(|each| 400 + 2 * each.message.len() + each.at.text.len()).sum();
            lock(&lease.server.answers).diagnostics.keep(era, (path.clone(), mildest), found, bytes);
        }
    }
    Ok(fates)
}
