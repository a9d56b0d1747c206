//! `lsp_cancel`.

use serde::Serialize;
use serde_json::value::RawValue;

use super::common::arguments::Argument;
use super::common::call::Call;
use super::common::output::Output;
use super::common::tool::{Run, tool};
use super::common::view::View;
use crate::analysis::refusal::Outcome;

tool! {
    name: "lsp_cancel",
    effect: Immediate,
    pub struct Cancel {
        id: RequestId,
    }
}

/// Any JSON value, as it was written.
pub struct RequestId(Box<RawValue>);

impl Argument for RequestId {
    fn schema() -> serde_json::Value {
        serde_json::json!({ "type": ["string", "number"] })
    }

    fn expected() -> String {
        "the id of a request".into()
    }

    fn read(json: Box<RawValue>) -> Option<RequestId> {
        Some(RequestId(json))
    }
}

#[derive(Serialize)]
pub struct Cancellation {
    cancelled: bool,
}

impl Run for Cancel {
    type Output = Cancellation;

    fn run(self, call: &mut Call) -> Outcome<Cancellation> {
        Ok(Cancellation { cancelled: (call.cancel)(&self.id.0) })
    }
}

impl Output for Cancellation {
    fn text(&self, _: &View) -> String {
        if self.cancelled { "Cancelled" } else { "No such request is pending" }.to_owned()
    }
}
