//! `lsp_code_actions`.

use serde::Serialize;

use super::common::arguments::need;
use super::common::call::Call;
use super::common::output::{Body, Output};
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use super::common::view::{View, join_lines};
use super::common::written::{DryRunArgs, Written};
use crate::analysis::actions::ActionQuery;
use crate::analysis::refusal::Outcome;
use crate::analysis::target::Purpose;
use crate::analysis::unresolved::Unresolved;
use crate::analysis::write::EditMode;
use crate::client::Action;
use crate::printing::fold;

tool! {
    name: "lsp_code_actions",
    effect: Writes,
    description: "List quick fixes and refactorings at a position or for a file, or apply one.",
    command: {
        name: "code-actions",
        about: "List or apply the fixes for a target or a file.",
        example: "{command_name} main.go:7:2\n{command_name} main.go --apply 'Organize Imports'",
    },
    pub struct CodeActions {
        at: PositionArgs => target_or_file,
        /// Like quickfix, source.organizeImports
        kind: Option<String> => option("only this kind, such as quickfix"),
        /// A listed title
        apply: Option<String> => option("the title of the action to apply"),
        preview: DryRunArgs => dry_run,
        verify: Option<bool> => negated(no_verify, "apply it even if it adds errors"),
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum ActionResult {
    Listed {
        actions: Vec<Action>,
        /// Where to look for more, if there are none.
        #[serde(skip_serializing_if = "Option::is_none")]
        hint: Option<String>,
    },
    Applied(Written),
}

impl Run for CodeActions {
    type Output = ActionResult;

    const WORK: &str = "Action";

    fn run(self, call: &mut Call) -> Outcome<ActionResult> {
        let purpose = if self.apply.is_some() { Purpose::Write } else { Purpose::Read };
        let (file, target) = if self.at.is_whole_file() {
            (call.file(&need(self.at.file_path(), "filePath")?)?, None)
        } else {
            let target = self.at.target(call, purpose)?;
            (target.file.clone(), Some(target))
        };
        let query = ActionQuery { file, target, kind: self.kind, purpose };
        let Some(title) = self.apply else {
            let actions = query.list(&call.job)?;
            let hint = if actions.is_empty() { query.other_servers(&call.job) } else { None };
            return Ok(ActionResult::Listed { actions, hint });
        };
        let dry_run = self.preview.is_dry_run();
        let mode = EditMode { dry_run, verify: self.verify.unwrap_or(true), unresolved: Unresolved::Keep };
        let (plan, verified) = query.apply(&call.job, &title, &mode)?;
        let (done, intended) = (format!("Applied \"{title}\" to"), format!("Would apply \"{title}\" to"));
        Ok(ActionResult::Applied(Written::new(&plan, dry_run, &done, &intended).verified(verified)))
    }

    fn only_reads(&self) -> bool {
        self.apply.is_none() || self.preview.is_dry_run()
    }
}

impl Output for ActionResult {
    fn text(&self, view: &View) -> String {
        match self {
            ActionResult::Listed { hint: Some(hint), .. } => format!("No code actions found. {hint}"),
            ActionResult::Listed { actions, .. } if actions.is_empty() => "No code actions found".to_owned(),
            ActionResult::Listed { actions, .. } => {
                join_lines(actions.iter().map(|action| fold(&action.title)))
            }
            ActionResult::Applied(written) => written.text(view),
        }
    }

    fn is_empty(&self) -> bool {
        matches!(self, ActionResult::Listed { actions, .. } if actions.is_empty())
    }

    fn print(&self, view: &View) -> Body {
        match self {
            ActionResult::Listed { .. } => Body::Lines(self.text(view)),
            ActionResult::Applied(written) => written.print(view),
        }
    }

    fn remarks(&self, view: &View) -> Vec<String> {
        match self {
            ActionResult::Listed { .. } => Vec::new(),
            ActionResult::Applied(written) => written.remarks(view),
        }
    }
}
