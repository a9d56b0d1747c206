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
        let packages = installed::folder_of("vue-typescript").join("framework/node_modules");
        link(project, "node_modules/vue", packages.join("vue"));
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
