//! Samples of markup and configuration.

use super::{BARE, Change, Sample};

pub const HTML: Sample = Sample {
    files: r#"
//- page.html
<style>
    p {
        color: red;
    }
</style>
<p>🦀é</p>
$<definition><p id="greet">hello</p>
"#,
    mistake: Change("page.html", "color: red", "color red"),
    untidiness: Change("page.html", "<p id", "<p    id"),
    ..BARE
};

pub const CSS: Sample = Sample {
    files: r#"
//- page.css
/* 🦀é */
@keyframes $<definition>greet {
  to {
    color: red;
  }
}

p {
  animation: $0greet 1s;
}
"#,
    from_windows: Some("page.css"),
    mistake: Change("page.css", "color: red", "color red"),
    untidiness: Change("page.css", "color: red", "color:red"),
    ..BARE
};

pub const JSON: Sample = Sample {
    files: r#"
//- words.json
{
  "count": 1,
  "$<definition>greet": "🦀é"
}
"#,
    mistake: Change("words.json", ": 1", ": missing"),
    untidiness: Change("words.json", ": 1", ":1"),
    ..BARE
};

pub const YAML: Sample = Sample {
    files: r#"
//- words.yaml
count: 1
$<definition>greet: 🦀é
"#,
    mistake: Change("words.yaml", ": 1", ": 1: 2"),
    untidiness: Change("words.yaml", ": 1", ":    1"),
    ..BARE
};

pub const TOML: Sample = Sample {
    files: r#"
//- words.toml
count = 1
$<definition>greet = "🦀é"
"#,
    mistake: Change("words.toml", "= 1", "= missing"),
    untidiness: Change("words.toml", " = 1", "=1"),
    ..BARE
};

pub const MARKDOWN: Sample = Sample {
    files: r#"
//- words.md
# Words

## $<definition>greet

Hello.
//- main.md
# Main

See [[words]].

🦀é [[words#$0greet]]
"#,
    mistake: Change("main.md", "[[words]]", "[[missing]]"),
    breakage: Change("words.md", "## greet", "## part"),
    ..BARE
};

pub const DOCKERFILE: Sample = Sample {
    files: r#"
//- Dockerfile
FROM scratch AS $<definition>greet
EXPOSE 80

FROM scratch
COPY --from=$0greet /a /b
"#,
    mistake: Change("Dockerfile", "EXPOSE 80", "EXPOSE missing"),
    untidiness: Change("Dockerfile", "EXPOSE", "   EXPOSE"),
    ..BARE
};

pub const PRISMA: Sample = Sample {
    files: r#"
//- schema.prisma
datasource db {
  provider = "postgresql"
}

enum $<definition>greet {
  hello
}

model Visit {
  id   Int   @id
  kind $0greet
}
"#,
    mistake: Change("schema.prisma", "Int ", "Missing "),
    untidiness: Change("schema.prisma", "provider = ", "provider   = "),
    ..BARE
};

pub const PROTOBUF: Sample = Sample {
    files: r#"
//- buf.yaml
version: v2
lint:
  use:
    - PACKAGE_DEFINED
//- words.proto
syntax = "proto3";

package app;

message $<definition>greet {
  string name = 1;
}
//- main.proto
syntax = "proto3";

package app;

import "words.proto";

message Visit {
  int32 count = 1;
  $0greet kind = 2;
}
"#,
    mistake: Change("main.proto", "int32", "Missing"),
    untidiness: Change("words.proto", "name = 1", "name   = 1"),
    ..BARE
};
