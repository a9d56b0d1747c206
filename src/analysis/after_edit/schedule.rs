//! Checking as many files as there is time for, the likeliest first.

use std::path::PathBuf;
use std::time::Instant;

use crate::analysis::change::states::{self, Diagnosed, Scrutiny};
use crate::dialect::Contents;
use crate::error::Result;
use crate::session::{Job, WorkspaceSession};

/// These are checked however late it is.
pub const FIRST_FILES: usize = 48;
const LEAST_BATCH: usize = 8;

/// Diagnoses `files` in their order. Also returns those that were not begun by `stop_at`.
pub fn diagnose_until(
    job: &Job,
    session: &WorkspaceSession,
    mut files: Vec<PathBuf>,
    scrutiny: &Scrutiny,
    stop_at: Option<Instant>,
) -> Result<(Diagnosed, Vec<PathBuf>)> {
    // One run of a compiler covers all its files.
    let mut batch: Vec<_> = files.extract_if(.., |file| session.is_compiled(file)).collect();
    let mut size = if stop_at.is_some() { FIRST_FILES } else { usize::MAX };
    let mut diagnosed = Diagnosed::default();
    loop {
        batch.extend(files.drain(..size.min(files.len())));
        let (began, count) = (Instant::now(), batch.len());
        diagnosed.absorb(states::diagnose(
            job,
            session,
            std::mem::take(&mut batch),
            &Contents::new(),
            scrutiny,
        )?);
        let left = stop_at.and_then(|time| time.checked_duration_since(Instant::now()));
        let (Some(left), false) = (left, files.is_empty()) else { return Ok((diagnosed, files)) };
        // Half of what would fit at the pace so far.
        size = LEAST_BATCH.max((count as f64 * left.div_duration_f64(began.elapsed()) / 2.0) as usize);
    }
}
