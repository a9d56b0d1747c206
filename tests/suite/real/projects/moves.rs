//! Moves in each language. Its own compiler or interpreter judges the result.

use super::*;

#[track_caller]
fn move_with(client: &mut Client, from: &str, to: &str, more: Value) -> Value {
    let reply = client.ok("lsp_move_file", with(json!({ "filePath": from, "newPath": to }), more));
    assert_eq!(reply["data"]["verified"], true, "{reply}");
    reply
}

#[track_caller]
fn move_to(client: &mut Client, from: &str, to: &str) -> Value {
    move_with(client, from, to, json!({}))
}

/// The refusal's message. No byte has changed.
#[track_caller]
fn refusal(project: &Project, client: &mut Client, from: &str, to: &str) -> String {
    let before = project.snapshot();
    let message = client.fails("edit_refused", "lsp_move_file", json!({ "filePath": from, "newPath": to }));
    assert_eq!(project.snapshot(), before);
    message
}

/// The command succeeds. Its program is among the servers' or the machine's.
#[track_caller]
fn judge(project: &Project, command: &str) {
    let mut shell = project.command("sh");
    let own = project.env["PATH"].to_str().unwrap();
    let java = installed::folder_of("jdtls").join("conda/lib/jvm/bin");
    shell.env("PATH", format!("{own}:{}:{}", java.display(), std::env::var("PATH").unwrap()));
    let done = shell.env("PYTHONDONTWRITEBYTECODE", "1").args(["-c", command]).output().unwrap();
    let said = [done.stdout, done.stderr].concat();
    assert!(done.status.success(), "{command}: {}", String::from_utf8_lossy(&said));
}

#[track_caller]
fn assert_holds(project: &Project, path: &str, parts: &[&str]) {
    let text = project.read(path);
    for part in parts {
        assert!(text.contains(part), "no {part:?} in {path}:\n{text}");
    }
}

/// Each as `path kind`.
fn leftovers(project: &Project, reply: &Value) -> Vec<String> {
    let describe = |each: &Value| {
        let path = Path::new(each["path"].as_str().unwrap()).strip_prefix(&project.root).unwrap();
        format!("{} {}", path.display(), each["kind"].as_str().unwrap())
    };
    items(reply, "leftovers").iter().map(describe).collect()
}

const WEB: &str = r#"
//- package.json
{ "name": "mailer", "main": "./src/mailer.ts" }
//- tsconfig.json
{ "compilerOptions": { "noEmit": true, "module": "esnext", "moduleResolution": "bundler",
  "paths": { "@/*": ["./src/*"] } } }
