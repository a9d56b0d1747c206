//! Rust projects.

use super::*;

const RUST_ANALYZER: &[&str] = &["rust-analyzer"];

const CRATE: &str = r#"
//- Cargo.toml
[package]
name = "app"
version = "0.1.0"
edition = "2021"
//- src/lib.rs
pub mod $0words;

pub use words::inner::greet;
//- src/words.rs
pub mod inner;
//- src/words/inner.rs
pub fn greet() {}
"#;

#[test]
fn workspace_gets_one_server_and_follows_its_manifests() {
    let fixture = r#"
//- Cargo.toml
[workspace]
members = ["words", "app"]
resolver = "2"
//- words/Cargo.toml
[package]
name = "words"
version = "0.1.0"
edition = "2021"
//- words/src/lib.rs
pub fn $0greet() {}
//- app/Cargo.toml
[package]
name = "app"
version = "0.1.0"
edition = "2021"
//- app/src/lib.rs
pub fn welcome() {
    words::greet()
}
"#;
    on_each(RUST_ANALYZER, fixture, |project| {
        let mut client = project.serve(&[]);
        assert_error(&mut client, "app/src/lib.rs", "words");
        let dependency = "\n[dependencies]\nwords = { path = \"../words\" }\n";
        project.write("app/Cargo.toml", project.read("app/Cargo.toml") + dependency);
        assert_finds_all(project, &mut client);
        assert_eq!(errors(&mut client, "app/src/lib.rs"), "");
        assert_eq!(running(project, &mut client), ["rust-analyzer /"]);
    });
}

#[test]
fn renaming_a_module_moves_its_files() {
    on_each(RUST_ANALYZER, CRATE, |project| {
        let mut client = project.serve(&[]);
        rename(project, &mut client, "phrases");
        assert_eq!(project.read("src/lib.rs"), "pub mod phrases;\n\npub use phrases::inner::greet;\n");
        assert_eq!(project.read("src/phrases.rs"), "pub mod inner;\n");
        assert_eq!(project.read("src/phrases/inner.rs"), "pub fn greet() {}\n");
        assert!(!project.root.join("src/words.rs").exists() && !project.root.join("src/words").exists());
        assert_eq!(errors(&mut client, "src/lib.rs"), "");
    });
}

#[test]
fn compiler_s_errors_are_reported_once() {
    on_each(RUST_ANALYZER, CRATE, |project| {
        let (path, mut client) = ("src/words/inner.rs", project.serve(&[]));
        // Only the compiler finds the first. Both it and the server find the second.
        project.write(path, "pub fn greet(text: String) -> [String; 2] { [text, text] }\n");
        assert_eq!(errors(&mut client, path).matches("use of moved value").count(), 1);
        project.write(path, "pub fn greet() -> u8 { \"one\" }\n");
        let reply = client.ok("lsp_diagnostics", json!({ "filePath": path, "severity": "error" }));
        assert_eq!(reply["data"]["total"], 1, "{reply}");
    });
}

#[test]
fn rustup_s_stub_gives_way_to_the_real_server_or_to_the_install_hint() {
    let Some(mut project) = installed::project(RUST_ANALYZER, CRATE) else { return };
    let stubs = project.base.join("stubs");
    let complaint =
        "echo \"error: Unknown binary 'rust-analyzer' in official toolchain 'stable'.\" >&2; exit 1";
    write_script(&stubs.join("rust-analyzer"), complaint);
    let folders: Vec<_> = std::env::split_paths(&project.env["PATH"]).collect();
    let (real, tools, file) = (&folders[0], &folders[1], json!({ "filePath": "src/words/inner.rs" }));

    project.env.insert("PATH", std::env::join_paths([&stubs, tools]).unwrap());
    let message = project.serve(&[]).fails("server_not_found", "lsp_symbols", file.clone());
    assert!(message.contains("rustup component add rust-analyzer"), "{message}");

    project.env.insert("PATH", std::env::join_paths([&stubs, real, tools]).unwrap());
    assert_eq!(project.serve(&[]).ok("lsp_symbols", file)["data"]["symbols"][0]["name"], "greet");
}

#[test]
fn broken_cargo_toml_is_an_error() {
    on_each(RUST_ANALYZER, CRATE, |project| {
        assert_broken_manifest_is_an_error(project, "Cargo.toml", "[package\n", "src/lib.rs");
    });
}

