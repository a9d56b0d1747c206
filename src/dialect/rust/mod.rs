//! Rust: rust-analyzer for questions, and cargo for diagnostics.

mod beyond;
mod cargo;
mod grammar;
mod manifest;
mod messages;
mod mirror;
mod moving;
mod options;
mod outcome;
mod syntax;

pub use cargo::Cargo;
pub use manifest::crate_name;
pub use syntax::Rust;

use super::plain::Dialect;
use crate::client::SyncRules;

pub struct RustAnalyzer;

impl SyncRules for RustAnalyzer {}
impl Dialect for RustAnalyzer {}
