//! `lsp_change_signature` in each language that has it.

use super::refactoring::{GO, JAVA, PYTHON, RUST, TYPESCRIPT, scenario};
use super::*;

const TOOL: &str = "lsp_change_signature";

#[test]
fn typescript() {
    let files = r#"
//- lib.ts
export interface Store { get(key: string): number; }
export class Memory implements Store {
  constructor(readonly size: number) {}
  get(key: string) { return key.length; }
}
export class Big extends Memory {
  constructor() { super(9); }
}
export function pick(a: string): string;
export function pick(a: number): number;
export function pick(a: unknown) { return a; }
export const twice = (n: number) => n * 2;
//- main.ts
import { Memory, pick as choose, twice, type Store } from "./lib";
const store: Store = new Memory(1);
store.get(choose(choose("a, b")));
export const all = [twice(1), [1].map(twice)];
"#;
    scenario(TOOL, &["tsc", "typescript-language-server"], TYPESCRIPT, files, |it| {
        it.changes(
            json!({ "symbol": "Store.get", "add": "fresh: boolean = false", "value": "true" }),
            &[
                ("get(key: string):", "get(key: string, fresh?: boolean):"),
                ("get(key: string) {", "get(key: string, fresh: boolean = false) {"),
                ("b\")));", "b\")), true);"),
            ],
        );
        it.changes(
            json!({ "symbol": "lib.ts:pick", "add": "n: 0", "value": "0", "at": 1 }),
            &[("pick(a", "pick(n: 0, a"), ("choose(", "choose(0, ")],
        );
        it.changes(
            json!({ "symbol": "lib.ts:Memory", "add": "name: string", "value": "''" }),
            &[
                ("size: number)", "size: number, name: string)"),
                ("super(9)", "super(9, '')"),
                ("y(1)", "y(1, '')"),
            ],
        );
        let add = json!({ "symbol": "lib.ts:twice", "add": "by: string", "value": "''" });
        it.refuses(add.clone(), &["main.ts:4"]);
        it.refuses(with(add.clone(), json!({ "unresolved": "change" })), &["other than by a call"]);
        it.refuses(with(add, json!({ "unresolved": "keep" })), &["would add 1 error"]);
    });
}

#[test]
fn python() {
    let files = r#"
//- shop.py
rate = 2


class Base:
    def __init__(self, size: int):
        self.size = size

    def price(self, count: int, unused: int = 0) -> int:
        return count * rate


class Same(Base):
    @classmethod
    def small(cls):
        return cls(1)

    def convert(self, cls):
        return cls(8)


class Sale(Base):
    def __init__(self):
        super().__init__(5)

    def price(self, count: int, unused: int = 0) -> int:
        return Base.price(self, count, 7)
//- main.py
from shop import Base, Sale, Same as Other

print(Base(1).price(count=2, unused=3), Sale().price(len("x"), 4), Other(size=6))
"#;
    scenario(TOOL, &["pyright", "ty"], PYTHON, files, |it| {
        it.refuses(json!({ "symbol": "Base.price", "add": "rate: int = 1" }), &["shop.py:9"]);
        it.refuses(
            json!({ "symbol": "Base.price", "add": "tax: int = 1", "at": 2 }),
            &["another's argument"],
        );
        it.refuses(json!({ "symbol": "Base.price", "order": ["unused", "count"] }), &["effect", "main.py:3"]);
        it.changes(
            json!({ "symbol": "Base.price", "remove": "unused" }),
            &[(", unused: int = 0", ""), (", 7", ""), (", unused=3", ""), (", 4", "")],
        );
        it.changes(
            json!({ "symbol": "Base.__init__", "add": "name: str", "value": "''" }),
            &[
                ("size: int)", "size: int, name: str)"),
                ("(5)", "(5, '')"),
                ("(1)", "(1, '')"),
                ("=6", "=6, name=''"),
            ],
        );
        it.refuses(json!({ "symbol": "Base.__init__", "remove": "size" }), &["still used", "shop.py:6"]);
        let unknown = it.fails("bad_request", json!({ "symbol": "Base.price", "remove": "cost" }));
        assert!(unknown.contains("no parameter `cost`"), "{unknown}");
        it.fails("bad_request", json!({ "symbol": "Base.price", "add": "a, b" }));
        it.fails("bad_request", json!({ "symbol": "Base.price", "add": "a", "at": 3 }));
        it.fails("bad_request", json!({ "symbol": "shop.py:rate", "add": "a" }));
    });
}

