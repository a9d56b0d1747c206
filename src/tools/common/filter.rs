//! The arguments that choose results by their paths.

use std::path::{Path, PathBuf};

use globset::GlobMatcher;

use super::arguments::arguments;
use super::call::Call;
use super::view::counted;
use crate::config::marker::glob;
use crate::error::{Result, fail};
use crate::workspace::paths;

arguments! {
    pub struct FilterArgs {
        /// Path globs
        in_: Option<Vec<String>>,
        exclude: Option<Vec<String>>,
    }
}

pub struct Filter {
    root: PathBuf,
    /// Empty for all paths.
    only: Vec<GlobMatcher>,
    exclude: Vec<GlobMatcher>,
}

impl FilterArgs {
    pub fn filter(&self, call: &Call) -> Result<Filter> {
        Ok(Filter {
            root: call.caller.root.clone(),
            only: matchers("in", self.in_.as_deref().unwrap_or_default())?,
            exclude: matchers("exclude", self.exclude.as_deref().unwrap_or_default())?,
        })
    }
}

/// As in an ignore file, a folder stands for all below it, and a pattern with no slash holds at any depth.
fn matchers(argument: &str, patterns: &[String]) -> Result<Vec<GlobMatcher>> {
    let mut matchers = Vec::new();
    for pattern in patterns {
        let pattern = match pattern.trim_end_matches('/') {
            "." => "*".to_owned(),
            path if path.contains('/') => path.trim_start_matches("./").to_owned(),
            name => format!("**/{name}"),
        };
        // Brackets may be part of a folder's name.
        let literal = pattern.replace('[', "\\[").replace(']', "\\]");
        for form in [format!("{pattern}/**"), pattern, format!("{literal}/**"), literal] {
            match glob(&form) {
                Ok(glob) => matchers.push(glob.compile_matcher()),
                Err(cause) => fail!(BadRequest, "`{argument}` has a bad glob: {}", cause.kind()),
            }
        }
    }
    Ok(matchers)
}

impl Filter {
    pub fn admits(&self, path: &Path) -> bool {
        let matches = |matcher: &GlobMatcher| {
            if Path::new(matcher.glob().glob()).is_absolute() {
                return matcher.is_match(path);
            }
            matcher.is_match(paths::relative(path, &self.root))
        };
        (self.only.is_empty() || self.only.iter().any(matches)) && !self.exclude.iter().any(matches)
    }
}

/// What to say of the results that a filter hid, if there are any.
pub fn hidden_remark(count: usize, noun: &str) -> Option<String> {
    if count == 0 { None } else { Some(format!("`in` and `exclude` hid {}", counted(count, noun))) }
}
