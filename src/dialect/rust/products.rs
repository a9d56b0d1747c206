//! What cargo has built for local packages, and from which files.
//!
//! cargo takes a file with an old time for unchanged. The mirror gives its copies fresh times, but other
//! files are read in place: included data, a build script's inputs, a dependency at an absolute path.
//! So a product is removed as soon as any of its inputs differs, and cargo then makes it again.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::workspace::search::files_at;
use crate::workspace::stamp::Stamp;
use crate::workspace::store;

const VERSION: u32 = 1;
const FILE_NAME: &str = "products.json";

#[derive(Deserialize, Serialize)]
pub struct Products {
    version: u32,
    inputs: BTreeMap<PathBuf, Inputs>,
}

#[derive(Deserialize, Serialize)]
struct Inputs {
    /// Files and folders.
    paths: Vec<PathBuf>,
    stamp: Stamp,
}

impl Products {
    /// Reads the record in a cache folder, and removes the products that are out of date.
    pub fn weed(cache: &Path) -> Products {
        let bytes = fs::read(cache.join(FILE_NAME)).unwrap_or_default();
        let mut inputs = match serde_json::from_slice::<Products>(&bytes) {
            Ok(stored) if stored.version == VERSION => stored.inputs,
            _ => BTreeMap::new(),
        };
        for (product, _) in inputs.extract_if(.., |_, inputs| inputs.stamp != stamp_of(&inputs.paths)) {
            let _ = fs::remove_file(product);
        }
        Products { version: VERSION, inputs }
    }

    pub fn add(&mut self, product: PathBuf, paths: Vec<PathBuf>) {
        self.inputs.insert(product, Inputs { stamp: stamp_of(&paths), paths });
    }

    /// For a build script's run. Returns the inputs that it names.
    /// With no condition for a new run, it may have read anything in its package.
    pub fn add_script_run(&mut self, out_folder: &Path, package: &Path) -> Vec<PathBuf> {
        // The first is cargo's present layout.
        let logs = ["run/stdout", "output"].map(|name| out_folder.with_file_name("").join(name));
        let Some(log) = logs.into_iter().find(|log| log.is_file()) else { return Vec::new() };
        let printed = fs::read_to_string(&log).unwrap_or_default();
        let directives = printed.lines().filter_map(|line| line.strip_prefix("cargo:"));
        let conditions: Vec<_> =
            directives.filter_map(|line| line.trim_start_matches(':').strip_prefix("rerun-if-")).collect();
        let named = conditions.iter().filter_map(|condition| condition.strip_prefix("changed="));
        let named: Vec<_> = named.map(|path| package.join(path)).collect();
        self.add(log, if conditions.is_empty() { vec![package.to_owned()] } else { named.clone() });
        named
    }

    pub fn save(&self, cache: &Path) -> io::Result<()> {
        store::replace(&cache.join(FILE_NAME), &serde_json::to_vec(self)?, 0o600)
    }
}

fn stamp_of(paths: &[PathBuf]) -> Stamp {
    let files = paths.iter().flat_map(|path| files_at(path));
    let mut stamps: Vec<_> = files.map(|file| file.metadata().ok().as_ref().map(Stamp::of)).collect();
    stamps.sort_unstable();
    Stamp::digest(stamps)
}
