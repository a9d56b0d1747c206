//! Whether the packages that a project's `package.json` lists are installed.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::config::launch::LaunchPlan;
use crate::workspace::text::Text;

const LOCK_FILES: [(&str, &str); 3] =
    [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    dependencies: BTreeMap<String, IgnoredAny>,
    dev_dependencies: BTreeMap<String, IgnoredAny>,
}

pub fn defect(launch: &LaunchPlan) -> Option<String> {
    let is_above = |name: &str| launch.root.ancestors().any(|folder| folder.join(name).exists());
    let manifest: Manifest =
        serde_json::from_str(Text::read(&launch.root.join("package.json")).ok()?.as_str()).ok()?;
    let listed = manifest.dependencies.keys().chain(manifest.dev_dependencies.keys());
    let missing: Vec<_> = listed.filter(|name| !is_above(&format!("node_modules/{name}"))).collect();
    // Yarn's Plug'n'Play keeps no such folder.
    if is_above(".pnp.cjs") {
        return None;
    }
    let client = LOCK_FILES.iter().find(|(file, _)| is_above(file)).map_or("npm", |(_, client)| client);
    let subject = match missing[..] {
        [] => return None,
        [only] => format!("The dependency {only} is"),
        [first, ..] => format!("{} dependencies, such as {first}, are", missing.len()),
    };
    Some(format!("{subject} not installed. Run `{client} install`."))
}
