//! Go, and gopls.

mod gopls;
mod syntax;

pub use gopls::Gopls;
pub use syntax::Go;
