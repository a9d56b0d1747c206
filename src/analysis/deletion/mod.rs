//! Deleting a symbol that nothing uses.

mod delete;
mod imports;
mod removal;

pub use delete::delete_symbol;
