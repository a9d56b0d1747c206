//! Why a request was turned down though nothing failed, with the evidence for it.

use std::path::PathBuf;

use crate::client::answer::{Diagnostic, Location, Symbol};
use crate::error::{Error, Result};

pub type Outcome<T> = Result<T, Stop>;

pub enum Stop {
    Failed(Error),
    Refused(Refusal),
}

pub enum Refusal {
    /// `own` is the last part of the name as `written`.
    Ambiguous {
        written: String,
        own: String,
        namesakes: Vec<Namesake>,
    },
    NotFound {
        written: String,
        searched: Searched,
        near: Vec<String>,
    },
    /// With the server's reason, if it gave one.
    NotRenamable(Option<String>),
    NotAName(String),
    /// The edit reaches both source files and this ignored one.
    EditsGenerated(PathBuf),
    /// The name is that of a file, which the server would leave where it is.
    ImportPath(String),
    NoEdits {
        server: String,
        old: String,
    },
    /// These mentions may be uses. `advice` is what servers said of their blind spots.
    Unresolved {
        places: Vec<Location>,
        advice: Vec<String>,
    },
    /// Some files could not be searched for mentions.
    Unsearched(Error),
    /// The symbol overrides or implements this member of a dependency.
    Inherited(Location),
    /// It fits this member of a dependency's interface, perhaps by chance.
    MayImplement(Location),
    /// Nothing in the workspace reads this key of an untyped object.
    UnreadKey(Location),
    /// The language itself calls a member of this name.
    FixedName(String),
    /// A name on this line would come to mean another symbol.
    Shadows {
        new: String,
        file: PathBuf,
        line: usize,
    },
    /// What stands at these places rules the refactoring out.
    Hindered(Hindrance, Vec<Location>),
    AddsErrors(Vec<Diagnostic>),
    Unverifiable(Error),
    /// With something else that the caller must know.
    Remarked(Box<Refusal>, String),
}

pub enum Hindrance {
    /// The symbol to delete is used.
    InUse,
    /// The parameter to remove is used.
    ParameterInUse,
    /// An argument that may have an effect would be dropped, or be evaluated at another time.
    HasEffect,
    /// A new parameter would take an argument that is meant for another.
    Displaces,
    /// A use is no call whose arguments can be read.
    Unchangeable,
    /// A use does not spell the name, but puts it together.
    PutTogether,
}

impl Refusal {
    pub fn unless_none(hindrance: Hindrance, mut places: Vec<Location>) -> Outcome<()> {
        Location::sort(&mut places);
        if places.is_empty() { Ok(()) } else { Err(Refusal::Hindered(hindrance, places).into()) }
    }
}

pub struct Namesake {
    pub at: Location,
    /// `None` for a mere mention.
    pub symbol: Option<Symbol>,
}

pub enum Searched {
    Line(PathBuf, usize),
    File(PathBuf),
    Workspace,
    /// With the reason why it was not all of it.
    PartOfWorkspace(String),
}

impl Stop {
    pub fn with_remark(self, remark: String) -> Stop {
        match self {
            Stop::Failed(error) => error.code.because(format!("{error}\n{remark}")).into(),
            Stop::Refused(refusal) => Refusal::Remarked(Box::new(refusal), remark).into(),
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Stop {
        Stop::Refused(refusal)
    }
}

/// For work that is handed to a `Job`, to which a refusal is an answer like any other.
pub fn as_answer<T>(outcome: Outcome<T>) -> Result<Result<T, Refusal>> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(Stop::Refused(refusal)) => Ok(Err(refusal)),
        Err(Stop::Failed(error)) => Err(error),
    }
}
