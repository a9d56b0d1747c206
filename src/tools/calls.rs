//! `lsp_calls`.

use std::path::Path;

use serde::Serialize;

use super::common::arguments::choice;
use super::common::call::Call;
use super::common::filter::{Filter, FilterArgs, hidden_remark};
use super::common::listing::{put_tests_last, unplaced_remark, with_remarks};
use super::common::mentions::{self, Mentions, note_unresolved};
use super::common::output::{Body, Output};
use super::common::page::{Page, PageArgs};
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use super::common::view::{View, counted, join_lines};
use crate::analysis::callers;
use crate::analysis::refusal::Outcome;
use crate::analysis::target::{Found, Identifier, Purpose};
use crate::analysis::within::{Placed, Surroundings, Within};
use crate::client::Feature;
use crate::client::answer::{self, Location, Symbol};
use crate::error::Code;
use crate::printing::fold;
use crate::workspace::paths;

const MAX_DEPTH: usize = 10;

tool! {
    name: "lsp_calls",
    effect: Reads,
    description: "Show a function's callers (incoming) or callees as a tree.",
    command: {
        name: "calls",
        about: "Show a function's callers or callees as a tree.",
        example: "{command_name} parse --direction outgoing --depth 2",
    },
    pub struct Calls {
        at: PositionArgs => target,
        direction: Option<DirectionChoice> => option("incoming (the default) or outgoing"),
        depth: Option<usize> => option("how many levels to follow (default: 1)"),
        /// Also callees in libraries
        external: Option<bool> => switch("also callees outside the workspace"),
        filter: FilterArgs => filter,
        page: PageArgs,
    }
}

choice! {
    pub enum DirectionChoice { Incoming = "incoming", Outgoing = "outgoing" }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CallTree {
    calls: Page<Branch>,
    total: usize,
    #[serde(flatten)]
    left_out: LeftOut,
    /// Where the function is used without being called.
    value_uses: Vec<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    identifiers: Option<Vec<Identifier>>,
    #[serde(flatten)]
    mentions: Option<Mentions>,
    unplaced_files: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Branch {
    #[serde(flatten)]
    symbol: Symbol,
    qualified_name: String,
    #[serde(skip_serializing_if = "Within::is_unknown")]
    within: Within,
    sites: Vec<Placed>,
    calls: Vec<Branch>,
}

/// Counts of functions, without those below them.
#[derive(Default, Serialize)]
struct LeftOut {
    hidden: usize,
    external: usize,
}

/// Which functions are listed and followed.
struct Choice<'a> {
    filter: Filter,
    /// Set if functions outside this workspace are left out.
    workspace: Option<&'a Path>,
}

impl Run for Calls {
    type Output = CallTree;

    fn run(self, call: &mut Call) -> Outcome<CallTree> {
        let depth = self.depth.unwrap_or(1);
        if !(1..=MAX_DEPTH).contains(&depth) {
            return Err(Code::BadRequest.because(format!("`depth` must be from 1 to {MAX_DEPTH}")).into());
        }
        let filter = self.filter.filter(call)?;
        let target = self.at.target(call, Purpose::Read)?;
        let is_outgoing = self.direction == Some(DirectionChoice::Outgoing);
        let root = &call.job.workspace_of(&target.file).workspace.root;
        let stays_inside = is_outgoing && self.external != Some(true);
        let choice = Choice { filter, workspace: if stays_inside { Some(root) } else { None } };
        let follows = |file: &Path| !choice.is_external(file) && choice.filter.admits(file);

        let (mut value_uses, mut mentions) = (Vec::new(), None);
        let Found { answer: mut calls, identifiers } = if is_outgoing {
            target.find(&call.job, Feature::CALLS, Vec::is_empty, |server, spot| {
                server.callees(&spot.document, spot.offset, depth, &follows)
            })?
        } else {
            let Found { answer, identifiers } = callers::callers(&call.job, &target, depth, &follows)?;
            note_unresolved(call, &answer.unresolved_above, 0, &[]);
            mentions =
                Some(Mentions::new(call, answer.audit.unwrap_or_default(), call.caller.max_references));
            value_uses = answer.value_uses;
            Found { answer: answer.calls, identifiers }
        };
        let mut left_out = LeftOut::default();
        choice.prune(&mut calls, &call.view, &mut left_out);
        let page = self.page.cut(calls, if call.view.is_for_model() { call.caller.max_symbols } else { 0 });
        let mut places = Vec::new();
        gather_places(&page.items, &mut places);
        let surroundings = Surroundings::of(&call.job, places, &[]);
        let calls = page.map(|each| Branch::new(each, &surroundings));
        let unplaced_files = surroundings.missed;
        Ok(CallTree {
            total: calls.total,
            calls,
            left_out,
            value_uses,
            identifiers,
            mentions,
            unplaced_files,
        })
    }
}

impl Choice<'_> {
    fn is_external(&self, file: &Path) -> bool {
        self.workspace
            .is_some_and(|root| !file.starts_with(root) || paths::packages_folder(file, root).is_some())
    }

    fn prune(&self, calls: &mut Vec<answer::CallNode>, view: &View, left_out: &mut LeftOut) {
        let all = calls.len();
        calls.retain(|call| !self.is_external(&call.symbol.at.path));
        let inside = calls.len();
        calls.retain(|call| self.filter.admits(&call.symbol.at.path));
        left_out.external += all - inside;
        left_out.hidden += inside - calls.len();
        if view.is_for_model() {
            put_tests_last(calls, view, |call| &call.symbol.at.path);
        }
        for call in calls {
            self.prune(&mut call.calls, view, left_out);
        }
    }
}

