//! Go, and gopls.

mod gopls;
mod moving;
mod syntax;

pub use gopls::Gopls;
pub use syntax::Go;
