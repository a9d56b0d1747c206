//! The one error type: a code for programs and a message for people.

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadRequest,
    UnknownTool,
    FileNotFound,
    UnreadableFile,
    TooLarge,
    BadPosition,
    SymbolNotFound,
    AmbiguousSymbol,
    NoServer,
    ServerNotFound,
    ServerFailed,
    Unsupported,
    Timeout,
    Cancelled,
    ConfigError,
    Untrusted,
    EditRefused,
    /// A failure of lspipe's own, such as a panic or a thread that cannot start.
    Internal,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Code {
    pub fn because(self, message: impl fmt::Display) -> Error {
        Error { code: self, message: message.to_string() }
    }
}

impl Error {
    /// Whether the request ran out of time or was cancelled, so that asking on is of no use.
    pub fn is_interruption(&self) -> bool {
        matches!(self.code, Code::Timeout | Code::Cancelled)
    }

    /// The same error, with `lead` in front of its message.
    pub fn after(self, lead: impl fmt::Display) -> Error {
        self.code.because(format!("{lead}{}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

/// Returns early with an error of this code and a formatted message.
macro_rules! fail {
    ($code:ident, $($message:tt)*) => {
        return Err($crate::error::Code::$code.because(format!($($message)*)))
    };
}
pub(crate) use fail;
