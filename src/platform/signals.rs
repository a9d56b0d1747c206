//! Being told to end.

use std::io;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// While this lives, a request to end the process is held until `wait` takes it.
pub struct Termination(Signals);

pub struct Signal(i32);

impl Termination {
    pub fn catch() -> io::Result<Termination> {
        Signals::new([SIGTERM, SIGINT, SIGHUP]).map(Termination)
    }

    pub fn wait(&mut self) -> Option<Signal> {
        self.0.forever().next().map(Signal)
    }
}

impl Signal {
    /// Ends the process as if the signal had never been caught. Only then does a shell end its loop.
    pub fn die(self) {
        let _ = signal_hook::low_level::emulate_default_handler(self.0);
    }
}
