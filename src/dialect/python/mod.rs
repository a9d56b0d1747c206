//! Python, and its servers.

mod classes;
mod grammar;
mod imports;
mod jedi;
mod lookups;
mod moving;
mod pyright;
mod syntax;
mod ty;

pub use jedi::Jedi;
pub use pyright::Pyright;
pub use syntax::Python;
pub use ty::Ty;
