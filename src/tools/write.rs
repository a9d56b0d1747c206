//! What all writing tools share: planning an edit, committing it, and telling of it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::call::{Call, Reply, counted};
use super::table::DRY_RUN;
use crate::client::answer::Location;
use crate::dialect::LanguageServer;
use crate::edit::commit::Lock;
use crate::edit::node::Node;
use crate::edit::plan::Plan;
use crate::edit::{Edit, diff};
use crate::error::Result;
use crate::printing::printable;
use crate::workspace::Workspace;
use crate::workspace::tree::Change;

const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b'%');

/// The `data` of a writing tool.
#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    pub applied: bool,
    pub files: Vec<WrittenFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The exact diff, where it holds bytes that are not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff_percent_encoded: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leftovers: Option<Vec<Location>>,
}

#[derive(Deserialize, Serialize)]
pub struct WrittenFile {
    #[serde(serialize_with = "crate::workspace::paths::serialize")]
    pub path: PathBuf,
    pub changes: usize,
    /// `edited`, `created`, `deleted` or `moved`.
    pub action: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

pub fn is_dry_run(call: &Call) -> bool {
    call.args.get(&DRY_RUN) == Some(true)
}

/// Refused if a file differs from the text that the server has.
pub fn plan(server: &LanguageServer, edit: &Edit) -> Result<Plan> {
    Plan::new(edit, &server.workspace().root, &|path| server.text_of(path))
}

/// Does nothing on a dry run.
pub fn commit(call: &Call, workspace: &Workspace, plan: &Plan) -> Result<()> {
    if is_dry_run(call) || plan.differences.is_empty() {
        return Ok(());
    }
    let lock = Lock::take(&workspace.root, &call.job.deadline)?;
    call.job.deadline.check("the edit to be planned")?;
    lock.write(plan)?.keep()?;
    announce(workspace, plan);
    Ok(())
}

/// Tells the workspace's servers that the plan's files were written, or put back.
pub fn announce(workspace: &Workspace, plan: &Plan) {
    workspace.announce(plan.files().map(|each| {
        let change = match each.path.exists() {
            false => Change::Deleted,
            true if each.before == Node::Absent || each.after == Node::Absent => Change::Created,
            true => Change::Changed,
        };
        (each.path.clone(), change)
    }));
}

impl Written {
    pub fn of(call: &Call, plan: &Plan) -> Written {
        let moved_away: std::collections::HashSet<_> = plan.origins.values().collect();
        let listed =
            plan.files().filter(|each| each.after != Node::Absent || !moved_away.contains(&each.path));
        let files = listed.map(|each| {
            let from = plan.origins.get(&each.path).filter(|from| **from != each.path);
            let action = match (from, &each.before, &each.after) {
                (Some(_), ..) => "moved",
                (_, Node::Absent | Node::Folder(_), _) => "created",
                (_, _, Node::Absent | Node::Folder(_)) => "deleted",
                _ => "edited",
            };
            let changes = plan.changes.get(&each.path).copied().unwrap_or(0);
            WrittenFile {
                path: each.path.clone(),
                changes,
                action: action.to_owned(),
                from: from.map(|from| from.display().to_string()),
            }
        });
        let patch = is_dry_run(call).then(|| diff::unified(plan));
        let exact = patch.as_deref().filter(|patch| str::from_utf8(patch).is_err());
        Written {
            applied: patch.is_none() && !plan.differences.is_empty(),
            files: files.collect(),
            diff_percent_encoded: exact
                .map(|patch| percent_encoding::percent_encode(patch, ESCAPED).to_string()),
            diff: patch.map(|patch| String::from_utf8_lossy(&patch).into_owned()),
            ..Written::default()
        }
    }

    /// `done` and `intended` begin the first line, as in "Renamed x to y in" and "Would rename x to y in".
    pub fn text(&self, call: &Call, done: &str, intended: &str) -> String {
        if self.files.is_empty() && !self.applied {
            return "No changes required".to_owned();
        }
        let mut text = format!(
            "{} {}:",
            printable(if self.applied { done } else { intended }),
            counted(self.files.len(), "file")
        );
        for file in &self.files {
            let action = match &file.from {
                Some(from) => Some(format!("moved from {}", call.show_path(from.as_ref()))),
                None => (file.action != "edited").then(|| file.action.clone()),
            };
            let changes = (file.changes > 0 || action.is_none()).then(|| counted(file.changes, "change"));
            text += &format!(
                "\n- {} ({})",
                call.show_path(&file.path),
                action.into_iter().chain(changes).collect::<Vec<_>>().join(", ")
            );
        }
        self.diff.iter().flat_map(|diff| diff.lines()).fold(text, |text, line| text + "\n" + &printable(line))
    }
}

pub fn reply(call: &Call, plan: &Plan, done: &str, intended: &str) -> Result<Reply> {
    let written = Written::of(call, plan);
    call.reply(written.text(call, done, intended), written)
}
