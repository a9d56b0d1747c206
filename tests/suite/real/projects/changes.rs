//! What a change breaks, and `fix`, with real servers.

use super::*;
use crate::real::places::Place;

const SCRIPT_SERVERS: [&str; 2] = ["tsc", "typescript-language-server"];
const TSCONFIG: &str = "//- tsconfig.json\n{\"compilerOptions\": {\"strict\": true, \"noEmit\": true, \
    \"module\": \"esnext\", \"moduleResolution\": \"bundler\", \"types\": []}}\n";

fn on_committed(servers: &[&str], fixture: &str, test: impl Fn(&Project)) {
    on_each(servers, fixture, |project| {
        project.git(&["add", "-A"]);
        project.git(&["commit", "-qm", "first"]);
        test(project);
    });
}

fn replace(project: &Project, path: &str, old: &str, new: &str) {
    project.write(path, project.read(path).replacen(old, new, 1));
}

/// After-edit and `check --since` both blame exactly these files. Returns the former's text.
#[track_caller]
fn assert_breaks(project: &Project, expected: &[&str]) -> String {
    let reply = project.serve(&[]).ok("lsp_after_edit", json!({}));
    assert_eq!(reply["data"]["settled"], "confirmed", "{reply}");
    assert_eq!(new_errors(project, &reply), expected, "{reply}");
    let gate = project.run(&["check", "--since", "HEAD"]);
    let errors = gate.stdout.lines().filter(|line| line.contains(": error: "));
    let mut blamed: Vec<_> = errors.filter_map(|line| line.split(':').next()).collect();
    blamed.dedup();
    assert_eq!((gate.code, &blamed[..]), (Some(i32::from(!expected.is_empty())), expected), "{gate:?}");
    reply["output"].as_str().unwrap().to_owned()
}

fn new_errors(project: &Project, reply: &Value) -> Vec<String> {
    let is_new = |each: &&Value| each["new"] == true && each["severity"] == "error";
    let new = items(reply, "diagnostics").iter().filter(is_new);
    let mut files: Vec<_> = new.map(|each| Place::of(project, each).path).collect();
    files.sort();
    files.dedup();
    files
}

#[track_caller]
fn assert_fixes(project: &Project) {
    let before = project.snapshot();
    let preview = project.run(&["fix", "--dry-run"]);
    assert!(preview.code == Some(0) && preview.stdout.contains("\n+"), "{preview:?}");
    assert_eq!(project.snapshot(), before);
    let reply = project.serve(&[]).ok("lsp_fix", json!({}));
    assert_eq!(json!([reply["data"]["verified"], reply["data"]["remaining"]]), json!([true, []]), "{reply}");
    assert_breaks(project, &[]);
}

#[test]
fn an_inferred_type_carries_a_change_to_a_file_that_never_names_it() {
    let files = "//- a.ts\nexport function size() { return 1; }\n\
        //- b.ts\nimport { size } from './a';\nexport const box = { n: size() };\n\
        //- c.ts\nexport { box as crate } from './b';\n\
        //- d.ts\nimport { crate } from './c';\nexport const n: number = crate.n;\n\
        export const old: string = 1;";
    on_committed(&SCRIPT_SERVERS, &format!("{TSCONFIG}{files}"), |project| {
        replace(project, "a.ts", "1", "'one'");
        assert!(!assert_breaks(project, &["d.ts"]).contains("d.ts:3"));
    });
}

#[test]
fn a_changed_manifest_is_compared_with_the_earlier_one() {
    let fixture = "//- tsconfig.json\n{\"extends\": \"./shared/base.json\"}\n\
        //- shared/base.json\n{\"compilerOptions\": {\"strict\": false, \"types\": []}}\n\
        //- loose.ts\nexport function f(x) { return x; }\n//- old.ts\nexport const a: string = 1;";
    on_committed(&["tsc"], fixture, |project| {
        replace(project, "shared/base.json", "false", "true");
        assert_breaks(project, &["loose.ts"]);
    });
}

#[test]
fn an_import_of_an_absent_file_is_not_that_of_an_empty_one() {
    let fixture = "//- pyproject.toml\n//- lib.py\n//- user.py\nimport lib\n\
        //- hopeful.py\nimport later\n\nlater.missing()";
    on_committed(&["ty", "pyright"], fixture, |project| {
        project.write("later.py", "size = 1\n");
        fs::remove_file(project.root.join("lib.py")).unwrap();
        assert_breaks(project, &["hopeful.py", "user.py"]);
    });
}

#[test]
fn a_linked_package_of_the_workspace_is_seen_as_it_was() {
    let files = "//- .gitignore\nnode_modules\n//- core/package.json\n{\"name\": \"@shop/core\"}\n\
        //- core/index.ts\nexport * from './price';\n//- core/price.ts\nexport const price = 1;\n\
        //- app.ts\nimport { price } from '@shop/core';\nexport const total: number = price;\n\
        //- package.json\n{\"workspaces\": [\"core\"]}";
    on_committed(&["tsc"], &format!("{TSCONFIG}{files}"), |project| {
        link(project, "node_modules/@shop/core", "../../core");
        fs::remove_file(project.root.join("core/price.ts")).unwrap();
        assert_breaks(project, &["app.ts", "core/index.ts"]);
    });
}

