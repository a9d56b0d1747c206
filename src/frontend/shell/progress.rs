//! Progress on a terminal: one line on standard error that is overwritten.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use crate::frontend::options::is_capable_terminal;
use crate::printing::{fold, shorten};
use crate::wait::Progress;

/// The line is cleared when this is dropped.
pub struct ProgressLine {
    is_shown: bool,
}

impl ProgressLine {
    pub fn is_wanted() -> bool {
        is_capable_terminal() && io::stderr().is_terminal()
    }

    pub fn start() -> ProgressLine {
        ProgressLine { is_shown: ProgressLine::is_wanted() }
    }

    pub fn reporter(&self) -> Option<Progress> {
        if self.is_shown { Some(Arc::new(overwrite)) } else { None }
    }

    pub fn show(&self, line: &str) {
        if self.is_shown {
            overwrite(line);
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.show("");
    }
}

/// With wrapping off, so that it stays one line. The cursor goes back, so that any message replaces it.
fn overwrite(line: &str) {
    let _ =
        io::stderr().write_all(format!("\r\x1b[K\x1b[?7l{}\x1b[?7h\r", shorten(&fold(line), 120)).as_bytes());
}
