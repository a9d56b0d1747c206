//! Files that tools write, and that lead into a workspace by absolute paths.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::config::launch::LaunchPlan;

/// A compilation database lies in a project's folder, or in a build folder this far below it.
const DATABASE_DEPTH: usize = 4;

/// Those that this server may read: the records of editable Python installs, and compilation databases.
pub fn signposts(launch: &LaunchPlan) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    for folder in launch.package_folders() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.ends_with(".pth") || (name.starts_with("__editable__") && name.ends_with(".py")) {
                found.insert(entry.path());
            }
        }
    }
    if launch.config.spec.dialect.as_deref() == Some("clangd") {
        let names = ["compile_commands.json", "compile_flags.txt", ".clangd"];
        let walk = ignore::WalkBuilder::new(&launch.root)
            .standard_filters(false)
            .max_depth(Some(DATABASE_DEPTH))
            .build();
        let paths = walk.flatten().map(ignore::DirEntry::into_path);
        found.extend(paths.filter(|path| names.iter().any(|name| path.ends_with(name))));
    }
    found.retain(|file| file.starts_with(&launch.workspace));
    found
}
