//! C projects.

use super::*;
use crate::real::installed::write_compilation_database;

const CLANGD: &[&str] = &["clangd"];

const SOURCES: &str = r#"
//- src/words.h
int greet(void);
//- src/words.c
#include "words.h"
int greet(void) { return 1; }
//- src/main.c
#include "words.h"
int main(void) { return $0greet(); }
"#;

#[test]
fn compilation_database_is_found_in_the_build_folder() {
    on_each(CLANGD, SOURCES, |project| {
        write_compilation_database(project, "build", &["src/words.c", "src/main.c"]);
        let mut client = project.serve(&[]);
        assert_finds_all(project, &mut client);
        assert_renames_all(project, &mut client);
    });
}

#[test]
fn without_a_compilation_database_each_file_is_asked() {
    on_each(CLANGD, SOURCES, |project| {
        let mut client = project.serve(&[]);
        assert_finds_all(project, &mut client);

        project.write("src/more.c", "#ifdef MORE\nint more(void) { return greet(); }\n#endif\n");
        let reply = client.ok("lsp_find_references", project.cursor());
        assert_eq!(reply["data"]["settled"], "partial", "{reply}");
        let last_line = reply["output"].as_str().unwrap().lines().last().unwrap();
        assert!(last_line.contains("compile_commands.json"), "{reply}");
        fs::remove_file(project.root.join("src/more.c")).unwrap();

        write_compilation_database(project, "build", &["src/words.c", "src/main.c"]);
        assert_finds_all(project, &mut client);
    });
}

#[test]
fn rename_that_misses_a_macro_body_is_refused() {
    on_each(CLANGD, SOURCES, |project| {
        project.write(
            "src/twice.c",
            "#include \"words.h\"\n#define ONCE greet()\nint twice(void) { return ONCE + ONCE; }\n",
        );
        write_compilation_database(project, "", &["src/words.c", "src/main.c", "src/twice.c"]);
        let (before, arguments) =
            (project.snapshot(), with(project.cursor(), json!({ "newName": "salute" })));
        let message = project.serve(&[]).fails("edit_refused", "lsp_rename", arguments);
        assert!(message.contains("twice.c"), "{message}");
        assert_eq!(project.snapshot(), before);
    });
}

#[test]
fn rename_reaches_past_the_server_s_default_limits() {
    on_each(CLANGD, SOURCES, |project| {
        let users: Vec<_> = (0..55).map(|number| format!("src/user{number}.c")).collect();
        for path in &users {
            project.write(
                path,
                format!("#include \"words.h\"\nstatic void run(void) {{\n{}}}\n", "greet();\n".repeat(20)),
            );
        }
        let files = users.iter().map(String::as_str).chain(["src/words.c", "src/main.c"]);
        write_compilation_database(project, "", &Vec::from_iter(files));
        let mut client = project.serve(&[]);
        assert_eq!(client.ok("lsp_find_references", project.cursor())["data"]["total"], 55 * 20 + 3);
        assert_renames_all(project, &mut client);
    });
}

#[test]
fn references_follow_a_header_that_is_broken_and_mended_and_leave_no_index_behind() {
    on_each(CLANGD, SOURCES, |project| {
        write_compilation_database(project, "build", &["src/words.c", "src/main.c"]);
        let (header, mut client) = (project.read("src/words.h"), project.serve(&[]));
        let at_definition = json!({ "symbol": "src/words.c:2:greet" });
        project.write("src/words.h", "#define greet other\nint other(void);\n");
        errors(&mut client, "src/main.c");
        project.write("src/words.h", header);
        assert_eq!(
            locations(project, &client.ok("lsp_find_references", at_definition)),
            mentions(project, "greet")
        );
        client.finish();
        assert!(!project.root.join(".cache").exists() && !project.root.join("build/.cache").exists());
    });
}

