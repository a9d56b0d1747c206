//! JSON-RPC with a child process: starting it, framing, and matching replies to requests.
//! Knows nothing of what messages mean.

mod connection;
mod correlator;
mod framing;
mod log;
mod process;

pub use connection::{Connection, Pending};
pub use correlator::{Handler, Loss};
pub use framing::{Payload, ResponseError};
pub use log::Log;
pub use process::Process;
pub use process::SCRATCH;
