//! C, C++ and Objective-C, and clangd.

mod clangd;
mod database;
mod includes;

pub use clangd::Clangd;
