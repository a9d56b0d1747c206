//! Samples in further programming languages.

use super::{BARE, Change, Sample};

/// The files of an Eclipse project whose sources are in `src`.
macro_rules! eclipse_project {
    () => {
        r#"
//- .project
<projectDescription>
  <name>app</name>
  <buildSpec><buildCommand><name>org.eclipse.jdt.core.javabuilder</name></buildCommand></buildSpec>
  <natures><nature>org.eclipse.jdt.core.javanature</nature></natures>
</projectDescription>
//- .classpath
<classpath>
  <classpathentry kind="src" path="src"/>
  <classpathentry kind="con" path="org.eclipse.jdt.launching.JRE_CONTAINER"/>
  <classpathentry kind="output" path="build"/>
</classpath>
"#
    };
}

pub const ECLIPSE: &str = eclipse_project!();

pub const JAVA: Sample = Sample {
    files: concat!(
        eclipse_project!(),
        r#"//- src/app/Words.java
package app;

public class Words {
    public static String $<definition>greet(String name) {
        return "hello " + name;
    }

    public static String part(String name) {
        return "bye " + name;
    }
}
//- src/app/Main.java
package app;

public class Main {
    public static String $<caller>welcome() {
        int count = 1;
        return "🦀é" + Words.$0greet("you") + count;
    }
}
//- src/app/Loud.java
package app;

public class Loud {
    public static final String TEXT = "🦀🦀" + Words.greet("all");
}
//- src/app/Shape.java
package app;

public interface Shape {
    int $<method>area();
}

class $<type>Square implements Shape {
    static Square $<value>tile = new Square();

    public int $<implementation>area() {
        return 4;
    }
}
"#
    ),
    taken: "part",
    mistake: Change("src/app/Main.java", "= 1", "= missing"),
    breakage: Change("src/app/Words.java", "String name", "int name"),
    newcomer: &[Change(
        "src/app/Extra.java",
        "",
        "package app;\nclass Extra { String text = Words.greet(\"new\"); }\n",
    )],
    untidiness: Change("src/app/Words.java", "\"hello \" + name", "  \"hello \"+name"),
    fixable: (
        Change("src/app/Main.java", "app;\n\n", "app;\n\nimport java.util.List;\n\n"),
        "Organize imports",
    ),
    relocation: ("src/app/Words.java", "src/app/Phrases.java", "Phrases."),
    ..BARE
};

pub const LUA: Sample = Sample {
    files: r#"
//- .luarc.json
{ "diagnostics.severity": { "param-type-mismatch": "Error", "duplicate-set-field": "Error" } }
//- words.lua
local M = {}

---@param name string
function M.$<definition>greet(name)
    return "hello " .. name
end

function M.part(name)
    return "bye " .. name
end

return M
//- main.lua
local words = require("words")
local count = 1
return "🦀é" .. words.$0greet("you") .. count
//- windows.lua
return "🦀🦀" .. require("words").greet("all")
"#,
    from_windows: Some("windows.lua"),
    taken: "part",
    mistake: Change("main.lua", "= 1", "= missing"),
    breakage: Change("words.lua", "name string", "name integer"),
    newcomer: &[Change("extra.lua", "", "local words = require(\"words\")\nreturn words.greet(\"new\")\n")],
    untidiness: Change("words.lua", "return M", "return   M"),
    ..BARE
};

pub const BASH: Sample = Sample {
    files: r#"
//- words.sh
#!/bin/bash
$<definition>greet() {
  echo "hello $1"
}

part() {
  echo "bye $1"
}
//- main.sh
#!/bin/bash
source ./words.sh
count=1
echo "🦀é $count" && $0greet you
//- loud.sh
#!/bin/bash
source ./words.sh
echo "🦀🦀" && greet all
"#,
    taken: "part",
    mistake: Change("main.sh", "count=1", "count = 1"),
    newcomer: &[Change("extra.sh", "", "#!/bin/bash\nsource ./words.sh\ngreet new\n")],
    ..BARE
};

