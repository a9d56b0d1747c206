//! Where a background process listens. Its socket's name holds all that must match for it to be used.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use super::environment::Environment;
use crate::platform::{files, sockets};
use crate::session::Setup;
use crate::workspace::paths;
use crate::workspace::stamp::Stamp;
use crate::workspace::store::{create_private, key_of};

pub struct Address {
    folder: PathBuf,
    setup: Setup,
    /// Of the workspace, and of the build and setup. The name ends with that of the environment.
    keys: [String; 2],
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:08x}", hasher.finish() >> 32)
}

impl Address {
    pub fn of(setup: &Setup) -> Address {
        let build =
            std::env::current_exe().and_then(std::fs::metadata).ok().map(|program| Stamp::of(&program));
        // A workspace that was deleted and made again has lost its watches.
        let birth = (
            paths::identity(setup.workspace()),
            setup.workspace().metadata().and_then(|top| top.created()).ok(),
        );
        Address {
            folder: sockets::folder(),
            setup: setup.clone(),
            keys: [key_of(setup.workspace()), digest((build, birth, &setup.config, setup.trust, &setup.log))],
        }
    }

    pub fn socket(&self) -> PathBuf {
        let environment = digest((&self.setup.root, &self.setup.build, Environment::of(&self.setup)));
        self.folder.join(format!("{}-{environment}", self.keys.join("-")))
    }

    /// The sockets of this workspace, whatever their setup.
    pub fn all_sockets(&self) -> Vec<PathBuf> {
        let entries = files::check_private(&self.folder)
            .and_then(|()| self.folder.read_dir())
            .into_iter()
            .flatten()
            .flatten();
        let mut sockets: Vec<_> =
            entries.map(|entry| entry.path()).filter(|path| self.shares(path, 1)).collect();
        sockets.sort();
        sockets
    }

    /// Those of another build or config. One for another environment is probably still wanted there.
    pub fn superseded_sockets(&self) -> impl Iterator<Item = PathBuf> {
        self.all_sockets().into_iter().filter(|path| !self.shares(path, 2))
    }

    fn shares(&self, socket: &Path, keys: usize) -> bool {
        socket.file_name().unwrap_or_default().to_string_lossy().starts_with(&self.keys[..keys].join("-"))
    }

    pub fn prepare(&self) -> io::Result<()> {
        create_private(&self.folder)?;
        files::check_private(&self.folder)
    }
}

/// Held while a socket is made or removed.
pub fn lock_folder_of(socket: &Path) -> io::Result<File> {
    let folder = File::open(socket.parent().unwrap_or(socket))?;
    folder.lock()?;
    Ok(folder)
}
