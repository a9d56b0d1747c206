//! TypeScript projects, on both of its servers.

use serde_json::json;

use super::*;
use crate::real::installed::{are_installed, folder_of};
use crate::support::at;

const BOTH: &[&str] = &["tsc", "typescript-language-server"];

const SIMPLE: &str = r#"
//- tsconfig.json
{ "compilerOptions": { "strict": true } }
//- words.ts
export function greet() {}
//- main.ts
import { greet } from "./words";
$0greet();
"#;

/// As `npm install` leaves it.
fn install_locally(project: &Project, server: &str, package: &str, program: &str) {
    let modules = folder_of(server).join("npm/node_modules");
    link(project, &format!("node_modules/{package}"), modules.join(package));
    link(project, &format!("node_modules/.bin/{program}"), modules.join(".bin").join(program));
}

#[test]
fn server_in_node_modules_is_found_and_typescript_5_is_not_taken_for_one() {
    let server = "typescript-language-server";
    let Some(project) = installed::project(&[], SIMPLE).filter(|_| are_installed(&[server])) else { return };
    install_locally(&project, server, "typescript", "tsc");
    let mut client = project.serve(&[]);
    let message = client.fails("server_not_found", "lsp_find_references", project.cursor());
    assert!(message.contains("Install with: npm install -g typescript-language-server"), "{message}");

    install_locally(&project, server, server, server);
    assert_finds_all(&project, &mut client);
    assert_eq!(running(&project, &mut client), ["typescript-language-server /"]);
}

#[test]
fn project_with_only_typescript_7_gets_its_own_server() {
    let project = installed::project(&["typescript-language-server"], SIMPLE);
    let Some(project) = project.filter(|_| are_installed(&["tsc"])) else { return };
    install_locally(&project, "tsc", "typescript", "tsc");
    let mut client = project.serve(&[]);
    assert_finds_all(&project, &mut client);
    assert_eq!(running(&project, &mut client), ["tsc /"]);
}

#[test]
fn monorepo_without_project_references_is_searched_whole_by_one_server() {
    let fixture = r#"
//- package.json
{ "workspaces": ["packages/*"] }
//- packages/words/package.json
{ "name": "words", "types": "index.ts" }
//- packages/words/tsconfig.json
{}
//- packages/words/index.ts
export function $0greet() {}
//- packages/near/package.json
{}
//- packages/near/tsconfig.json
{}
//- packages/near/index.ts
import { greet } from "../words/index";
greet();
//- packages/linked/package.json
{}
//- packages/linked/tsconfig.json
{}
//- packages/linked/index.ts
import { greet } from "words";
greet();
"#;
    on_each(BOTH, fixture, |project| {
        link(project, "node_modules/words", "../packages/words");
        let mut client = project.serve(&[]);
        assert_finds_all(project, &mut client);
        assert_renames_all(project, &mut client);
        assert_eq!(errors(&mut client, "packages/linked/index.ts"), "");
        assert_eq!(running(project, &mut client).len(), 1);
    });
}

#[test]
fn importers_are_found_with_no_tsconfig() {
    let fixture = r#"
//- words.ts
export function $0greet() {}
//- main.ts
import { greet } from "./words";
greet();
//- scripts/plain.js
import { greet } from "../words";
greet();
"#;
    on_each(BOTH, fixture, |project| {
        let mut client = project.serve(&[]);
        assert_finds_all(project, &mut client);
        assert_renames_all(project, &mut client);
    });
}

#[test]
fn rename_at_a_use_goes_through_imports_and_re_exports_but_keeps_property_names() {
    let fixture = r#"
//- tsconfig.json
{}
//- words.ts
export function greet() {}
//- index.ts
export { greet } from "./words";
//- main.ts
import { greet } from "./index";
$0greet();
export const table = { greet };
table.greet();
//- other.ts
import { greet as hello } from "./index";
hello();
"#;
    on_each(BOTH, fixture, |project| {
        rename(project, &mut project.serve(&[]), "salute");
        assert_eq!(project.read("words.ts"), "export function salute() {}\n");
        assert_eq!(project.read("index.ts"), "export { salute } from \"./words\";\n");
        assert_eq!(project.read("other.ts"), "import { salute as hello } from \"./index\";\nhello();\n");
        assert_eq!(
            project.read("main.ts"),
            "import { salute } from \"./index\";\nsalute();\n\
             export const table = { greet: salute };\ntable.greet();\n"
        );
    });
}

