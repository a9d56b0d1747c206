//! Every mention of a name is accounted for, and a write that is called verified breaks nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::super::places::{Place, is_in_word};
use super::*;

const PYTHON: &str = r#"//- pyproject.toml
[project]
name = "shop"
version = "1"
scripts = { shop = "shop.cli:launch" }
//- README.md
Call launch, and ask a cart for its total.
//- shop/__init__.py
from .cart import Cart, price

__all__ = ["Cart", "price"]
//- shop/cart.py
def price(count: int, rate: int = 2) -> int:
    """The price of count things."""
    return count * rate


class Cart:
    count = 1

    def total(self) -> int:
        return price(self.count, rate=3)


class Gift(Cart):
    def total(self) -> int:
        total = super().total()  # The total is free.
        return total - total


class Bill:
    def total(self) -> int:
        return 2
//- shop/cli.py
import shop
from shop.cart import Bill, Gift


def launch(thing):
    count = shop.price(1) + Gift().total() + Bill().total()
    print(f"the total is {count}", getattr(thing, "count"))
    return thing.total()
"#;

const SCRIPTS: &str = r#"//- tsconfig.json
{ "compilerOptions": { "strict": true, "noEmit": true, "types": [] } }
//- README.md
A cart has a total.
//- cart.ts
export interface Priced { total(): number }
// The price of count things.
export function price(count: number, rate = 2) { return count * rate; }
export class Cart implements Priced {
  count = 1;
  total() { return price(this.count); }
}
export class Bill { total() { return "the total"; } }
//- index.ts
export * from "./cart";
export { price as cost } from "./cart";
//- main.ts
import { Bill, Cart, cost, price, type Priced } from "./index";
export function launch(priced: Priced, thing: any) {
  const { count } = new Cart();
  const table = { price, count };
  return `${table.price(count) + cost(1) + priced.total()} ${new Bill().total()} ${thing.count}`;
}
"#;

const GO: &str = r#"//- go.mod
module shop

go 1.21
//- cart/cart.go
package cart

// Priced has a Total.
type Priced interface{ Total() int }

type Cart struct{ Count int }

func price(count int) int { return count * 2 }

func (cart Cart) Total() int { return price(cart.Count) }

type Bill struct{ Total string }
//- main.go
package main

import "shop/cart"

func price(priced cart.Priced) int { return priced.Total() }

func main() {
	count := price(cart.Cart{Count: 1})
	println("the count", count, cart.Bill{}.Total)
}
"#;

const RUST: &str = r#"//- Cargo.toml
[package]
name = "shop"
version = "0.1.0"
edition = "2021"
//- src/lib.rs
pub mod cart;
use cart::{Bill, Cart, Priced};
macro_rules! twice { ($cart:expr) => { 2 * $cart.count }; }
pub fn launch(count: u8) -> u8 { twice!(Cart { count }) + Cart { count }.total() + Bill.sum() }
#[cfg(feature = "off")]
pub fn spare() -> u8 { cart::price(1) }
//- src/cart.rs
/// The price of count things.
pub fn price(count: u8) -> u8 { count * 2 }
pub trait Priced { fn total(&self) -> u8; }
pub struct Cart { pub count: u8 }
impl Priced for Cart { fn total(&self) -> u8 { price(self.count) } }
pub struct Bill;
impl Bill { pub fn sum(&self) -> u8 { "the total".len() as u8 } }
"#;

const C: &str = r#"//- cart.h
/* The price of count things. */
int price(int count);
struct Cart { int count; };
struct Bill { int total; };
int total(struct Cart cart);
#define TWICE(n) (2 * price(n))
//- cart.c
#include "cart.h"
static int rate = 2;
int price(int count) { return count * rate; }
int total(struct Cart cart) { return TWICE(cart.count); }
int owed(struct Bill bill) { return bill.total; }
//- main.c
#include "cart.h"
static int rate = 3;
int limit = 4;
static int spare(void) { return limit; }
int launch(void) { return spare(); }
int main(void) {
#ifdef OFF
  return price(1);
#endif
  return total((struct Cart){ .count = rate }) + sizeof "the total";
}
"#;

/// Each mention's kind, or `use`, by its place.
fn account(project: &Project, reply: &Value) -> BTreeMap<Place, String> {
    let all = items(reply, "locations").iter().chain(items(reply, "mentions"));
    all.map(|each| (Place::of(project, each), each["kind"].as_str().unwrap_or("use").to_owned())).collect()
}

