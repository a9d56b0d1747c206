//! The tools, as one table. Knows neither which frontend called nor which server answers.

mod after_edit;
mod arguments;
mod call;
mod capture;
pub mod check;
mod diagnostics;
mod impact;
mod lookup;
mod manage;
mod navigate;
mod refactor;
mod rename;
pub mod setup;
mod symbols;
mod table;
mod target;
mod verify;
mod write;

pub use arguments::Arguments;
pub use call::{Call, Caller, NOTE, Reply, counted};
pub use table::{Effect, TOOLS, Tool};

/// The types that appear in replies' `data`.
pub mod data {
    pub use super::write::Written;
    pub use crate::client::answer::{Call, Diagnostic, Location, Severity, Symbol};
    pub use crate::session::diagnostic_diff::{Fingerprint, are_new};
}
