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
    let blamed = blamed(&gate.stdout);
    assert_eq!((gate.code, &blamed[..]), (Some(i32::from(!expected.is_empty())), expected), "{gate:?}");
    reply["output"].as_str().unwrap().to_owned()
}

/// As `assert_breaks`, and a warm gate that passed before `change` blames these files too.
#[track_caller]
fn assert_warm_breaks(project: &Project, change: impl Fn(), expected: &[&str]) {
    let before = project.run(&["check", "--keep-warm"]);
    change();
    let after = project.run(&["check", "--keep-warm"]);
    project.run(&["stop"]);
    assert_eq!(before.code, Some(0), "{before:?}");
    assert_eq!((after.code, &blamed(&after.stdout)[..]), (Some(1), expected), "{after:?}");
    assert_breaks(project, expected);
}

fn blamed(report: &str) -> Vec<&str> {
    let errors = report.lines().filter(|line| line.contains(": error: "));
    let mut files: Vec<_> = errors.filter_map(|line| line.split(':').next()).collect();
    files.dedup();
    files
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
fn a_file_that_was_never_opened_is_seen_as_it_was() {
    let fixture = "//- pyproject.toml\n//- lib.py\ndef greet(): ...\n//- user.py\nfrom lib import greet";
    on_committed(&["pyright", "ty"], fixture, |project| {
        replace(project, "lib.py", "greet", "hail");
        assert_breaks(project, &["user.py"]);
    });
}

#[test]
fn only_what_can_tell_the_difference_is_checked() {
    let files = "//- src/lib.ts\nexport function f(): number { return 1; }\n\
        //- src/user.ts\nimport { f } from './lib';\nf();\n//- src/apart.ts\nexport const a = 1;";
    on_committed(&["tsc"], &in_src(files), |project| {
        let checks = |count: &str| {
            let done = project.run(&["check", "--since", "HEAD"]);
            assert!(done.code == Some(0) && done.stderr.contains(count), "{done:?}");
        };
        replace(project, "src/lib.ts", "1", "2");
        checks("checked 1 file");
        replace(project, "src/user.ts", "f();", "export { a } from './apart';");
        checks("checked 2 files");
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
fn plain_javascript_is_told_of_what_it_requires_or_calls_and_is_gone() {
    let fixture = "//- package.json\n{}\n//- money.js\nmodule.exports = { cents: 1, round() {}, kept() {} };\n\
        //- tax.mjs\nexport default 1;\nexport function rate() {}\n\
        //- a.js\nconst { cents } = require('./money');\n\
        //- b.js\nconst money = require('./money');\nmoney.round();\n\
        //- c.mjs\nimport tax from './tax.mjs';\n//- d.mjs\nimport * as tax from './tax.mjs';\ntax.rate();\n\
        //- fine.js\nconst { kept, cents = 0 } = require('./money'), money = require('./money');\n\
        money.kept(); if (money.round) money.round();";
    on_committed(&SCRIPT_SERVERS, fixture, |project| {
        replace(project, "money.js", "cents: 1, round() {}, ", "");
        project.write("tax.mjs", "export const other = 1;\n");
        let reply = project.serve(&[]).ok("lsp_after_edit", json!({}));
        assert_eq!(new_errors(project, &reply), ["a.js", "b.js", "c.mjs", "d.mjs"], "{reply}");
    });
}

/// A project of `src` alone, with these files.
fn in_src(files: &str) -> String {
    format!(
        "{}//- .gitignore\nnode_modules\nmade\n{files}",
        TSCONFIG.replace("[]}}", "[]}, \"include\": [\"src\"], \"exclude\": [\"**/*.test.ts\"]}")
    )
}

#[test]
fn an_import_takes_the_globals_that_it_brought_along() {
    let files = "//- node_modules/kit/index.d.ts\nexport const kit: 1;\ndeclare global { const KIT: 1 }\n\
        //- extra/hub.ts\nexport { kit } from 'kit';\n//- src/main.test.ts\nimport 'kit';\n//- src/user.ts\nexport const one = KIT;\n//- src/main.ts\n";
    let imports = [
        "import 'kit';",
        "import { kit } from 'kit';",
        "import { kit } from '../extra/hub';",
        "/// <reference types=\"kit\" />",
    ];
    for import in imports {
        on_committed(&["tsc"], &in_src(&format!("{files}{import}\nexport {{}};")), |project| {
            replace(project, "src/main.ts", import, "");
            assert_breaks(project, &["src/user.ts"]);
        });
    }
}

#[test]
fn an_import_takes_globals_from_another_project_too() {
    let fixture = format!(
        "{}{}//- lib/globals.ts\nexport {{}};\ndeclare global {{ const KIT: 1 }}\n\
        //- lib/main.ts\nimport './globals';\nexport const main = 1;\n\
        //- app/entry.ts\nexport {{ main }} from '../lib/main';\n//- app/user.ts\nexport const one = KIT;",
        TSCONFIG.replace("tsconfig", "lib/tsconfig"),
        TSCONFIG.replace("tsconfig", "app/tsconfig"),
    );
    on_committed(&["tsc"], &fixture, |project| {
        let change = || replace(project, "lib/main.ts", "import './globals';", "");
        assert_warm_breaks(project, change, &["app/user.ts"]);
    });
}

#[test]
fn a_config_that_could_not_emit_is_still_checked() {
    let files = "//- src/lib.ts\nexport const a = 1;\n//- src/plain.js\nexport const b = 1;\n\
        //- src/user.ts\nimport { a } from './lib';\nexport const n: number = a;";
    for options in ["\"outDir\": \"dist\"", "\"allowJs\": true", "\"allowImportingTsExtensions\": true"] {
        on_committed(&["tsc"], &in_src(files).replace("\"noEmit\": true", options), |project| {
            replace(project, "src/lib.ts", "1", "''");
            assert_breaks(project, &["src/user.ts"]);
        });
    }
}

#[test]
fn data_is_followed_whatever_its_name() {
    let files = "//- src/user.ts\nimport data from './my (1).json';\nexport const n: number = data.a;";
    on_each(&["tsc"], &in_src(files), |project| {
        project.write("src/my (1).json", r#"{"a": 1}"#);
        project.git(&["add", "-A"]);
        project.git(&["commit", "-qm", "first"]);
        assert_warm_breaks(project, || project.write("src/my (1).json", r#"{"a": ""}"#), &["src/user.ts"]);
    });
}

#[test]
fn a_namespace_package_goes_with_its_last_module() {
    let fixture = "//- pyproject.toml\n//- outer/inner/only.py\n//- user.py\nimport outer.inner";
    on_committed(&["ty"], fixture, |project| {
        let change = || std::fs::remove_dir_all(project.root.join("outer/inner")).unwrap();
        assert_warm_breaks(project, change, &["user.py"]);
    });
}

#[test]
fn a_body_can_close_an_initialisation_cycle() {
    let fixture = "//- go.mod\nmodule app\n\ngo 1.21\n//- a.go\npackage app\n\nvar First = count()\n\
        //- b.go\npackage app\n\nfunc count() int {\n\treturn 1\n}";
    on_committed(&["gopls"], fixture, |project| {
        assert_warm_breaks(project, || replace(project, "b.go", "1", "First"), &["a.go", "b.go"]);
    });
}

#[test]
fn an_import_brings_a_file_into_the_project_with_its_errors() {
    let files = "//- old/a.ts\nexport * from './b';\n//- old/b.ts\nexport const b: string = 1;\n\
        //- src/main.ts\nexport {};";
    on_committed(&["tsc"], &in_src(files), |project| {
        project.write("src/main.ts", "export { b } from '../old/a';\n");
        assert_breaks(project, &["old/b.ts"]);
    });
}

#[test]
fn a_change_passes_through_ignored_code_and_symlinks() {
    let files = "//- src/a.ts\nexport const a = 1;\n//- shared/s.ts\nexport const s = 1;\n\
        //- made/inner.ts\nexport { a } from '../src/a';\n//- made/outer.ts\nexport * from './inner';\n\
        //- src/b.ts\nimport { a } from '../made/outer';\nexport const n: number = a;\n\
        //- src/c.ts\nimport { s } from './alias';\nexport const n: number = s;";
    on_each(&["tsc"], &in_src(files), |project| {
        link(project, "src/alias.ts", "../shared/s.ts");
        project.git(&["add", "-A"]);
        project.git(&["commit", "-qm", "first"]);
        replace(project, "src/a.ts", "1", "''");
        replace(project, "shared/s.ts", "1", "''");
        assert_breaks(project, &["src/b.ts", "src/c.ts"]);
    });
}

#[test]
fn a_new_module_hides_a_package_of_its_name() {
    let fixture = "//- pyproject.toml\n//- user.py\nfrom yaml.nodes import Node\n\
        //- .gitignore\n.venv\n//- .venv/pyvenv.cfg\nhome = /usr/bin\nversion = 3.12.0\n\
        //- .venv/lib/python3.12/site-packages/yaml/__init__.py\n\
        //- .venv/lib/python3.12/site-packages/yaml/nodes.py\nclass Node: ...";
    on_committed(&["ty"], fixture, |project| {
        project.write("yaml.py", "size = 1\n");
        assert_breaks(project, &["user.py"]);
    });
}

#[test]
fn a_search_path_that_only_the_server_knows_is_followed() {
    let fixture = "//- pyrightconfig.json\n{\"extraPaths\": [\"src\"]}\n//- src/__init__.py\n\
        //- src/lib.py\ndef greet(): ...\n//- tests/user.py\nfrom lib import greet";
    on_committed(&["pyright"], fixture, |project| {
        replace(project, "src/lib.py", "greet", "hail");
        assert_breaks(project, &["tests/user.py"]);
    });
}

#[test]
fn a_crate_of_another_workspace_is_checked_with_its_dependency() {
    let fixture = "//- .gitignore\ntarget\nCargo.lock\n\
        //- a/Cargo.toml\n[package]\nname = \"a\"\nedition = \"2021\"\n//- a/src/lib.rs\npub fn greet() {}\n\
        //- b/Cargo.toml\n[package]\nname = \"b\"\nedition = \"2021\"\n[dependencies]\na = { path = \"../a\" }\n\
        //- b/src/lib.rs\npub fn run() { a::greet() }";
    on_committed(&["rust-analyzer"], fixture, |project| {
        replace(project, "a/src/lib.rs", "greet", "hail");
        assert_breaks(project, &["b/src/lib.rs"]);
    });
}

#[test]
fn a_file_that_is_embedded_by_a_pattern_is_missed() {
    let fixture = "//- go.mod\nmodule app\n\ngo 1.21\n//- pages/one.txt\nhello\n\
        //- a.go\npackage app\n\nimport \"embed\"\n\n//go:embed pages/*.txt\nvar Pages embed.FS";
    on_committed(&["gopls"], fixture, |project| {
        fs::remove_file(project.root.join("pages/one.txt")).unwrap();
        assert_breaks(project, &["a.go"]);
    });
}

#[test]
fn a_body_in_a_header_is_checked_unless_the_header_needs_its_includer() {
    let fixture = "//- a.h\nint f(int);\n//- b.h\n#include \"a.h\"\nstatic inline int g(void) { return f(1); }\n\
        //- part.h\n#include \"a.h\"\nstatic inline number h(void) { return 1; }\n\
        //- main.c\n#include \"b.h\"\ntypedef int number;\n#include \"part.h\"\nint main(void) { return g() + h(); }";
    on_each(&["clangd"], fixture, |project| {
        commit_with_database(project, "");
        replace(project, "a.h", "(int)", "(int, int)");
        assert_breaks(project, &["b.h"]);
    });
}

#[test]
fn a_header_that_only_the_compiler_s_options_include_is_followed() {
    let fixture = "//- compile_flags.txt\n-include\nall.h\n//- all.h\nint f(int);\n//- main.c\nint main(void) { return f(1); }";
    on_committed(&["clangd"], fixture, |project| {
        replace(project, "all.h", "(int)", "(int, int)");
        assert_breaks(project, &["main.c"]);
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn a_schema_is_checked_with_one_that_it_imports() {
    let fixture = "//- buf.yaml\nversion: v2\n//- a.proto\nsyntax = \"proto3\";\nmessage A {}\n\
        //- b.proto\nsyntax = \"proto3\";\nimport \"a.proto\";\nmessage B { A a = 1; }";
    on_committed(&["buf"], fixture, |project| {
        replace(project, "a.proto", "A", "C");
        assert_breaks(project, &["b.proto"]);
    });
}

/// It names `main.c` and the folder of headers by absolute paths, and is ignored.
fn commit_with_database(project: &Project, headers: &str) {
    let (file, headers) = (project.root.join("main.c"), project.root.join(headers));
    let entry =
        json!({ "directory": project.root, "file": file, "arguments": ["cc", "-I", headers, "-c", file] });
    project.write("compile_commands.json", json!([entry]).to_string());
    project.write(".gitignore", "compile_commands.json\n");
    project.git(&["add", "-A"]);
    project.git(&["commit", "-qm", "first"]);
}

#[test]
fn a_compilation_database_leads_into_the_copy() {
    let fixture = "//- include/a.h\nint f(int);\n//- main.c\n#include <a.h>\nint main(void) { return 0; }";
    on_each(&["clangd"], fixture, |project| {
        commit_with_database(project, "include");
        fs::remove_file(project.root.join("include/a.h")).unwrap();
        assert_breaks(project, &["main.c"]);
    });
}

#[test]
fn an_editable_install_leads_into_the_copy_and_its_paths_make_no_error_new() {
    let fixture = "//- pyproject.toml\n//- far/away/lib.py\n//- far/away/kept.py\n//- user.py\nimport lib\n\
        //- old.py\nimport kept\nimport never_there\n\
        //- .gitignore\n.venv\n//- .venv/pyvenv.cfg\nhome = /usr/bin\nversion = 3.12.0";
    on_committed(&["ty"], fixture, |project| {
        let folder = project.root.join("far/away");
        project.write(".venv/lib/python3.12/site-packages/app.pth", format!("{}\n", folder.display()));
        fs::remove_file(folder.join("lib.py")).unwrap();
        assert_breaks(project, &["user.py"]);
    });
}

#[test]
fn an_old_error_about_the_new_name_does_not_excuse_one_about_the_old() {
    let files = "//- a.ts\nexport const x = 1, y = 2;\n//- user.ts\nimport { x } from './a';\nimport { y } from './b';";
    on_committed(&["tsc"], &format!("{TSCONFIG}{files}"), |project| {
        project.git(&["mv", "a.ts", "b.ts"]);
        assert_breaks(project, &["user.ts"]);
    });
}

#[test]
fn the_gate_spares_what_the_change_cannot_affect() {
    let fixture = "//- pyproject.toml\n//- lib.py\ndef greet(): ...\n//- hub.py\nfrom lib import *\n\
        //- user.py\nfrom hub import greet\n//- apart.py\nwrong: str = 1";
    on_committed(&["ty"], fixture, |project| {
        replace(project, "lib.py", "greet", "hail");
        project.git(&["add", "lib.py"]);
        let spared = |option: &[&str]| {
            let done = project.run(&[&["check", "--format", "json"], option].concat());
            let report: Value = serde_json::from_str(&done.stdout).unwrap();
            assert_eq!((done.code, &report["total"]), (Some(1), &json!(1)), "{report}");
            let all = report["coverage"].as_array().unwrap().iter();
            let spared = all.filter(|each| each["reason"] == "The change cannot affect it");
            spared
                .map(|each| each["path"].as_str().unwrap().rsplit('/').next().unwrap().to_owned())
                .collect::<Vec<_>>()
        };
        assert_eq!(spared(&["--since", "HEAD"]), ["apart.py"]);
        // Only in the index does it lead to the changed file.
        project.write("hub.py", "def greet(): ...\n");
        assert_eq!(spared(&["--staged"]), ["apart.py"]);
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
fn fix_finishes_a_rename_from_any_one_overload() {
    let files = "//- lib.ts\nexport function pad(a: 1): 1;\nexport function pad(a: 2): 2;\n\
        export function pad(a: number) { return a; }\n\
        //- user.ts\nimport { pad } from './lib';\nexport const both = [pad(1), pad(2)];";
    for parameter in ["(a: 1)", "(a: 2)", "(a: number)"] {
        on_committed(&["tsc"], &format!("{TSCONFIG}{files}"), |project| {
            replace(project, "lib.ts", &format!("pad{parameter}"), &format!("fill{parameter}"));
            assert_fixes(project);
            assert_eq!(mentions(project, "pad"), []);
        });
    }
}

#[test]
fn a_declaration_in_the_place_of_a_call_is_no_rename() {
    let files = "//- lib.ts\nexport function pad() {}\npad();";
    on_committed(&["tsc"], &format!("{TSCONFIG}{files}"), |project| {
        replace(project, "lib.ts", "pad();", "function fill() { pad(1); }");
        let text = assert_breaks(project, &["lib.ts"]);
        assert!(!text.contains("is now"), "{text}");
    });
}

#[test]
fn fix_renames_the_string_in_which_a_declaration_repeats_its_name() {
    let fixture = "//- pyproject.toml\n//- lib.py\nfrom typing import TypeVar\n\nItem = TypeVar('Item')\n\
        def same(one: Item) -> Item:\n    return one";
    on_committed(&["pyright"], fixture, |project| {
        replace(project, "lib.py", "Item", "Entry");
        assert_fixes(project);
        assert_eq!(mentions(project, "Item"), []);
    });
}

#[test]
fn fix_may_bring_back_an_error_that_the_break_had_hidden() {
    let files = "//- a.ts\nexport const size = 1;\n//- b.ts\nimport { size } from './a';\nexport const n = size;\n\
        //- c.ts\nimport { n } from './b';\nexport const old: string = n;";
    on_committed(&["tsc"], &format!("{TSCONFIG}{files}"), |project| {
        replace(project, "a.ts", "size", "length");
        assert_fixes(project);
    });
}

#[test]
fn fix_finishes_a_rename_in_the_macros_that_need_it() {
    let files = "//- compile_flags.txt\n-std=c99\n//- a.h\nstruct box { int size; };\nstruct bag { int size; };\n\
        #define OF_BAG(b) ((b).size)\n#define OF_BOX(b) ((b).size + (b).size)\n\
        //- a.c\n#include \"a.h\"\nint sum(struct box x, struct bag y) { return OF_BOX(x) + OF_BAG(y); }";
    on_committed(&["clangd"], files, |project| {
        replace(project, "a.h", "size", "width");
        let reply = project.serve(&[]).ok("lsp_fix", json!({}));
        assert_eq!(reply["data"]["remaining"], json!([]), "{reply}");
        assert!(project.read("a.h").contains("((b).size)\n#define OF_BOX(b) ((b).width + (b).width)"));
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

#[test]
fn a_change_to_a_symlink_is_a_change_to_the_files_behind_it() {
    let files = "//- one/s.ts\nexport const s = 1;\n//- two/s.ts\nexport const s = '';\n\
        //- src/own.ts\nexport const s = 1;\n\
        //- src/a.ts\nimport { s } from './alias';\nexport const n: number = s;\n\
        //- src/b.ts\nimport { s } from './folder/s';\nexport const n: number = s, old: string = 1;\n\
        //- src/c.ts\nimport { s } from './chain/s';\nexport const n: number = s;\n\
        //- src/d.ts\nimport { s } from './own';\nexport const n: number = s;";
    let changes: [(&str, Option<&str>, &[&str]); 5] = [
        ("src/alias.ts", Some("../two/s.ts"), &["src/a.ts"]),
        ("src/alias.ts", None, &["src/a.ts"]),
        ("src/folder", Some("../two"), &["src/b.ts", "src/c.ts"]),
        ("src/folder", None, &["src/b.ts", "src/c.ts"]),
        ("src/own.ts", Some("../two/s.ts"), &["src/d.ts"]),
    ];
    on_each(&["tsc"], &in_src(files), |project| {
        link(project, "src/alias.ts", "../one/s.ts");
        link(project, "src/folder", "../one");
        link(project, "src/chain", "folder");
        project.git(&["add", "-A"]);
        project.git(&["commit", "-qm", "first"]);
        for (path, target, expected) in changes {
            let mut client = project.serve(&[]);
            client.ok("lsp_after_edit", json!({}));
            fs::remove_file(project.root.join(path)).unwrap();
            if let Some(target) = target {
                link(project, path, target);
            }
            let reply = client.ok("lsp_after_edit", json!({}));
            assert_eq!(new_errors(project, &reply), expected, "{path} {target:?}: {reply}");
            assert!(new_errors(project, &client.ok("lsp_after_edit", json!({}))).is_empty());
            assert_breaks(project, expected);
            project.git(&["checkout", "-q", "."]);
        }
    });
}

#[test]
fn a_file_that_go_never_builds_is_checked_only_when_named() {
    let fixture = "//- go.mod\nmodule app\ngo 1.21\n//- a.go\npackage app\n//- _tools/make.go\npackage main\nfunc main() {}";
    on_committed(&["gopls"], fixture, |project| {
        replace(project, "_tools/make.go", "{}", "{ nowhere() }");
        assert!(new_errors(project, &project.serve(&[]).ok("lsp_after_edit", json!({}))).is_empty());
        let reply = project.serve(&[]).ok("lsp_after_edit", json!({ "paths": ["_tools/make.go"] }));
        assert_eq!(new_errors(project, &reply), ["_tools/make.go"]);
    });
}

#[test]
fn a_link_to_installed_packages_is_in_every_state() {
    let files = "//- ../shared/node_modules/dep/index.d.ts\nexport const size: number;\n\
        //- src/a.ts\nimport { size } from 'dep';\nexport const old: string = size;";
    on_committed(&["tsc"], &in_src(files), |project| {
        link(project, "node_modules", "../shared/node_modules");
        assert_breaks(project, &[]);
        project.write("src/b.ts", "import { size } from 'dep';\nexport const added: string = size;");
        project.git(&["add", "src/b.ts"]);
        assert_eq!(blamed(&project.run(&["check", "--staged"]).stdout), ["src/b.ts"]);
    });
}

#[test]
fn an_error_that_an_upgraded_package_may_have_brought_is_no_pass() {
    let files = "//- .gitignore\nnode_modules\n//- tsconfig.json\n{}\n\
        //- package.json\n{ \"dependencies\": { \"dep\": \"1\", \"idle\": \"1\" } }\n\
        //- node_modules/dep/index.d.ts\nexport declare const size: string;\n\
        //- lib.ts\nexport { size } from \"dep\";\n\
        //- main.ts\nimport { size } from \"./lib\";\nexport const count: number = size;\n";
    on_committed(&["tsc"], files, |project| {
        replace(project, "package.json", "\"idle\": \"1\"", "\"idle\": \"2\"");
        assert_eq!(project.run(&["check", "--since", "HEAD"]).code, Some(0));
        replace(project, "package.json", "\"dep\": \"1\"", "\"dep\": \"2\"");
        assert_eq!(project.run(&["check", "--staged"]).code, Some(0));
        let gate = project.run(&["check", "--since", "HEAD"]);
        assert!(gate.code == Some(2) && gate.stderr.contains("the package dep"), "{gate:?}");
    });
}
