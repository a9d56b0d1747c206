//! Go projects.

use super::*;

const GOPLS: &[&str] = &["gopls"];

const TWO_MODULES: &str = r#"
//- words/go.mod
module words

go 1.21
//- words/words.go
package words

func Greet() {}
//- app/go.mod
module app

go 1.21
//- app/main.go
package main

import "words"

func main() { words.$0Greet() }
"#;

#[test]
fn workspace_gets_one_server() {
    on_each(GOPLS, TWO_MODULES, |project| {
        project.write("go.work", "go 1.21\n\nuse ./words\nuse ./app\n");
        let mut client = project.serve(&[]);
        let reply = client.ok("lsp_find_references", project.cursor());
        assert_eq!(locations(project, &reply), mentions(project, "Greet"));
        assert_eq!(errors(&mut client, "words/words.go"), "");
        assert_eq!(running(project, &mut client), ["gopls /"]);
    });
}

#[test]
fn changed_go_mod_is_in_the_next_answer() {
    on_each(GOPLS, TWO_MODULES, |project| {
        let mut client = project.serve(&[]);
        assert_error(&mut client, "app/main.go", "words");
        let dependency = "\nrequire words v0.0.0\n\nreplace words => ../words\n";
        project.write("app/go.mod", project.read("app/go.mod") + dependency);
        assert_eq!(errors(&mut client, "app/main.go"), "");
    });
}

#[test]
fn renaming_a_package_moves_its_folder() {
    let fixture = r#"
//- go.mod
module app

go 1.21
//- words/words.go
package $0words

func Greet() {}
//- words/more.go
package words
//- main.go
package main

import "app/words"

func main() { words.Greet() }
"#;
    on_each(GOPLS, fixture, |project| {
        let mut client = project.serve(&[]);
        rename(project, &mut client, "phrases");
        assert!(!project.root.join("words").exists());
        assert_eq!(project.read("phrases/more.go"), "package phrases\n");
        assert_eq!(mentions(project, "words"), []);
        assert_eq!(errors(&mut client, "main.go"), "");
    });
}

#[test]
fn broken_go_mod_is_an_error() {
    on_each(GOPLS, "//- go.mod\nmodule app\n\ngo 1.21\n//- main.go\npackage app", |project| {
        assert_broken_manifest_is_an_error(project, "go.mod", "module app\n\nrequire (\n", "main.go");
    });
}

#[test]
fn a_use_in_a_new_package_is_found_at_once() {
    on_each(
        &["gopls"],
        "//- go.mod\nmodule app\n\ngo 1.21\n//- a.go\npackage app\n\nfunc $0Greet() {}",
        |project| {
            let mut client = project.serve(&[]);
            for (count, name) in ["one", "two", "three"].into_iter().enumerate() {
                assert_eq!(client.ok("lsp_find_references", project.cursor())["data"]["total"], count + 1);
                project.write(
                    format!("{name}/a.go"),
                    format!("package {name}\n\nimport \"app\"\n\nvar _ = app.Greet\n"),
                );
            }
        },
    );
}

#[test]
fn a_constraint_of_the_old_form_turns_a_file_off() {
    let fixture = "//- go.mod\nmodule app\n\ngo 1.15\n//- a.go\npackage app
//- fast.go\n// +build !slow\n\npackage app\n\nvar Runs int = \"many\"";
    on_each(GOPLS, fixture, |project| {
        let codes = [&["check"][..], &["check", "--tags", "slow"]].map(|words| project.run(words).code);
        assert_eq!(codes, [Some(1), Some(0)]);
    });
}

#[test]
fn tags_can_be_given_on_the_command_line() {
    let fixture = "//- go.mod\nmodule app\n\ngo 1.21\n//- a.go\npackage app
//- slow.go\n//go:build slow\n\npackage app\n\nvar Runs int = \"many\"";
    on_each(GOPLS, fixture, |project| {
        assert_eq!(project.run(&["check", "--keep-warm"]).code, Some(0));
        let tagged = project.run(&["check", "--tags", "slow"]);
        project.run(&["stop"]);
        assert!(tagged.code == Some(1) && tagged.stdout.contains("slow.go:5"), "{tagged:?}");
    });
}
