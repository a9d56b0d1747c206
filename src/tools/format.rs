//! `lsp_format`.

use super::common::call::Call;
use super::common::tool::{Run, tool};
use super::common::written::{DryRunArgs, Written};
use crate::analysis::format::format;
use crate::analysis::refusal::Outcome;

tool! {
    name: "lsp_format",
    effect: Writes,
    description: "Format a file on disk.",
    command: {
        name: "format",
        about: "Format a file.",
        example: "{command_name} main.go",
    },
    pub struct Format {
        file_path: String => positional(file),
        preview: DryRunArgs => dry_run,
    }
}

impl Run for Format {
    type Output = Written;

    fn run(self, call: &mut Call) -> Outcome<Written> {
        let dry_run = self.preview.is_dry_run();
        let file = call.file(&self.file_path)?;
        let plan = format(&call.job, &file, dry_run)?;
        Ok(Written::new(&plan, dry_run, "Formatted", "Would format"))
    }

    fn only_reads(&self) -> bool {
        self.preview.is_dry_run()
    }
}
