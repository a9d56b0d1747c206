//! Names that each language's servers describe in their own way.

use super::*;

/// Each name is defined on this line of `path`.
fn assert_defined(project: &Project, path: &str, cases: &[(&str, u64)]) {
    let mut client = project.serve(&[]);
    for (symbol, line) in cases {
        let reply = client.ok("lsp_goto_definition", json!({ "symbol": symbol }));
        let found = &items(&reply, "locations")[0];
        assert!(
            found["path"].as_str().unwrap().ends_with(path) && found["line"] == *line,
            "{symbol}: {reply}"
        );
    }
}

#[test]
fn cpp_methods_macros_typedefs_and_overloads() {
    let fixture = "//- a.h\nnamespace geo { struct Shape { int area() const; }; }\nint greet(int);\nint greet(double);
//- a.cpp\n#include \"a.h\"\n#define TWICE(x) (2 * (x))\nnamespace geo {\nint Shape::area() const {\n  return TWICE(1);\n}\n}
typedef struct Table {\n  int size;\n} Table;\nint use() { return greet(1) + greet(1.0); }";
    on_each(&["clangd"], fixture, |project| {
        installed::write_compilation_database(project, "", &["a.cpp"]);
        assert_defined(project, "a.cpp", &[("Shape::area", 4), ("TWICE", 2), ("Table", 8)]);
        let mut client = project.serve(&[]);
        let reply = client.ok("lsp_find_references", json!({ "symbol": "greet" }));
        assert_eq!(locations(project, &reply), mentions(project, "greet"));
        client.ok("lsp_rename", json!({ "symbol": "greet", "newName": "salute" }));
        assert_eq!(mentions(project, "salute").len(), 4);
    });
}

#[test]
fn rust_traits_crates_and_what_macros_make() {
    let fixture = "//- Cargo.toml\n[package]\nname = \"pet-shop\"\nversion = \"0.1.0\"\nedition = \"2021\"
//- src/lib.rs\npub trait Speak { fn speak(&self); }\npub struct Dog;\nimpl Speak for Dog {\n    fn speak(&self) {\n    }\n}
macro_rules! make { ($name:ident) => { pub fn $name() {} } }\nmake!(made);\npub fn f() { made() }";
    let cases = [("Speak::speak", 1), ("Dog::speak", 4), ("pet_shop::Dog", 2), ("made", 8)];
    on_each(&["rust-analyzer"], fixture, |project| assert_defined(project, "lib.rs", &cases));
}

#[test]
fn members_of_type_literals_and_required_names() {
    let fixture = "//- lib.js\nfunction parse() {}\nmodule.exports.parse = parse;\n//- main.js\nconst { parse } = require(\"./lib\");\nparse();
//- options.ts\nexport type Options = {\n  verbose: boolean;\n};\nexport const quiet = (options: Options) => !options.verbose;";
    on_each(&["typescript-language-server"], fixture, |project| {
        assert_defined(project, "options.ts", &[("Options.verbose", 2)]);
        assert_defined(project, "lib.js", &[("parse", 1)]);
    });
}
