//! Where a background process listens. Its socket's name holds all that must match for it to be used.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use super::environment::Environment;
use crate::config::Layers;
use crate::platform::{files, sockets};
use crate::session::Setup;
use crate::workspace::paths;
use crate::workspace::stamp::Stamp;
use crate::workspace::store::{create_private, key_of};

pub struct Address<'a> {
    folder: PathBuf,
    setup: &'a Setup,
    workspace: &'a Path,
    /// Of this program.
    build: Option<Stamp>,
    /// Of the workspace, and of the build and setup. The name ends with that of the environment.
    keys: [String; 2],
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:08x}", hasher.finish() >> 32)
}

impl Address<'_> {
    pub fn of(setup: &Setup) -> Address<'_> {
        let workspace = setup.workspace();
        let build =
            std::env::current_exe().and_then(std::fs::metadata).ok().map(|program| Stamp::of(&program));
        // A workspace that was deleted and made again has lost its watches.
        let birth = (paths::identity(workspace), workspace.metadata().and_then(|top| top.created()).ok());
        let keys = [key_of(workspace), digest((build, birth, &setup.config, setup.trust, &setup.log))];
        Address { folder: sockets::folder(), setup, workspace, build, keys }
    }

    /// The setup of the process that serves this one, and its socket. That process runs from the top of
    /// the workspace, unless the config depends on where in it the root lies.
    pub fn resolve(&self) -> (Setup, PathBuf) {
        let mut setup = self.setup.clone();
        let config = Layers::read(self.workspace, &setup.root, setup.config.as_deref()).ok();
        if config.as_ref().is_some_and(Layers::hold_at_the_top) {
            setup.root = self.workspace.to_owned();
        }
        let environment = digest((&setup.root, &setup.build, Environment::of(config.as_ref(), self.build)));
        (setup, self.folder.join(format!("{}-{environment}", self.keys.join("-"))))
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
