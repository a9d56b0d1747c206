//! Projects of both scripts and components.

use super::*;

const VUE: &str = r#"
//- package.json
{ "dependencies": { "vue": "3" } }
//- tsconfig.json
{ "compilerOptions": { "strict": true, "target": "es2022",
  "module": "esnext", "moduleResolution": "bundler" } }
//- src/words.ts
export function $0greet(name: string) { return name; }
//- src/Hello.vue
<script setup lang="ts">
import { greet } from "./words";
defineProps<{ loud: boolean }>();
</script>
<template><p>{{ greet("you") }}</p></template>
//- src/main.ts
import { h } from "vue";
import Hello from "./Hello.vue";
export const page = h(Hello, { loud: true });
"#;

#[test]
#[ignore = "needs tests/install-servers --all"]
fn vue_and_typescript_are_one_project() {
    on_each(&["vue-typescript"], VUE, |project| {
        link_vue(project);
        let mut client = project.serve(&[]);
        assert_eq!(errors(&mut client, "src/main.ts"), "");
        assert_finds_all(project, &mut client);
        assert_renames_all(project, &mut client);

        client.ok("lsp_rename", json!({ "symbol": "src/Hello.vue:3:loud", "newName": "bold" }));
        assert!(project.read("src/main.ts").contains("bold: true"));
        client.ok("lsp_move_file", json!({ "filePath": "src/Hello.vue", "newPath": "src/ui/Hello.vue" }));
        assert!(project.read("src/main.ts").contains("./ui/Hello.vue"));
        assert!(project.read("src/ui/Hello.vue").contains("../words"));

        project.write("src/words.ts", "export function salute(hour: number) { return hour; }\n");
        assert_error(&mut client, "src/ui/Hello.vue", "not assignable");
    });
}

