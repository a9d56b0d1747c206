//! The arguments and the result that all writing tools share.

use std::collections::HashSet;
use std::path::PathBuf;

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use serde::Serialize;

use super::arguments::arguments;
use super::call::Call;
use super::mentions::UnresolvedArg;
use super::output::{Body, Output};
use super::view::{Colour, View, counted, join_lines};
use crate::analysis::audit::{Kind, Mention};
use crate::analysis::unresolved::Unresolved;
use crate::analysis::write::EditMode;
use crate::edit::diff;
use crate::edit::node::Node;
use crate::edit::plan::Plan;
use crate::error::Result;
use crate::printing::printable;
use crate::workspace::paths;

const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
const MAX_LISTED_LEFTOVERS: usize = 10;

arguments! {
    pub struct DryRunArgs {
        /// Only show the diff
        dry_run: Option<bool>,
    }
}

arguments! {
    /// Of an edit that is verified.
    pub struct EditArgs {
        preview: DryRunArgs,
        /// false: apply even if it adds errors
        verify: Option<bool>,
        /// For mentions that may be uses: "change", "keep", or the path:line of those that are
        unresolved: Option<UnresolvedArg>,
    }
}

impl DryRunArgs {
    pub fn is_dry_run(&self) -> bool {
        self.dry_run == Some(true)
    }
}

impl EditArgs {
    pub fn is_dry_run(&self) -> bool {
        self.preview.is_dry_run()
    }

    pub fn mode(&self, call: &Call) -> Result<EditMode> {
        let verify = self.verify.unwrap_or(true);
        let unresolved = match &self.unresolved {
            Some(given) => given.resolve(call)?,
            None if verify => Unresolved::Refuse,
            None => Unresolved::Keep,
        };
        Ok(EditMode { dry_run: self.is_dry_run(), verify, unresolved })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    applied: bool,
    files: Vec<WrittenFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    /// The exact diff, where it holds bytes that are not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff_percent_encoded: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verified: Option<bool>,
    #[serde(flatten)]
    leftovers: Option<Leftovers>,
    #[serde(skip)]
    heading: String,
    #[serde(skip)]
    workspace: PathBuf,
}

#[derive(Serialize)]
struct Leftovers {
    leftovers: Vec<Mention>,
    #[serde(skip)]
    name: String,
}

#[derive(Serialize)]
struct WrittenFile {
    #[serde(serialize_with = "crate::workspace::paths::serialize")]
    path: PathBuf,
    changes: usize,
    /// `edited`, `created`, `deleted` or `moved`.
    action: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
}

impl Written {
    /// `done` and `intended` begin its text, as "Renamed x to y in" and "Would rename x to y in" do.
    pub fn new(plan: &Plan, dry_run: bool, done: &str, intended: &str) -> Written {
        let mut written = Written {
            applied: !dry_run && !plan.differences.is_empty(),
            files: files_of(plan),
            diff: None,
            diff_percent_encoded: None,
            verified: None,
            leftovers: None,
            heading: printable(if dry_run { intended } else { done }).into_owned(),
            workspace: plan.workspace.clone(),
        };
        if dry_run {
            let patch = diff::unified(plan);
            written.diff = Some(String::from_utf8_lossy(&patch).into_owned());
            if str::from_utf8(&patch).is_err() {
                written.diff_percent_encoded = Some(percent_encode(&patch, ESCAPED).to_string());
            }
        }
        written
    }

    pub fn verified(self, verified: bool) -> Written {
        Written { verified: Some(verified), ..self }
    }

