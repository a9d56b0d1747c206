//! Python, and its servers.

mod jedi;
mod pyright;
mod ty;

pub use jedi::Jedi;
pub use pyright::Pyright;
pub use ty::Ty;
