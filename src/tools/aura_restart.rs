//! `LspRestart`, which is Aura's name for `lsp_restart`.

use super::common::call::Call;
use super::common::tool::{Run, tool};
use super::restart::{Restart, Restarted};
use crate::analysis::refusal::Outcome;

tool! {
    name: "LspRestart",
    effect: Restarts,
    pub struct AuraRestart {
        restart: Restart,
    }
}

impl Run for AuraRestart {
    type Output = Restarted;

    fn run(self, call: &mut Call) -> Outcome<Restarted> {
        self.restart.run(call)
    }
}