    /// With the mentions of `name` that remain.
    pub fn leaving(self, name: String, leftovers: Vec<Mention>) -> Written {
        Written { leftovers: Some(Leftovers { leftovers, name }), ..self }
    }
}

fn files_of(plan: &Plan) -> Vec<WrittenFile> {
    let moved_away: HashSet<_> = plan.origins.values().collect();
    let mut files = Vec::new();
    for each in plan.files() {
        if each.after == Node::Absent && moved_away.contains(&each.path) {
            continue;
        }
        let from = plan.origins.get(&each.path).filter(|from| **from != each.path);
        let action = match (from, &each.before, &each.after) {
            (Some(_), ..) => "moved",
            (_, Node::Absent | Node::Folder(_), _) => "created",
            (_, _, Node::Absent | Node::Folder(_)) => "deleted",
            _ => "edited",
        };
        files.push(WrittenFile {
            path: each.path.clone(),
            changes: plan.changes.get(&each.path).copied().unwrap_or(0),
            action,
            from: from.map(|from| from.display().to_string()),
        });
    }
    files
}

impl WrittenFile {
    fn line(&self, view: &View) -> String {
        let mut facts = Vec::new();
        if let Some(from) = &self.from {
            facts.push(format!("moved from {}", view.path(from.as_ref())));
        } else if self.action != "edited" {
            facts.push(self.action.to_owned());
        }
        if self.changes > 0 || facts.is_empty() {
            facts.push(counted(self.changes, "change"));
        }
        format!("- {} ({})", view.path(&self.path), facts.join(", "))
    }
}

impl Output for Written {
    fn text(&self, view: &View) -> String {
        if self.files.is_empty() && !self.applied {
            return "No changes required".to_owned();
        }
        let mut heading = format!("{} {}", self.heading, counted(self.files.len(), "file"));
        let root = &view.caller.root;
        if self.workspace != paths::repository_of(root).unwrap_or(root) {
            heading += &format!(" of the workspace {}", printable(&self.workspace.to_string_lossy()));
        }
        let mut lines = vec![heading + ":"];
        lines.extend(self.files.iter().map(|file| file.line(view)));
        if let Some(diff) = &self.diff {
            lines.extend(diff.lines().map(|line| printable(line).into_owned()));
        }
        if let Some(Leftovers { leftovers, name }) = &self.leftovers
            && !leftovers.is_empty()
        {
            let count = counted(leftovers.len(), "mention");
            lines
                .push(format!("{count} of \"{}\" left in comments, strings or other code:", printable(name)));
            lines.extend(leftovers.iter().take(MAX_LISTED_LEFTOVERS).map(|each| {
                let remark = if each.kind == Kind::Unresolved { " (may be a use)" } else { "" };
                format!("  {}{remark}", view.location(&each.site.location()))
            }));
        }
        join_lines(lines)
    }

    /// Only a terminal gets anything but the very bytes of a patch, which `git apply` needs.
    fn print(&self, view: &View) -> Body {
        let Some(diff) = &self.diff else { return Body::Lines(self.text(view)) };
        if !view.is_on_terminal() {
            return Body::Patch(
                self.diff_percent_encoded.clone().unwrap_or_else(|| diff.replace('%', "%25")),
            );
        }
        let paint = |line: &str| match line.chars().next() {
            Some('+') => view.paint(Colour::Green, printable(line)),
            Some('-') => view.paint(Colour::Red, printable(line)),
            Some('@') => view.paint(Colour::Cyan, printable(line)),
            _ => printable(line).into_owned(),
        };
        Body::Lines(join_lines(diff.lines().map(paint)))
    }

    /// What a bare patch cannot say.
    fn remarks(&self, view: &View) -> Vec<String> {
        let mut remarks = Vec::new();
        let Some(diff) = &self.diff else { return remarks };
        let leftovers = self.leftovers.as_ref().map_or(&[][..], |left| &left.leftovers);
        for each in leftovers.iter().take(MAX_LISTED_LEFTOVERS) {
            remarks.push(format!("a mention would be left at {}", view.place(&each.site.location())));
        }
        if leftovers.len() > MAX_LISTED_LEFTOVERS {
            remarks.push(format!("and at {} more places", leftovers.len() - MAX_LISTED_LEFTOVERS));
        }
        if self.verified == Some(false) {
            remarks.push("this patch has not been checked for new errors".to_owned());
        }
        if diff.is_empty() {
            remarks.push("no changes are required".to_owned());
        }
        remarks
    }
}
