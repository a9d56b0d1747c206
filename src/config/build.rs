//! The features and tags of the build that the command line asks about.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::loaded::Config;
use super::options::merge;

#[derive(Clone, Default, Deserialize, Hash, Serialize)]
pub struct Build {
    /// Each may be a list, as cargo takes it.
    pub features: Vec<String>,
    pub all_features: bool,
    pub tags: Vec<String>,
}

fn names(lists: &[String]) -> Vec<&str> {
    lists.iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty()).collect()
}

impl Config {
    /// What `build` sets takes the place of what the config files set.
    pub fn for_build(mut self, build: &Build) -> Config {
        let (features, tags) = (names(&build.features), names(&build.tags));
        for server in &mut self.servers {
            let cargo =
                |features| json!({ "cargo": { "features": features }, "check": { "features": features } });
            let settings = match server.spec.name.as_str() {
                "rust-analyzer" if build.all_features => cargo(json!("all")),
                "rust-analyzer" if !features.is_empty() => cargo(json!(features)),
                "gopls" if !tags.is_empty() => json!({ "buildFlags": [format!("-tags={}", tags.join(","))] }),
                _ => continue,
            };
            // Within its section, a setting wins over one that stands bare.
            let section = &server.spec.name;
            merge(&mut Arc::make_mut(server).settings, &json!({ section: settings }));
        }
        self
    }
}
