//! `lspipe install gopls` with the real `go`, against a module proxy in a folder.
//!
//! The module there has gopls's name and version, and hands over to the gopls that the other tests use.

use std::fs;
use std::os::unix::fs::symlink;

use super::installed::{folder_of, project};
use crate::support::{Finished, LSPIPE, Project};

const MODULE: &str = "golang.org/x/tools/gopls";
const VERSION: &str = "v0.20.0";

const PROGRAM: &str = r#"package main

import "syscall"

func main() {
	panic(syscall.Exec(`GOPLS`, []string{"gopls"}, syscall.Environ()))
}
"#;

const FIXTURE: &str = "\
//- go.mod
module example.com/app

go 1.22
//- app.go
package app

func Total() int { return 1 }

var Sum = Total()
";

/// Returns the proxy's address.
fn publish(module: &Project) -> String {
    let manifest = format!("module {MODULE}\n\ngo 1.22\n");
    module.write("go.mod", &manifest);
    module.write("main.go", PROGRAM.replace("GOPLS", folder_of("gopls").join("bin/gopls").to_str().unwrap()));
    module.git(&["add", "-A"]);
    module.git(&["commit", "-qm", "release"]);
    let versions = module.base.join("proxy").join(MODULE).join("@v");
    module.write(versions.join("list"), VERSION);
    module.write(versions.join(format!("{VERSION}.mod")), manifest);
    module.write(versions.join(format!("{VERSION}.info")), format!(r#"{{ "Version": "{VERSION}" }}"#));
    let archive = format!("--output={}/{VERSION}.zip", versions.display());
    module.git(&["archive", &format!("--prefix={MODULE}@{VERSION}/"), &archive, "HEAD"]);
    format!("file://{}/proxy", module.base.display())
}

#[test]
fn gopls_is_built_for_this_machine_whatever_the_project_is_built_for() {
    let Some(mut app) = project(&["gopls"], FIXTURE) else { return };
    let tools = app.base.join("tools");
    symlink(fs::canonicalize(folder_of("gopls").join("bin/go")).unwrap(), tools.join("go")).unwrap();
    let module = Project::new("");
    let settings = [("GOSUMDB", "off"), ("GOTOOLCHAIN", "local"), ("GOFLAGS", "-modcacherw")];
    app.env.extend(settings.map(|(name, value)| (name, value.into())));
    app.env.extend([("PATH", tools.into()), ("GOPATH", app.base.join("gopath").into())]);

    let offline = app.run(&["install"]);
    assert!(offline.code == Some(2) && offline.stderr.contains("GOPROXY=off"), "{offline:?}");

    app.env.insert("GOPROXY", publish(&module).into());
    let of_project =
        [("GOOS", "js"), ("GOARCH", "wasm"), ("GO111MODULE", "off"), ("GOFLAGS", "-modcacherw -mod=vendor")];
    let done = Finished::run(app.command(LSPIPE).arg("install").envs(of_project), b"");
    assert!(done.code == Some(0) && done.stdout.contains("Installed gopls"), "{done:?}");
    assert_eq!(app.run(&["definition", "app.go:5:11"]).stdout, "app.go:3:6: func Total() int { return 1 }\n");
}
