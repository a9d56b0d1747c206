//! One project, written in each language.
//!
//! A hub defines `Greet` and `Shout`. Parts call the hub and each other, and some have a folder of their
//! own. One more file, the user, never changes, and calls a function of each library on a line of its own.

use serde_json::{Value, json};

use crate::support::Project;

/// How the project reaches a library.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Outside,
    FileLink,
    FolderLink,
    Npm,
    Pip,
}

pub struct Library {
    pub function: &'static str,
    /// As the project knows it. `{packages}` is the virtualenv's `site-packages`.
    pub path: &'static str,
    pub route: Route,
}

pub struct Language {
    /// The files that never change, the user among them.
    pub fixture: &'static str,
    pub user_path: &'static str,
    pub libraries: &'static [Library],
    /// What a file of the package `{package}` begins with.
    pub preamble: &'static str,
    /// Defines `{name}`. At `{extra}` it may gain something that draws a diagnostic on each call.
    pub function: &'static str,
    pub extra: &'static str,
    pub hub_path: &'static str,
    /// Stands in the hub in place of `Greet` while that is broken.
    pub breakage: &'static str,
    pub part_path: &'static str,
    /// `{n}` and `{peer}` are numbers of parts, and `{calls}` is a sum.
    pub part: &'static str,
    pub nested_path: &'static str,
    pub nested: &'static str,
    /// Lists the parts that exist, by number and path, where the language needs that.
    pub enlist: fn(&Project, &[(usize, String)]),
}

const fn library(function: &'static str, path: &'static str, route: Route) -> Library {
    Library { function, path, route }
}

pub const TYPESCRIPT: Language = Language {
    fixture: r#"//- tsconfig.json
{ "compilerOptions": { "paths": { "@aliased/*": ["../aliased/*"], "@top/*": ["../*"] } } }
//- ../aliased/door.ts
export * from "../yonder/beyond";
//- ../outside/barrel.ts
export * from "./deep/behind";
//- user.ts
import { Far } from "../outside/far";
import { Above } from "../above";
import { Behind } from "../outside/barrel";
import { Aliased } from "@aliased/module";
import { Beyond } from "@aliased/door";
import { Sought } from "@top/attic/sought";
import { Linked } from "./linked";
import { Shelved } from "./shelf/shelved";
import { Installed } from "installed";
Far(1);
Above(1);
Behind(1);
Aliased(1);
Beyond(1);
Sought(1);
Linked(1);
Shelved(1);
Installed(1);"#,
    user_path: "user.ts",
    libraries: &[
        library("Far", "../outside/far.ts", Route::Outside),
        library("Above", "../above.ts", Route::Outside),
        library("Behind", "../outside/deep/behind.ts", Route::Outside),
        library("Aliased", "../aliased/module.ts", Route::Outside),
        library("Beyond", "../yonder/beyond.ts", Route::Outside),
        library("Sought", "../attic/sought.ts", Route::Outside),
        library("Linked", "linked.ts", Route::FileLink),
        library("Shelved", "shelf/shelved.ts", Route::FolderLink),
        library("Installed", "node_modules/installed/index.ts", Route::Npm),
    ],
    preamble: "",
    function: "export function {name}(n: number{extra}) { return n; }\n",
    extra: ", m: number",
    hub_path: "hub.ts",
    breakage: "",
    part_path: "part{n}.ts",
    part: "import { Greet, Shout } from \"./hub\";\nimport { task{peer} } from \"./part{peer}\";\n\
           export function task{n}(): number { return task{peer}(){calls}; }\n",
    nested_path: "pack{n}/part{n}.ts",
    nested: "import { Greet, Shout } from \"../hub\";\n\
             export function task{n}(): number { return 0{calls}; }\n",
    enlist: |_, _| {},
};

pub const PYTHON: Language = Language {
    fixture: r#"//- pyproject.toml
[tool.pyright]
extraPaths = ["../outside"]
[tool.ty.environment]
extra-paths = ["../outside"]
//- user.py
from far import Far
from linked import Linked
from shelf.shelved import Shelved
from installed import Installed
Far(1)
Linked(1)
Shelved(1)
Installed(1)"#,
    user_path: "user.py",
    libraries: &[
        library("Far", "../outside/far.py", Route::Outside),
        library("Linked", "linked.py", Route::FileLink),
        library("Shelved", "shelf/shelved.py", Route::FolderLink),
        library("Installed", "{packages}/installed/__init__.py", Route::Pip),
    ],
    function: "def {name}(n: int{extra}) -> int: return n\n",
    extra: ", m: int",
    hub_path: "hub.py",
    part_path: "part{n}.py",
    part: "from hub import Greet, Shout\nfrom part{peer} import task{peer}\n\
           def task{n}() -> int: return task{peer}(){calls}\n",
    nested_path: "pack{n}/part{n}.py",
    nested: "from hub import Greet, Shout\ndef task{n}() -> int: return 0{calls}\n",
    ..TYPESCRIPT
};

