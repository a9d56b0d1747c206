//! What removing our entries cannot tell from the file alone: that it was there but empty, that it had an
//! empty list, or that it lacked its last line break. This is noted in the user's state folder, for the few
//! files that need it. Without the note a removal is still right, and only tidier than the original.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::workspace::store::{self, key_of, stable_hash};

/// The original is the cleaned text with `middle` between these two ends of it.
#[derive(Deserialize, Serialize)]
struct Note {
    cleaned_hash: u64,
    prefix: usize,
    suffix: usize,
    middle: Vec<u8>,
}

fn note_path(file: &Path) -> PathBuf {
    store::user_folder("XDG_STATE_HOME", ".local/state").join("setup").join(key_of(file))
}

/// `cleaned` is what a removal would leave of a file that held `original`.
pub fn note(file: &Path, original: &str, cleaned: &str) {
    let (original, cleaned) = (original.as_bytes(), cleaned.as_bytes());
    let prefix = original.iter().zip(cleaned).take_while(|(one, other)| one == other).count();
    let ends = original[prefix..].iter().rev().zip(cleaned[prefix..].iter().rev());
    let suffix = ends.take_while(|(one, other)| one == other).count();
    let middle = original[prefix..original.len() - suffix].to_vec();
    let note = Note { cleaned_hash: stable_hash(cleaned), prefix, suffix, middle };
    let path = note_path(file);
    let _ = store::create_private(&path.with_file_name(""))
        .and_then(|()| store::replace(&path, &serde_json::to_vec(&note)?, 0o600));
}

pub fn forget(file: &Path) {
    let _ = fs::remove_file(note_path(file));
}

/// The original text, if there is a note and nothing else has changed since.
pub fn restore(file: &Path, cleaned: &str) -> Option<String> {
    let note: Note = serde_json::from_slice(&fs::read(note_path(file)).ok()?).ok()?;
    if note.cleaned_hash != stable_hash(cleaned) {
        return None;
    }
    let cleaned = cleaned.as_bytes();
    let (start, end) = (cleaned.get(..note.prefix)?, &cleaned[cleaned.len().checked_sub(note.suffix)?..]);
    String::from_utf8([start, &note.middle, end].concat()).ok()
}
