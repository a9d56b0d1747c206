//! Diagnostics that a server sends when it pleases.

use std::time::{Duration, Instant};

use super::Subject;
use crate::client::answer::Diagnostic;
use crate::client::capabilities::Feature;
use crate::client::documents::Document;
use crate::client::lease::{Lease, Reach};
use crate::config::catalogue::Diagnostics;
use crate::error::Result;
use crate::fate::{Caveat, Settled};
use crate::wait::{Access, Poll, lock};

/// After this long, a server that may push only what has changed is taken to have nothing to add.
const SILENCE: Duration = Duration::from_secs(5);

/// Some servers build a file's list in several quick pushes, and without versions nothing marks the last.
const REFILL: Duration = Duration::from_millis(50);

pub enum Heard {
    Current,
    /// A push without a version, which could be for earlier text.
    Undated,
    Nothing,
    PullOffered,
}

impl Lease<'_> {
    pub(super) fn diagnose_by_push(&self, subjects: &[Subject]) -> Result<Vec<Diagnostic>> {
        let _turn = self.server.diagnosing.take(Access::Exclusive, self.deadline, "earlier diagnostics")?;
        self.await_ready(Reach::File)?;
        let mut documents = lock(&self.server.documents);
        let current =
            |subject: &Subject| match documents.open.get(&*subject.path).is_some_and(|open| open.stale) {
                true => documents.resend(&subject.path),
                false => documents.get(&subject.path).or_else(|| subject.document.clone()),
            };
        let current: Vec<_> = subjects.iter().filter_map(current).collect();
        drop(documents);

        let (mut found, asked) = (Vec::new(), Instant::now());
        for document in current {
            let mut heard = self.listen(&document, asked)?;
            if matches!(heard, Heard::Undated) {
                // Whichever version the next push is for, it is for this text.
                let again = lock(&self.server.documents).resend(&document.path);
                heard = self.listen(&again.unwrap_or_else(|| document.clone()), Instant::now())?;
            }
            match heard {
                Heard::Current | Heard::Undated => self.deadline.note_answer(),
                Heard::PullOffered => return self.pull(subjects),
                Heard::Nothing => {
                    self.deadline.note_answer();
                    let reason = format!(
                        "{} sent nothing for {} s, so its last report is assumed to hold. Run the compiler to be sure.",
                        self.server.name(),
                        SILENCE.as_secs()
                    );
                    self.note(Caveat { settled: Settled::Assumed, reason, behind_errors: false });
                }
            }
            if let Some(push) = self.state(|state| state.pushes.get(&*document.path).cloned()) {
                found.extend(self.read_report(push.params.json(), &document.path, &document.text)?);
            }
        }
        Ok(found)
    }

    pub(in crate::client) fn await_push(&self, document: &Document) -> Result<Heard> {
        self.listen(document, Instant::now())
    }

    fn listen(&self, document: &Document, asked: Instant) -> Result<Heard> {
        let known = self.server.spec;
        let sent = lock(&self.server.documents)
            .open
            .get(&*document.path)
            .map(|open| (open.pushes_before, open.in_step));
        let (pushes_before, in_step) = sent.unwrap_or_default();
        let may_stay_silent = known.diagnostics == Diagnostics::Auto;
        self.wait(&format!("report diagnostics for {}", document.path.display()), |state| {
            if may_stay_silent && state.offer(Feature::PULL.method, Feature::PULL.capability).is_some() {
                return Poll::Done(Heard::PullOffered);
            }
            match state.idle() {
                Poll::Wait if may_stay_silent => return Poll::Wait,
                Poll::WaitUntil(time) if may_stay_silent => return Poll::WaitUntil(time),
                _ => {}
            }
            let silent_at = state.last_activity.map_or(asked, |activity| activity.max(asked)) + SILENCE;
            match state.pushes.get(&*document.path).filter(|push| push.number > pushes_before) {
                Some(push) if push.version >= Some(document.version) => Poll::Done(Heard::Current),
                // Closing a file draws an empty push without a version.
                Some(push) if push.version.is_none() && known.diagnostics != Diagnostics::Reopen => {
                    match push.arrived + REFILL {
                        final_at if Instant::now() < final_at => Poll::WaitUntil(final_at),
                        _ => Poll::Done(if in_step { Heard::Current } else { Heard::Undated }),
                    }
                }
                _ if !may_stay_silent => Poll::Wait,
                _ if Instant::now() < silent_at => Poll::WaitUntil(silent_at),
                _ => Poll::Done(Heard::Nothing),
            }
        })
    }
}
