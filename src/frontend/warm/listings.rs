//! Which of the programs that lspipe knows are named in a folder of `PATH`.
//!
//! Listing those folders, and parsing the catalogue for the names, would be most of a warm command's work.
//! So the result is kept in the cache folder. What must hold: it is used only while both the folder and
//! lspipe have the stamps that they had, so it equals what a new listing would give.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::config::catalogue::CATALOGUE;
use crate::config::toolchains::TOOLCHAINS;
use crate::workspace::stamp::Stamp;
use crate::workspace::store::{create_private, user_folder};

static KNOWN_PROGRAMS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let servers = CATALOGUE.servers.iter().filter_map(|server| server.command.first());
    servers.map(String::as_str).chain(TOOLCHAINS).collect()
});

const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
struct Stored {
    version: u32,
    folders: BTreeMap<String, Listing>,
}

#[derive(Deserialize, Serialize)]
struct Listing {
    stamp: Stamp,
    names: Vec<String>,
}

/// The names in each of the folders. `build` is the stamp of this program.
pub fn known_programs(folders: &[PathBuf], build: Option<Stamp>) -> Vec<Vec<String>> {
    let path = user_folder("XDG_CACHE_HOME", ".cache").join("programs.json");
    let mut kept = match serde_json::from_slice(&std::fs::read(&path).unwrap_or_default()) {
        Ok(Stored { version: VERSION, folders }) => folders,
        _ => BTreeMap::new(),
    };
    let mut has_news = false;
    let mut all = Vec::new();
    for folder in folders {
        let key = folder.to_string_lossy();
        let stamp = build.zip(Stamp::settled(folder)).map(Stamp::digest);
        match kept.get(&*key) {
            Some(listing) if Some(listing.stamp) == stamp => all.push(listing.names.clone()),
            _ => {
                let names = list(folder);
                if let (Some(stamp), Ok(names)) = (stamp, &names) {
                    kept.insert(key.into_owned(), Listing { stamp, names: names.clone() });
                    has_news = true;
                }
                all.push(names.unwrap_or_default());
            }
        }
    }
    if has_news {
        // Some harnesses put a new temporary folder on the PATH of each session.
        kept.retain(|folder, _| Path::new(folder).exists());
        let _ = save(&path, &Stored { version: VERSION, folders: kept });
    }
    all
}

fn list(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in folder.read_dir()? {
        if let Some(name) = entry?.file_name().to_str()
            && KNOWN_PROGRAMS.contains(name)
        {
            names.push(name.to_owned());
        }
    }
    Ok(names)
}

/// Without waiting for the disk, since a file that a crash has cut short does not parse.
fn save(path: &Path, listings: &Stored) -> io::Result<()> {
    let folder = path.with_file_name("");
    create_private(&folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(listings)?)?;
    file.persist(path)?;
    Ok(())
}
