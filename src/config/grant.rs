//! What a project asks for that needs the user's trust.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::printing::printable;

/// One thing that a file in the project asks for. Trust ends when the text changes.
#[derive(Clone, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Grant {
    pub file: PathBuf,
    pub asks: String,
}

impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&printable(&format!("{} asks for {}", self.file.display(), self.asks)))
    }
}
