//! Java.

mod grammar;
mod moving;

pub use grammar::JavaGrammar;
pub use moving::Classes;
