//! Code actions on real servers.

use super::refactoring::{JAVA, PYTHON, RUST};
use super::*;

/// The patch of a dry run, which must leave the tree as it is.
#[track_caller]
fn preview(project: &Project, client: &mut Client, action: Value) -> String {
    let before = project.snapshot();
    let reply = client.ok("lsp_code_actions", with(action, json!({ "dryRun": true })));
    assert_eq!(project.snapshot(), before);
    reply["data"]["diff"].as_str().unwrap().to_owned()
}

#[test]
fn a_declaration_moves_to_one_new_file() {
    let fixture = r#"
//- tsconfig.json
{ "compilerOptions": { "strict": true } }
//- prices.ts
const rate = "é😀".length; export function $0gross(n: number) { return n * rate; }
export const other = 1;
//- main.ts
import { gross } from "./prices";
export const a = gross(1);
"#;
    on_each(&["typescript-language-server"], fixture, |project| {
        let mut client = project.serve(&[]);
        let action = with(project.cursor(), json!({ "apply": "Move to a new file" }));
        assert!(preview(project, &mut client, action.clone()).contains("+++ b/gross.ts"));
        let files = project.snapshot().len();
        assert_eq!(client.ok("lsp_code_actions", action)["data"]["verified"], true);
        assert_eq!(project.snapshot().len(), files + 1);
        assert!(project.read("gross.ts").contains("export function gross"));
        assert!(project.read("main.ts").contains("./gross") && !project.read("prices.ts").contains("gross"));
        let gate = project.run(&["check"]);
        assert_eq!(gate.code, Some(0), "{gate:?}");
    });
}

#[test]
fn gopls_previews_edits_but_not_test_runs_and_lists_nothing_to_browse() {
    let fixture = r#"
//- go.mod
module app

go 1.21
//- a.go
package app

func $0Double(n int) int { return n * 2 }
//- b_test.go
package app

import (
	"os"
	"testing"
)

func TestWrites(t *testing.T) { os.WriteFile("ran.txt", nil, 0o644) }
"#;
    on_each(&["gopls"], fixture, |project| {
        let mut client = project.serve(&[]);
        let listed = client.ok("lsp_code_actions", project.cursor())["output"].to_string();
        assert!(listed.contains("Add test") && !listed.contains("Browse"), "{listed}");
        let action = with(project.cursor(), json!({ "apply": "Add test for Double" }));
        assert!(preview(project, &mut client, action).contains("+func TestDouble"));

        let tests = json!({ "filePath": "b_test.go", "line": 8, "character": 5, "kind": "source.test" });
        let title = client.ok("lsp_code_actions", tests.clone())["output"].take();
        client.fails(
            "unsupported",
            "lsp_code_actions",
            with(tests, json!({ "apply": title, "dryRun": true })),
        );
        assert!(!project.root.join("ran.txt").exists());
    });
}

#[test]
fn a_missing_action_names_the_other_installed_server() {
    let Some(project) = installed::project(&["pyright", "ty"], "//- pyproject.toml\n//- a.py\n$0a = 1\n")
    else {
        return;
    };
    let mut client = project.serve(&[]);
    let message =
        client.fails("bad_request", "lsp_code_actions", with(project.cursor(), json!({ "apply": "Fly" })));
    let idle = if running(&project, &mut client)[0].starts_with("ty") { "pyright" } else { "ty" };
    assert!(message.contains(&format!("other actions: {idle}.")), "{message}");
}

/// Applies the action at the cursor whose title holds `part`. It is verified, and `path` then holds `result`.
fn assert_applies(server: &str, fixture: &str, part: &str, path: &str, result: &str) {
    on_each(&[server], fixture, |project| {
        let mut client = project.serve(&["--timeout=170"]);
        let listed = client.ok("lsp_code_actions", project.cursor());
        let mut titles = listed["output"].as_str().unwrap().lines();
        let title = titles.find(|title| title.contains(part)).unwrap_or_else(|| panic!("{listed}"));
        let reply = client.ok("lsp_code_actions", with(project.cursor(), json!({ "apply": title })));
        assert_eq!(reply["data"]["verified"], true, "{reply}");
        assert!(project.read(path).contains(result), "{}", project.read(path));
    });
}

#[test]
fn an_action_is_verified_in_python_rust_and_c() {
    let python = format!("{PYTHON}//- a.py\nprint($0OrderedDict())\n");
    assert_applies("ty", &python, "collections.OrderedDict", "a.py", "from collections import OrderedDict");
    let rust = format!("{RUST}//- src/lib.rs\npub fn f() -> u8 {{\n    let $0n = 1u8;\n    n\n}}\n");
    assert_applies("rust-analyzer", &rust, "Insert explicit type", "src/lib.rs", "n: u8");
    let c = "//- compile_flags.txt\n//- a.c\nint count;\nint f(void) { return $0cuont; }\n";
    assert_applies("clangd", c, "to 'count'", "a.c", "return count;");
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn an_action_is_verified_in_java() {
    let java = format!("{JAVA}//- src/app/A.java\npackage app;\n\nclass A {{ $0ArrayList<String> all; }}\n");
    assert_applies("jdtls", &java, "Import 'ArrayList'", "src/app/A.java", "import java.util.ArrayList;");
}
