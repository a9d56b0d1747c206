//! `lsp_prepare_rename`.

use serde::Serialize;

use super::common::call::Call;
use super::common::output::Output;
use super::common::position::PositionArgs;
use super::common::tool::{Run, tool};
use super::common::view::View;
use crate::analysis::refusal::Outcome;
use crate::analysis::target::{Identifier, Purpose};
use crate::client::answer::Location;
use crate::client::{Feature, Renamable};
use crate::printing::printable;

tool! {
    name: "lsp_prepare_rename",
    effect: Reads,
    description: "Tell whether a symbol can be renamed.",
    command: {
        name: "prepare-rename",
        about: "Tell whether a symbol can be renamed.",
        example: "{command_name} src/main.ts:12:8",
    },
    pub struct PrepareRename {
        at: PositionArgs => target,
    }
}

#[derive(Serialize)]
pub struct Permission {
    allowed: bool,
    name: Option<String>,
    #[serde(flatten)]
    details: Details,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Details {
    Allowed { location: Location },
    Denied { reason: Option<String>, identifiers: Option<Vec<Identifier>> },
}

impl Run for PrepareRename {
    type Output = Permission;

    fn run(self, call: &mut Call) -> Outcome<Permission> {
        let target = self.at.target(call, Purpose::Read)?;
        let is_denied = |answer: &Renamable| matches!(answer, Renamable::No(_));
        let found = target.find(&call.job, Feature::RENAME, is_denied, |server, spot| {
            server.prepare_rename(&spot.document, spot.offset)
        })?;
        let (name, details) = match found.answer {
            Renamable::Yes(location, name) => (Some(name), Details::Allowed { location }),
            Renamable::No(reason) => (None, Details::Denied { reason, identifiers: found.identifiers }),
        };
        Ok(Permission { allowed: name.is_some(), name, details })
    }
}

impl Output for Permission {
    fn text(&self, view: &View) -> String {
        let (Some(name), Details::Allowed { location }) = (&self.name, &self.details) else {
            return "Rename not allowed at this location".to_owned();
        };
        let [start, end] = [location.start(), location.end()].map(|edge| view.position(edge));
        format!("Rename allowed: \"{}\" at {start}-{end}", printable(name))
    }

    fn is_empty(&self) -> bool {
        !self.allowed
    }
}