#[test]
fn go() {
    let files = r#"
//- main.go
package main

type Store interface{ Get(int, int) int }

type Memory struct{}

func (m *Memory) Get(from, to int) int { return to - from }

func main() {
	var s Store = &Memory{}
	println(s.Get(1, 2), (*Memory).Get(nil, 3, 4))
}
"#;
    scenario(TOOL, &["gopls"], GO, files, |it| {
        it.changes(
            json!({ "symbol": "Memory.Get", "add": "fresh bool", "value": "true", "at": 2 }),
            &[
                ("(int, int)", "(int, bool, int)"),
                ("from, to", "from int, fresh bool, to"),
                ("1, 2", "1, true, 2"),
                ("3, 4", "3, true, 4"),
            ],
        );
    });
}

#[test]
fn rust() {
    let files = r#"
//- src/lib.rs
pub trait Shape {
    fn area(&self, scale: u8, by: fn(u8, u8) -> u8) -> u8;
}

pub struct Dot;

impl Shape for Dot {
    fn area(&self, factor: u8, by: fn(u8, u8) -> u8) -> u8 {
        by(factor, 1)
    }
}

pub fn total() -> u8 {
    assert_eq!(Dot.area(1, |a, b| a + b), 2);
    Shape::area(&Dot, 2, u8::max)
}
"#;
    scenario(TOOL, &["rust-analyzer"], RUST, files, |it| {
        it.changes(
            json!({ "symbol": "src/lib.rs:2:area", "order": "by,scale" }),
            &[
                ("scale: u8, by: fn(u8, u8) -> u8", "by: fn(u8, u8) -> u8, scale: u8"),
                ("factor: u8, by: fn(u8, u8) -> u8", "by: fn(u8, u8) -> u8, factor: u8"),
                ("1, |a, b| a + b", "|a, b| a + b, 1"),
                ("2, u8::max", "u8::max, 2"),
            ],
        );
    });
}

