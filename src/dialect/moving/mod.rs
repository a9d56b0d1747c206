//! What a move asks of each language. Each family's answers are in `moving.rs` in its own folder.

mod family;
mod findings;
mod relocation;

pub use family::{ByPath, Moving, ServerRole};
pub use findings::{Finding, Findings, Verdict, has_comments, qualifying_uses, remark_of};
pub use relocation::{Relocation, path_from, stem};
