//! rust-analyzer, which answers all but diagnostics.

use crate::client::{Lease, SyncRules};
use crate::dialect::plain::{Dialect, failure_of};
use crate::error::Result;

pub struct RustAnalyzer;

impl SyncRules for RustAnalyzer {}

impl Dialect for RustAnalyzer {
    /// Reading the manifests takes cargo a moment, where the server would first build the project's macros.
    fn defects(&self, lease: &Lease) -> Result<Vec<String>> {
        let launch = &lease.server.launch;
        if !launch.root.join("Cargo.toml").is_file() {
            return Ok(Vec::new());
        }
        let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
        Ok(Vec::from_iter(failure_of(launch, "cargo", &arguments)))
    }
}
