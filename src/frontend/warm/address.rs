//! Where a background process listens. Its socket's name holds all that must match for it to be used.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::session::Setup;
use crate::workspace::stamp::Stamp;
use crate::workspace::store::{create_private, key_of};

/// Variables that decide which programs and packages the servers find.
const VARIABLES: [&str; 7] = ["PATH", "HOME", "VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "CPATH", "CC"];
const VARIABLE_PREFIXES: [&str; 9] =
    ["XDG_CONFIG", "XDG_STATE", "LSPIPE_", "GO", "CGO_", "CARGO_", "RUST", "PYTHONPATH", "NODE_"];

/// The system allows a socket's path about 100 bytes.
const MAX_BASE_BYTES: usize = 50;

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
        let bases =
            std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).into_iter().chain([std::env::temp_dir()]);
        let mut usable = bases
            .filter(|base| base.is_absolute() && base.as_os_str().len() <= MAX_BASE_BYTES && base.is_dir());
        let folder = usable.next().unwrap_or_else(|| "/tmp".into()).join(format!("lspipe-{}", user()));

        let build =
            std::env::current_exe().and_then(std::fs::metadata).ok().map(|program| Stamp::of(&program));
        // A workspace that was deleted and made again has lost its watches.
        let birth = setup.workspace().metadata().ok().map(|top| (top.ino(), top.created().ok()));
        let matters = |name: &str| {
            VARIABLES.contains(&name) || VARIABLE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        let mut environment: Vec<_> =
            std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(matters)).collect();
        environment.sort_unstable();
        Address {
            folder,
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
        let entries =
            self.check_private().and_then(|()| self.folder.read_dir()).into_iter().flatten().flatten();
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

    /// Anyone who could enter the folder could read our source code, or answer in our name.
    pub fn check_private(&self) -> io::Result<()> {
        let folder = self.folder.symlink_metadata()?;
        match folder.is_dir() && folder.uid() == user() && folder.mode() & 0o077 == 0 {
            true => Ok(()),
            false => Err(io::Error::other(format!(
                "{} must be a directory of yours with mode 700",
                self.folder.display()
            ))),
        }
    }

    pub fn prepare(&self) -> io::Result<()> {
        create_private(&self.folder)?;
        self.check_private()
    }
}

/// Held while a socket is made or removed.
pub fn lock_folder_of(socket: &Path) -> io::Result<File> {
    let folder = File::open(socket.parent().unwrap_or(socket))?;
    folder.lock().map(|()| folder)
}

fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}