fn word_at(project: &Project, place: &Place) -> String {
    let text = project.read(&place.path);
    let line = text.lines().nth(place.line - 1).unwrap();
    line.chars().skip(place.character).take_while(|letter| is_in_word(*letter)).collect()
}

/// The symbols that the files declare, in a seeded order.
fn declared(project: &Project, client: &mut Client, extension: &str) -> Vec<Place> {
    let mut places = BTreeSet::new();
    for path in project.snapshot().keys().filter(|path| path.extension().is_some_and(|own| own == extension))
    {
        let outline = client.ok("lsp_symbols", json!({ "filePath": path, "limit": 0 }));
        places.extend(items(&outline, "symbols").iter().map(|symbol| Place::of(project, symbol)));
    }
    let mut places: Vec<_> = places.into_iter().collect();
    places.retain(|place| !["", "main", "__all__", "impl"].contains(&word_at(project, place).as_str()));
    fastrand::Rng::with_seed(13).shuffle(&mut places);
    places
}

/// Runs a test on each sample, which it gets with the extension of its sources.
fn on_each_sample(test: impl Fn(&Project, &str)) {
    let samples = [
        ("ty", PYTHON, "py"),
        ("pyright", PYTHON, "py"),
        ("tsc", SCRIPTS, "ts"),
        ("gopls", GO, "go"),
        ("rust-analyzer", RUST, "rs"),
        ("clangd", C, "c"),
    ];
    for (server, fixture, extension) in samples {
        on_each(&[server], fixture, |project| {
            if extension == "c" {
                installed::write_compilation_database(project, "build", &["cart.c", "main.c"]);
            }
            test(project, extension);
        });
    }
}

#[test]
fn locations_and_mentions_together_hold_every_whole_word() {
    on_each_sample(|project, extension| {
        let mut client = project.serve(&[]);
        let places = declared(project, &mut client, extension);
        assert!(places.len() > 7);
        for place in places {
            let reply = client.ok("lsp_find_references", with(place.arguments(), json!({ "limit": 0 })));
            let (account, name) = (account(project, &reply), word_at(project, &place));
            assert_eq!(account[&place], "use", "{name}: {reply}");
            for mention in mentions(project, &name) {
                assert!(account.contains_key(&mention), "{name} at {mention:?} is missing from {reply}");
            }
            let has_doubts = account.values().any(|kind| kind == "unresolved");
            assert_eq!(reply["data"]["settled"], if has_doubts { "partial" } else { "confirmed" });
        }
    });
}

#[test]
fn after_verified_renames_a_cold_check_finds_nothing() {
    on_each_sample(|project, extension| {
        let mut client = project.serve(&[]);
        for round in 0..5 {
            let place = declared(project, &mut client, extension).swap_remove(round);
            let new = format!("{}{round}", word_at(project, &place));
            let arguments = with(place.arguments(), json!({ "newName": new, "unresolved": "change" }));
            let reply = client.ok("lsp_rename", arguments);
            assert_eq!(reply["data"]["verified"], true, "{reply}");
        }
        let gate = project.run(&["check"]);
        assert_eq!(gate.code, Some(0), "{gate:?}");
    });
}

#[test]
fn each_mention_gets_its_kind() {
    on_each(&["ty", "pyright"], PYTHON, |project| {
        let mut client = project.serve(&[]);
        let mut kinds = |symbol: &str| {
            let reply = client.ok("lsp_find_references", json!({ "symbol": symbol }));
            let lines = account(project, &reply)
                .into_iter()
                .map(|(at, kind)| format!("{}:{} {kind}", at.path, at.line));
            lines.collect::<Vec<_>>().join(", ").replace("shop/", "")
        };
        assert_eq!(
            kinds("Cart.total"),
            "README.md:1 text, cart.py:9 use, cart.py:14 use, cart.py:15 other, cart.py:15 use, cart.py:15 comment, \
             cart.py:16 other, cart.py:16 other, cart.py:20 other, cli.py:6 use, cli.py:6 other, cli.py:7 string, \
             cli.py:8 unresolved"
        );
        assert_eq!(kinds("launch"), "README.md:1 text, pyproject.toml:4 unresolved, cli.py:5 use");
    });
}

