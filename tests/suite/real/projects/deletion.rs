//! `lsp_delete_symbol` in each language that has it.

use super::refactoring::{GO, JAVA, PYTHON, RUST, TYPESCRIPT, scenario};
use super::*;

const TOOL: &str = "lsp_delete_symbol";

fn symbol(name: &str) -> Value {
    json!({ "symbol": name })
}

#[test]
fn typescript() {
    let files = r#"
//- math.ts
export const round = Math.round, floor = Math.floor;
//- lib.ts
import { floor, round } from "./math";

/** The old way. */
export function legacy(n: string): number;
export function legacy(n: number): number;
export function legacy(n: any): number {
  return n ? round(n) : legacy(1);
}

// Not needed.
export const spare = {
  a: 1,
};

export interface Shape { area(): number; }
export class Dot implements Shape {
  area() { return floor(0); }

  idle() {}
}
export enum Size { Small, Huge }
//- index.ts
export { Dot, legacy } from "./lib";
export { legacy as old } from "./lib";
"#;
    scenario(TOOL, &["tsc", "typescript-language-server"], TYPESCRIPT, files, |it| {
        it.refuses(symbol("Dot.area"), &["still used", "lib.ts:15"]);
        let legacy = &files[files.find("/** The old").unwrap()..files.find("// Not").unwrap()];
        it.changes(
            symbol("lib.ts:legacy"),
            &[
                (legacy, ""),
                (", round }", " }"),
                (", legacy }", " }"),
                ("export { legacy as old } from \"./lib\";\n", ""),
            ],
        );
        it.changes(symbol("spare"), &[("// Not needed.\nexport const spare = {\n  a: 1,\n};\n\n", "")]);
        it.changes(symbol("Dot.idle"), &[("\n  idle() {}\n", "")]);
        it.changes(symbol("Size.Huge"), &[(", Huge", "")]);
        it.fails("unsupported", symbol("math.ts:round"));
    });
}

#[test]
fn python() {
    let files = r#"
//- shop/__init__.py
from .prices import Cart, legacy

__all__ = ["Cart", "legacy"]
//- shop/prices.py
import atexit
import functools
from math import ceil, floor

LIMITS = [
    1,
]  # Not needed.


# The old way.
@functools.cache
def legacy(n: float) -> int:
    return ceil(n)


@atexit.register
def farewell() -> None:
    print(floor(1.5), getattr(Cart(), "total"))


class Cart:
    def total(self) -> int:
        return 0
"#;
    scenario(TOOL, &["pyright", "ty"], PYTHON, files, |it| {
        it.refuses(symbol("farewell"), &["decorator"]);
        it.fails("unsupported", symbol("shop/prices.py:22:self"));
        it.refuses(symbol("Cart.total"), &["prices.py:18"]);
        it.refuses(with(symbol("Cart.total"), json!({ "unresolved": "change" })), &["still used"]);
        let legacy = &files[files.find("# The old").unwrap()..files.find("@atexit").unwrap()];
        it.changes(
            symbol("shop/prices.py:legacy"),
            &[
                (legacy, ""),
                ("import functools\n", ""),
                ("ceil, ", ""),
                (", legacy", ""),
                (", \"legacy\"", ""),
            ],
        );
        it.changes(symbol("LIMITS"), &[("\nLIMITS = [\n    1,\n]  # Not needed.\n", "")]);
        it.changes(
            with(symbol("Cart.total"), json!({ "unresolved": "keep" })),
            &[("def total(self) -> int:\n        return 0", "pass")],
        );
    });
}

#[test]
fn go() {
    let files = r#"
//- main.go
package main

import (
	"fmt"
	"strings"
)

// Old is not needed.
type Old struct{}

func (Old) Shout() string { return strings.ToUpper("a") }

type Name string

func (n Name) String() string { return string(n) }

func main() { fmt.Println(Name("a")) }
"#;
    scenario(TOOL, &["gopls"], GO, files, |it| {
        it.refuses(symbol("Name"), &["still used", "main.go:17"]);
        it.refuses(symbol("Name.String"), &["implements"]);
        let old = &files[files.find("// Old").unwrap()..files.find("type Name").unwrap()];
        it.changes(symbol("Old"), &[(old, ""), ("\t\"strings\"\n", "")]);
    });
}

#[test]
fn rust() {
    let files = r#"
//- src/lib.rs
mod shapes;

pub use shapes::{Dot, Old};
//- src/shapes.rs
use std::collections::{BTreeMap, HashMap};

/// Not needed.
#[derive(Default)]
pub struct Old(pub HashMap<u8, u8>);

impl Old {
    pub fn new() -> Self {
        Old::default()
    }
}

pub struct Dot {
    pub map: BTreeMap<u8, u8>,
    /// Never read.
    pub spare: u8,
}
"#;
    scenario(TOOL, &["rust-analyzer"], RUST, files, |it| {
        let old = &files[files.find("/// Not").unwrap()..files.find("pub struct Dot").unwrap()];
        it.changes(symbol("src/shapes.rs:5:Old"), &[(old, ""), (", HashMap", ""), (", Old", "")]);
        it.changes(symbol("Dot.spare"), &[("    /// Never read.\n    pub spare: u8,\n", "")]);
    });
}

#[test]
fn c_and_cpp() {
    let files = r#"
//- count.h
/* Not needed. */
int legacy(void);
int count(void);
//- count.c
#include "count.h"

int legacy(void) { return count(); }

int count(void) { return 1; }
//- box.cpp
struct Box {
  int idle();
  int side;
};

int Box::idle() { return side; }
"#;
    scenario(TOOL, &["clangd"], "", files, |it| {
        it.refuses(symbol("count.c:5:count"), &["still used", "count.c:3"]);
        it.changes(
            symbol("count.c:legacy"),
            &[
                ("/* Not needed. */\nint legacy(void);\n", ""),
                ("int legacy(void) { return count(); }\n\n", ""),
            ],
        );
        it.changes(
            symbol("box.cpp:2:idle"),
            &[("  int idle();\n", ""), ("\nint Box::idle() { return side; }\n", "")],
        );
    });
}

