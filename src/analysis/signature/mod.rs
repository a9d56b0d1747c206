//! Adding, removing and reordering a function's parameters.

mod body;
mod call;
mod change;
mod constructor;
mod header;
mod imports;
mod shape;
#[cfg(test)]
mod tests;

pub use change::change_signature;
pub use constructor::{HandedOn, usage_of_function};
pub use header::Change;
