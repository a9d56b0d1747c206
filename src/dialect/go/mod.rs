//! Go, and gopls.

mod embed;
mod examples;
mod gopls;
mod grammar;
mod moving;
mod syntax;

pub use gopls::Gopls;
pub use syntax::Go;
