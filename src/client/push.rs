//! Waiting for the diagnostics that a server sends when it pleases.

use std::time::{Duration, Instant};

use super::capabilities::Feature;
use super::documents::Document;
use super::lease::Lease;
use crate::config::catalogue::Diagnostics;
use crate::error::Result;
use crate::wait::{Poll, lock};

/// After this long, a server that may push only what has changed is taken to have nothing to add.
pub const SILENCE: Duration = Duration::from_secs(5);

/// Some servers build a file's list in several quick pushes, and without versions nothing marks the last.
const REFILL: Duration = Duration::from_millis(50);

pub enum Heard {
    Current,
    /// A push without a version, which could be for earlier text.
    Undated,
    Nothing,
    /// The server has meanwhile registered for pulls.
    PullOffered,
}

/// Waits for the push that follows this version of a document. Silence counts from `asked`.
pub fn listen(lease: &Lease, document: &Document, asked: Instant) -> Result<Heard> {
    let strategy = lease.server.spec.diagnostics;
    let sent =
        lock(&lease.server.files).open.get(&*document.path).map(|open| (open.pushes_before, open.in_step));
    let (pushes_before, in_step) = sent.unwrap_or_default();
    let may_stay_silent = strategy == Diagnostics::Auto;
    lease.wait(&format!("report diagnostics for {}", document.path.display()), |state| {
        if may_stay_silent {
            if state.offers(Feature::PULL).next().is_some() {
                return Poll::Done(Heard::PullOffered);
            }
            match state.idle() {
                Poll::Done(()) => {}
                busy => return busy.map(|()| Heard::Nothing),
            }
        }
        let silent_at = state.last_activity.map_or(asked, |activity| activity.max(asked)) + SILENCE;
        match state.pushes.get(&*document.path).filter(|push| push.number > pushes_before) {
            Some(push) if push.version >= Some(document.version.into()) => Poll::Done(Heard::Current),
            // Reopening closes the file first, and that draws an empty push without a version.
            Some(push) if push.version.is_none() && strategy != Diagnostics::Reopen => {
                let final_at = push.arrived + REFILL;
                if Instant::now() < final_at {
                    Poll::WaitUntil(final_at)
                } else {
                    Poll::Done(if in_step { Heard::Current } else { Heard::Undated })
                }
            }
            _ if !may_stay_silent => Poll::Wait,
            _ if Instant::now() < silent_at => Poll::WaitUntil(silent_at),
            _ => Poll::Done(Heard::Nothing),
        }
    })
}
