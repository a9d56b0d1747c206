//! Uses that a server alone would miss: they are renamed too, or the answer says that it is partial.

use super::refactoring::{GO, RUST};
use super::*;

fn renames_all(servers: &[&str], fixture: &str) {
    on_each(servers, fixture, |project| assert_renames_all(project, &mut project.serve(&[])));
}

/// References are partial for a reason that holds `part`, and a rename is refused.
fn is_partial(server: &str, fixture: &str, part: &str) {
    on_each(&[server], fixture, |project| {
        let mut client = project.serve(&[]);
        let reply = client.ok("lsp_find_references", project.cursor());
        assert_eq!(reply["data"]["settled"], "partial", "{reply}");
        assert!(reply["output"].as_str().unwrap().contains(part), "{reply}");
        assert_refused(project, &mut client, "salute", part);
    });
}

#[track_caller]
fn assert_refused(project: &Project, client: &mut Client, new_name: &str, part: &str) {
    let (before, arguments) = (project.snapshot(), with(project.cursor(), json!({ "newName": new_name })));
    let message = client.fails("edit_refused", "lsp_rename", arguments);
    assert!(message.contains(part), "{message}");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn each_platform_s_declaration_is_renamed() {
    let files = "//- a.go\npackage app\n\nvar _ = $0greet()
//- a_other.go\n//go:build !plan9\n\npackage app\n\nfunc greet() int { return 1 }
//- a_plan9.go\npackage app\n\nfunc greet() int { return greet() }";
    renames_all(&["gopls"], &format!("{GO}{files}"));
}

#[test]
fn an_interface_method_takes_its_implementations_along() {
    let files = "//- words/words.go\npackage words\n\ntype Host interface{ $0Greet() }\n\ntype Inn struct{}\n\nfunc (Inn) Greet() {}
//- main.go\npackage main\n\nimport \"app/words\"\n\nfunc main() { var host words.Host = words.Inn{}; host.Greet() }";
    on_each(&["gopls"], &format!("{GO}{files}"), |project| {
        rename(project, &mut project.serve(&[]), "Salute");
        assert_eq!(mentions(project, "Salute").len(), 3);
    });
}

#[test]
fn a_method_takes_its_overrides_along_and_no_other_class_s() {
    let fixture =
        "//- pyproject.toml\n//- base.py\nclass Host:\n    def greet(self): ...\n\nclass Middle(Host): ...
//- inn.py\nfrom base import Middle\n\nclass Inn(Middle):\n    def $0greet(self): ...
//- bar.py\nimport base\n\nclass Bar(base.Host):\n    def greet(self): ...\n\nBar().greet()
//- other.py\nclass Stranger:\n    def greet(self): ...";
    on_each(&["pyright", "ty"], fixture, |project| {
        rename(project, &mut project.serve(&[]), "salute");
        assert_eq!((mentions(project, "salute").len(), mentions(project, "greet").len()), (4, 1));
        assert!(project.read("other.py").contains("greet"));
    });
}

#[test]
fn files_that_pyright_s_config_leaves_out_are_renamed() {
    let fixture = "//- pyrightconfig.json\n{ \"include\": [\"src\"] }\n//- src/words.py\ndef $0greet(): ...
//- tests/test_words.py\nfrom words import greet\n\ngreet()";
    renames_all(&["pyright"], fixture);
}

#[test]
fn a_default_import_of_the_same_name_is_its_declaration() {
    let fixture = "//- tsconfig.json\n{}\n//- a.ts\nexport default function greet() {}\n//- b.ts\nimport greet from \"./a\";\n$0greet();";
    renames_all(&["tsc", "typescript-language-server"], fixture);
}

#[test]
fn a_name_that_would_be_shadowed_is_refused() {
    let fixture = "//- a.py\n$0total = 1\n\ndef f():\n    count = 2\n    return total + count";
    on_each(&["pyright", "ty"], fixture, |project| {
        assert_refused(project, &mut project.serve(&[]), "count", "a.py:5")
    });
}

#[test]
fn a_module_is_not_renamed_without_its_file() {
    let fixture = "//- pkg/__init__.py\n//- pkg/core.py\nclass Engine: ...\n//- main.py\nfrom pkg.$0core import Engine\n\nEngine()";
    on_each(&["pylsp"], fixture, |project| {
        assert_refused(project, &mut project.serve(&[]), "kernel", "lsp_move_file")
    });
}

#[test]
fn a_use_behind_a_build_tag_is_partial() {
    let files = "//- a.go\npackage app\n\nfunc $0greet() {}\n//- b.go\n//go:build slow\n\npackage app\n\nfunc init() { greet() }";
    is_partial("gopls", &format!("{GO}{files}"), "GOFLAGS");
}

#[test]
fn a_use_behind_a_feature_is_partial() {
    let files = "[features]\nx = []\n//- src/lib.rs\npub fn $0greet() {}\n#[cfg(feature = \"x\")]\nmod gated;
//- src/gated.rs\npub fn f() { crate::greet() }";
    is_partial("rust-analyzer", &format!("{RUST}{files}"), "gated.rs:1");
}

#[test]
fn a_use_in_a_project_with_its_own_server_is_found() {
    let fixture = "//- a/go.mod\nmodule ex/a\n\ngo 1.21\n//- a/a.go\npackage a\n\nfunc $0Greet() {}
//- b/go.mod\nmodule ex/b\n\ngo 1.21\n\nrequire ex/a v0.0.0\n\nreplace ex/a => ../a
//- b/b.go\npackage b\n\nimport \"ex/a\"\n\nfunc init() { a.Greet() }";
    on_each(&["gopls"], fixture, |project| {
        let mut client = project.serve(&[]);
        let reply = client.ok("lsp_find_references", project.cursor());
        assert_eq!(locations(project, &reply), mentions(project, "Greet"));
        assert_eq!(reply["data"]["settled"], "confirmed");
        rename(project, &mut client, "Salute");
        assert_eq!((mentions(project, "Greet").len(), mentions(project, "Salute").len()), (0, 2));
    });
}

#[test]
fn a_use_through_build_output_is_partial_and_the_output_is_not_edited() {
    let fixture = "//- lib/.gitignore\ndist\n//- lib/tsconfig.json\n{ \"include\": [\"src\"] }\n//- lib/src/index.ts\nexport function $0greet() {}
//- lib/dist/index.d.ts\nexport declare function greet(): void;
//- app/tsconfig.json\n{}\n//- app/main.ts\nimport { greet } from \"../lib/dist\";\ngreet();";
    is_partial("tsc", fixture, "build output");
    on_each(&["tsc"], fixture, |project| {
        let arguments = json!({ "symbol": "app/main.ts:2:greet", "newName": "salute" });
        assert!(project.serve(&[]).fails("edit_refused", "lsp_rename", arguments).contains("generated"));
    });
}