#[test]
fn import_of_a_component_that_the_server_cannot_read_is_a_gap_and_no_error() {
    let fixture = "//- tsconfig.json\n{}\n//- App.vue\n//- main.ts\nimport App from \"./App.vue\";\nApp;";
    on_each(&["tsc", "typescript-language-server"], fixture, |project| {
        let done = project.run(&["check", "main.ts"]);
        assert!(done.code == Some(2) && done.stderr.contains("vue-typescript"), "{done:?}");
        project.write("shims.d.ts", "declare module \"*.vue\";\n");
        assert_eq!(project.run(&["check", "main.ts"]).code, Some(2));
        fs::remove_file(project.root.join("shims.d.ts")).unwrap();
        fs::remove_file(project.root.join("App.vue")).unwrap();
        assert_eq!(project.run(&["check", "main.ts"]).code, Some(1));
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn rename_in_a_script_reaches_a_svelte_component() {
    let fixture = "//- package.json\n{}\n//- tsconfig.json\n{}\n//- words.ts\nexport function $0greet() {}
//- A.svelte\n<script lang=\"ts\">\nimport { greet } from \"./words\";\n</script>\n{greet()}";
    let Some(project) = installed::project(&["tsc", "svelte-language-server"], fixture) else { return };
    assert_renames_all(&project, &mut project.serve(&[]));
}

const TEMPLATES: &str = r#"
//- src/UserCard.vue
<script setup lang="ts">
interface Props { userName?: string }
const props = defineProps<Props>();
const emit = defineEmits<{ addNote: [] }>();
emit("addNote");
const title = props.userName;
</script>
<template><p>{{ title }}</p></template>
//- src/Other.vue
<script setup lang="ts">
defineProps<{ userName?: string }>();
</script>
//- src/parts.ts
import { defineComponent } from "vue";
export const vFocusOn = {}, NiceBox = defineComponent({});
//- src/Page.vue
<script setup lang="ts">
import { ref } from "vue";
import Other from "./Other.vue";
import UserCard from "./UserCard.vue";
import { NiceBox, vFocusOn } from "./parts";
const form = ref(), userName = "a";
const field = ref();
</script>
<template>
  <UserCard user-name="a" @add-note="form" /><user-card :user-name /><Other user-name="b" />
  <input ref="field" v-focus-on.soon placeholder="title" /><nice-box>The title</nice-box>
</template>
"#;

fn link_vue(project: &Project) {
    let packages = installed::folder_of("vue-typescript").join("framework/node_modules");
    link(project, "node_modules/vue", packages.join("vue"));
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn names_in_vue_templates_keep_their_own_spelling() {
    on_each(&["vue-typescript"], &format!("{VUE}{TEMPLATES}"), |project| {
        link_vue(project);
        let mut client = project.serve(&[]);
        let misnamed = json!({ "symbol": "src/parts.ts:vFocusOn", "newName": "focus" });
        client.fails("edit_refused", "lsp_rename", misnamed);
        let renames = [
            ("src/UserCard.vue:2:userName", "fullName", "change"),
            ("src/UserCard.vue:4:addNote", "saveNote", "change"),
            ("src/UserCard.vue:6:title", "heading", "refuse"),
            ("src/parts.ts:vFocusOn", "vGrab", "refuse"),
            ("src/parts.ts:NiceBox", "PlainBox", "refuse"),
            ("src/Page.vue:7:field", "entry", "refuse"),
        ];
        for (symbol, new, unresolved) in renames {
            client.ok("lsp_rename", json!({ "symbol": symbol, "newName": new, "unresolved": unresolved }));
        }
        let template = r#"
  <UserCard full-name="a" @save-note="form" /><user-card :full-name="userName" /><Other user-name="b" />
  <input ref="entry" v-grab.soon placeholder="title" /><plain-box>The title</plain-box>
"#;
        let page = project.read("src/Page.vue");
        assert!(page.contains(template), "{page}");
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn a_global_component_is_renamed_where_it_is_registered() {
    let global = r#"
//- src/global.ts
import { createApp } from "vue";
import Badge from "./Hello.vue";
declare module "vue" {
  interface GlobalComponents { Badge: typeof Badge }
}
createApp({}).component("Badge", Badge);
export const options = { components: { Badge } };
//- src/Page.vue
<template><Badge loud /></template>
"#;
    on_each(&["vue-typescript"], &format!("{VUE}{global}"), |project| {
        link_vue(project);
        let at = crate::support::at("src/global.ts", 4, 31);
        let rename = with(at, json!({ "newName": "Seal", "unresolved": "change" }));
        project.serve(&[]).ok("lsp_rename", rename);
        let text = project.read("src/global.ts");
        assert!(text.contains("(\"Seal\", Badge)") && text.contains("{ Seal: Badge }"), "{text}");
        assert!(project.read("src/Page.vue").contains("<Seal loud"));
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn a_template_uses_what_its_script_imports_though_vue_is_not_installed() {
    on_each(&["vue-typescript"], VUE, |project| assert_finds_all(project, &mut project.serve(&[])));
}

const SVELTE: &str = r#"
//- package.json
{}
//- tsconfig.json
{ "compilerOptions": { "strict": true } }
//- types.ts
export interface Look { tone: string }
export const $0greet = "hello";
//- Card.svelte
<script lang="ts">
import { greet, type Look } from "./types";
const look: Look = { tone: greet };
const label = look.tone;
</script>
<div><label>{label}</label></div>
<style>div { color: red }</style>
//- Page.svelte
<label class="label">A label</label>
"#;

#[test]
#[ignore = "needs tests/install-servers --all"]
fn svelte_sees_a_script_that_a_rename_has_edited() {
    let Some(project) = installed::project(&["tsc", "svelte-language-server"], SVELTE) else { return };
    let mut client = project.serve(&[]);
    assert_eq!(errors(&mut client, "Card.svelte"), "");
    assert_renames_all(&project, &mut client);
    client.ok("lsp_rename", json!({ "symbol": "Card.svelte:4:tone", "newName": "shade" }));
    assert!(project.read("types.ts").contains("shade"));
    assert_eq!(errors(&mut client, "Card.svelte"), "");

    client.ok("lsp_rename", json!({ "symbol": "Card.svelte:4:label", "newName": "text" }));
    assert!(project.read("Card.svelte").contains("<label>{text}</label>"));
    let outline = client.ok("lsp_symbols", json!({ "filePath": "Card.svelte" }));
    let names: Vec<_> = items(&outline, "symbols").iter().map(|each| each["name"].clone()).collect();
    assert!(names.ends_with(&[json!("text")]) && !names.contains(&json!("script")), "{names:?}");
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn astro_and_typescript_are_one_project() {
    let fixture = "//- package.json\n{}\n//- tsconfig.json\n{}\n//- words.ts\nexport function $0greet() {}
//- A.astro\n---\nimport { greet } from \"./words\";\ninterface Props { a: 1 }\n---\n<p>{greet()}</p>";
    let Some(project) = installed::project(&["tsc", "astro-ls"], fixture) else { return };
    let mut client = project.serve(&[]);
    assert_finds_all(&project, &mut client);
    assert_renames_all(&project, &mut client);
    client.fails("edit_refused", "lsp_rename", json!({ "symbol": "A.astro:Props", "newName": "Given" }));
}

const ROUTE: &str = r#"
//- package.json
{}
//- tsconfig.json
{ "compilerOptions": { "strict": true } }
//- src/routes/+page.server.ts
export const actions = {
  save: async ({ request }) => request,
};
//- src/routes/form.ts
export const target = "/settings?/save";
"#;

#[test]
fn a_form_action_is_named_by_the_address_that_posts_to_it() {
    on_each(&["tsc"], ROUTE, |project| {
        let rename = json!({ "symbol": "src/routes/+page.server.ts:2:save", "newName": "store" });
        let mut client = project.serve(&[]);
        assert!(client.fails("edit_refused", "lsp_rename", rename.clone()).contains("form.ts:1"));
        client.ok("lsp_rename", with(rename, json!({ "unresolved": "change" })));
        assert!(project.read("src/routes/form.ts").contains("?/store"));
    });
}

#[test]
fn types_that_sveltekit_implies_are_a_gap_and_no_error() {
    on_each(&["tsc", "typescript-language-server"], ROUTE, |project| {
        let file = "src/routes/+page.server.ts";
        assert_eq!(project.run(&["check", file]).code, Some(1));
        project.write("node_modules/@sveltejs/kit/package.json", "{}");
        let done = project.run(&["check", file]);
        assert!(done.code == Some(2) && done.stderr.contains("svelte-typescript"), "{done:?}");
        project.write(file, project.read(file) + "function helper(value) { return value; }\n");
        let done = project.run(&["check", file]);
        assert!(done.stdout.contains("'value'") && !done.stdout.contains("'request'"), "{done:?}");
    });
}

#[test]
fn an_export_that_a_framework_looks_up_keeps_its_name() {
    let fixture = "//- package.json\n{ \"dependencies\": { \"astro\": \"7\" } }\n//- tsconfig.json\n{}
//- src/pages/feed.ts\nexport function GET() {}\n//- src/client.ts\nexport function GET() {}";
    on_each(&["tsc"], fixture, |project| {
        let rename = |file: &str| json!({ "symbol": format!("{file}:GET"), "newName": "read" });
        let mut client = project.serve(&[]);
        client.fails("edit_refused", "lsp_rename", rename("src/pages/feed.ts"));
        client.ok("lsp_rename", rename("src/client.ts"));
        project.write("package.json", "{}");
        client.ok("lsp_rename", rename("src/pages/feed.ts"));
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn only_one_half_of_a_short_attribute_is_renamed_in_astro() {
    let fixture = r#"
//- package.json
{}
//- tsconfig.json
{}
//- List.astro
---
interface Props { items: number[]; tone: number }
---
//- Page.astro
---
import List from "./List.astro";
const items = [1];
const tone = 2;
---
<List {tone} {items} /> {items}
"#;
    on_each(&["astro-ls"], fixture, |project| {
        let mut client = project.serve(&[]);
        client.ok("lsp_rename", json!({ "symbol": "Page.astro:3:items", "newName": "rows" }));
        client.ok("lsp_rename", json!({ "symbol": "List.astro:2:tone", "newName": "shade" }));
        let page = project.read("Page.astro");
        assert!(page.contains("<List shade={tone} items={rows} /> {rows}"), "{page}");
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn a_rename_in_a_script_reaches_vue_s_own_server() {
    let fixture = VUE.replace(r#"{ "dependencies": { "vue": "3" } }"#, "{}");
    let Some(project) = installed::project(&["tsc", "vue-language-server"], &fixture) else { return };
    assert_renames_all(&project, &mut project.serve(&[]));
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn what_a_script_imports_from_an_astro_component_is_checked() {
    let fixture = r#"
//- package.json
{ "dependencies": { "astro": "7" } }
//- tsconfig.json
{ "compilerOptions": { "module": "esnext", "moduleResolution": "bundler", "jsx": "preserve" } }
//- A.astro
---
export function $0greet(name: string) {}
---
//- main.ts
import { greet } from "./A.astro";
greet("you");
"#;
    let Some(project) = installed::project(&["astro-typescript", "astro-ls"], fixture) else { return };
    let mut client = project.serve(&[]);
    assert_eq!(errors(&mut client, "main.ts"), "");
    assert_finds_all(&project, &mut client);
    assert_renames_all(&project, &mut client);
    project.write("A.astro", project.read("A.astro").replace("string", "number"));
    assert_error(&mut client, "main.ts", "not assignable");
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn the_variable_that_takes_a_svelte_property_is_renamed_alone() {
    let fixture =
        "//- package.json\n{}\n//- tsconfig.json\n{}\n//- a.ts\nexport const read = (x: any) => x.tone;
//- Loose.svelte\n<script>\nconst { tone } = $props();\n</script>\n{tone}
//- Typed.svelte\n<script lang=\"ts\">\nconst { tone }:\n{ tone: 1 } = $props();\n</script>\n{tone}
//- Page.svelte\n<script lang=\"ts\">\nimport Loose from './Loose.svelte';
import Typed from './Typed.svelte';\n</script>\n<Loose tone={1} /><Typed tone={1} />";
    let Some(project) = installed::project(&["tsc", "svelte-language-server"], fixture) else { return };
    let packages = installed::folder_of("svelte-typescript").join("framework/node_modules");
    link(&project, "node_modules/svelte", packages.join("svelte"));
    let (mut client, page) = (project.serve(&[]), project.read("Page.svelte"));
    for file in ["Loose.svelte", "Typed.svelte"] {
        client.ok("lsp_rename", json!({ "symbol": format!("{file}:2:tone"), "newName": "shade" }));
        assert!(project.read(file).contains("{ tone: shade }"), "{}", project.read(file));
        assert_eq!(project.read("Page.svelte"), page);
    }
}
