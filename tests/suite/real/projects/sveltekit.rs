//! A SvelteKit project, with the types that SvelteKit itself generates.

use super::*;

const APP: &str = r##"
//- package.json
{ "type": "module", "imports": { "#lib/*": "./src/lib/*" }, "devDependencies": { "svelte": "5" } }
//- vite.config.js
import { sveltekit } from "@sveltejs/kit/vite";
export default { plugins: [sveltekit()] };
//- tsconfig.json
{ "extends": "$app/tsconfig", "compilerOptions": { "strict": true }, "include": ["src"] }
//- src/app.html
%sveltekit.head% %sveltekit.body%
//- src/lib/words.ts
export const greet = (name: string) => name;
//- src/lib/Card.svelte
<script module lang="ts">
export const width = 1;
</script>
//- src/lib/sizes.ts
import { width } from "./Card.svelte";
export const wide: number = width;
//- src/routes/+layout.ts
export const load = ({ url }) => ({ home: url.href });
//- src/routes/+page.server.ts
import type { PageServerLoad } from "./$types";
import { greet } from "#lib/words.ts";
export const load: PageServerLoad = ({ url }) => ({ title: greet(url.href) });
//- src/routes/+page.svelte
<script lang="ts">
import { greet } from "#lib/words.ts";
let { data } = $props();
</script>
<p>{greet(data.title)} {greet(data.home)}</p>
//- src/routes/inner/+page.ts
export const load = async ({ parent }) => ({ size: (await parent()).home.length });
"##;

const PROXY: &str = ".svelte-kit/types/src/routes/proxy+page.server.ts";

fn sync(project: &Project) {
    let done = project.command("node").args(["node_modules/.bin/svelte-kit", "sync"]).output().unwrap();
    assert!(done.status.success(), "{done:?}");
}

fn app() -> Option<Project> {
    let project = installed::project(&["svelte-typescript", "svelte-language-server"], APP)?;
    project.write(".gitignore", "node_modules\n.svelte-kit\n");
    // SvelteKit writes into `node_modules`, so the folder itself cannot be shared.
    let packages = installed::folder_of("svelte-typescript").join("framework/node_modules");
    for package in [".bin", "@sveltejs", "svelte", "typescript", "vite"] {
        link(&project, &format!("node_modules/{package}"), packages.join(package));
    }
    sync(&project);
    project.git(&["add", "."]);
    project.git(&["commit", "-qm", "Start"]);
    Some(project)
}

fn replace(project: &Project, path: &str, old: &str, new: &str) {
    project.write(path, project.read(path).replace(old, new));
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn scripts_are_checked_with_components_and_implied_types() {
    let Some(project) = app() else { return };
    let mut client = project.serve(&[]);
    assert_eq!(errors(&mut client, "src"), "");

    replace(&project, "src/lib/Card.svelte", "= 1", "= 'one'");
    replace(&project, "src/routes/+layout.ts", "url.href", "url.href.length");
    let reply = client.ok("lsp_after_edit", json!({}));
    for broken in ["sizes.ts", "+page.svelte", "inner/+page.ts"] {
        assert!(reply["output"].as_str().unwrap().contains(broken), "{reply}");
    }
    replace(&project, "src/routes/+layout.ts", ".length", "");
    assert_eq!(errors(&mut client, "src/routes/inner/+page.ts"), "");
    replace(&project, "src/routes/+layout.ts", "url.href", "url.nowhere");
    assert_error(&mut client, "src/routes/+layout.ts", "'nowhere' does not exist");
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn a_refactoring_keeps_the_generated_types_in_step() {
    let Some(project) = app() else { return };
    let mut client = project.serve(&[]);
    let renames = [
        ("src/lib/words.ts:greet", "salute"),
        ("src/routes/+page.server.ts:3:title", "heading"),
        ("src/routes/+page.svelte:5:heading", "caption"),
        ("src/lib/sizes.ts:1:width", "breadth"),
    ];
    for (symbol, new) in renames {
        let reply = client.ok("lsp_rename", json!({ "symbol": symbol, "newName": new }));
        assert_eq!(reply["data"]["verified"], true, "{reply}");
    }
    assert!(project.read("src/routes/+page.server.ts").contains("caption: salute("));
    assert!(project.read("src/routes/+page.svelte").contains("salute(data.caption)"));
    client.ok("lsp_move_file", json!({ "filePath": "src/lib/words.ts", "newPath": "src/lib/text/words.ts" }));
    assert_eq!(errors(&mut client, "src"), "");
    let kept = project.read(PROXY);
    fs::remove_dir_all(project.root.join(".svelte-kit")).unwrap();
    sync(&project);
    assert_eq!(project.read(PROXY), kept);
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn outdated_types_are_a_gap_until_they_are_generated_anew() {
    let Some(project) = app() else { return };
    let mut client = project.serve(&[]);
    assert_eq!(errors(&mut client, "src/routes/+page.svelte"), "");
    replace(&project, "src/routes/+page.server.ts", "title", "heading");
    let reply = client.ok("lsp_diagnostics", json!({ "filePath": "src/routes/+page.svelte" }));
    assert_eq!(reply["data"]["settled"], "partial", "{reply}");
    assert!(reply.to_string().contains("svelte-kit sync"), "{reply}");
    sync(&project);
    assert_error(&mut client, "src/routes/+page.svelte", "'title' does not exist");
}
