//! The one engine behind every tool that writes. Knows nothing of servers.

mod apply;
pub mod commit;
pub mod diff;
mod draft;
mod failure;
mod journal;
mod merge;
pub mod node;
pub mod plan;
mod recovery;
mod spelling;
mod splice;
mod steps;
mod switch;
mod undo;

pub use draft::{Draft, FileDraft};
pub use steps::{Edit, IfExisting, Step, TextEdit};