#[test]
fn plain_javascript_is_told_of_a_removed_export_and_of_a_removed_file() {
    let fixture = "//- package.json\n{\"type\": \"module\"}\n\
        //- money.js\nexport const cents = 1, kept = 2;\n//- tax.js\nexport const tax = 1;\n\
        //- loose.cjs\nObject.assign(module.exports, { any: 1 });\n\
        //- fine.js\nimport { kept as k } from './money.js';\nimport { any } from './loose.cjs';\n\
        //- till.js\nimport { cents } from './money.js';\n//- bill.js\nimport { tax } from './tax.js';";
    on_committed(&SCRIPT_SERVERS, fixture, |project| {
        replace(project, "money.js", "cents = 1, ", "");
        project.write("fine.js", project.read("fine.js") + "console.log(k, any);\n");
        fs::remove_file(project.root.join("tax.js")).unwrap();
        let reply = project.serve(&[]).ok("lsp_after_edit", json!({}));
        assert_eq!(new_errors(project, &reply), ["bill.js", "till.js"], "{reply}");
    });
}

#[test]
fn a_new_signature_is_named_with_its_calls() {
    let fixture = "//- pyproject.toml\n//- lib.py\ndef pad(text: str) -> str:\n    return text\n\
        //- user.py\nfrom lib import pad\n\npad('a')";
    on_committed(&["ty"], fixture, |project| {
        replace(project, "lib.py", "text: str", "text: str, width: int");
        let text = assert_breaks(project, &["user.py"]);
        assert!(text.contains("is now `pad(text: str, width: int) -> str`"), "{text}");
        let done = project.run(&["fix"]);
        assert!(done.code == Some(1) && done.stdout.contains("user.py:3:1"), "{done:?}");
    });
}

#[test]
fn fix_finishes_a_rename_in_overrides_and_keeps_namesakes() {
    let files = "//- base.ts\nexport class Base { run() { return 1; } }\n\
        //- child.ts\nimport { Base } from './base';\n\
        export class Child extends Base { run() { return 2; } }\n\
        //- user.ts\nimport { Base } from './base';\nnew Base().run(); new Base().run();\n\
        ({ run() {} }).run();";
    on_committed(&SCRIPT_SERVERS, &format!("{TSCONFIG}{files}"), |project| {
        replace(project, "base.ts", "run", "start");
        replace(project, "user.ts", "run", "start");
        let text = assert_breaks(project, &["user.ts"]);
        assert!(text.contains("`run` is now `start`") && text.contains("lsp_fix"), "{text}");
        assert_fixes(project);
        assert!(project.read("child.ts").contains("start()"));
        assert!(project.read("user.ts").ends_with("new Base().start();\n({ run() {} }).run();\n"));
    });
}

#[test]
fn fix_finishes_a_rename_in_each_language() {
    let python =
        "//- pyproject.toml\n//- lib.py\ndef greet(): ...\n//- user.py\nfrom lib import greet\n\ngreet()";
    let go = "//- go.mod\nmodule app\n\ngo 1.21\n//- lib.go\npackage app\n\nfunc greet() {}\n\
        //- user.go\npackage app\n\nfunc Run() { greet() }";
    let rust = "//- Cargo.toml\n[package]\nname = \"app\"\nedition = \"2021\"\n//- .gitignore\ntarget\n\
        Cargo.lock\n\
        //- src/lib.rs\npub mod user;\npub fn greet() {}\n//- src/user.rs\nuse crate::greet;\n\
        pub fn run() { greet() }";
    for (server, fixture, library, user) in [
        ("ty", python, "lib.py", "user.py"),
        ("gopls", go, "lib.go", "user.go"),
        ("rust-analyzer", rust, "src/lib.rs", "src/user.rs"),
    ] {
        on_committed(&[server], fixture, |project| {
            replace(project, library, "greet", "salute");
            assert_breaks(project, &[user]);
            assert_fixes(project);
            assert_eq!(mentions(project, "greet"), []);
        });
    }
}

#[test]
fn fix_finishes_the_move_of_a_folder_and_adds_a_missing_import() {
    let files = "//- shared.ts\nexport const unit = 1;\n\
        //- text/parse.ts\nimport { unit } from '../shared';\nexport const parse = () => unit;\n\
        //- text/print.ts\nimport { parse } from './parse';\nexport const print = () => parse();\n\
        //- user.ts\nimport { print } from './text/print';\nprint();";
    on_committed(&["tsc"], &format!("{TSCONFIG}{files}"), |project| {
        fs::create_dir(project.root.join("lib")).unwrap();
        fs::rename(project.root.join("text"), project.root.join("lib/words")).unwrap();
        project.write("fresh.ts", "export const two = unit + 1;\n");
        assert_breaks(project, &["fresh.ts", "lib/words/parse.ts", "user.ts"]);
        assert_fixes(project);
        assert!(project.read("lib/words/print.ts").contains("'./parse'"));
    });
}