#[test]
fn a_source_that_was_added_since_the_database_was_made_is_no_pass() {
    on_each(CLANGD, SOURCES, |project| {
        write_compilation_database(project, "build", &["src/words.c"]);
        assert_eq!(project.run(&["check"]).code, Some(0));
        let database = fs::File::open(project.root.join("build/compile_commands.json")).unwrap();
        database.set_modified(std::time::UNIX_EPOCH).unwrap();
        project.write("CMakeLists.txt", "add_executable(app src/words.c src/main.c)\n");
        let done = project.run(&["check"]);
        assert!(done.code == Some(2) && done.stderr.contains("Generate it again"), "{done:?}");
    });
}

#[test]
fn compilation_database_is_found_where_presets_and_meson_put_it() {
    for folder in ["build/debug", "out/build/linux", "builddir", "cmake-build-release"] {
        on_each(CLANGD, SOURCES, |project| {
            write_compilation_database(project, folder, &["src/words.c", "src/main.c"]);
            assert_finds_all(project, &mut project.serve(&[]));
        });
    }
}

#[test]
fn without_a_database_the_gate_is_blind_and_names_the_command() {
    let fixture = "//- meson.build\n//- include/p/a.h\nint a(void);
//- a.c\n#include \"p/a.h\"\nint b(void) { return $0a(); }";
    on_each(CLANGD, fixture, |project| {
        for arguments in [&["check"][..], &["check", "a.c"]] {
            let done = project.run(arguments);
            assert!(done.code == Some(2) && done.stderr.contains("`meson setup build`"), "{done:?}");
            assert!(!done.stdout.contains("not found"), "{done:?}");
        }
        let reply = project.serve(&[]).ok("lsp_goto_definition", project.cursor());
        assert_eq!(reply["data"]["settled"], "partial", "{reply}");
    });
}

#[test]
fn header_is_judged_through_a_file_that_includes_it() {
    let fixture = "//- base.h\ntypedef int byte;\n//- codec.h\nbyte encode(byte b);
//- codec.c\n#include \"base.h\"\n#include \"codec.h\"";
    on_each(CLANGD, fixture, |project| {
        write_compilation_database(project, "", &["codec.c"]);
        let mut client = project.serve(&[]);
        assert_eq!(errors(&mut client, "codec.h"), "");
        project.write("codec.h", "byte encode(byte b);\nword decode(byte b);\n");
        let found = errors(&mut client, "codec.h");
        assert!(found.contains("'word'") && !found.contains("'byte'"), "{found}");

        project.write("codec.h", "static int f(void) { return sizeof(byte); }\n");
        assert_eq!(errors(&mut client, "codec.h"), "");
        project.write("codec.h", "byte encode(byte b);\nstatic int f(void) { return missing; }\n");
        let found = errors(&mut client, "codec.h");
        assert!(found.contains("'missing'") && !found.contains("'byte'"), "{found}");
        project.write("codec.h", "static int f(void) { return missing; }\n");
        assert_error(&mut client, "codec.h", "missing");
    });
}

#[test]
fn an_error_in_a_header_s_function_fails_the_gate() {
    let fixture =
        "//- a.c\n#include \"a.h\"\n//- a.h\n#include \"b.h\"\n//- b.h\nstatic int f(void) { return 1; }
//- other.h\nstatic int g(void) { return elsewhere; }";
    on_each(CLANGD, fixture, |project| {
        write_compilation_database(project, "", &["a.c"]);
        assert_eq!(project.run(&["check"]).code, Some(0));
        project.write("b.h", "static int f(void) { return missing; }\n");
        let done = project.run(&["check"]);
        assert!(done.code == Some(1) && done.stdout.contains("b.h:1:29"), "{done:?}");
    });
}

#[test]
fn a_model_is_told_why_no_function_matches() {
    on_each(CLANGD, "//- a.cpp\nvoid f(int a, int b);\nvoid g() { f(1); }", |project| {
        write_compilation_database(project, "", &["a.cpp"]);
        let reply = project.serve(&[]).ok("lsp_diagnostics", json!({ "filePath": "a.cpp", "context": true }));
        let output = reply["output"].as_str().unwrap();
        assert!(output.contains("a.cpp:1: note: ") && output.contains("requires 2 arguments"), "{reply}");
    });
}
