//! One language server, kept in step with the disk. Wire types end here. Knows no language.

pub mod answer;
mod answer_cache;
mod ask;
mod capabilities;
mod channel;
mod documents;
mod handler;
mod lease;
mod overlay;
mod push;
mod ready;
pub mod requests;
mod restart;
mod rules;
mod server;
mod state;
mod sync;
mod watchers;
pub mod wire;
pub mod wire_edit;

pub use ask::Reply;
pub use capabilities::Feature;
pub use documents::Document;
pub use lease::Lease;
pub use overlay::Overlay;
pub use ready::{Reach, await_ready, ensure_loaded};
pub use requests::actions::Action;
pub use requests::rename::Renamable;
pub use restart::is_outdated;
pub use rules::{Additions, SyncRules};
pub use server::{Ending, Server};
