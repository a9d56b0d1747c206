//! Ending well: however the process is told to stop, a commit finishes and the servers go first.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use crate::error::{Code, Result};
use crate::platform::signals::Termination;
use crate::session::{Session, Setup};
use crate::wait::{self, lock};

/// Held by the thread that is ending the process, so that no other ends it sooner or with another status.
static ENDING: Mutex<()> = Mutex::new(());

/// This process's session. It is closed when this is dropped, or on a signal.
pub struct Owned(Arc<Session>);

impl Owned {
    pub fn start(setup: Setup, lasting: bool) -> Result<Owned> {
        // Before the session, which may have a journal to play back.
        let mut termination = Termination::catch()
            .map_err(|cause| Code::Internal.because(format!("Cannot handle signals: {cause}")))?;
        let session = Session::start(setup, lasting)?;
        let to_close = session.clone();
        wait::spawn("signals", move || {
            if let Some(signal) = termination.wait() {
                let _ending = lock(&ENDING);
                to_close.close();
                signal.die();
            }
        })?;
        Ok(Owned(session))
    }
}

impl Deref for Owned {
    type Target = Arc<Session>;

    fn deref(&self) -> &Arc<Session> {
        &self.0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let _ending = lock(&ENDING);
        self.0.close();
    }
}

pub fn close_and_exit(session: &Session) {
    let _ending = lock(&ENDING);
    session.close();
    std::process::exit(0);
}
