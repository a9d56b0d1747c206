//! Python projects.

use std::path::PathBuf;

use super::*;
use crate::real::installed::{are_installed, folder_of};
use crate::real::places::Place;

const CHECKERS: &[&str] = &["pyright", "ty"];

const IMPORTER: &str = "//- pyproject.toml\n//- main.py\nfrom padding import pad\n\nprint($0pad())";

/// Makes a virtualenv that nothing activates, and gives its folder of packages.
pub fn make_virtualenv(project: &Project) -> PathBuf {
    let mut python = std::process::Command::new("python3");
    assert!(
        python
            .args(["-m", "venv", "--without-pip"])
            .arg(project.root.join(".venv"))
            .status()
            .unwrap()
            .success()
    );
    let version = fs::read_dir(project.root.join(".venv/lib")).unwrap().next().unwrap().unwrap();
    version.path().join("site-packages")
}

fn install_padding(project: &Project, packages: &Path) {
    project.write(packages.join("padding/__init__.py"), "def pad() -> str:\n    return \" \"\n");
}

#[test]
fn inactive_virtualenv_is_used_for_imports() {
    on_each(&["pyright", "ty", "pylsp"], IMPORTER, |project| {
        install_padding(project, &make_virtualenv(project));
        let mut client = project.serve(&[]);
        let found = locations(project, &client.ok("lsp_goto_definition", project.cursor()));
        assert!(
            matches!(&found[..], [Place { path, .. }] if path.ends_with("padding/__init__.py")),
            "{found:?}"
        );
        assert_eq!(errors(&mut client, "main.py"), "");
    });
}

#[test]
fn installed_package_is_never_renamed() {
    on_each(CHECKERS, IMPORTER, |project| {
        let packages = make_virtualenv(project);
        install_padding(project, &packages);
        let before = project.snapshot();
        let arguments = with(project.cursor(), json!({ "newName": "fill" }));
        project.serve(&[]).fails("edit_refused", "lsp_rename", arguments);
        assert!(project.read(packages.join("padding/__init__.py")).starts_with("def pad"));
        assert_eq!(project.snapshot(), before);
    });
}

#[test]
fn newly_installed_package_is_in_the_next_answer() {
    on_each(CHECKERS, IMPORTER, |project| {
        let (packages, mut client) = (make_virtualenv(project), project.serve(&[]));
        assert_error(&mut client, "main.py", "padding");
        install_padding(project, &packages);
        assert_eq!(errors(&mut client, "main.py"), "");
        fs::remove_dir_all(packages.join("padding")).unwrap();
        assert_error(&mut client, "main.py", "padding");
    });
}

#[test]
fn server_in_the_virtualenv_is_found() {
    let Some(project) = installed::project(&[], IMPORTER).filter(|_| are_installed(&["ty"])) else { return };
    make_virtualenv(&project);
    link(&project, ".venv/bin/ty", folder_of("ty").join("bin/ty"));
    let mut client = project.serve(&[]);
    assert_error(&mut client, "main.py", "padding");
    assert_eq!(running(&project, &mut client), ["ty /"]);
}

#[test]
fn one_type_checker_and_the_project_s_linter_both_report() {
    let fixture = "
//- pyproject.toml
[tool.pyright]
//- main.py
import os

count: int = 'one'
print($0count)";
    let Some(project) = installed::project(&["ty", "pylsp", "pyright", "ruff"], fixture) else { return };
    let mut client = project.serve(&[]);
    let reports = |client: &mut Client| {
        let reply = client.ok("lsp_diagnostics", json!({ "filePath": "main.py" }));
        let serious = items(&reply, "diagnostics").iter().filter(|each| each["severity"] != "hint");
        let describe =
            |each: &Value| format!("{} {}", each["line"], each["source"].as_str().unwrap().to_lowercase());
        std::collections::BTreeSet::from_iter(serious.map(describe)).into_iter().collect::<Vec<_>>()
    };
    assert_eq!(reports(&mut client), ["3 pyright"]);
    assert_eq!(running(&project, &mut client), ["pyright /"]);

    project.write("ruff.toml", "lint.select = [\"F\"]\n");
    assert_eq!(reports(&mut client), ["1 ruff", "3 pyright"]);
    assert_eq!(running(&project, &mut client), ["pyright /", "ruff /"]);
    assert_eq!(locations(&project, &client.ok("lsp_goto_definition", project.cursor()))[0].line, 3);

    project.write("ruff.toml", "lint.select = [\"E\"]\n");
    assert_eq!(reports(&mut client), ["3 pyright"]);
}

#[test]
fn linter_alone_never_passes_for_a_full_check() {
    on_each(&["ruff"], "//- ruff.toml\n//- main.py\ncount: int = \"one\"", |project| {
        let mut client = project.serve(&[]);
        let reply = client.ok("lsp_diagnostics", json!({ "filePath": "main.py" }));
        assert_eq!(reply["data"]["settled"], "partial", "{reply}");
        client.fails("server_not_found", "lsp_find_references", crate::support::at("main.py", 1, 0));
    });
}

#[test]
fn files_outside_pyright_s_include_are_searched() {
    let fixture = r#"
//- pyrightconfig.json
{ "include": ["app"] }
//- app/words.py
def $0greet(): ...
//- scripts/run.py
from app.words import greet
greet()
"#;
    on_each(&["pyright"], fixture, |project| assert_finds_all(project, &mut project.serve(&[])));
}

#[test]
fn what_lies_past_pylsp_s_search_cap_is_found() {
    on_each(&["pylsp"], "//- pyproject.toml\n//- words.py\ndef $0greet(): ...", |project| {
        for number in 0..40 {
            project.write(format!("user{number}.py"), "from words import greet\ngreet()\n");
        }
        assert_finds_all(project, &mut project.serve(&[]));
    });
}

#[test]
fn broken_pyproject_is_an_error() {
    on_each(CHECKERS, "//- pyproject.toml\n[tool.pyright]\n[tool.ty]\n//- main.py\nprint(1)", |project| {
        assert_broken_manifest_is_an_error(
            project,
            "pyproject.toml",
            "[tool.pyright]\n[tool.ty]\n[",
            "main.py",
        );
    });
}

#[test]
fn an_attribute_is_neither_a_namesake_parameter_nor_an_export() {
    let fixture = r#"
//- pyproject.toml
//- sound.py
__all__ = ["Sound", "rate"]

class Sound:
    def __init__(self):
        self.$0rate = 1

def rate(): ...
def play(*, rate: int = 2): ...

play(rate=Sound().rate)
"#;
    on_each(CHECKERS, fixture, |project| {
        let before = project.read("sound.py");
        rename(project, &mut project.serve(&[]), "pace");
        assert_eq!(project.read("sound.py"), before.replace(".rate", ".pace"));
    });
}
