//! Where a background process listens. Its socket's name holds all that must match for it to be used.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use crate::dialect::spelling::is_toolchain_variable;
use crate::platform::sockets;
use crate::session::Setup;
use crate::workspace::paths;
use crate::workspace::stamp::Stamp;
use crate::workspace::store::{create_private, key_of};

/// Whether a variable decides which config, programs and packages are found.
fn shapes_answers(name: &str) -> bool {
    let is_ours = ["XDG_CONFIG", "XDG_STATE", "LSPIPE_"].iter().any(|prefix| name.starts_with(prefix));
    is_ours || name == "PATH" || name == "HOME" || is_toolchain_variable(name)
}

pub struct Address {
    folder: PathBuf,
    /// Of the workspace, the build and setup, and the environment.
    keys: [String; 3],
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
        let mut environment: Vec<_> =
            std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(shapes_answers)).collect();
        environment.sort_unstable();
        Address {
            folder: sockets::folder(),
            keys: [
                key_of(setup.workspace()),
                digest((build, birth, &setup.config, setup.trust, &setup.log)),
                digest((&setup.root, environment)),
            ],
        }
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.join(self.keys.join("-"))
    }

    /// The sockets of this workspace, whatever their setup.
    pub fn all_sockets(&self) -> Vec<PathBuf> {
        let entries = sockets::check_private(&self.folder)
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
        sockets::check_private(&self.folder)
    }
}

/// Held while a socket is made or removed.
pub fn lock_folder_of(socket: &Path) -> io::Result<File> {
    let folder = File::open(socket.parent().unwrap_or(socket))?;
    folder.lock()?;
    Ok(folder)
}
