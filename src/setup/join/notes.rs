//! What a removal cannot tell from a file alone, noted in the user's state folder.
//!
//! One note is of the layout: that the file was there but empty, that it had an empty list, or that it lacked
//! its last line break. Without it a removal is still right, and only tidier than the original. The other is
//! of the approvals that setup added, since a user's own would look the same.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::json::Entry;
use crate::workspace::store::{self, key_of, stable_hash};

/// The original is the cleaned text with `middle` between these two ends of it.
#[derive(Deserialize, Serialize)]
struct Layout {
    cleaned_hash: u64,
    prefix: usize,
    suffix: usize,
    middle: Vec<u8>,
}

const LAYOUT: &str = "layout";
const APPROVALS: &str = "approvals";

fn path_of(file: &Path, kind: &str) -> PathBuf {
    store::user_folder("XDG_STATE_HOME", ".local/state").join("setup").join(key_of(file)).with_extension(kind)
}

fn read<T: DeserializeOwned>(file: &Path, kind: &str) -> Option<T> {
    serde_json::from_slice(&fs::read(path_of(file, kind)).ok()?).ok()
}

fn write(file: &Path, kind: &str, note: &impl Serialize) {
    let path = path_of(file, kind);
    let _ = store::create_private(&path.with_file_name(""))
        .and_then(|()| store::replace(&path, &serde_json::to_vec(note)?, 0o600));
}

pub fn approvals(file: &Path) -> Option<Vec<Entry>> {
    read(file, APPROVALS)
}

/// Adds to those of earlier runs.
pub fn note_approvals(file: &Path, added: &[Entry]) {
    let mut all = approvals(file).unwrap_or_default();
    all.retain(|earlier| !added.contains(earlier));
    all.extend_from_slice(added);
    write(file, APPROVALS, &all);
}

/// `cleaned` is what a removal would leave of a file that held `original`.
pub fn note_layout(file: &Path, original: &str, cleaned: &str) {
    let (original, cleaned) = (original.as_bytes(), cleaned.as_bytes());
    let prefix = original.iter().zip(cleaned).take_while(|(one, other)| one == other).count();
    let ends = original[prefix..].iter().rev().zip(cleaned[prefix..].iter().rev());
    let suffix = ends.take_while(|(one, other)| one == other).count();
    let middle = original[prefix..original.len() - suffix].to_vec();
    write(file, LAYOUT, &Layout { cleaned_hash: stable_hash(cleaned), prefix, suffix, middle });
}

pub fn forget_layout(file: &Path) {
    let _ = fs::remove_file(path_of(file, LAYOUT));
}

pub fn forget(file: &Path) {
    forget_layout(file);
    let _ = fs::remove_file(path_of(file, APPROVALS));
}

/// The original text, if there is a note and nothing else has changed since.
pub fn restore(file: &Path, cleaned: &str) -> Option<String> {
    let note: Layout = read(file, LAYOUT)?;
    if note.cleaned_hash != stable_hash(cleaned) {
        return None;
    }
    let cleaned = cleaned.as_bytes();
    let (start, end) = (cleaned.get(..note.prefix)?, &cleaned[cleaned.len().checked_sub(note.suffix)?..]);
    String::from_utf8([start, &note.middle, end].concat()).ok()
}
