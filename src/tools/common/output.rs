//! A tool's result, and the ways in which it can be shown. Only the one that the caller uses is made.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::view::View;
use crate::error::{Code, Error, Result};
use crate::fate::Settled;

/// Its serialization is the reply's `data`. It says nothing of what went unchecked, which `Answer` adds.
pub trait Output: Serialize {
    /// It only tells what is wrong, so that silence means that all is well. A shell then fails if any file
    /// has, and the line protocol leaves it to its caller whether to mention a missing server.
    const IS_SILENT_IF_WELL: bool = false;

    /// For a model.
    fn text(&self, view: &View) -> String;

    /// Whether nothing was found.
    fn is_empty(&self) -> bool {
        false
    }

    /// For a shell's standard output.
    fn print(&self, view: &View) -> Body {
        Body::Lines(self.text(view))
    }

    /// For a shell's standard error.
    fn remarks(&self, _view: &View) -> Vec<String> {
        Vec::new()
    }

    /// The least that a shell exits with.
    fn status(&self) -> Status {
        Status::Done
    }

    /// Why nothing at all could be answered. Only a caller that tells each cause by itself goes on.
    fn failure(&self) -> Option<Error> {
        None
    }
}

/// What a command prints, and how it exits.
#[derive(Deserialize, Serialize)]
pub struct Printout {
    pub body: Body,
    /// For standard error.
    pub remarks: Vec<String>,
    pub status: Status,
}

#[derive(Deserialize, Serialize)]
pub enum Body {
    Lines(String),
    Json(Box<RawValue>),
    /// Percent-encoded bytes, which must be printed exactly.
    Patch(String),
    /// There is no result, as this text says.
    Nothing(String),
}

/// A command's exit status.
#[derive(Clone, Copy, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub enum Status {
    Done,
    /// Nothing was found, or the gate failed.
    Negative,
    CouldNot,
}

/// What every reply's `data` has beside the tool's own fields.
#[derive(Serialize)]
pub struct Certainty<'a> {
    pub settled: Settled,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub notices: &'a [String],
}

/// `Output`, without its type.
pub trait AnyOutput {
    fn is_silent_if_well(&self) -> bool;
    fn text(&self, view: &View) -> String;
    fn is_empty(&self) -> bool;
    fn print(&self, view: &View) -> Body;
    fn remarks(&self, view: &View) -> Vec<String>;
    fn status(&self) -> Status;
    fn failure(&self) -> Option<Error>;
    fn data(&self, certainty: Certainty) -> Result<Box<RawValue>>;
}

impl<T: Output> AnyOutput for T {
    fn is_silent_if_well(&self) -> bool {
        T::IS_SILENT_IF_WELL
    }

    fn text(&self, view: &View) -> String {
        Output::text(self, view)
    }

    fn is_empty(&self) -> bool {
        Output::is_empty(self)
    }

    fn print(&self, view: &View) -> Body {
        Output::print(self, view)
    }

    fn remarks(&self, view: &View) -> Vec<String> {
        Output::remarks(self, view)
    }

    fn status(&self) -> Status {
        Output::status(self)
    }

    fn failure(&self) -> Option<Error> {
        Output::failure(self)
    }

    fn data(&self, certainty: Certainty) -> Result<Box<RawValue>> {
        #[derive(Serialize)]
        struct Data<'a, T> {
            #[serde(flatten)]
            own: &'a T,
            #[serde(flatten)]
            certainty: Certainty<'a>,
        }
        serde_json::value::to_raw_value(&Data { own: self, certainty })
            .map_err(|cause| Code::Internal.because(format!("Cannot write the answer as JSON: {cause}")))
    }
}