#[test]
fn c_and_cpp() {
    let files = r#"
//- count.h
int (count)(void);
//- count.c
#include "count.h"
int count(void) { return 1; }
int twice(void) { return 2 * count(); }
//- box.hpp
struct Box {
  Box(int side);
  int fit(int width);
  int fit(int width, int height);
};
//- box.cpp
#include "box.hpp"
Box::Box(int side) {}
int Box::fit(int width) { return fit(width, 1); }
int Box::fit(int width, int height) { return width * height; }
int use() {
  Box small(2);
  return small.fit(3) + Box(4).fit(5, 6);
}
"#;
    scenario(TOOL, &["clangd"], "", files, |it| {
        it.changes(
            json!({ "symbol": "count.c:count", "add": "int step", "value": "7" }),
            &[
                ("(count)(void)", "(count)(int step)"),
                ("count(void)", "count(int step)"),
                ("count()", "count(7)"),
            ],
        );
        it.changes(
            json!({ "symbol": "box.cpp:4:fit", "add": "bool turn = false" }),
            &[("height);", "height, bool turn = false);"), ("height) {", "height, bool turn) {")],
        );
        it.changes(
            json!({ "symbol": "box.hpp:2:Box", "add": "char mark", "value": "'x'", "at": 1 }),
            &[("(int side", "(char mark, int side"), ("(2)", "('x', 2)"), ("(4)", "('x', 4)")],
        );
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn java() {
    let files = r#"
//- src/app/Store.java
package app;

public interface Store {
    int get(String key, java.util.Map<String, Integer> unused);
}
//- src/app/Memory.java
package app;

public class Memory implements Store {
    Memory(int size) {}

    @Override
    public int get(String key, java.util.Map<String, Integer> unused) {
        Store store = new Memory(1);
        return store.get("a, b", null) + get(key, null);
    }
}
"#;
    scenario(TOOL, &["jdtls"], JAVA, files, |it| {
        it.changes(
            json!({ "symbol": "src/app/Memory.java:7:get", "remove": "unused" }),
            &[(", java.util.Map<String, Integer> unused", ""), (", null", "")],
        );
        it.changes(
            json!({ "symbol": "src/app/Memory.java:3:Memory", "add": "String name", "value": "null" }),
            &[("int size", "int size, String name"), ("(1)", "(1, null)")],
        );
    });
}

#[test]
fn a_class_that_is_handed_on_may_be_constructed_elsewhere() {
    let order = |symbol: &str| json!({ "symbol": symbol, "order": "y,x" });
    let python = "//- a.py\nclass P:\n    def __init__(self, x, y): ...\n\n\
        def make(kind, old: P) -> list[P]:\n    assert isinstance(old, (int, P))\n    return [kind(1, 2)]\n\n\
        make(P, P(3, 4))\n";
    scenario(TOOL, &["pyright"], PYTHON, python, |it| {
        it.refuses(order("P"), &["1 mention", "a.py:8", "handed on"]);
        it.changes(json!({ "symbol": "P", "add": "z=0" }), &[("x, y", "x, y, z=0")]);
    });
    let typescript = "//- a.ts\nexport class P { constructor(x: number, y: number) {} }\nclass Q extends P {}\n\
        type Pair = [P, { p: P }];\nexport const is = (a: P, b: Map<P, P>): P | boolean => a instanceof P;\n\
        const kinds = { q: Q };\nnew kinds.q(1, 2);\n";
    scenario(TOOL, &["tsc"], TYPESCRIPT, typescript, |it| it.refuses(order("P"), &["1 mention", "a.ts:5"]));
    let cpp = "//- a.cpp\ntemplate <class T, class... A> T *make_unique(A... a) { return new T(a...); }\n\
        struct P {\nP(int x, int y) {} };\nP *p = make_unique<P>(1, 2);\n\
        struct B {\nB(int x, int y) {} };\nstruct R : B { using B::B; };\nR r(3, 4);\n";
    scenario(TOOL, &["clangd"], "", cpp, |it| {
        it.refuses(order("a.cpp:6:B"), &["a.cpp:7"]);
        it.changes(order("a.cpp:3:P"), &[("P(int x, int y", "P(int y, int x"), ("1, 2", "2, 1")]);
    });
}

#[test]
fn arguments_that_are_gathered_keep_their_meaning() {
    let python = r#"
//- a.py
class Base:
    def run(self, a, b): ...

class Logged(Base):
    def run(self, *args, **kwargs):
        return super().run(*args, **kwargs)

def send(to, **options): ...

Logged().run(1, 2)
send(5, retry=6)
"#;
    scenario(TOOL, &["pyright"], PYTHON, python, |it| {
        it.refuses(json!({ "symbol": "send", "add": "retry=0" }), &["another's argument", "a.py:11"]);
        let add = json!({ "symbol": "Base.run", "add": "c", "value": "0" });
        it.refuses(add.clone(), &["a.py:5", "gathers"]);
        it.changes(
            with(add, json!({ "unresolved": "keep" })),
            &[("run(self, a, b", "run(self, a, b, c"), ("1, 2", "1, 2, 0")],
        );
    });
    let script = "//- a.ts\nconst a = 1;\nexport function f(a: number, b = a) {\n  return b;\n}\n\
        export function g(a: number, b: number) {\n  return arguments[1];\n}\n\
        interface Cut { cut(a: 1, b: 1): 1 }\nexport const own: Cut = { cut(b, a) { return a; } };\n";
    scenario(TOOL, &["tsc"], TYPESCRIPT, script, |it| {
        it.refuses(json!({ "symbol": "a.ts:f", "remove": "a" }), &["still used", "a.ts:2"]);
        it.refuses(json!({ "symbol": "a.ts:g", "remove": "b" }), &["a.ts:6", "without their names"]);
        it.changes(
            json!({ "symbol": "Cut.cut", "order": "b,a" }),
            &[("a: 1, b: 1", "b: 1, a: 1"), ("cut(b, a)", "cut(a, b)")],
        );
    });
}

#[test]
fn calls_through_commonjs_exports_are_changed() {
    let files = r#"
//- jsconfig.json
{}
//- sum.js
function minus(a, b) { return a - b; }
module.exports = { minus };
//- main.js
const sum = require("./sum");
const { minus: less } = require("./sum");
sum.minus(3, 1) + less(3, 1) + require("./sum").minus(3, 1);
//- other.js
const { minus } = require("./sum");
minus(3, 1);
"#;
    scenario(TOOL, &["tsc", "typescript-language-server"], "", files, |it| {
        it.changes(
            json!({ "symbol": "sum.js:1:minus", "order": "b,a" }),
            &[("a, b", "b, a"), ("3, 1", "1, 3")],
        );
    });
    scenario("lsp_delete_symbol", &["tsc"], "", files, |it| {
        it.refuses(json!({ "symbol": "sum.js:1:minus" }), &["still used", "main.js:3", "other.js:2"]);
    });
}

#[test]
fn what_a_new_parameter_needs_is_imported() {
    let files = "//- load.go\npackage main\n\nfunc load(n int) {}\n\
        //- main.go\npackage main\n\nfunc main() { load(1) }\n";
    scenario(TOOL, &["gopls"], GO, files, |it| {
        it.changes(
            json!({ "symbol": "load", "add": "ctx context.Context", "value": "context.TODO()", "at": 1 }),
            &[
                ("main\n\n", "main\n\nimport \"context\"\n\n"),
                ("(n int", "(ctx context.Context, n int"),
                ("(1)", "(context.TODO(), 1)"),
            ],
        );
        it.refuses(json!({ "symbol": "load", "add": "u nowhere.Unit", "value": "0" }), &["nowhere"]);
    });
}

#[test]
fn another_language_is_unsupported() {
    let project = Project::new("//- main.lua\nlocal function $0greet() end\n");
    let mut client = project.serve(&[]);
    let message = client.fails("unsupported", TOOL, with(project.cursor(), json!({ "add": "name" })));
    assert!(message.contains("Python"), "{message}");
    client.fails("unsupported", "lsp_delete_symbol", project.cursor());
}

#[test]
fn a_class_may_be_constructed_under_another_name_or_by_another_base() {
    let python = r#"
//- a.py
class Pair:
    def __init__(self, left: int, right: int): ...
class Other:
    def __init__(self, top: int, bottom: int): ...
class Mixin: ...
class Rivalled(Other, Pair): ...
class Mixed(Mixin, Pair): ...
Rivalled(1, 2), Mixed(3, 4)
class Pickled:
    def __init__(self, a: int, b: int): ...
    def __reduce__(self):
        return (self.__class__, (1, 2))
def render(a: int, b: int):
    return "{a} {b}".format(**locals())
def unpack(value):
    match value:
        case Pair(first, second): ...
"#;
    scenario(TOOL, &["ty", "pyright"], PYTHON, python, |it| {
        let swap = json!({ "symbol": "a.py:Pair", "order": ["right", "left"] });
        it.refuses(swap.clone(), &["1 mention", "a.py:6", "several bases"]);
        it.changes(
            with(swap, json!({ "unresolved": "keep" })),
            &[("left: int, right: int", "right: int, left: int"), ("(3, 4)", "(4, 3)")],
        );
        it.refuses(json!({ "symbol": "a.py:Pickled", "order": ["b", "a"] }), &["a.py:12"]);
        it.refuses(json!({ "symbol": "a.py:render", "remove": "b" }), &["a.py:14"]);
    });
    let typescript = r#"
//- a.ts
export class Pair {
  constructor(left: number, right: number) {}
  copy() { return new (this.constructor as any)(1, 2); }
  label() { return this.constructor.name; }
}
const Unnamed = class extends Pair {};
new Unnamed(3, 4);
class Box<T> extends Pair { item?: T; }
export const kinds = [Box];
"#;
    scenario(TOOL, &["tsc"], TYPESCRIPT, typescript, |it| {
        let swap = json!({ "symbol": "a.ts:Pair", "order": ["right", "left"] });
        it.refuses(swap, &["3 mentions", "a.ts:3", "a.ts:6", "a.ts:9"]);
    });
}

#[test]
fn a_method_may_match_a_type_by_its_shape_alone() {
    let typescript = r#"
//- a.ts
export interface Sink { put(a: number, b: number): void; }
export class Duck { put(a: number, b: number) {} }
export const sink: Sink = new Duck();
sink.put(1, 2);
new Duck().put(3, 4);
export class Left { take(x: number, y: number) {} }
export class Right { take(c: number, d: number) {} }
export interface Options { take?: boolean }
"#;
    scenario(TOOL, &["tsc"], TYPESCRIPT, typescript, |it| {
        let swap = json!({ "symbol": "Sink.put", "order": ["b", "a"] });
        it.refuses(swap.clone(), &["a.ts:2"]);
        it.refuses(json!({ "symbol": "Duck.put", "order": ["b", "a"] }), &["a.ts:1"]);
        it.changes(
            with(swap, json!({ "unresolved": "change" })),
            &[("a: number, b: number", "b: number, a: number"), ("(1, 2)", "(2, 1)"), ("(3, 4)", "(4, 3)")],
        );
        it.changes(
            json!({ "symbol": "Left.take", "order": ["y", "x"] }),
            &[("x: number, y: number", "y: number, x: number")],
        );
    });
}

#[test]
fn an_optional_last_parameter_needs_no_word_on_calls_of_unknown_values() {
    let python = "//- a.py\nclass Log:\n    def note(self, text): ...\n\
        def use(log):\n    log.note('a')\n    log.note('b', loud=True)\n";
    scenario(TOOL, &["ty"], PYTHON, python, |it| {
        it.refuses(json!({ "symbol": "Log.note", "add": "loud=False" }), &["1 mention", "a.py:5"]);
        it.refuses(json!({ "symbol": "Log.note", "add": "level" }), &["2 mentions"]);
        it.changes(json!({ "symbol": "Log.note", "add": "level=0" }), &[("text)", "text, level=0)")]);
    });
}

#[test]
fn a_parameter_s_tag_comes_and_goes_with_it() {
    let files = "//- jsconfig.json\n\
        { \"compilerOptions\": { \"strict\": true, \"checkJs\": true } }\n//- a.js\n\
        /**\n * @param {number} a\n * @param {number} b is not\n *   needed\n * @returns {number}\n */\n\
        export function first(a, b) { return a; }\nfirst(1, 2);\n";
    scenario(TOOL, &["tsc"], "", files, |it| {
        it.changes(
            json!({ "symbol": "a.js:first", "remove": "b" }),
            &[(" * @param {number} b is not\n *   needed\n", ""), ("a, b)", "a)"), ("1, 2", "1")],
        );
        it.changes(
            json!({ "symbol": "a.js:first", "add": "c: string", "value": "''" }),
            &[("} a\n", "} a\n * @param {string} c\n"), ("(a)", "(a, c)"), ("(1)", "(1, '')")],
        );
    });
}
