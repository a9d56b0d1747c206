//! `//go:embed` takes in files by patterns, and a package does not build if one of those matches nothing.

use std::path::Path;

use crate::config::marker::glob;

/// Whether a source with this text may embed a file, whose path is relative to the source's folder.
pub fn may_embed(text: &str, file: &Path) -> bool {
    let directives = text.lines().filter_map(|line| line.trim_start().strip_prefix("//go:embed "));
    let matches = |pattern: &str| {
        let matcher = glob(pattern.trim_start_matches("all:")).map(|glob| glob.compile_matcher());
        matcher.is_ok_and(|matcher| file.ancestors().any(|part| matcher.is_match(part)))
    };
    directives.into_iter().any(|patterns| patterns.contains(['"', '`']) || patterns.split(' ').any(matches))
}