#[test]
fn rename_of_an_import_path_moves_the_file_or_is_refused() {
    on_each(BOTH, SIMPLE, |project| {
        let (before, mut client) = (project.snapshot(), project.serve(&[]));
        let reply = client.call("lsp_rename", with(at("main.ts", 1, 26), json!({ "newName": "phrases" })));
        if reply["ok"] == true {
            assert_eq!(project.read("phrases.ts"), "export function greet() {}\n");
            assert_eq!(errors(&mut client, "main.ts"), "");
        } else {
            assert_eq!(reply["error"]["code"], "edit_refused", "{reply}");
            assert_eq!(project.snapshot(), before);
        }
    });
}

#[test]
fn changed_tsconfig_and_new_package_are_in_the_next_answer() {
    let fixture = r#"
//- tsconfig.json
{ "compilerOptions": { "strict": false } }
//- main.ts
import { pad } from "padding";
export function twice(text) { return pad(text) + pad(text); }
"#;
    on_each(BOTH, fixture, |project| {
        let mut client = project.serve(&[]);
        assert_error(&mut client, "main.ts", "padding");
        project.write("node_modules/padding/package.json", r#"{ "name": "padding", "types": "index.d.ts" }"#);
        project.write("node_modules/padding/index.d.ts", "export function pad(text: string): string;\n");
        assert_eq!(errors(&mut client, "main.ts"), "");
        project.write("tsconfig.json", r#"{ "compilerOptions": { "strict": true } }"#);
        assert_error(&mut client, "main.ts", "implicitly has an 'any' type");
    });
}

#[test]
fn broken_tsconfig_is_an_error() {
    on_each(BOTH, SIMPLE, |project| {
        assert_broken_manifest_is_an_error(
            project,
            "tsconfig.json",
            r#"{ "extends": "./gone.json" }"#,
            "main.ts",
        );
    });
}

#[test]
fn moved_folder_and_switched_branch_are_in_the_next_answer() {
    on_each(BOTH, SIMPLE, |project| {
        project.git(&["add", "."]);
        project.git(&["commit", "-qm", "Start"]);
        project.git(&["checkout", "-qb", "other"]);
        project.write("near/deep/extra.ts", "import { greet } from \"../../words\";\ngreet();\n");
        let mut client = project.serve(&[]);
        assert_finds_all(project, &mut client);
        fs::rename(project.root.join("near"), project.root.join("far")).unwrap();
        assert_finds_all(project, &mut client);
        project.git(&["add", "."]);
        project.git(&["commit", "-qm", "Add a use"]);
        for _ in 0..2 {
            project.git(&["checkout", "-q", "-"]);
            assert_finds_all(project, &mut client);
        }
    });
}

#[test]
fn file_in_another_git_worktree_is_served_in_its_own_project() {
    on_each(&["tsc"], SIMPLE, |project| {
        project.git(&["add", "."]);
        project.git(&["commit", "-qm", "Start"]);
        let (before, other) = (project.snapshot(), project.base.join("other"));
        project.git(&["worktree", "add", "-q", other.to_str().unwrap()]);
        let mut client = project.serve(&[]);
        assert_finds_all(project, &mut client);

        let there = at(other.join("main.ts").to_str().unwrap(), 2, 0);
        let found = locations(project, &client.ok("lsp_find_references", there.clone()));
        assert!(
            found.len() == 3 && found.iter().all(|place| Path::new(&place.path).starts_with(&other)),
            "{found:?}"
        );
        client.ok("lsp_rename", with(there, json!({ "newName": "salute" })));
        assert_eq!(project.read(other.join("words.ts")), "export function salute() {}\n");
        assert_eq!(project.snapshot(), before);
        assert_eq!(running(project, &mut client).len(), 2);
    });
}

#[test]
fn project_s_old_compiler_does_not_hide_the_server_on_path() {
    on_each(&["tsc"], "//- tsconfig.json\n{}\n//- a.ts\nexport const $0greet = 1;", |project| {
        project.write("node_modules/typescript/lib/tsserver.js", "");
        write_script(&project.root.join("node_modules/typescript/bin/tsc"), "exit 1");
        link(project, "node_modules/.bin/tsc", "../typescript/bin/tsc");
        assert_finds_all(project, &mut project.serve(&[]));
    });
}

#[test]
fn a_file_of_no_project_outlives_the_open_file_that_imported_it() {
    on_each(&["typescript-language-server"], "//- package.json\n{}", |project| {
        let (importer, imported) = (|number| format!("a{number}.js"), |number| format!("b{number}.js"));
        for number in 0..3 {
            project.write(importer(number), format!("const hive = require('./b{number}');\n"));
            project.write(imported(number), "function bee() {}\nexports.bee = bee;\n");
        }
        for number in 0..93 {
            project.write(format!("filler{number}.js"), "exports.bee = 1;\n");
        }
        let mut client = project.serve(&[]);
        let mut hover =
            |file: String| client.ok("lsp_hover", json!({ "filePath": file, "line": 1, "character": 9 }));
        for file in (0..3).map(importer).chain((0..3).map(imported)) {
            hover(file);
        }
        // Each of the last three takes the place of one importer.
        for number in 0..93_usize {
            hover(format!("filler{number}.js"));
            if let Some(freed) = number.checked_sub(90) {
                assert!(hover(imported(freed)).to_string().contains("function bee"));
            }
        }
    });
}

const ATTACHED: &str = r#"
//- package.json
{}
//- response.js
const res = Object.create(require("http").ServerResponse.prototype);
const join = (parts) => parts.join("/");
res.set =
res.header = function header(name) { return join([name]); };
res.vary = function () { return this.set("Vary"); };
module.exports = res;
//- app.js
module.exports = (reply) => reply.set("Age");
"#;

#[test]
fn a_member_of_an_untyped_value_is_never_said_to_be_unused() {
    on_each(BOTH, ATTACHED, |project| {
        let mut client = project.serve(&[]);
        for symbol in ["res.set", "response.js:set", "app.js:1:set"] {
            let reply = client.ok("lsp_find_references", json!({ "symbol": symbol }));
            assert_eq!(reply["data"]["settled"], "partial", "{reply}");
            assert_eq!(reply["data"]["mentionCounts"]["unresolved"], 2, "{reply}");
        }
    });
}

#[test]
fn a_member_that_is_assigned_to_an_untyped_object_is_renamed() {
    on_each(BOTH, ATTACHED, |project| {
        let (mut client, rename) = (project.serve(&[]), json!({ "symbol": "res.set", "newName": "put" }));
        let message = client.fails("edit_refused", "lsp_rename", rename.clone());
        assert!(message.contains("app.js:1") && message.contains("response.js:5"), "{message}");
        client.ok("lsp_rename", with(rename, json!({ "unresolved": "change" })));
        assert_eq!((mentions(project, "set").len(), mentions(project, "put").len()), (0, 3));
        client.ok("lsp_rename", json!({ "symbol": "res.vary", "newName": "differ" }));
        assert!(project.read("response.js").contains("res.differ = function"));
    });
}

#[test]
fn a_module_s_private_variable_is_no_member_of_an_untyped_value() {
    on_each(BOTH, ATTACHED, |project| {
        let before = project.read("response.js");
        let rename = with(at("response.js", 2, 6), json!({ "newName": "glue" }));
        let mut client = project.serve(&[]);
        client.ok("lsp_rename", rename.clone());
        assert_eq!(project.read("response.js"), before.replace(" join", " glue"));

        project.write("response.js", before + "module.exports = { join };\n");
        client.fails("edit_refused", "lsp_rename", rename);
    });
}

#[test]
fn the_label_of_a_tuple_s_element_is_no_member() {
    let fixture = "//- tsconfig.json\n{}\n//- a.ts\nexport interface Box { $0side: number }
export type Sides = [side: number];";
    on_each(BOTH, fixture, |project| {
        rename(project, &mut project.serve(&[]), "edge");
        assert!(project.read("a.ts").contains("{ edge: number }\nexport type Sides = [side: number]"));
    });
}
