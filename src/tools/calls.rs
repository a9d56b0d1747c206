//! `lsp_calls`.

use serde::Serialize;

use super::common::arguments::choice;
use super::common::call::Call;
use super::common::mentions::{Mentions, note_unresolved};
use super::common::output::{Body, Output};
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use super::common::view::{View, join_lines};
use crate::analysis::callers;
use crate::analysis::refusal::Outcome;
use crate::analysis::target::{Found, Identifier, Purpose};
use crate::client::{Direction, Feature, answer};
use crate::error::Code;
use crate::printing::fold;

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
    }
}

choice! {
    pub enum DirectionChoice { Incoming = "incoming", Outgoing = "outgoing" }
}

#[derive(Serialize)]
pub struct CallTree {
    calls: Vec<answer::Call>,
    #[serde(skip_serializing_if = "Option::is_none")]
    identifiers: Option<Vec<Identifier>>,
    #[serde(flatten)]
    mentions: Option<Mentions>,
}

impl Run for Calls {
    type Output = CallTree;

    fn run(self, call: &mut Call) -> Outcome<CallTree> {
        let direction = match self.direction {
            Some(DirectionChoice::Outgoing) => Direction::Outgoing,
            Some(DirectionChoice::Incoming) | None => Direction::Incoming,
        };
        let depth = self.depth.unwrap_or(1);
        if !(1..=MAX_DEPTH).contains(&depth) {
            return Err(Code::BadRequest.because(format!("`depth` must be from 1 to {MAX_DEPTH}")).into());
        }
        let target = self.at.target(call, Purpose::Read)?;
        if direction == Direction::Incoming {
            let Found { answer, identifiers } = callers::callers(&call.job, &target, depth)?;
            note_unresolved(call, &answer.unresolved_above, 0, &[]);
            let mentions = Mentions::new(call, answer.audit.unwrap_or_default(), call.caller.max_references);
            return Ok(CallTree { calls: answer.calls, identifiers, mentions: Some(mentions) });
        }
        let found = target.find(&call.job, Feature::CALLS, Vec::is_empty, |server, spot| {
            server.calls(&spot.document, spot.offset, direction, depth)
        })?;
        Ok(CallTree { calls: found.answer, identifiers: found.identifiers, mentions: None })
    }
}

impl CallTree {
    /// A line for each call, given its level, with those below it following.
    fn draw(&self, line: impl Fn(&answer::Call, usize) -> String) -> String {
        let mut lines = Vec::new();
        let mut pending: Vec<_> = self.calls.iter().rev().map(|call| (call, 0)).collect();
        while let Some((call, level)) = pending.pop() {
            lines.push(line(call, level));
            pending.extend(call.calls.iter().rev().map(|below| (below, level + 1)));
        }
        join_lines(lines)
    }
}

impl Output for CallTree {
    fn text(&self, view: &View) -> String {
        if self.is_empty() {
            return "No calls found".to_owned();
        }
        self.draw(|answer::Call { symbol, sites, .. }, level| {
            let indent = "  ".repeat(level);
            let line = format!("{indent}{} {} {}", symbol.kind, fold(&symbol.name), view.place(&symbol.at));
            let Some(first) = sites.first() else { return line };
            let positions: Vec<_> =
                sites.iter().map(|site| view.position(site.start()).to_string()).collect();
            format!("{line} (call at {}){}", positions.join(", "), view.source_line(": ", first))
        })
    }

    fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    fn print(&self, view: &View) -> Body {
        Body::Lines(self.draw(|call, level| view.painted_symbol(&call.symbol, level)))
    }
}