#[test]
fn what_would_change_the_program_is_unresolved() {
    let go = r#"
//- main.go
package main

const (
	Red = iota
	Green
	Blue
)

var registered = register()

func register() int { return Red }

// Gone is not needed.
//go:generate stringer -type=Other
func Gone() {}

func main() {}
"#;
    scenario(TOOL, &["gopls"], GO, go, |it| {
        it.refuses(symbol("Green"), &["other numbers"]);
        it.refuses(symbol("registered"), &["initializer"]);
        it.changes(symbol("Blue"), &[("\tBlue\n", "")]);
        it.changes(symbol("Gone"), &[("// Gone is not needed.\n", ""), ("func Gone() {}\n", "")]);
    });
    let typescript = "//- a.ts\n// Copyright Acme.\n// All rights reserved.\n/** Not needed. */\n\
        export const idle = () => console.log(1);\n// ---- Sizes ----\nexport type Unit = string;\n\
        export enum Size { Small, Large, Huge = 9 }\n";
    scenario(TOOL, &["tsc"], TYPESCRIPT, typescript, |it| {
        it.refuses(symbol("Size.Small"), &["other numbers"]);
        it.changes(symbol("Size.Large"), &[(" Large,", "")]);
        it.changes(symbol("Unit"), &[("export type Unit = string;\n", "")]);
        it.changes(
            symbol("idle"),
            &[("/** Not needed. */\nexport const idle = () => console.log(1);\n", "")],
        );
    });
    let cpp = "//- a.cpp\nstruct Hook { Hook(int); };\nHook hook(1);\ntypedef struct { int n; } Idle;\n";
    scenario(TOOL, &["clangd"], "", cpp, |it| {
        it.refuses(symbol("a.cpp:hook"), &["initializer"]);
        it.changes(symbol("a.cpp:Idle"), &[("typedef struct { int n; } Idle;\n", "")]);
    });
}

#[test]
#[ignore = "needs tests/install-servers --all"]
fn java() {
    let files = r#"
//- src/app/Words.java
package app;

import java.util.List;

public class Words {
    /** Not needed. */
    @Deprecated
    static List<String> legacy() {
        return List.of(greet());
    }

    static String greet() {
        return "hello";
    }
}
"#;
    scenario(TOOL, &["jdtls"], JAVA, files, |it| {
        it.refuses(symbol("src/app/Words.java:12:greet"), &["still used", "Words.java:9"]);
        let legacy = &files[files.find("    /** Not").unwrap()..files.find("    static String").unwrap()];
        it.changes(symbol("src/app/Words.java:legacy"), &[(legacy, ""), ("import java.util.List;\n\n", "")]);
    });
}

#[test]
fn a_member_may_get_its_value_without_being_named() {
    let python = r#"
//- a.py
import enum
from dataclasses import dataclass
from typing import NamedTuple
@dataclass
class Size:
    width: int = 0
    depth: int = 0
    height: int = 0
class Wide(Size): ...
print(Wide(7), Size(height=1))
class Point(NamedTuple):
    across: int = 0
    down: int = 0
class Colour(enum.Enum):
    RED = 1
    BLUE = 2
print(Colour(1))
class Step(enum.Enum):
    FIRST = enum.auto()
    LAST = enum.auto()
@dataclass
class Row:
    spare: int = 0
print(list(map(Row, [1])))
"#;
    scenario(TOOL, &["ty", "pyright"], PYTHON, python, |it| {
        it.refuses(symbol("Size.width"), &["a.py:10", "without a name"]);
        it.refuses(symbol("Point.across"), &["other numbers"]);
        it.refuses(symbol("Colour.RED"), &["a.py:17"]);
        it.refuses(symbol("Row.spare"), &["a.py:24"]);
        it.refuses(symbol("Step.FIRST"), &["other numbers"]);
        it.changes(symbol("Size.depth"), &[("    depth: int = 0\n", "")]);
        it.changes(symbol("Step.LAST"), &[("    LAST = enum.auto()\n", "")]);
    });
    let c = "//- a.c\ntypedef struct {\n  int idle;\n  int size;\n} Row;\nRow rows[] = {{1, 2}};\n\
        struct named {\n  int spare;\n  int count;\n};\nstruct named one = {.count = 1};\n";
    scenario(TOOL, &["clangd"], "", c, |it| {
        it.refuses(symbol("a.c:2:idle"), &["a.c:5", "without a name"]);
        it.changes(symbol("a.c:7:spare"), &[("  int spare;\n", "")]);
    });
    let cpp = "//- a.cc\nstruct Row {\n  int idle;\n  int size;\n};\nvoid add(const Row &row);\nvoid fill() { add({1}); }\n";
    scenario(TOOL, &["clangd"], "", cpp, |it| {
        it.refuses(symbol("a.cc:2:idle"), &["a.cc:5", "without a name"])
    });
}

#[test]
fn documentation_goes_even_from_above_a_blank_line() {
    let files = "//- a.ts\n/** About the file. */\n\nexport const one = 1;\n\n\
        /** @deprecated */\n\nexport const two = 2;\n\nexport const three = 3;\n";
    scenario(TOOL, &["tsc"], TYPESCRIPT, files, |it| {
        it.changes(symbol("two"), &[("/** @deprecated */\n\nexport const two = 2;\n\n", "")]);
        it.changes(symbol("one"), &[("export const one = 1;\n\n", "")]);
    });
}