pub const PHP: Sample = Sample {
    files: r#"
//- composer.json
{}
//- words.php
<?php

function $<definition>greet(string $name): string
{
    return "hello " . $name;
}

function part(string $name): string
{
    return "bye " . $name;
}
//- main.php
<?php

$count = 1;
echo "🦀é" . $0greet("you") . $count;
//- windows.php
<?php echo "🦀🦀" . greet("all");
"#,
    from_windows: Some("windows.php"),
    taken: "part",
    mistake: Change("main.php", "= 1", "= missing()"),
    breakage: Change("words.php", "string $name", "string $name, string $mood"),
    newcomer: &[Change("extra.php", "", "<?php\necho greet(\"new\");\n")],
    untidiness: Change("words.php", "\"hello \" . $name", "\"hello \".$name"),
    ..BARE
};

pub const GLEAM: Sample = Sample {
    files: r#"
//- gleam.toml
name = "app"
version = "1.0.0"
//- manifest.toml
packages = []

[requirements]
//- src/words.gleam
pub fn $<definition>greet(name: String) -> String {
  "hello " <> name
}

pub fn part(name: String) -> String {
  "bye " <> name
}
//- src/app.gleam
import words

pub fn welcome() -> #(String, Int) {
  let count = 1
  #("🦀é" <> words.$0greet("you"), count)
}
//- src/loud.gleam
import words

pub fn loud() -> String {
  "🦀🦀" <> words.greet("all")
}
"#,
    hover: "fn(String) -> String",
    taken: "part",
    mistake: Change("src/app.gleam", "= 1", "= missing"),
    breakage: Change("src/words.gleam", "name: String", "name: String, _mood: Int"),
    newcomer: &[Change(
        "src/extra.gleam",
        "",
        "import words\n\npub fn more() {\n  words.greet(\"new\")\n}\n",
    )],
    untidiness: Change("src/words.gleam", "\"hello \" <> name", "  \"hello \"<>name"),
    fixable: (
        Change("src/app.gleam", "import words\n", "import loud\nimport words\n"),
        "Remove unused imports",
    ),
    ..BARE
};

pub const FORTRAN: Sample = Sample {
    files: r#"
//- fpm.toml
name = "app"
//- words.f90
module words
  implicit none
contains
  subroutine $<definition>greet(name)
    character(*), intent(in) :: name
    print *, "hello ", name
  end subroutine

  subroutine part(name)
    character(*), intent(in) :: name
    print *, "bye ", name
  end subroutine
end module
//- main.f90
program main
  use words
  implicit none
  call $0greet("you")
end program
//- loud.f90
subroutine loud()
  use words
  call greet("all")
end subroutine
"#,
    taken: "part",
    mistake: Change("main.f90", "implicit none", "implicit none\n  use words"),
    newcomer: &[Change(
        "extra.f90",
        "",
        "subroutine more()\n  use words\n  call greet(\"new\")\nend subroutine\n",
    )],
    ..BARE
};

pub const DART: Sample = Sample {
    files: r#"
//- pubspec.yaml
name: app
environment:
  sdk: ^3.0.0
//- lib/words.dart
String $<definition>greet(String name) {
  return 'hello ' + name;
}

String part(String name) {
  return 'bye ' + name;
}
//- lib/main.dart
import 'words.dart';

String $<caller>welcome() {
  final count = 1;
  return '🦀é' + $0greet('you') + count.toString();
}
//- lib/loud.dart
import 'words.dart';

final loud = '🦀🦀' + greet('all');
//- lib/shapes.dart
abstract class Shape {
  int $<method>area();
}

class $<type>Square implements Shape {
  @override
  int $<implementation>area() => 4;
}

final $<value>tile = Square();
"#,
    taken: "part",
    mistake: Change("lib/main.dart", "= 1", "= missing"),
    breakage: Change("lib/words.dart", "String name", "String name, int hour"),
    newcomer: &[Change("lib/extra.dart", "", "import 'words.dart';\n\nfinal extra = greet('new');\n")],
    untidiness: Change("lib/words.dart", "'hello ' + name", "  'hello '+name"),
    fixable: (Change("lib/main.dart", "import 'words.dart';\n\n", ""), "Import library 'words.dart'"),
    relocation: ("lib/words.dart", "lib/text/phrases.dart", "text/phrases.dart"),
    ..BARE
};
