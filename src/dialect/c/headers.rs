//! Judging a header that may depend on what its includer has declared before it.
//!
//! clangd parses an open header on its own. In an includer it reports only the first error behind each
//! `#include`, and skips the bodies of the header's functions.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::includes::{includers, is_header};
use crate::client::Lease;
use crate::client::answer::{Diagnostic, Location, Severity};
use crate::client::requests::diagnostics::{self, Subject};
use crate::client::requests::symbols;
use crate::error::Result;
use crate::fate::{Caveat, Fate};

const INCLUDED: &str = "in included file: ";

/// `found` are the header's diagnostics on its own. If an includer does not bear them out, they give way to
/// what that includer shows.
pub fn judge_through_includer(
    lease: &Lease,
    header: &Subject,
    found: &mut Vec<Diagnostic>,
    is_built: impl Fn(&Path) -> bool,
) -> Result<()> {
    let errors = found.iter().filter(|each| each.severity == Severity::Error);
    let Some(first) = errors.map(|each| each.at.start()).min() else { return Ok(()) };
    let bodies = function_bodies(lease, header)?;
    if bodies.iter().any(|body| body.contains(&header.text.offset_of(first))) {
        return Ok(());
    }
    let Some(includer) = includer_of(lease, &header.path, is_built) else { return Ok(()) };
    let subject = Subject::open(lease, &includer)?;
    let Some(Fate::Checked(outer)) = diagnostics::diagnose(lease, &[subject])?.pop() else { return Ok(()) };
    let (own, foreign): (Vec<_>, Vec<_>) =
        outer.into_iter().filter_map(at_its_cause).partition(|each| each.at.path == header.path);
    if own.iter().any(|each| each.at.line == first.line) {
        return Ok(());
    }
    *found = own;
    if !bodies.is_empty() || !foreign.is_empty() {
        lease.note(Caveat::partial(format!(
            "{} does not compile on its own, and {} shows only some of its errors. \
             Have it include what it needs.",
            header.path.display(),
            includer.display()
        )));
    }
    Ok(())
}

fn function_bodies(lease: &Lease, header: &Subject) -> Result<Vec<Range<usize>>> {
    let (text, mut bodies) = (&header.text, Vec::new());
    for function in
        symbols::outline(lease, &lease.open(&header.path)?)?.iter().filter(|each| each.is_callable())
    {
        let (name, end) = (text.offset_of(function.at.end()), text.offset_of(function.extent.end));
        bodies.extend(text.as_str().get(name..end).and_then(|rest| rest.find('{')).map(|at| name + at..end));
    }
    Ok(bodies)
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
