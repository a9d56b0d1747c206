//! The place of one server for one root: starting it, replacing it, and not restarting it in a loop.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::client::Ending;
use crate::dialect::RunningServer;
use crate::error::{Error, Result};
use crate::wait::lock;

/// One request and its retry may each see a failure before anything is held back.
const FREE_FAILURES: u32 = 2;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Supervisor {
    server: Mutex<Option<Arc<RunningServer>>>,
    /// Held while a server is replaced, which looking at the supervisor must not wait for.
    failures: Mutex<Failures>,
}

#[derive(Default)]
struct Failures {
    in_a_row: u32,
    last: Option<(Instant, Error)>,
}

impl Failures {
    fn note(&mut self, error: Error, now: Instant) {
        let is_recent = self.last.as_ref().is_some_and(|(time, _)| now < *time + LONGEST_PAUSE * 2);
        self.in_a_row = if is_recent { self.in_a_row + 1 } else { 1 };
        self.last = Some((now, error));
    }

    fn allow_start(&self, now: Instant) -> Result<()> {
        let (Some((time, error)), Some(excess)) = (&self.last, self.in_a_row.checked_sub(FREE_FAILURES + 1))
        else {
            return Ok(());
        };
        let left = (*time + Duration::from_secs(1 << excess.min(8)).min(LONGEST_PAUSE))
            .saturating_duration_since(now);
        if left.is_zero() {
            return Ok(());
        }
        let (count, seconds) = (self.in_a_row, left.as_secs_f32().ceil());
        Err(error.code.because(format!(
            "{error}\nIt has failed {count} times in a row, so the next start waits {seconds} s, \
             or for lsp_restart."
        )))
    }
}

impl Supervisor {
    pub fn server(&self) -> Option<Arc<RunningServer>> {
        lock(&self.server).clone()
    }

    /// The running server if it is alive and `still_fits`, or else a new one.
    pub fn get_or_start(
        &self,
        still_fits: impl Fn(&RunningServer) -> bool,
        start: impl FnOnce() -> Result<Arc<RunningServer>>,
    ) -> Result<Arc<RunningServer>> {
        let mut failures = lock(&self.failures);
        if let Some(server) = self.server() {
            match server.ending() {
                None if still_fits(&server) => return Ok(server),
                Some(Ending::Crashed(error) | Ending::NeverStarted(error)) => {
                    failures.note(error, Instant::now())
                }
                None | Some(Ending::Stub(_)) => {}
            }
            // It stops here, or when the last request that uses it is done.
            lock(&self.server).take();
        }
        failures.allow_start(Instant::now())?;
        start().inspect(|server| *lock(&self.server) = Some(server.clone()))
    }

    pub fn note_success(&self) {
        if let Ok(mut failures) = self.failures.try_lock() {
            *failures = Failures::default();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Code;

    #[test]
    fn pauses_double_after_the_free_failures_and_end() {
        let (mut failures, mut now) = (Failures::default(), Instant::now());
        let pauses = [(); 9].map(|()| {
            failures.note(Code::ServerFailed.because("crash"), now);
            let pause = (0..)
                .find(|seconds| failures.allow_start(now + Duration::from_secs(*seconds)).is_ok())
                .unwrap();
            now += Duration::from_secs(pause);
            pause
        });
        assert_eq!(pauses, [0, 0, 1, 2, 4, 8, 16, 30, 30]);
        failures.note(Code::ServerFailed.because("crash"), now + Duration::from_secs(600));
        assert_eq!(failures.in_a_row, 1);
    }
}
