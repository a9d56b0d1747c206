//! Projects whose server starts, but would answer wrongly.

use super::*;

#[track_caller]
fn assert_advises(project: &Project, command: &str) {
    let done = project.run(&["doctor"]);
    assert!(done.code == Some(1) && done.stdout.contains(command), "{done:?}");
}

#[track_caller]
fn assert_sound(project: &Project) {
    let done = project.run(&["doctor"]);
    assert_eq!(done.code, Some(0), "{done:?}");
}

#[test]
fn missing_or_stale_compilation_database() {
    on_each(&["clangd"], "//- CMakeLists.txt\nadd_library(a a.c b.c)\n//- a.c\n//- b.c", |project| {
        assert_advises(project, "cmake -B build");
        installed::write_compilation_database(project, "build", &["a.c"]);
        let database = fs::File::open(project.root.join("build/compile_commands.json")).unwrap();
        database.set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_advises(project, "Generate it again");
        installed::write_compilation_database(project, "build", &["a.c", "b.c"]);
        assert_sound(project);
    });
}

#[test]
fn packages_that_are_not_installed() {
    let fixture = "//- package.json\n{ \"dependencies\": { \"pad\": \"1\" } }\n//- pnpm-lock.yaml\n//- a.ts";
    on_each(&["tsc"], fixture, |project| {
        assert_advises(project, "pnpm install");
        project.write("tsconfig.json", r#"{ "extends": "pad/tsconfig.json" }"#);
        assert_advises(project, "pnpm install");
        project.write("node_modules/pad/package.json", "{}");
        project.write("node_modules/pad/tsconfig.json", "{}");
        assert_sound(project);

        project.write("package.json", r#"{ "dependencies": { "astro": "5" } }"#);
        project.write("node_modules/astro/package.json", "{}");
        assert_advises(project, "astro sync");
        project.write(".astro/types.d.ts", "");
        assert_sound(project);
    });
}

#[test]
fn missing_virtualenv() {
    on_each(&["ty"], "//- requirements.txt\nno-such-pad>=1\nother; os_name == 'nt'\n//- a.py", |project| {
        let mut python = std::process::Command::new("python3");
        let python = python.args(["-c", "import sys; print(sys.executable)"]).output().unwrap().stdout;
        symlink(String::from_utf8(python).unwrap().trim(), project.base.join("tools/python3")).unwrap();
        assert_advises(project, "python3 -m venv .venv");
        let packages = super::python::make_virtualenv(project);
        assert_advises(project, "installed: no-such-pad. Run `pip install -r requirements.txt`");
        project.write(packages.join("no_such_pad-1.dist-info/METADATA"), "Name: no-such-pad\n");
        assert_sound(project);
    });
}

#[test]
fn manifest_that_cargo_cannot_read() {
    let manifest = |version| format!("[package]\nname = \"a\"\nversion = \"{version}\"\n");
    on_each(&["rust-analyzer"], "//- src/lib.rs", |project| {
        project.write("Cargo.toml", manifest("1"));
        assert_advises(project, "cargo cannot read the project");
        project.write("Cargo.toml", manifest("1.0.0"));
        assert_sound(project);
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn dart_packages_that_are_not_resolved() {
    on_each(&["dart"], "//- pubspec.yaml\nname: a\n//- lib/a.dart", |project| {
        assert_advises(project, "dart pub get");
        project.write(".dart_tool/package_config.json", r#"{ "configVersion": 2, "packages": [] }"#);
        assert_sound(project);
    });
}

#[test]
fn go_module_that_is_not_required() {
    let fixture = "//- go.mod\nmodule a\ngo 1.21\n//- a.go\npackage a\nimport _ \"example.com/pad\"";
    on_each(&["gopls"], fixture, |project| {
        assert_advises(project, "go get example.com/pad");
        project.write("a.go", "package a\n");
        assert_sound(project);
    });
}

#[test]
fn options_that_only_the_project_s_older_compiler_knows() {
    let fixture = "//- tsconfig.json\n{}\n//- a.ts\n//- node_modules/typescript/lib/tsserver.js";
    on_each(&["tsc"], fixture, |project| {
        assert_sound(project);
        project.write("tsconfig.json", r#"{ "compilerOptions": { "moduleResolution": "node" } }"#);
        assert_advises(project, "install typescript-language-server");
    });
}