#[test]
fn one_more_call_settles_what_is_unresolved() {
    on_each(&["ty"], PYTHON, |project| {
        let (before, mut client) = (project.snapshot(), project.serve(&[]));
        let rename = |more| with(json!({ "symbol": "Cart.total", "newName": "amount" }), more);
        let message = client.fails("edit_refused", "lsp_rename", rename(json!({})));
        assert!(
            message.contains("cli.py:8: return thing.total()") && message.contains("`unresolved`"),
            "{message}"
        );
        client.fails("bad_request", "lsp_rename", rename(json!({ "unresolved": ["shop/cli.py:7"] })));

        let kept = client.ok("lsp_rename", rename(json!({ "unresolved": "keep", "dryRun": true })));
        let kinds: Vec<_> =
            items(&kept, "leftovers").iter().map(|each| each["kind"].as_str().unwrap()).collect();
        assert_eq!(kinds, ["unresolved", "string", "comment", "text"]);
        // The name before it on its line has grown by one letter.
        assert_eq!(Place::of(project, &items(&kept, "leftovers")[2]).character, 40);
        assert_eq!(project.snapshot(), before);

        client.ok("lsp_rename", rename(json!({ "unresolved": ["shop/cli.py:8"], "comments": true })));
        assert_eq!((mentions(project, "amount").len(), mentions(project, "total").len()), (7, 6));
    });
}

#[test]
fn what_a_dependency_or_the_language_calls_keeps_its_name() {
    let fixture = "//- a.py\nimport json\n\nclass A(json.JSONEncoder):\n    def default(self, o): ...\n    def __len__(self): ...";
    on_each(&["ty", "pyright"], fixture, |project| {
        let (before, mut client) = (project.snapshot(), project.serve(&[]));
        for symbol in ["A.default", "A.__len__"] {
            client.fails("edit_refused", "lsp_rename", json!({ "symbol": symbol, "newName": "other" }));
        }
        assert_eq!(project.snapshot(), before);
    });
}

#[test]
fn the_trial_reaches_files_that_do_not_spell_the_name() {
    let fixture = "//- tsconfig.json\n{}\n//- a.ts\nexport function load() {}\nexport class Cart { size = 1 }
//- b.ts\nexport function save() {}\nexport function measure(thing: { size: number }) {}
//- index.ts\nexport * from './a';\nexport * from './b';
//- main.ts\nimport { Cart, measure } from './index';\nmeasure(new Cart());";
    on_each(&["tsc"], fixture, |project| {
        let mut client = project.serve(&[]);
        for (symbol, new, broken) in [("load", "save", "index.ts:2"), ("Cart.size", "count", "main.ts:2")] {
            let message =
                client.fails("edit_refused", "lsp_rename", json!({ "symbol": symbol, "newName": new }));
            assert!(message.contains(broken), "{message}");
        }
    });
}

#[test]
fn a_use_that_is_captured_is_seen_beside_one_that_is_not() {
    let fixture = "//- a.py\ndef f($0total):\n    return total + sum(total * n for n in range(3))";
    on_each(&["ty", "pyright"], fixture, |project| {
        let arguments = with(project.cursor(), json!({ "newName": "n" }));
        assert!(project.serve(&[]).fails("edit_refused", "lsp_rename", arguments).contains("a.py:2"));
    });
}

#[test]
fn a_method_does_not_become_an_override() {
    let fixture = "//- a.py\nimport json\n\nclass A(json.JSONEncoder):\n    def $0greet(self, o): ...
//- b.py\nfrom a import A\n\nclass B(A):\n    def salute(self, o): ...";
    on_each(&["ty"], fixture, |project| {
        let mut client = project.serve(&[]);
        for (new, place) in [("salute", "b.py:4"), ("default", "a.py:4")] {
            let message =
                client.fails("edit_refused", "lsp_rename", with(project.cursor(), json!({ "newName": new })));
            assert!(message.contains(place), "{message}");
        }
    });
}

#[test]
fn a_script_and_its_declarations_are_renamed_together() {
    let fixture = "//- tsconfig.json\n{ \"compilerOptions\": { \"allowJs\": true, \"noEmit\": true } }
//- words.js\nexport function greet() {}\n//- words.d.ts\nexport function greet(): void;
//- main.js\nimport { greet } from './words.js';\n$0greet();";
    on_each(&["tsc"], fixture, |project| assert_renames_all(project, &mut project.serve(&[])));
}

