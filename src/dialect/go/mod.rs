//! Go, and gopls.

pub mod embed;
mod examples;
mod gopls;
mod grammar;
mod moving;
mod syntax;

pub use gopls::Gopls;
pub use syntax::Go;
