//! How languages write parameters, arguments and imports, for the refactorings that lspipe does itself.
//! Each family's facts are in `grammar.rs` in its own folder.

mod family;
mod list;
mod list_reader;
mod rewrite;
pub mod tokens;

pub use family::{Argument, Clause, Grammar, Parameter, Receiver, Role, end_of_angles_or_token};
pub use list::List;
pub use rewrite::{Entry, Rewrite};