#[test]
fn code_that_is_turned_off_can_be_the_starting_point() {
    let fixture = "//- words.h\nint greet(void);\n#define TWICE() (greet() + 1)
//- words.c\n#include \"words.h\"\nint greet(void) { return 0; }
//- main.c\n#include \"words.h\"\nint main(void) {\n#ifdef LOUD\n  return $0greet();\n#endif\n  return 0;\n}";
    on_each(&["clangd"], fixture, |project| {
        installed::write_compilation_database(project, "build", &["words.c", "main.c"]);
        let (mut client, rename) =
            (project.serve(&[]), with(project.cursor(), json!({ "newName": "salute" })));
        assert!(client.fails("edit_refused", "lsp_rename", rename.clone()).contains("words.h:2"));
        client.ok("lsp_rename", with(rename, json!({ "unresolved": "change" })));
        assert_eq!(mentions(project, "greet"), []);
    });
}

#[test]
fn a_trait_s_method_and_its_implementations_are_one_symbol() {
    let fixture = "//- Cargo.toml\n[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"
//- src/lib.rs\npub trait Host { fn greet(&self) {} }\npub struct Inn;\nimpl Host for Inn { fn $0greet(&self) {} }
pub fn welcome(host: &impl Host) { host.greet() }
impl Inn { pub fn new() -> Inn { Inn } }\n#[cfg(any())]\nfn off() -> String { String::new() }";
    on_each(&["rust-analyzer"], fixture, |project| {
        let mut client = project.serve(&[]);
        assert_finds_all(project, &mut client);
        let reply =
            client.ok("lsp_rename", json!({ "symbol": "Inn::new", "newName": "open", "dryRun": true }));
        assert_eq!(
            (&reply["data"]["verified"], items(&reply, "leftovers").len()),
            (&json!(true), 0),
            "{reply}"
        );
    });
}

#[test]
fn a_caller_that_the_server_misses_is_listed() {
    let fixture = "//- package.json\n{}\n//- words.js\nexports.greet = function () {};
//- main.js\nvar greet = require('./words').greet;\nfunction welcome() { greet(); }";
    on_each(&["typescript-language-server"], fixture, |project| {
        let reply = project.serve(&[]).ok("lsp_calls", json!({ "symbol": "words.js:greet" }));
        assert_eq!(items(&reply, "calls")[0]["name"], "welcome", "{reply}");
    });
}

#[test]
fn a_package_that_comes_and_goes_is_seen() {
    on_each(&["ty", "pyright"], "//- pyproject.toml\n//- main.py\nimport words.polite", |project| {
        let mut client = project.serve(&[]);
        assert_error(&mut client, "main.py", "words");
        project.write("words/polite.py", "");
        assert_eq!(errors(&mut client, "main.py"), "");
        fs::remove_dir_all(project.root.join("words")).unwrap();
        assert_error(&mut client, "main.py", "words");
    });
}

/// The lines of the unresolved mentions, in order.
fn doubts(project: &Project, client: &mut Client, symbol: &str) -> Vec<String> {
    let account = account(project, &client.ok("lsp_find_references", json!({ "symbol": symbol })));
    let unresolved = account.into_iter().filter(|(_, kind)| kind == "unresolved");
    unresolved.map(|(at, _)| format!("{}:{}", at.path, at.line)).collect()
}

#[test]
fn keys_that_no_checker_ties_to_a_member_are_unresolved() {
    let fixture = "//- tsconfig.json\n{}
//- a.ts\nexport interface Options { retries?: number; id: number }\nexport function run(options: Options) {}
//- b.ts\nimport { run } from './a';\nconst options = { id: 1, retries: 3 };\nrun(options);
interface Other { retries: number }\ndeclare const vi: any;\nvi.mock('./a', () => ({ run: 1 }));
//- c.ts\nexport const unrelated = { retries: 1 };\n//- d.ts\nimport { run } from '@app/x';";
    on_each(&["tsc"], fixture, |project| {
        let mut client = project.serve(&[]);
        assert_eq!(doubts(project, &mut client, "Options.retries"), ["b.ts:2"]);
        assert_eq!(doubts(project, &mut client, "a.ts:run"), ["b.ts:6", "d.ts:1"]);
    });
}

#[test]
fn a_shorthand_that_is_declared_a_use_keeps_its_variable() {
    let fixture = "//- tsconfig.json\n{}\n//- a.ts\nexport class Cart { $0count = 1 }
export function size(thing: any) { const { count } = thing; return count; }";
    on_each(&["tsc"], fixture, |project| {
        let arguments = with(project.cursor(), json!({ "newName": "amount", "unresolved": "change" }));
        project.serve(&[]).ok("lsp_rename", arguments);
        assert!(project.read("a.ts").contains("const { amount: count } = thing; return count;"));
    });
}

