//! Rust: rust-analyzer for questions, and cargo for diagnostics.

mod analyzer;
mod beyond;
mod cargo;
mod grammar;
mod manifest;
mod messages;
mod mirror;
mod moving;
mod options;
mod outcome;
mod products;
mod syntax;

pub use analyzer::RustAnalyzer;
pub use cargo::Cargo;
pub use manifest::crate_name;
pub use syntax::Rust;
