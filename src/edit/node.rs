//! What stands at a path, before or after an edit.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::refusal;
use crate::error::Result;
use crate::workspace::text::{MAX_FILE_BYTES, read_bytes};

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    Absent,
    File {
        /// The journal keeps these apart from its JSON.
        #[serde(skip)]
        bytes: Arc<Vec<u8>>,
        access: Option<Ownership>,
    },
    Folder(Option<Ownership>),
    Link(PathBuf),
}

/// Mode and owner. A new file has none, and gets the usual ones.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Ownership {
    pub mode: u32,
    pub user: u32,
    pub group: u32,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Difference {
    pub path: PathBuf,
    pub before: Node,
    pub after: Node,
}

impl Node {
    pub fn read(path: &Path) -> Result<Node> {
        let metadata = match path.symlink_metadata() {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Node::Absent);
            }
            found => found.map_err(|cause| refusal(path, cause))?,
        };
        let access =
            Some(Ownership { mode: metadata.mode() & 0o7777, user: metadata.uid(), group: metadata.gid() });
        if metadata.is_dir() {
            Ok(Node::Folder(access))
        } else if metadata.is_symlink() {
            path.read_link().map(Node::Link).map_err(|cause| refusal(path, cause))
        } else {
            match read_bytes(path, MAX_FILE_BYTES) {
                Err(error) if error.code != crate::error::Code::TooLarge => Err(refusal(path, error)),
                read => Ok(Node::File { bytes: Arc::new(read?), access }),
            }
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Node::Folder(_))
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Node::File { bytes, .. } => Some(bytes),
            _ => None,
        }
    }

    /// Equal apart from mode and owner.
    pub fn holds_same(&self, other: &Node) -> bool {
        match (self, other) {
            (Node::File { bytes, .. }, Node::File { bytes: others, .. }) => bytes == others,
            (Node::Folder(_), Node::Folder(_)) => true,
            _ => self == other,
        }
    }

    /// By its mode, so that root respects it too.
    pub fn is_read_only(&self) -> bool {
        matches!(self, Node::File { access: Some(access), .. } if access.mode & 0o200 == 0)
    }
}

impl Difference {
    pub fn reversed(&self) -> Difference {
        Difference { path: self.path.clone(), before: self.after.clone(), after: self.before.clone() }
    }
}
