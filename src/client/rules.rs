//! What keeping a server in step needs to know of its language. A dialect supplies it.

use std::path::Path;
use std::time::SystemTime;

use serde_json::Value;

use crate::workspace::Workspace;
use crate::workspace::tree::Change;

/// What a server is told as it starts, over what the catalogue and the config files say.
#[derive(Default)]
pub struct Additions {
    pub init_options: Value,
    pub settings: Value,
}

/// These run while the server's open files are locked, so none may ask the server anything.
pub trait SyncRules: Send + Sync {
    /// The options that follow from the project's files. It is called once, while the server boots.
    fn additions(&self, _workspace: &Workspace) -> Additions {
        Additions::default()
    }

    /// Hears of each change to a file's text, on disk or in an overlay, as the server is told of it.
    fn file_changed(&self, _path: &Path, _change: Change) {}

    /// Has the workspace follow the files that the server reads but does not ask to watch. It is called
    /// before each question, so it must be quick when nothing has changed.
    fn follow_inputs(&self, _workspace: &Workspace, _since: SystemTime) {}

    /// Whether only a restart makes the server take in this change, beyond the catalogue's `restart_on`.
    /// `watched` tells whether the server has asked to hear of it.
    fn needs_restart(&self, _path: &Path, _change: Change, _watched: bool) -> bool {
        false
    }

    /// Whether it would go on listing this file from its index once it has parsed it, though a new server
    /// would never parse it. A change to such a file restarts it.
    fn would_keep_stray(&self, _path: &Path, _workspace: &Workspace) -> bool {
        false
    }

    /// False if it has nothing to index, and so will never give its sign of readiness.
    fn announces_readiness(&self) -> bool {
        true
    }

    /// False for a file of another language that the server reads from the disk, and would misread if open.
    fn can_open(&self, _path: &Path) -> bool {
        true
    }

    /// Whether the server may hold an open file only as another's import, and lose it with that import.
    fn leans_on_open_files(&self, _path: &Path) -> bool {
        false
    }

    /// For such a file: whether its new text imports less than its old.
    fn drops_import(&self, _path: &Path, _old: &str, _new: &str) -> bool {
        false
    }

    /// Whether other files take in this one's text as they are parsed. It is sent before them.
    fn is_included(&self, _path: &Path) -> bool {
        false
    }

    /// Whether a change to one file can alter the diagnostics of another that holds `text`.
    fn can_affect(&self, _changed: &Path, _text: &str) -> bool {
        true
    }

    /// For a server whose files are reopened for each change:
    /// whether this one is simple enough to do without.
    fn is_simple_change(&self, _old: &str, _new: &str) -> bool {
        false
    }
}
