//! What stands at a path, before or after an edit.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use crate::error::{Code, Result};
use crate::platform::writing::Ownership;
use crate::workspace::text::{MAX_FILE_BYTES, read_bytes};

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    Absent,
    File {
        /// The journal keeps these apart from its JSON.
        #[serde(skip)]
        bytes: Arc<Vec<u8>>,
        /// A new file has none, and gets the usual mode and owner.
        access: Option<Ownership>,
    },
    Folder(Option<Ownership>),
    Link(PathBuf),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Difference {
    pub path: PathBuf,
    pub before: Node,
    pub after: Node,
}

impl Node {
    pub fn read(path: &Path) -> Result<Node, Failure> {
        let metadata = match path.symlink_metadata() {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Node::Absent);
            }
            found => found.map_err(|cause| Failure::at(path, cause))?,
        };
        let access = Some(Ownership::of(&metadata));
        if metadata.is_dir() {
            Ok(Node::Folder(access))
        } else if metadata.is_symlink() {
            path.read_link().map(Node::Link).map_err(|cause| Failure::at(path, cause))
        } else {
            match read_bytes(path, MAX_FILE_BYTES) {
                Ok(bytes) => Ok(Node::File { bytes: Arc::new(bytes), access }),
                Err(error) if error.code == Code::TooLarge => Err(Failure::at(path, error).too_large()),
                Err(error) => Err(Failure::at(path, error)),
            }
        }
    }

    /// As `bytes`, to be shared.
    pub fn contents(&self) -> Option<Arc<Vec<u8>>> {
        if let Node::File { bytes, .. } = self { Some(bytes.clone()) } else { None }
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

    pub fn is_file_or_link(&self) -> bool {
        matches!(self, Node::File { .. } | Node::Link(_))
    }

    pub fn access(&self) -> Option<Ownership> {
        match self {
            Node::File { access, .. } | Node::Folder(access) => *access,
            Node::Absent | Node::Link(_) => None,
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
    /// Whether `node` holds what the path did before, or does after.
    pub fn has_side(&self, node: &Node) -> bool {
        node.holds_same(&self.before) || node.holds_same(&self.after)
    }

    /// Whether the path is emptied first, rather than have one file take the place of another.
    pub fn removes(&self) -> bool {
        self.before != Node::Absent && !(self.before.is_file_or_link() && self.after.is_file_or_link())
    }
}

/// `differences` is sorted by path.
pub fn difference_at<'a>(differences: &'a [Difference], path: &Path) -> Option<&'a Difference> {
    let index = differences.binary_search_by(|each| each.path.as_path().cmp(path)).ok()?;
    Some(&differences[index])
}
