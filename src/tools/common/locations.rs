//! The result of the tools that list locations.

use std::sync::Arc;

use serde::Serialize;

use super::call::Call;
use super::mentions::Mentions;
use super::output::{Body, Output};
use super::page::{Page, PageArgs};
use super::position::PositionArgs;
use super::view::{View, join_lines};
use crate::analysis::navigate;
use crate::analysis::refusal::Outcome;
use crate::analysis::target::{Found, Identifier, Purpose};
use crate::client::Feature;
use crate::client::answer::Location;

#[derive(Serialize)]
pub struct Locations {
    locations: Page<Location>,
    total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    identifiers: Option<Vec<Identifier>>,
    #[serde(flatten)]
    mentions: Option<Mentions>,
    #[serde(skip)]
    noun: &'static str,
    #[serde(skip)]
    if_none: &'static str,
}

impl Locations {
    pub fn new(
        call: &Call,
        found: Found<Vec<Location>>,
        page: &PageArgs,
        feature: Feature,
        if_none: &'static str,
    ) -> Locations {
        let locations = page.cut(found.answer, call.caller.max_references);
        Locations {
            total: locations.total,
            locations,
            identifiers: found.identifiers,
            mentions: None,
            noun: feature.title,
            if_none,
        }
    }

    pub fn with(self, mentions: Mentions) -> Locations {
        Locations { mentions: Some(mentions), ..self }
    }

    /// Where `feature` leads from a position.
    pub fn go_to(
        call: &Call,
        at: &PositionArgs,
        page: &PageArgs,
        feature: Feature,
        if_none: &'static str,
    ) -> Outcome<Locations> {
        let found = navigate::go_to(&call.job, &at.target(call, Purpose::Read)?, feature)?;
        Ok(Locations::new(call, found, page, feature, if_none))
    }
}

impl Output for Locations {
    fn text(&self, view: &View) -> String {
        let by_file = self.locations.items.chunk_by(|a, b| Arc::ptr_eq(&a.path, &b.path));
        let lines = by_file.flat_map(|same_file| {
            let path = view.path(&same_file[0].path);
            same_file
                .iter()
                .map(move |at| format!("{path}:{}{}", view.position(at.start()), view.source_line(": ", at)))
        });
        self.locations.text(view, self.noun, self.if_none, lines)
    }

    fn is_empty(&self) -> bool {
        self.locations.items.is_empty()
    }

    fn print(&self, view: &View) -> Body {
        Body::Lines(join_lines(self.locations.items.iter().map(|at| view.painted_location(at))))
    }

    fn remarks(&self, _: &View) -> Vec<String> {
        self.locations.remarks()
    }
}