fn gather_places<'a>(calls: &'a [answer::CallNode], places: &mut Vec<&'a Location>) {
    for call in calls {
        places.push(&call.symbol.at);
        places.extend(&call.sites);
        gather_places(&call.calls, places);
    }
}

impl Branch {
    fn new(call: answer::CallNode, surroundings: &Surroundings) -> Branch {
        Branch {
            qualified_name: surroundings.qualified_name(&call.symbol),
            within: surroundings.within(&call.symbol.at),
            symbol: call.symbol,
            sites: call.sites.into_iter().map(|at| surroundings.place(at)).collect(),
            calls: call.calls.into_iter().map(|below| Branch::new(below, surroundings)).collect(),
        }
    }

    fn line(&self, view: &View, verb: &str) -> String {
        let line =
            format!("{} {} {}", self.symbol.kind, fold(&self.qualified_name), view.place(&self.symbol.at));
        if self.sites.is_empty() {
            return line;
        }
        let positions: Vec<_> =
            self.sites.iter().map(|site| view.position(site.at.start()).to_string()).collect();
        format!("{line} ({verb} at {})", positions.join(", "))
    }

    /// Its path has been given above.
    fn compact_line(&self, view: &View, verb: &str) -> String {
        let line = format!("{} {}", self.symbol.at.line, fold(&self.qualified_name));
        let Some(first) = self.sites.first() else { return line };
        let mut numbers: Vec<_> = self.sites.iter().map(|site| site.at.line.to_string()).collect();
        numbers.dedup();
        format!("{line} ({verb} at {}){}", numbers.join(", "), view.source_line(": ", &first.at))
    }
}

impl CallTree {
    /// Each call with its level, and those below it following.
    fn flattened(&self) -> Vec<(&Branch, usize)> {
        let mut all = Vec::new();
        let mut pending: Vec<_> = self.calls.items.iter().rev().map(|call| (call, 0)).collect();
        while let Some((call, level)) = pending.pop() {
            all.push((call, level));
            pending.extend(call.calls.iter().rev().map(|below| (below, level + 1)));
        }
        all
    }

    fn omissions(&self, view: &View) -> Vec<String> {
        let mut remarks = Vec::from_iter(hidden_remark(self.left_out.hidden, "function"));
        if self.left_out.external > 0 {
            let callees = counted(self.left_out.external, "callee");
            remarks
                .push(format!("Pass {} to see {callees} outside the workspace", view.argument("external")));
        }
        if !self.value_uses.is_empty() {
            let lines = mentions::lines(self.value_uses.iter().cloned(), self.value_uses.len(), view);
            remarks.push(format!(
                "It is used as a value, and may be called through that: {}",
                lines.join(" | ")
            ));
        }
        remarks.extend(unplaced_remark(self.unplaced_files));
        remarks
    }
}

impl Output for CallTree {
    fn text(&self, view: &View) -> String {
        let mut lines = Vec::new();
        let mut file_above = None;
        for (call, level) in self.flattened() {
            let (indent, file) = ("  ".repeat(level), &call.symbol.at.path);
            if view.context && file_above.replace(file) != Some(file) {
                lines.push(format!("{indent}{}", view.path(file)));
            }
            let is_value = |site: &Placed| {
                self.value_uses.iter().any(|at| at.path == site.at.path && at.line == site.at.line)
            };
            let verb = if call.sites.iter().all(is_value) { "use" } else { "call" };
            lines.push(
                indent + &if view.context { call.compact_line(view, verb) } else { call.line(view, verb) },
            );
        }
        let text = self.calls.text(view, "functions", "No calls found", lines.into_iter());
        // A shell gets them as remarks.
        if view.caller.shell.is_some() { text } else { with_remarks(text, self.omissions(view)) }
    }

    fn is_empty(&self) -> bool {
        self.calls.items.is_empty()
    }

    fn print(&self, view: &View) -> Body {
        let line = |(call, level): (&Branch, usize)| {
            let symbol = Symbol { name: call.qualified_name.clone(), container: None, ..call.symbol.clone() };
            view.painted_symbol(&symbol, level)
        };
        Body::Lines(join_lines(self.flattened().into_iter().map(line)))
    }

    fn remarks(&self, view: &View) -> Vec<String> {
        self.omissions(view)
    }
}
