//! What became of a file that a question concerned, and how sure an answer is.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::Error;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub enum Fate<T = ()> {
    /// A server or compiler looked at it, with this result.
    Checked(T),
    /// Nobody was meant to look at it, for this reason.
    Excluded(String),
    /// It should have been checked, and was not.
    Failed(Error),
}

/// A fate for each of some files.
pub type Fates<T = ()> = Vec<(PathBuf, Fate<T>)>;

impl<T> Fate<T> {
    /// The same fate as that of any other kind of result, unless it has one.
    pub fn unchecked<U>(self) -> Option<Fate<U>> {
        match self {
            Fate::Checked(_) => None,
            Fate::Excluded(reason) => Some(Fate::Excluded(reason)),
            Fate::Failed(cause) => Some(Fate::Failed(cause)),
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Fate<U> {
        match self {
            Fate::Checked(found) => Fate::Checked(change(found)),
            Fate::Excluded(reason) => Fate::Excluded(reason),
            Fate::Failed(cause) => Fate::Failed(cause),
        }
    }
}

impl<T> From<Result<T, Error>> for Fate<T> {
    fn from(result: Result<T, Error>) -> Fate<T> {
        match result {
            Ok(found) => Fate::Checked(found),
            Err(cause) => Fate::Failed(cause),
        }
    }
}

/// How sure an answer is. The later is the weaker.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Settled {
    Confirmed,
    Assumed,
    Partial,
}

/// A gap in an answer that belongs to no one file, and what to do about it.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Caveat {
    pub settled: Settled,
    pub reason: String,
    /// The gap lies behind errors that were reported, and closes when they are fixed.
    pub behind_errors: bool,
}

impl Caveat {
    pub fn partial(reason: String) -> Caveat {
        Caveat { settled: Settled::Partial, reason, behind_errors: false }
    }

    pub fn assumed(reason: String) -> Caveat {
        Caveat { settled: Settled::Assumed, reason, behind_errors: false }
    }
}
