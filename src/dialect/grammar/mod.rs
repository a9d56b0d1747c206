//! How languages write parameters, arguments and imports, for the refactorings that lspipe does itself.
//! Each family's facts are in `grammar.rs` in its own folder.

mod family;
mod list;
mod list_reader;
mod rewrite;
pub mod tags;
pub mod tokens;

pub use family::{
    Argument, Clause, Construction, Grammar, Parameter, ParameterChange, Receiver, Role, assigned_value,
    end_of_angles_or_token, name_after, precedes_unnumbered_member,
};
pub use list::List;
pub use rewrite::{Entry, Rewrite};
