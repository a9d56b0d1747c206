//! Deleting a symbol that nothing uses.

mod delete;
mod fillings;
mod imports;
mod removal;

pub use delete::delete_symbol;
