//! `Diagnostics`, which is Aura's name for `lsp_diagnostics`. It lists only errors and warnings.

use super::common::call::Call;
use super::common::page::PageArgs;
use super::common::tool::{Run, tool};
use super::diagnostics::DiagnosticList;
use crate::analysis::refusal::Outcome;
use crate::client::answer::Severity;

tool! {
    name: "Diagnostics",
    effect: Reads,
    pub struct AuraDiagnostics {
        path: Option<String>,
        page: PageArgs,
    }
}

impl Run for AuraDiagnostics {
    type Output = DiagnosticList;

    fn run(self, call: &mut Call) -> Outcome<DiagnosticList> {
        DiagnosticList::of(call, self.path, Severity::Error..=Severity::Warning, &self.page)
    }
}
