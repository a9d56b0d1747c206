//! The symbols that enclose each part of a file, kept for as long as its text stays the same.

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::cache::BoundedCache;
use crate::wait::lock;
use crate::workspace::text::{Position, Text};

pub struct Enclosure {
    /// Qualified by the symbols around it.
    pub name: String,
    /// Where it states its name.
    pub at: Position,
    pub extent: Range<Position>,
}

/// The digest of a text, and what was found in it.
type Digested = (u64, Arc<[Enclosure]>);

/// By file.
#[derive(Default)]
pub struct KnownEnclosures(Mutex<BoundedCache<PathBuf, Digested>>);

impl KnownEnclosures {
    pub fn get(&self, file: &Path, text: &Text) -> Option<Arc<[Enclosure]>> {
        let (known, enclosures) = lock(&self.0).get(&file.to_owned())?;
        if known == digest(text) { Some(enclosures) } else { None }
    }

    pub fn keep(&self, file: &Path, text: &Text, enclosures: Arc<[Enclosure]>) {
        let bytes = enclosures.iter().map(|each| size_of::<Enclosure>() + each.name.len()).sum();
        lock(&self.0).keep(file.to_owned(), &(digest(text), enclosures), bytes);
    }
}

fn digest(text: &Text) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(text.as_str().as_bytes());
    hasher.finish()
}
