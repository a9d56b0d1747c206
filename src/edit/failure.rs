//! Why an edit cannot go on.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::error::{Code, Error};
use crate::printing::printable;

/// A file and a cause. It does not say what became of the edit, which only the caller knows.
#[derive(Debug)]
pub struct Failure {
    code: Code,
    path: PathBuf,
    cause: String,
}

impl Failure {
    pub fn at(path: &Path, cause: impl Display) -> Failure {
        Failure { code: Code::EditRefused, path: path.to_owned(), cause: cause.to_string() }
    }

    pub fn too_large(self) -> Failure {
        Failure { code: Code::TooLarge, ..self }
    }

    /// Only for when no part of the edit is on disk.
    pub fn into_refusal(self) -> Error {
        self.code.because(format!("Edit refused, nothing was changed: {self}"))
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", printable(&self.path.to_string_lossy()), printable(&self.cause))
    }
}

/// Refuses the whole edit, naming a file and the cause.
pub fn refusal(path: &Path, cause: impl Display) -> Error {
    Failure::at(path, cause).into_refusal()
}

/// A path as a message names it.
pub fn shown(path: &Path, workspace: &Path) -> String {
    printable(&path.strip_prefix(workspace).unwrap_or(path).to_string_lossy()).into_owned()
}
