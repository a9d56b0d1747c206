//! How languages are written, as far as lspipe has to know that itself.
//! Each family's facts are in its own folder.

mod declaration;
mod family;
mod source;

pub use declaration::{Declaration, Scope};
pub use family::{Dependencies, Generic, Lookup, Meeting, Modules, Syntax};
pub use source::{Import, Source, Word};
