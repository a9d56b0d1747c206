//! C, C++ and Objective-C, and clangd.

mod aggregates;
mod clangd;
mod database;
pub mod declarator;
mod grammar;
mod headers;
mod includes;
mod inputs;
mod moving;
mod syntax;

pub use clangd::Clangd;
pub use includes::is_header;
pub use syntax::C;
