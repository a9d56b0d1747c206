//! Java, and jdtls.

mod grammar;
mod jdtls;
mod moving;
mod syntax;

pub use grammar::JavaGrammar;
pub use jdtls::Jdtls;
pub use moving::Classes;
pub use syntax::Java;
