//! Files whose presence says something about a folder.

use std::path::Path;

use globset::{Glob, GlobBuilder};
use serde::Deserialize;

use crate::workspace::text::Text;

/// A name, a relative path or a glob; `name:text` also needs the file to hold that text.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(transparent)]
pub struct Marker(pub String);

/// A glob in which only `**` crosses folders.
pub fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

impl Marker {
    pub fn pattern(&self) -> &str {
        self.0.split_once(':').map_or(self.0.as_str(), |(pattern, _)| pattern).trim_end_matches('/')
    }

    pub fn is_in(&self, folder: &Path) -> bool {
        let pattern = self.pattern();
        let holds_text = |file: &Path| match self.0.split_once(':') {
            Some((_, wanted)) => Text::read(file).is_ok_and(|text| text.as_str().contains(wanted)),
            None => file.exists(),
        };
        if !pattern.contains(['*', '?', '[', '{']) {
            return holds_text(&folder.join(pattern));
        }
        let Ok(matcher) = glob(pattern).map(|glob| glob.compile_matcher()) else { return false };
        let depth = if pattern.contains("**") { None } else { Some(pattern.split('/').count()) };
        let mut found = ignore::WalkBuilder::new(folder)
            .standard_filters(depth.is_none())
            .max_depth(depth)
            .build()
            .flatten();
        found.any(|entry| {
            entry.path().strip_prefix(folder).is_ok_and(|name| matcher.is_match(name))
                && holds_text(entry.path())
        })
    }
}

/// The folders from `start` up to `top`; all of its ancestors if it lies elsewhere.
pub fn upwards<'a>(start: &'a Path, top: &Path) -> impl Iterator<Item = &'a Path> + Clone + use<'a> {
    start.ancestors().take(start.strip_prefix(top).map_or(usize::MAX, |below| below.components().count() + 1))
}

pub fn nearest<'a>(markers: &[Marker], start: &'a Path, top: &Path) -> Option<&'a Path> {
    upwards(start, top).find(|folder| markers.iter().any(|marker| marker.is_in(folder)))
}