#[test]
fn overrides_are_found_through_an_alias_and_take_their_parameters_along() {
    let fixture = "//- a.py\nclass Shape:\n    def area(self, $0scale): return scale\n\nAlias = Shape
class Square(Alias):\n    def area(self, scale): return 2 * scale\n\ndef make(): return Shape
class Odd(make()):\n    def area(self): ...";
    on_each(&["ty", "pyright"], fixture, |project| {
        let mut client = project.serve(&[]);
        let reply = client.ok("lsp_find_references", json!({ "symbol": "Shape.area" }));
        let kinds: Vec<_> = account(project, &reply).into_values().collect();
        assert!(kinds[..2] == ["use", "use"] && kinds[2] != "other", "{reply}");
        rename(project, &mut client, "factor");
        assert_eq!(mentions(project, "factor").len(), 4);
    });
}

#[test]
fn a_member_does_not_take_the_name_of_an_inherited_one() {
    let fixture =
        "//- tsconfig.json\n{}\n//- a.ts\nexport class Failure extends Error { $0detail = ''; toJSON() {} }";
    on_each(&["tsc"], fixture, |project| {
        let mut client = project.serve(&[]);
        client.fails("edit_refused", "lsp_rename", with(project.cursor(), json!({ "newName": "message" })));
        client.fails("edit_refused", "lsp_rename", json!({ "symbol": "toJSON", "newName": "serialize" }));
    });
}

#[test]
fn a_name_in_code_that_is_turned_off_is_not_captured() {
    let fixture =
        "//- a.c\nint $0cap;\nint main(void) {\n#ifdef OFF\n  int size = 2;\n  return size + cap;\n#endif\n}";
    on_each(&["clangd"], fixture, |project| {
        installed::write_compilation_database(project, "build", &["a.c"]);
        let arguments = with(project.cursor(), json!({ "newName": "size", "unresolved": "change" }));
        assert!(project.serve(&[]).fails("edit_refused", "lsp_rename", arguments).contains("a.c:4"));
    });
}

#[test]
fn a_mangled_name_changes_with_its_member_and_its_class() {
    let fixture =
        "//- a.py\nclass Cart:\n    def __sum(self): return 1\n    def total(self): return self.__sum()
//- b.py\nimport a\n\ndef peek(thing): return thing._Cart__sum()";
    on_each(&["ty"], fixture, |project| {
        let mut client = project.serve(&[]);
        assert_eq!(doubts(project, &mut client, "Cart.__sum"), ["b.py:3"]);
        for (symbol, new) in [("Cart.__sum", "__add"), ("Cart", "Basket")] {
            let rename = json!({ "symbol": symbol, "newName": new });
            client.fails("edit_refused", "lsp_rename", rename.clone());
            client.ok("lsp_rename", with(rename, json!({ "unresolved": "change" })));
        }
        assert!(project.read("b.py").contains("thing._Basket__add()"));
    });
}

#[test]
fn an_example_in_a_document_is_a_doubt_if_the_project_runs_it() {
    let fixture = "//- a.py\ndef price(): ...\n//- guide.rst\nAsk for the price::\n\n    >>> price()";
    on_each(&["ty"], fixture, |project| {
        let mut client = project.serve(&[]);
        assert_eq!(doubts(project, &mut client, "price"), [""; 0]);
        project.write("pytest.ini", "[pytest]\naddopts = --doctest-glob=*.rst\n");
        assert_eq!(doubts(project, &mut client, "price"), ["guide.rst:3"]);
    });
}

#[test]
fn a_field_is_renamed_in_a_shorthand() {
    on_each(&["rust-analyzer"], RUST, |project| {
        let arguments = json!({ "symbol": "Cart.count", "newName": "size", "unresolved": "change" });
        assert_eq!(project.serve(&[]).ok("lsp_rename", arguments)["data"]["verified"], true);
        assert!(project.read("src/lib.rs").contains("Cart { size: count }.total()"));
    });
}

#[test]
fn the_prefix_of_a_string_is_no_name() {
    let fixture = "//- a.py\ndef long(): ...\n//- b.py\nfrom a import long as f\nf()\nprint(f'{1}')";
    on_each(&["ty"], fixture, |project| {
        project
            .serve(&[])
            .ok("lsp_change_signature", json!({ "symbol": "a.py:long", "add": "x", "value": "0" }));
        assert!(project.read("b.py").contains("f(0)\nprint(f'{1}')"));
    });
}
