//! What tools are made of. `tool` says how one is declared.

pub mod account;
pub mod answer;
pub mod arguments;
pub mod call;
pub mod caller;
pub mod command;
pub mod filter;
pub mod listing;
pub mod locations;
pub mod mentions;
pub mod output;
pub mod page;
pub mod position;
mod refusals;
pub mod servers;
pub mod tool;
pub mod view;
pub mod written;

/// The types of other layers that appear in tools' results.
pub mod data {
    pub use crate::client::answer::{Diagnostic, Severity};
    pub use crate::session::diagnostic_diff::{Fingerprint, Pairing};
}