pub const GO: Language = Language {
    fixture: r#"//- go.mod
module app

go 1.21

require far v0.0.0

replace far => ../outside
//- ../outside/go.mod
module far

go 1.21
//- user/user.go
package user
import ("app/linked"; shelved "app/shelf"; "far")
var _ = far.Far(1)
var _ = linked.Linked(1)
var _ = shelved.Shelved(1)"#,
    user_path: "user/user.go",
    libraries: &[
        library("Far", "../outside/far.go", Route::Outside),
        library("Linked", "linked/linked.go", Route::FileLink),
        library("Shelved", "shelf/shelved.go", Route::FolderLink),
    ],
    preamble: "package {package}\n",
    function: "func {name}(n int{extra}) int { return n }\n",
    extra: ", m int",
    hub_path: "hub.go",
    part_path: "part{n}.go",
    part: "package app\nfunc task{n}() int { return task{peer}(){calls} }\n",
    nested_path: "pack{n}/part{n}.go",
    nested: "package pack{n}\nimport . \"app\"\nfunc task{n}() int { return 0{calls} }\n",
    ..TYPESCRIPT
};

pub const C: Language = Language {
    fixture: r#"//- ../outside/barrel.h
#include "deep/behind.h"
#include "../yonder/beyond.h"
//- user.c
#include <far.h>
#include <barrel.h>
#include <attic/sought.h>
#include "../above.h"
#include "linked.h"
#include "shelf/shelved.h"
int use(void) {
  return Far(1)
    + Behind(1)
    + Beyond(1)
    + Sought(1)
    + Above(1)
    + Linked(1)
    + Shelved(1);
}"#,
    user_path: "user.c",
    libraries: &[
        library("Far", "../outside/far.h", Route::Outside),
        library("Behind", "../outside/deep/behind.h", Route::Outside),
        library("Beyond", "../yonder/beyond.h", Route::Outside),
        library("Sought", "../attic/sought.h", Route::Outside),
        library("Above", "../above.h", Route::Outside),
        library("Linked", "linked.h", Route::FileLink),
        library("Shelved", "shelf/shelved.h", Route::FolderLink),
    ],
    preamble: "",
    function: "int {name}(int n{extra});\n",
    // With a wrong number of arguments there would be no call to find.
    extra: ") __attribute__((deprecated)",
    hub_path: "hub.h",
    breakage: "#error broken\n",
    part_path: "part{n}.c",
    // No part declares another's function: clangd would list whichever declaration it indexed last.
    part: "#include \"hub.h\"\nint task{n}(void) { return {peer}{calls}; }\n",
    nested_path: "pack{n}/part{n}.c",
    nested: "#include \"../hub.h\"\nint task{n}(void) { return 0{calls}; }\n",
    enlist: |project, parts| {
        // Like a real one, the database is made once and falls behind.
        if project.root.join("compile_commands.json").exists() {
            return;
        }
        let entry = |file: &str| {
            let arguments = ["cc", "-I../outside", "-I..", "-Werror=deprecated-declarations", "-c", file];
            json!({ "directory": project.root, "file": file, "arguments": arguments })
        };
        let files = parts.iter().map(|(_, path)| path.as_str()).chain(["user.c"]);
        project.write("compile_commands.json", files.map(entry).collect::<Value>().to_string());
    },
};

pub const RUST: Language = Language {
    fixture: r#"//- Cargo.toml
[package]
name = "app"
version = "0.1.0"
edition = "2021"
[dependencies]
far = { path = "../outside" }
[lints.rust]
non_snake_case = "allow"
//- ../outside/Cargo.toml
[package]
name = "far"
version = "0.1.0"
edition = "2021"
[lints.rust]
non_snake_case = "allow"
//- src/user.rs
pub fn all() {
    far::Far(1);
    crate::linked::Linked(1);
    crate::shelf::Shelved(1);
}"#,
    user_path: "src/user.rs",
    libraries: &[
        library("Far", "../outside/src/lib.rs", Route::Outside),
        library("Linked", "src/linked.rs", Route::FileLink),
        library("Shelved", "src/shelf/mod.rs", Route::FolderLink),
    ],
    function: "pub fn {name}(n: u8{extra}) -> u8 { n }\n",
    extra: ", _m: u8",
    hub_path: "src/hub.rs",
    part_path: "src/part{n}.rs",
    part: "use crate::hub::*;\npub fn task{n}() -> u8 { crate::part{peer}::task{peer}(){calls} }\n",
    nested_path: "src/part{n}/mod.rs",
    nested: "use crate::hub::*;\npub fn task{n}() -> u8 { 0{calls} }\n",
    enlist: |project, parts| {
        let modules: String = parts.iter().map(|(number, _)| format!("pub mod part{number};\n")).collect();
        let text = format!("pub mod hub;\npub mod user;\npub mod linked;\npub mod shelf;\n{modules}");
        if std::fs::read_to_string(project.root.join("src/lib.rs")).ok().as_ref() != Some(&text) {
            project.write("src/lib.rs", text);
        }
    },
    ..TYPESCRIPT
};
