//! C, C++ and Objective-C, and clangd.

mod clangd;
mod database;
mod includes;
mod inputs;

pub use clangd::Clangd;