//- src/assets.d.ts
declare module "*.css";
//- src/my style.css
b { background: url(./star.svg) }
//- src/star.svg
<svg/>
//- src/mailer.ts
import "./my style.css";
export const icon = new URL("star.svg", import.meta.url);
//- src/mailer.test.ts
import { icon } from "./mailer.js";
declare const vi: { mock(path: string): void };
vi.mock("./mailer");
vi.mock("@/mailer");
console.log(icon, "mailer"); // See src/mailer.ts.
//- src/Card.vue
<script setup>
import { icon } from "@/mailer";
</script>
<template><img src="./star.svg"></template>
//- README.md
[The mailer](src/mailer.ts#L1) is in `src/mailer.ts`.
"#;

#[test]
fn paths_to_a_script_and_from_it_follow() {
    on_each(&["tsc", "typescript-language-server"], WEB, |project| {
        let mut client = project.serve(&[]);
        let reply =
            client.ok("lsp_move_file", json!({ "filePath": "src/mailer.ts", "newPath": "src/io/post.ts" }));
        assert_holds(project, "src/io/post.ts", &["\"../my style.css\"", "URL(\"../star.svg\""]);
        let mocks = ["\"./io/post.js\"", "mock(\"./io/post\")", "mock(\"@/io/post\")", "icon, \"mailer\""];
        assert_holds(project, "src/mailer.test.ts", &mocks);
        assert_holds(project, "src/Card.vue", &["\"@/io/post\""]);
        assert_holds(project, "package.json", &["\"name\": \"mailer\"", "\"./src/io/post.ts\""]);
        assert_holds(project, "README.md", &["(src/io/post.ts#L1)"]);
        assert_eq!(leftovers(project, &reply), ["src/mailer.test.ts comment", "README.md text"]);
        assert_eq!(errors(&mut client, "src/mailer.test.ts"), "");
    });
}

#[test]
fn components_and_assets_move_without_a_server() {
    on_each(&["tsc"], WEB, |project| {
        project.write("src/main.js", "import Card from './Card.vue';\n");
        let mut client = project.serve(&[]);
        for (from, to) in [("src/star.svg", "art/sun.svg"), ("src/Card.vue", "src/parts/Tile.vue")] {
            client.ok("lsp_move_file", json!({ "filePath": from, "newPath": to }));
        }
        assert_holds(project, "src/my style.css", &["url(../art/sun.svg)"]);
        assert_holds(project, "src/mailer.ts", &["URL(\"../art/sun.svg\""]);
        assert_holds(project, "src/parts/Tile.vue", &["src=\"../../art/sun.svg\"", "\"@/mailer\""]);
        assert_holds(project, "src/main.js", &["'./parts/Tile.vue'"]);
    });
}

#[test]
fn a_mock_by_the_name_of_a_package_follows() {
    let files = r#"
//- plain/package.json
{ "name": "@shop/plain" }
//- plain/lib/tax.js
//- mapped/package.json
{ "name": "@shop/mapped", "exports": { "./*": { "import": "./src/*.js" } } }
//- mapped/src/fee.js
//- app/a.test.js
vi.mock("@shop/plain/lib/tax");
vi.mock("@shop/mapped/fee");
"#;
    on_each(&["tsc"], files, |project| {
        let mut client = project.serve(&[]);
        move_to(&mut client, "plain/lib/tax.js", "plain/lib/rules/levy.js");
        move_to(&mut client, "mapped/src/fee.js", "mapped/src/post/cost.js");
        assert_holds(
            project,
            "app/a.test.js",
            &["\"@shop/plain/lib/rules/levy\"", "\"@shop/mapped/post/cost\""],
        );
    });
}

const SHOP: &str = r#"
//- pyproject.toml
[project]
name = "shop"
version = "1"
scripts = { tax = "shop.tax:main" }
//- shop/__init__.py
from .tax import RATE
//- shop/money.py
CENT = 1
//- shop/rates.txt
2
//- shop/tax.py
from pathlib import Path
from . import money
from .money import CENT

RATE = int((Path(__file__).parent / "rates.txt").read_text()) * CENT * money.CENT

def main(): ...
//- shop/cart.py
from . import (
    money,  # Cents.
    tax,  # noqa
)

def total():
    return tax.RATE * money.CENT
//- other.py
import shop

assert shop.tax.RATE == 2
//- main.py
import other
import shop.tax
import shop.tax as t
from unittest import mock
from shop import cart, tax

with mock.patch("shop.tax.RATE", 5):
    assert cart.total() == shop.tax.RATE == t.RATE == 5
assert tax is t and shop.RATE == 2  # shop.tax has it
"#;

#[test]
fn a_python_module_moves_on_any_server() {
    on_each(&["pyright", "ty", "pylsp"], SHOP, |project| {
        let reply = move_to(&mut project.serve(&[]), "shop/tax.py", "shop/rules/levy.py");
        judge(project, "python3 main.py && test -f shop/rules/__init__.py");
        assert_holds(
            project,
            "shop/cart.py",
            &["from .rules import levy  # noqa\n", "(\n    money,  # Cents.\n)", "return levy.RATE"],
        );
        assert_holds(project, "main.py", &["from shop.rules import levy as tax\n"]);
        assert_holds(project, "pyproject.toml", &["tax = \"shop.rules.levy:main\""]);
        assert_eq!(leftovers(project, &reply), ["main.py comment"]);
    });
}

#[test]
fn a_python_package_moves_and_a_module_leaves_it() {
    on_each(&["ty"], SHOP, |project| {
        let mut client = project.serve(&[]);
        move_to(&mut client, "shop", "store");
        judge(project, "python3 main.py");
        assert_holds(project, "pyproject.toml", &["name = \"shop\"", "\"store.tax:main\""]);
        move_to(&mut client, "store/money.py", "coins.py");
        judge(project, "python3 main.py");
        assert_holds(project, "store/tax.py", &["import coins\nfrom coins import CENT\n"]);
    });
}

#[test]
fn a_python_module_that_leaves_its_package_keeps_comments_and_is_missed_by_no_importer() {
    let fixture = "//- app/__init__.py\n//- app/run.py\n//- main.py\nimport importlib\n\
        from app import (\n    # Why.\n    run,  # noqa\n)\nassert importlib.import_module('.run', 'app') is run\n";
    on_each(&["ty"], fixture, |project| {
        let mut client = project.serve(&[]);
        assert!(refusal(project, &mut client, "app/run.py", "start.py").contains("main.py:6"));
        move_with(&mut client, "app/run.py", "start.py", json!({ "unresolved": "change" }));
        assert_holds(project, "main.py", &["# Why.\nimport start as run  # noqa\n"]);
        judge(project, "python3 main.py");
    });
}

#[test]
fn what_a_package_binds_in_place_of_its_module_stays() {
    let fixture = "//- app/__init__.py\nfrom .run import run\n//- app/run.py\ndef run(): ...\n\
        //- main.py\nimport app\nfrom app import run\nrun()\napp.run()";
    on_each(&["ty"], fixture, |project| {
        let before = project.read("main.py");
        move_to(&mut project.serve(&[]), "app/run.py", "app/start.py");
        judge(project, "python3 main.py");
        assert_eq!(project.read("main.py"), before);
    });
}

#[test]
fn a_path_that_cannot_be_told_stops_the_move_until_it_is_settled() {
    let fixture = "//- data/rates.csv\n2\n//- app/load.py\nimport os\n\n\
        A = os.path.join('data', 'rates.csv')\nB = 'rates.csv'\nC = 'data/rates.csv'";
    on_each(&["ty"], fixture, |project| {
        let mut client = project.serve(&[]);
        let message = refusal(project, &mut client, "data/rates.csv", "data/old/tax.csv");
        assert!(message.contains("load.py:3") && message.contains("load.py:4"), "{message}");
        assert!(!message.contains("load.py:5"), "{message}");
        let chosen = json!({ "unresolved": ["app/load.py:3"] });
        let reply = move_with(&mut client, "data/rates.csv", "data/old/tax.csv", chosen);
        assert_holds(project, "app/load.py", &["'data', 'old/tax.csv'", "'rates.csv'", "'data/old/tax.csv'"]);
        assert_eq!(leftovers(project, &reply), ["app/load.py unresolved"]);
    });
}

#[test]
fn each_language_of_a_folder_follows() {
    let fixture = "//- tsconfig.json\n{}\n//- shared/a.ts\nexport const a = 1;\n//- shared/b.py\nb = 1\n\
        //- main.ts\nimport { a } from \"./shared/a\";\n//- main.py\nfrom shared.b import b";
    let Some(project) = installed::project(&["tsc", "ty"], fixture) else { return };
    move_to(&mut project.serve(&[]), "shared", "common");
    judge(&project, "python3 main.py && tsc --noEmit");
}

const GO_SHOP: &str = r#"
//- go.mod
module shop

go 1.21
//- Makefile
FLAGS = -X shop/cart.Version=1
//- cart/cart.go
package cart

var Version = ""

type Cart struct {
	Rate  int
	Rules Rules
}

func Total() int { return Cart{Rate: Rate()}.Rate }
//- cart/tax.go
package cart

type Rules struct{}

func Rate() int { return 2 }
//- cart/cart_test.go
package cart_test

import "shop/cart"

var _ = cart.Rate()
//- main.go
package main

import (
	"fmt"
	"shop/cart"
	"strings"
)

func main() { fmt.Println(strings.ToLower(""), cart.Total(), cart.Rate()) }
"#;

const GO_JUDGE: &str = "go vet ./... && test -z \"$(gofmt -l .)\"";

#[test]
fn a_go_package_takes_its_new_folders_name() {
    on_each(&["gopls"], GO_SHOP, |project| {
        move_to(&mut project.serve(&[]), "cart", "internal/basket");
        judge(project, GO_JUDGE);
        assert_holds(project, "main.go", &["basket.Total()"]);
        assert_holds(project, "Makefile", &["shop/internal/basket.Version"]);
    });
}

#[test]
fn a_go_file_takes_its_declarations_to_another_package_and_back() {
    on_each(&["gopls"], GO_SHOP, |project| {
        let (mut client, before) = (project.serve(&[]), project.snapshot());
        move_to(&mut client, "cart/tax.go", "tax/tax.go");
        judge(project, GO_JUDGE);
        assert_holds(project, "cart/cart.go", &["Rules tax.Rules", "Cart{Rate: tax.Rate()}"]);
        move_to(&mut client, "tax/tax.go", "cart/tax.go");
        assert_eq!(project.snapshot(), before);
    });
}

#[test]
fn a_go_file_that_needs_its_packages_private_names_stays() {
    on_each(&["gopls"], GO_SHOP, |project| {
        project.write("cart/fee.go", "package cart\n\nconst fee = 1\n");
        project.write("cart/post.go", "package cart\n\nconst Post = fee\n");
        let message = refusal(project, &mut project.serve(&[]), "cart/post.go", "post/post.go");
        assert!(message.contains("fee"), "{message}");
    });
}

const CRATE: &str = r#"
//- Cargo.toml
[package]
name = "my-shop"
version = "0.1.0"
edition = "2021"
//- src/lib.rs
pub mod cart;
pub mod rules;

pub use crate::cart::{tax::rate, total};
//- src/rules.rs
//! Rules.

pub const LIMIT: u32 = 1;
//- src/cart/mod.rs
/// What is owed.
#[allow(unused)]
pub mod tax;

pub(crate) const BASE: u32 = 1;

pub fn total() -> u32 {
    tax::rate() + self::tax::secret()
}
//- src/cart/tax.rs
mod table;

/// ```
/// use my_shop::cart::{tax, total};
/// assert_eq!(tax::rate() + 1, total());
/// ```
pub fn rate() -> u32 {
    super::BASE + table::ROW + include_str!("../note.txt").len() as u32
}

pub(super) fn secret() -> u32 {
    1
}

#[cfg(test)]
mod tests {
    const _: u32 = super::super::BASE + super::table::ROW;
}
//- src/cart/tax/table.rs
pub const ROW: u32 = super::super::BASE;
//- src/note.txt
x
//- tests/all.rs
use my_shop::cart;

#[test]
fn rate() {
    assert!(cart::tax::rate() > 0);
}
"#;

#[test]
fn a_rust_module_moves_under_another_parent() {
    on_each(&["rust-analyzer"], CRATE, |project| {
        let (mut client, before) = (project.serve(&[]), project.snapshot());
        move_with(&mut client, "src/cart/tax.rs", "src/rules/levy.rs", json!({ "dryRun": true }));
        assert_eq!(project.snapshot(), before);
        move_to(&mut client, "src/cart/tax.rs", "src/rules/levy.rs");
        assert_holds(
            project,
            "src/rules.rs",
            &["//! Rules.\n\n/// What is owed.\n#[allow(unused)]\npub mod levy;"],
        );
        judge(project, "cargo test -q");
        move_to(&mut client, "src/rules/levy.rs", "src/law/local/levy.rs");
        move_to(&mut client, "src/law/local/levy.rs", "src/law/local/duty.rs");
        judge(project, "cargo test -q");
    });
}

#[test]
fn groups_of_a_rust_use_stay_tidy_and_keep_their_comments() {
    let files = "//- src/lib.rs\npub mod a;\npub use a::{x::A, x::B};\npub use a::{x::C, Y};\n\
        pub use a::{\n    Z, // Stays.\n    x::D, // Goes.\n};\nuse a::{self as b, x::E};\n\
        //- src/a.rs\npub mod x; // Letters.\npub struct Y;\npub struct Z;\n\
        //- src/a/x.rs\npub struct A;\npub struct B;\npub struct C;\npub struct D;\npub struct E;\n";
    on_each(&["rust-analyzer"], &format!("{}{files}", super::refactoring::RUST), |project| {
        move_to(&mut project.serve(&[]), "src/a/x.rs", "src/x.rs");
        let expected = "pub mod a;\npub mod x; // Letters.\npub use crate::x::A;\npub use crate::x::B;\n\
            pub use a::Y;\npub use crate::x::C;\npub use a::{\n    Z, // Stays.\n};\n\
            pub use crate::x::D; // Goes.\nuse a as b;\nuse crate::x::E;\n";
        assert_eq!(project.read("src/lib.rs"), expected);
    });
}

#[test]
fn a_dry_run_is_refused_if_the_crate_would_not_compile() {
    on_each(&["rust-analyzer"], CRATE, |project| {
        project.write("src/cart/mod.rs", project.read("src/cart/mod.rs").replace("pub(crate) ", ""));
        let moved = json!({ "filePath": "src/cart/tax.rs", "newPath": "src/tax.rs", "dryRun": true });
        let message = project.serve(&[]).fails("edit_refused", "lsp_move_file", moved);
        assert!(message.contains("BASE"), "{message}");
    });
}

#[test]
fn a_header_moves_with_its_includes() {
    let fixture = "//- compile_flags.txt\n-Iinclude\n//- Makefile\nmain.o: src/main.c include/shop/tax.h\n\
        //- include/shop/money.h\ntypedef int Money;\n//- include/shop/tax.h\n#include \"money.h\"\nMoney rate(void);\n\
        //- src/main.c\n#include <shop/tax.h>\n#include \"../include/shop/tax.h\"\nint main(void) { return rate(); }";
    on_each(&["clangd"], fixture, |project| {
        move_to(&mut project.serve(&[]), "include/shop/tax.h", "include/rules/levy.h");
        judge(project, "cc -Iinclude -fsyntax-only src/main.c");
        assert_holds(project, "src/main.c", &["<rules/levy.h>"]);
        assert_holds(project, "Makefile", &["src/main.c include/rules/levy.h"]);
    });
}

#[test]
#[ignore = "needs `tests/install-servers --all`"]
fn a_java_class_and_a_package_move() {
    let fixture = "//- src/shop/cart/Item.java\npackage shop.cart;\npublic class Item { public Item() {} Cart cart; }\n\
        //- src/shop/cart/Cart.java\npackage shop.cart; public class Cart { Item item; }\n\
        //- src/shop/Main.java\npackage shop;\nimport shop.cart.*;\npublic class Main { Cart c; Item i = new shop.cart.Item(); }";
    on_each(&["jdtls"], fixture, |project| {
        project.configure(json!({ "jdtls": { "timeout": 120 } }));
        let mut client = project.serve(&["--timeout", "140"]);
        for (from, to) in
            [("src/shop/cart/Item.java", "src/shop/model/Article.java"), ("src/shop/cart", "src/shop/basket")]
        {
            client.ok("lsp_move_file", json!({ "filePath": from, "newPath": to }));
            judge(project, "javac -d build $(find src -name '*.java')");
        }
        assert_holds(project, "src/shop/Main.java", &["import shop.basket.*;", "import shop.model.Article;"]);
    });
}

#[test]
fn a_name_that_is_put_together_may_lead_to_the_file() {
    let scripts = "//- tsconfig.json\n{ \"compilerOptions\": { \"module\": \"esnext\" } }\n\
        //- src/load.ts\nexport const load = (name: string) => import(`./locales/${name}.js`);\n\
        //- src/locales/de.ts\nexport {};\n//- src/other.ts\nexport {};\n\
        //- Makefile\nall: $(wildcard data/*.csv)\n//- data/a.csv\n1\n";
    on_each(&["tsc"], scripts, |project| {
        let client = &mut project.serve(&[]);
        assert!(refusal(project, client, "src/locales/de.ts", "src/locales/at.ts").contains("load.ts:1"));
        assert!(refusal(project, client, "data/a.csv", "a.csv").contains("Makefile:1"));
        move_to(client, "data/a.csv", "data/b.csv");
        move_to(client, "src/other.ts", "src/deep/other.ts");
    });
    let python = "//- pyproject.toml\n//- shop/__init__.py\n//- shop/plugins/__init__.py\n\
        //- shop/plugins/pdf.py\n\
        //- shop/tax.py\nRATE = 1\n//- shop/cart.py\n\
        //- main.py\n\"\"\"\n>>> from shop.tax import RATE\n>>> from shop import cart\n\"\"\"\n\
        from importlib import import_module\ndef load(name):\n    \
        return import_module(f'shop.plugins.{name}')\n";
    on_each(&["ty"], python, |project| {
        let client = &mut project.serve(&[]);
        assert!(refusal(project, client, "shop/plugins/pdf.py", "shop/pdf.py").contains("main.py:7"));
        assert!(refusal(project, client, "shop/cart.py", "shop/basket.py").contains("main.py:3"));
        move_to(client, "shop/tax.py", "shop/levy.py");
        assert_holds(project, "main.py", &[">>> from shop.levy import RATE"]);
    });
}

#[test]
fn a_go_file_that_leaves_its_package_may_no_longer_start_up() {
    let files = "//- a.go\npackage app\n\nvar _ = Kept\n//- lost.go\npackage app\n\nfunc init() {}\n\
        //- run.go\npackage app\n\nvar _ = run()\n\nfunc run() int { return 1 }\n\
        //- kept.go\npackage app\n\nconst Kept = 1\n\nfunc init() {}\n";
    on_each(&["gopls"], &format!("{}{files}", super::refactoring::GO), |project| {
        let client = &mut project.serve(&[]);
        assert!(refusal(project, client, "lost.go", "lost/lost.go").contains("lost.go:3"));
        assert!(refusal(project, client, "run.go", "run/run.go").contains("run.go:3"));
        move_to(client, "kept.go", "kept/kept.go");
    });
}