#[test]
fn a_file_that_is_put_back_with_an_old_time_is_checked() {
    on_each(RUST_ANALYZER, CRATE, |project| {
        let (path, mut client) = ("src/words/inner.rs", project.serve(&[]));
        assert_eq!(errors(&mut client, path), "");
        project.write(path, "pub fn greet() { nowhere() }\n");
        fs::File::open(project.root.join(path)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_error(&mut client, path, "nowhere");
    });
}

#[test]
fn what_cargo_reads_in_place_is_checked_when_put_back_with_an_old_time() {
    let fixture = "//- ../far/Cargo.toml\n[package]\nname = \"far\"\n//- ../far/src/lib.rs\npub const A: u8 = 1;\n\
        //- src/included.txt\nconst B: u8 = 1;\n//- seed.txt\nconst C: u8 = 1;\n\
        //- build.rs\nfn main() {\nprintln!(\"cargo::rerun-if-changed=seed.txt\");\n\
        std::fs::copy(\"seed.txt\", std::env::var(\"OUT_DIR\").unwrap() + \"/made.rs\").unwrap();\n}\n\
        //- src/lib.rs\ninclude!(\"included.txt\");\ninclude!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));\n\
        pub const ALL: [u8; 3] = [far::A, B, C];";
    on_each(RUST_ANALYZER, fixture, |project| {
        let dependency = json!({ "path": project.base.join("far") })["path"].to_string();
        let package = "[package]\nname = \"app\"\nedition = \"2021\"\n";
        project.write("Cargo.toml", format!("{package}[dependencies]\nfar.path = {dependency}\n"));
        let mut client = project.serve(&[]);
        for path in ["../far/src/lib.rs", "src/included.txt", "seed.txt"] {
            assert_eq!(errors(&mut client, "src/lib.rs"), "", "{path}");
            let text = project.read(path);
            project.write(path, text.replace("u8", "i8"));
            fs::File::open(project.root.join(path)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
            assert_error(&mut client, "src/lib.rs", "mismatched types");
            project.write(path, text);
        }
    });
}

#[test]
fn asking_writes_nothing_and_waits_for_no_build() {
    on_each(RUST_ANALYZER, &format!("{CRATE}//- build.rs\nfn main() {{}}"), |project| {
        let outdated = "version = 4\n\n[[package]]\nname = \"app\"\nversion = \"0.0.1\"\n";
        project.write("Cargo.lock", outdated);
        project.write("target/debug/.cargo-lock", "");
        let build = fs::File::open(project.root.join("target/debug/.cargo-lock")).unwrap();
        build.lock().unwrap();
        let mut client = project.serve(&[]);
        assert_eq!(errors(&mut client, "src/lib.rs"), "");
        assert_eq!(client.ok("lsp_find_references", json!({ "symbol": "greet" }))["data"]["total"], 2);
        client.finish();
        assert_eq!(project.read("Cargo.lock"), outdated);
        assert_eq!(project.root.join("target/debug").read_dir().unwrap().count(), 1);
    });
}

#[test]
fn the_compiler_s_own_suggestion_is_a_quick_fix() {
    on_each(RUST_ANALYZER, CRATE, |project| {
        let (path, mut client) = ("src/words/inner.rs", project.serve(&[]));
        project.write(path, "pub fn greet(text: String) -> [String; 2] { [text, text] }\n");
        let place = json!({ "filePath": path, "kind": "quickfix" });
        let listed = client.ok("lsp_code_actions", place.clone());
        let titles = items(&listed, "actions").iter().map(|action| action["title"].as_str().unwrap());
        let title = titles.into_iter().find(|title| title.contains(".clone()")).expect("a fix");
        client.ok("lsp_code_actions", with(place, json!({ "apply": title })));
        assert_eq!(errors(&mut client, path), "");
    });
}

#[test]
fn features_can_be_given_on_the_command_line() {
    let fixture =
        "//- Cargo.toml\n[package]\nname = \"app\"\nversion = \"0.1.0\"\n[features]\nfast = []\nslow = []
//- src/lib.rs\n#[cfg(feature = \"fast\")]\npub const RUNS: u8 = \"many\";";
    on_each(RUST_ANALYZER, fixture, |project| {
        let code = |options: &[&str]| project.run(&[&["check"], options].concat()).code;
        assert_eq!(code(&["--features", "slow"]), Some(0));
        assert_eq!(code(&["--features", "slow,fast"]), Some(1));
        assert_eq!(code(&["--all-features"]), Some(1));
    });
}

#[test]
fn a_build_script_is_checked_like_any_source() {
    on_each(RUST_ANALYZER, &format!("{CRATE}//- build.rs\nfn main() {{}}"), |project| {
        let done = project.run(&["check", "build.rs"]);
        assert!(done.code == Some(0) && done.stderr.contains("checked 1 file"), "{done:?}");
    });
}
