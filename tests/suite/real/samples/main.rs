//! Samples for the servers that every test run covers.

use super::{BARE, Change, Sample};
use crate::real::installed::write_compilation_database;

pub const TYPESCRIPT: Sample = Sample {
    files: r#"
//- tsconfig.json
{ "compilerOptions": { "strict": true, "target": "es2022", "module": "esnext", "moduleResolution": "bundler" } }
//- src/words.ts
export function $<definition>greet(name: string): string {
  return "hello " + name;
}

export function part(name: string): string {
  return "bye " + name;
}
//- src/main.ts
import { greet } from "./words";

export function $<caller>welcome(): string {
  const count: number = 1;
  return "🦀é" + $0greet("you") + count;
}
//- src/windows.ts
/* 🦀 */ import { greet } from "./words";
export const loud = "🦀🦀" + greet("all");
//- src/shapes.ts
export interface Shape {
  $<method>area(): number;
}

export class $<type>Square implements Shape {
  $<implementation>area(): number {
    return 4;
  }
}

export const $<value>tile = new Square();
"#,
    from_windows: Some("src/windows.ts"),
    taken: "part",
    mistake: Change("src/main.ts", "= 1", "= missing"),
    breakage: Change("src/words.ts", "name: string", "name: number"),
    newcomer: &[Change("src/new/extra.ts", "", "import { greet } from \"../words\";\ngreet(\"new\");\n")],
    untidiness: Change("src/words.ts", "return \"hello \" + name", "return   \"hello \"+name"),
    fixable: (Change("src/main.ts", "{ greet }", "{ greet, part }"), "Remove Unused Imports"),
    relocation: ("src/words.ts", "src/text/phrases.ts", "\"./text/phrases\""),
    ..BARE
};

const PYTHON_FILES: &str = r#"
//- pyproject.toml
[project]
name = "app"
version = "1"
//- words.py
def $<definition>greet(name: str) -> str:
    return "hello " + name


def part(name: str, times: int) -> str:
    return "bye " * times + name
//- main.py
from words import greet


def $<caller>welcome() -> str:
    count = 1
    return "🦀é" + $0greet("you") * count
//- windows.py
from words import greet

LOUD = "🦀🦀" + greet("all")
//- shapes.py
class Shape:
    def $<method>area(self) -> int:
        raise NotImplementedError


class $<type>Square(Shape):
    def $<implementation>area(self) -> int:
        return 4


$<value>tile = Square()
"#;

pub const PYTHON: Sample = Sample {
    files: PYTHON_FILES,
    from_windows: Some("windows.py"),
    taken: "part",
    mistake: Change("main.py", "= 1", "= missing"),
    breakage: Change("words.py", "name: str", "name: str, mood: str"),
    newcomer: &[Change("extra.py", "", "from words import greet\n\ngreet(\"new\")\n")],
    untidiness: Change("words.py", "\"hello \" + name", "  'hello '+name"),
    fixable: (Change("main.py", "from words import greet\n", ""), "import words.greet"),
    relocation: ("words.py", "phrases.py", "from phrases import"),
    ..BARE
};

/// No type checker takes this for more than a hint.
const UNUSED_IMPORT: Change = Change("main.py", "import greet", "import greet, part");

pub const PYTHON_WITH_RUFF: Sample = Sample {
    prepare: |project| project.write("ruff.toml", "lint.select = [\"F\"]\n"),
    mistake: UNUSED_IMPORT,
    fixable: (UNUSED_IMPORT, "Remove unused import"),
    ..PYTHON
};

pub const GO: Sample = Sample {
    files: r#"
//- go.mod
module app

go 1.21
//- words.go
package app

func $<definition>greet(name string) string {
	return "hello " + name
}

func Part(name string) string {
	return "bye " + name
}
//- main.go
package app

func $<caller>Welcome() (string, int) {
	count := 1
	return "🦀é" + $0greet("you"), count
}
//- loud.go
package app; var Loud = "🦀🦀" + greet("all")

var Louder = greet(Loud)
//- shapes/shapes.go
package shapes

type Shape interface {
	$<method>Area() int
}

type $<type>Square struct{}

func (Square) $<implementation>Area() int { return 4 }

var $<value>Tile = Square{}
"#,
    from_windows: Some("loud.go"),
    taken: "Part",
    mistake: Change("main.go", ":= 1", ":= missing"),
    breakage: Change("words.go", "name string", "name, mood string"),
    newcomer: &[Change("extra.go", "", "package app\n\nvar Extra = greet(\"new\")\n")],
    untidiness: Change("words.go", "return \"hello \" + name", "return   \"hello \"+name"),
    fixable: (
        Change("main.go", "package app\n", "package app\n\nimport \"app/shapes\"\n"),
        "Organize Imports",
    ),
    relocation: ("words.go", "phrases.go", "package app"),
    ..BARE
};

