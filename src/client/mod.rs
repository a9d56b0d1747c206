//! Talking to one language server. Wire types end here; nothing here knows of tools or config files.

mod actions;
pub mod answer;
mod builds;
mod capabilities;
mod connection;
mod correlator;
mod diagnostics;
mod documents;
mod framing;
mod lease;
mod locate;
mod navigate;
mod overlay;
mod process;
pub mod reaper;
mod relatives;
mod rename;
mod restart;
mod scope;
mod server;
mod siblings;
mod state;
mod symbols;
mod sync;
mod unseen;
mod watchers;
pub mod wire_edit;

pub use actions::Action;
pub use capabilities::Feature;
pub use documents::Document;
pub use lease::Lease;
pub use navigate::Direction;
pub use process::Log;
pub use rename::Renamable;
pub use server::{Ending, Server};
