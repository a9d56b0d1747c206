//! Judging a header that may depend on what its includer has declared before it.
//!
//! clangd parses an open header on its own. In an includer it reports only the first error behind each
//! `#include`, and it skips the bodies of functions in the headers that come before any code.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::includes::{included_by, includers, is_header};
use crate::client::Lease;
use crate::client::answer::{Diagnostic, Location, Severity};
use crate::client::requests::diagnostics::{self, Subject};
use crate::dialect::syntax::Source;
use crate::error::Result;
use crate::fate::{Caveat, Fate};
use crate::workspace::text::Text;
use crate::workspace::words::is_mentioned;

const INCLUDED: &str = "in included file: ";

/// Whether it may hold errors that its includers do not show: a brace follows a list of parameters.
pub fn may_define_functions(header: &Path) -> bool {
    let Ok(text) = Text::read(header) else { return true };
    let source = Source::new(header.into(), Arc::new(text));
    let mut follows_list = false;
    for (at, mark) in source.as_str().match_indices([')', ';', '{']) {
        match mark {
            _ if source.prose_at(at).is_some() => {}
            "{" if follows_list => return true,
            _ => follows_list = mark == ")",
        }
    }
    false
}

/// `found` are the header's diagnostics on its own. If an includer does not bear them out, they give way to
/// what that includer shows.
pub fn judge_through_includer(
    lease: &Lease,
    header: &Subject,
    found: &mut Vec<Diagnostic>,
    is_built: impl Fn(&Path) -> bool,
) -> Result<()> {
    let errors = found.iter().filter(|each| each.severity == Severity::Error);
    let Some(first) = errors.map(|each| each.at.line).min() else { return Ok(()) };
    let Some(includer) = includer_of(lease, &header.path, is_built) else { return Ok(()) };
    let Some(mut outer) = diagnose_includes(lease, &includer)? else { return Ok(()) };
    let lacks_header = outer.iter().any(|each| each.code == "pp_file_not_found");
    // Only an error behind the same `#include` can hide the header's own.
    let name = header.path.file_name().unwrap_or_default().to_string_lossy();
    let names_header = |line: &str| included_by(line).is_some_and(|rest| is_mentioned(rest, &name));
    if lease.open(&includer)?.text.as_str().lines().any(names_header) {
        let is_in_header = |each: &Diagnostic| each.related.iter().any(|note| note.at.path == header.path);
        outer.retain(|each| names_header(&each.at.text) || is_in_header(each));
    }
    let (own, foreign): (Vec<_>, Vec<_>) =
        outer.into_iter().filter_map(at_its_cause).partition(|each| each.at.path == header.path);
    if own.iter().any(|each| each.at.line == first) {
        return Ok(());
    }
    if own.is_empty() && (lacks_header || !foreign.is_empty()) {
        lease.note(Caveat::partial(format!(
            "{} does not compile on its own, and in {} other errors may hide its own.",
            header.path.display(),
            includer.display()
        )));
    }
    *found = own;
    Ok(())
}

/// Diagnoses a copy of a file that ends with its last `#include`. It begins with code, so no body is skipped.
fn diagnose_includes(lease: &Lease, file: &Path) -> Result<Option<Vec<Diagnostic>>> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let document = lease.open(file)?;
    let lines: Vec<_> = document.text.as_str().lines().collect();
    let length = lines.iter().rposition(|line| included_by(line).is_some()).map_or(0, |last| last + 1);
    let text = Text::new(format!(";\n{}\n", lines[..length].join("\n")));
    // By its folder and its extension, it gets the flags of the files beside it.
    let mark = format!("lspipe-{}", COUNT.fetch_add(1, Ordering::Relaxed));
    let copy = file.with_extension(mark).with_added_extension(file.extension().unwrap_or_default());
    let fates =
        lease.with_imagined(&copy, text, || diagnostics::diagnose(lease, &[Subject::open(lease, &copy)?]));
    Ok(match fates?.pop() {
        Some(Fate::Checked(found)) => Some(found),
        _ => None,
    })
}

/// The one that has the header's name, or else the first.
fn includer_of(lease: &Lease, header: &Path, is_built: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let mut sources = lease.sources();
    sources.retain(|file| file.starts_with(&lease.server.launch.root));
    let candidates = includers(&sources, [header.to_owned()].iter()).into_iter();
    candidates
        .filter(|file| !is_header(file) && is_built(file))
        .min_by_key(|file| (file.file_stem() != header.file_stem(), file.clone()))
}

/// An error that is reported at an `#include`, moved to where it arose.
fn at_its_cause(mut error: Diagnostic) -> Option<Diagnostic> {
    error.message.get(..INCLUDED.len()).filter(|start| start.eq_ignore_ascii_case(INCLUDED))?;
    let place =
        error.related.iter().position(|note| note.message.to_lowercase().contains("occurred here"))?;
    let at: Location = error.related.remove(place).at;
    Some(Diagnostic { at, message: error.message.split_off(INCLUDED.len()), original: None, ..error })
}