pub const RUST: Sample = Sample {
    files: r#"
//- Cargo.toml
[package]
name = "app"
version = "0.1.0"
edition = "2021"
//- src/words.rs
pub fn $<definition>greet(name: &str) -> usize {
    name.len() + 1
}

pub fn part(name: &str) -> usize {
    name.len()
}
//- src/lib.rs
pub mod shapes;
pub mod windows;
pub mod words;

pub fn $<caller>welcome() -> (&'static str, usize) {
    let count = 1;
    ("🦀é", words::$0greet("you") + count)
}
//- src/windows.rs
/* 🦀 */ use crate::words::greet;
pub fn loud() -> (&'static str, usize) {
    ("🦀🦀", greet("all"))
}
//- src/shapes.rs
pub trait Shape {
    fn $<method>area(&self) -> u32;
}

pub struct $<type>Square;

impl Shape for Square {
    fn $<implementation>area(&self) -> u32 {
        4
    }
}

pub fn side(tile: Square) -> u32 {
    $<value>tile.area() / 2
}
"#,
    from_windows: Some("src/windows.rs"),
    taken: "part",
    mistake: Change("src/lib.rs", "= 1", "= missing"),
    breakage: Change("src/words.rs", "name: &str", "name: &str, _mood: u8"),
    newcomer: &[
        Change("src/extra.rs", "", "pub fn more() -> usize {\n    crate::words::greet(\"new\")\n}\n"),
        Change("src/lib.rs", "pub mod shapes;", "pub mod extra; pub mod shapes;"),
    ],
    untidiness: Change("src/words.rs", "name.len() + 1", "  name.len( )+1"),
    fixable: (Change("src/lib.rs", "let count", "let mut count"), "emove this `mut`"),
    relocation: ("src/words.rs", "src/phrases.rs", "pub mod phrases;"),
    ..BARE
};

pub const C: Sample = Sample {
    files: r#"
//- words.h
int greet(const char *name);
int part(const char *name);
//- words.c
#include "words.h"

int $<definition>greet(const char *name) { return name[0] + 1; }

int part(const char *name) { return name[0]; }
//- main.c
#include "words.h"

int $<caller>welcome(void) {
  int count = 1;
  return sizeof("🦀é") + $0greet("you") + count;
}
//- windows.c
/* 🦀 */ int greet(const char *name);
int loud(void) { return sizeof("🦀🦀") + greet("all"); }
//- shapes.cpp
struct Shape {
  virtual int $<method>area() = 0;
};

struct $<type>Square : Shape {
  int $<implementation>area() override { return 4; }
};

Square $<value>tile;
"#,
    from_windows: Some("windows.c"),
    prepare: |project| {
        write_compilation_database(project, "", &["words.c", "main.c", "windows.c", "shapes.cpp"])
    },
    taken: "part",
    mistake: Change("main.c", "= 1", "= missing"),
    breakage: Change("words.h", "*name", "*name, int mood"),
    newcomer: &[Change("extra.c", "", "#include \"words.h\"\nint more(void) { return greet(\"new\"); }\n")],
    untidiness: Change("words.c", "name[0] + 1", "  name[ 0 ]+1"),
    fixable: (Change("main.c", "= 1;", "= 1"), "insert ';'"),
    relocation: ("words.h", "text/phrases.h", "#include \"text/phrases.h\""),
    ..BARE
};

/// By default it warns of much that other checkers accept.
pub const PYTHON_FOR_BASEDPYRIGHT: Sample = Sample {
    prepare: |project| {
        project.write("pyproject.toml", "[tool.basedpyright]\ntypeCheckingMode = \"standard\"\n")
    },
    ..PYTHON
};
