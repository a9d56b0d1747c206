//! Python, and its servers.

mod classes;
mod environment;
mod fields;
mod grammar;
mod imports;
mod jedi;
mod lookups;
mod mangling;
mod moving;
mod notebooks;
mod pyrefly;
mod pyright;
mod syntax;
mod ty;

pub use jedi::Jedi;
pub use notebooks::is_about_notebook_idiom;
pub use pyrefly::Pyrefly;
pub use pyright::Pyright;
pub use syntax::Python;
pub use ty::Ty;
