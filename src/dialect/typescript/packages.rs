//! Whether the packages that a project's `package.json` lists are installed, and have made their types.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::config::launch::LaunchPlan;
use crate::workspace::text::Text;

const LOCK_FILES: [(&str, &str); 3] =
    [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")];

/// A framework's package, a path among the types that it generates for a project, and the command for that.
const GENERATORS: [(&str, &str, &str); 3] = [
    ("astro", ".astro/types.d.ts", "npx astro sync"),
    ("@sveltejs/kit", super::proxies::TYPES, "npx svelte-kit sync"),
    ("nuxt", ".nuxt/tsconfig.json", "npx nuxt prepare"),
];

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
    let listed = Vec::from_iter(manifest.dependencies.keys().chain(manifest.dev_dependencies.keys()));
    let missing: Vec<_> = listed.iter().filter(|name| !is_above(&format!("node_modules/{name}"))).collect();
    // Yarn's Plug'n'Play keeps no such folder.
    if missing.is_empty() || is_above(".pnp.cjs") {
        let is_due = |(package, file, _): &&(&str, &str, &str)| {
            listed.iter().any(|name| name == package) && !launch.root.join(file).exists()
        };
        let (package, _, command) = GENERATORS.iter().find(is_due)?;
        return Some(format!("{package} has not generated the project's types. Run `{command}`."));
    }
    let client = LOCK_FILES.iter().find(|(file, _)| is_above(file)).map_or("npm", |(_, client)| client);
    let subject = match missing[..] {
        [only] => format!("The dependency {only} is"),
        _ => format!("{} dependencies, such as {}, are", missing.len(), missing.first()?),
    };
    Some(format!("{subject} not installed. Run `{client} install`."))
}
