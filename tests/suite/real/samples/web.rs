//! Samples for JavaScript's other runtimes, component formats and linters.

use super::{BARE, Change, Sample, main};
use crate::real::installed;

pub const DENO: Sample = Sample {
    files: r#"
//- deno.json
{}
//- words.ts
export function $<definition>greet(name: string): string {
  return "hello " + name;
}

export function part(name: string): string {
  return "bye " + name;
}
//- main.ts
import { greet } from "./words.ts";

export function $<caller>welcome(): string {
  const count: number = 1;
  return "🦀é" + $0greet("you") + count;
}
//- windows.ts
/* 🦀 */ import { greet } from "./words.ts";
export const loud = "🦀🦀" + greet("all");
//- shapes.ts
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
    from_windows: Some("windows.ts"),
    taken: "part",
    mistake: Change("main.ts", "= 1", "= missing"),
    breakage: Change("words.ts", "name: string", "name: number"),
    newcomer: &[Change("extra.ts", "", "import { greet } from \"./words.ts\";\ngreet(\"new\");\n")],
    untidiness: Change("words.ts", "\"hello \" + name", "  'hello '+name"),
    fixable: (Change("main.ts", "import { greet } from \"./words.ts\";\n\n", ""), "Add import from"),
    relocation: ("words.ts", "text/phrases.ts", "\"./text/phrases.ts\""),
    ..BARE
};

pub const SVELTE: Sample = Sample {
    files: r#"
//- package.json
{}
//- tsconfig.json
{ "compilerOptions": { "strict": true, "target": "es2022", "module": "esnext", "moduleResolution": "bundler" } }
//- Words.svelte
<script context="module" lang="ts">
  export function $<definition>greet(name: string): string {
    return "hello " + name;
  }

  export function part(name: string): string {
    return "bye " + name;
  }
</script>
//- Main.svelte
<script lang="ts">
  import { greet } from "./Words.svelte";
  const count: number = 1;
</script>

<p>🦀é {$0greet("you")} {count}</p>
//- Loud.svelte
<script lang="ts">
  import { greet } from "./Words.svelte";
</script>

<p>🦀🦀 {greet("all")}</p>
"#,
    taken: "part",
    mistake: Change("Main.svelte", "= 1", "= missing"),
    breakage: Change("Words.svelte", "name: string", "name: number"),
    newcomer: &[Change(
        "Extra.svelte",
        "",
        "<script lang=\"ts\">\nimport { greet } from \"./Words.svelte\";\ngreet(\"new\");\n</script>\n",
    )],
    ..BARE
};

/// The plugin stays idle in a project that has not installed Svelte.
pub const SCRIPTS_OF_SVELTE: Sample = Sample {
    prepare: |project| {
        project.write("svelte.config.js", "export default {};\n");
        let svelte = installed::folder_of("svelte-typescript").join("framework/node_modules/svelte");
        std::fs::create_dir(project.root.join("node_modules")).unwrap();
        std::os::unix::fs::symlink(svelte, project.root.join("node_modules/svelte")).unwrap();
    },
    ..main::TYPESCRIPT
};

pub const SCRIPTS_OF_ASTRO: Sample = Sample {
    prepare: |project| project.write("package.json", r#"{ "dependencies": { "astro": "7" } }"#),
    ..main::TYPESCRIPT
};

/// Templates cannot be checked without the framework's package, so the uses are in scripts.
pub const VUE: Sample = Sample {
    files: r#"
//- tsconfig.json
{ "compilerOptions": { "strict": true, "target": "es2022", "module": "esnext", "moduleResolution": "bundler" } }
//- Words.vue
<script lang="ts">
export function $<definition>greet(name: string): string {
  return "hello " + name;
}

export function part(name: string): string {
  return "bye " + name;
}
</script>
//- Main.vue
<script lang="ts">
import { greet } from "./Words.vue";
const count: number = 1;
export const text = "🦀é" + $0greet("you") + count;
</script>
//- Loud.vue
<script lang="ts">
import { greet } from "./Words.vue";
export const loud = "🦀🦀" + greet("all");
</script>
"#,
    taken: "part",
    mistake: Change("Main.vue", "= 1", "= missing"),
    breakage: Change("Words.vue", "name: string", "name: number"),
    newcomer: &[Change(
        "Extra.vue",
        "",
        "<script lang=\"ts\">\nimport { greet } from \"./Words.vue\";\ngreet(\"new\");\n</script>\n",
    )],
    ..BARE
};

pub const ASTRO: Sample = Sample {
    files: r#"
//- package.json
{}
//- tsconfig.json
{ "compilerOptions": { "target": "es2022", "module": "esnext", "moduleResolution": "bundler", "jsx": "preserve" } }
//- Words.astro
---
export function $<definition>greet(name: string): string {
  return "hello " + name;
}

export function part(name: string): string {
  return "bye " + name;
}
---
//- Main.astro
---
import { greet } from "./Words.astro";
const count: number = 1;
---

<p>🦀é {$0greet("you")} {count}</p>
//- Loud.astro
---
import { greet } from "./Words.astro";
---

<p>🦀🦀 {greet("all")}</p>
"#,
    taken: "part",
    mistake: Change("Main.astro", "= 1", "= missing"),
    breakage: Change("Words.astro", "name: string", "name: number"),
    newcomer: &[Change(
        "Extra.astro",
        "",
        "---\nimport { greet } from \"./Words.astro\";\ngreet(\"new\");\n---\n",
    )],
    ..BARE
};

/// The type checker has nothing against this, so only the linter can report it.
const LET: Change = Change("main.js", "const count", "let count");

const LINTED: Sample = Sample {
    files: r#"
//- package.json
{ "type": "module" }
//- main.js
export function welcome() {
  const count = 1;
  return count;
}
"#,
    mistake: LET,
    ..BARE
};

pub const ESLINT: Sample = Sample {
    prepare: |project| {
        project.write("eslint.config.js", "export default [{ rules: { \"prefer-const\": \"error\" } }];\n")
    },
    fixable: (LET, "Fix this prefer-const problem"),
    ..LINTED
};

pub const BIOME: Sample = Sample {
    prepare: |project| project.write("biome.json", "{}\n"),
    fixable: (LET, "fix for useConst"),
    ..LINTED
};

pub const OXLINT: Sample = Sample {
    prepare: |project| project.write(".oxlintrc.json", r#"{ "rules": { "prefer-const": "error" } }"#),
    fixable: (LET, "const"),
    ..LINTED
};
