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

#[test]
fn a_class_is_not_taken_for_the_project_or_file_of_its_name() {
    let fixture = "//- pyproject.toml\n[project]\nname = \"Ledger\"\nversion = \"1\"
//- book.py\nclass Ledger:\n    def total(self):\n        return 1\n//- sums.py\ndef total():\n    return 2\ndef mean():\n    return 3";
    on_each(&["pyright", "ty"], fixture, |project| {
        assert_defined(project, "book.py", &[("Ledger.total", 2)]);
        assert_defined(project, "sums.py", &[("sums.total", 1)]);
        project.serve(&[]).fails("symbol_not_found", "lsp_hover", json!({ "symbol": "Ledger.mean" }));
    });
    let fixture = "//- tsconfig.json\n{}\n//- Parser.ts\nexport class Parser {}\nexport class Reader {\n  close() {}\n}";
    on_each(&["tsc"], fixture, |project| {
        let rename = json!({ "symbol": "Parser.close", "newName": "shut" });
        project.serve(&[]).fails("symbol_not_found", "lsp_rename", rename);
    });
}

#[test]
fn a_named_function_that_is_assigned_to_a_prototype_is_the_method() {
    let fixture = "//- package.json\n{}\n//- cart.js\nfunction Cart() {\n  this.sum = this.tally();\n}
Cart.prototype.tally = function tally() {\n  return 3;\n};\nnew Cart().tally();";
    on_each(&["typescript-language-server"], fixture, |project| {
        let mut client = project.serve(&[]);
        for symbol in ["tally", "Cart.tally", "Cart.prototype.tally", "cart.js:tally", "cart.js:4:tally"] {
            let reply = client.ok("lsp_find_references", json!({ "symbol": symbol }));
            let lines: Vec<_> = items(&reply, "locations").iter().map(|each| each["line"].clone()).collect();
            assert_eq!(lines, [2, 4, 7], "{symbol}");
        }
        client.ok("lsp_rename", json!({ "symbol": "tally", "newName": "count" }));
        assert_eq!(mentions(project, "count").len(), 3);
    });
}

#[test]
fn inherited_and_assigned_members() {
    let python = "//- base.py\nclass Base:\n    def __init__(self):\n        self.size = 1
    def close(self): ...
class Other:\n    def close(self): ...
//- heirs.py\nimport base\nclass Middle(base.Base): ...\nclass Heir(Middle): ...";
    on_each(&["pyright", "ty"], python, |project| {
        let cases = [("Base.size", 3), ("Heir.close", 4), ("heirs.py:Heir.close", 4), ("Heir.size", 3)];
        assert_defined(project, "base.py", &cases);
    });
    let typescript = "//- a.ts\nclass Item { open() {} }\nclass Box<T> {\n  close(_: T) {}\n}
export class Crate extends Box<Item> {}";
    on_each(&["tsc", "typescript-language-server"], typescript, |project| {
        assert_defined(project, "a.ts", &[("Crate.close", 3)]);
        let reply = project.serve(&[]).call("lsp_goto_definition", json!({ "symbol": "Crate.open" }));
        assert_eq!(reply["ok"], false, "{reply}");
    });
}

#[test]
fn unresolved_name_that_stands_twice_and_the_column_before_a_name() {
    on_each(&["ty"], "//- a.py\ndef f(): ...\nx: Path = Path(f)\ny = 1 + f()", |project| {
        let mut client = project.serve(&[]);
        let reply = client.ok("lsp_code_actions", json!({ "symbol": "a.py:2:Path" }));
        assert!(reply["output"].as_str().unwrap().contains("pathlib"), "{reply}");
        for (line, character) in [(3, 7), (1, 3)] {
            let reply = client.ok("lsp_goto_definition", crate::support::at("a.py", line, character));
            assert_eq!(items(&reply, "locations")[0]["line"], 1, "{reply}");
        }
    });
}
