//! Through random changes, a long-lived lspipe answers as a freshly started one does.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use super::installed::{self, write_compilation_database};
use super::places::{locations, mentions};
use crate::support::{Client, LSPIPE, Project};

const PARTS: usize = 5;

/// A hub that defines `greet` and `shout`, and parts that call the hub and each other.
struct Language {
    manifest: &'static str,
    hub_path: &'static str,
    /// `{extra}` is where `greet` may gain a parameter, which breaks its callers.
    hub: &'static str,
    extra: &'static str,
    part_path: &'static str,
    /// `{n}` and `{peer}` are numbers of parts, and `{calls}` is a sum.
    part: &'static str,
    /// Lists the parts that exist, where the language needs that.
    enlist: fn(&Project, &[usize]),
    /// Cargo goes by time stamps, so a change that keeps its stamp escapes it.
    trusts_time_stamps: bool,
}

const TYPESCRIPT: Language = Language {
    manifest: "//- tsconfig.json\n{}",
    hub_path: "hub.ts",
    hub: "export function greet(n: number{extra}) { return n; }\n\
          export function shout(n: number) { return n; }\n",
    extra: ", m: number",
    part_path: "part{n}.ts",
    part: "import { greet, shout } from \"./hub\";\nimport { task{peer} } from \"./part{peer}\";\n\
           export function task{n}(): number { return task{peer}(){calls}; }\n",
    enlist: |_, _| {},
    trusts_time_stamps: false,
};

const PYTHON: Language = Language {
    manifest: "//- pyproject.toml\n",
    hub_path: "hub.py",
    hub: "def greet(n: int{extra}) -> int: return n\ndef shout(n: int) -> int: return n\n",
    extra: ", m: int",
    part_path: "part{n}.py",
    part: "from hub import greet, shout\nfrom part{peer} import task{peer}\n\
           def task{n}() -> int: return task{peer}(){calls}\n",
    ..TYPESCRIPT
};

const GO: Language = Language {
    manifest: "//- go.mod\nmodule app\n\ngo 1.21",
    hub_path: "hub.go",
    hub: "package app\nfunc greet(n int{extra}) int { return n }\nfunc shout(n int) int { return n }\n",
    extra: ", m int",
    part_path: "part{n}.go",
    part: "package app\nfunc task{n}() int { return task{peer}(){calls} }\n",
    ..TYPESCRIPT
};

const C: Language = Language {
    manifest: "",
    hub_path: "hub.h",
    hub: "int greet(int n{extra});\nint shout(int n);\n",
    // With a wrong number of arguments there would be no call to find.
    extra: ") __attribute__((deprecated)",
    part_path: "part{n}.c",
    // No part declares another's function: clangd would list whichever declaration it indexed last.
    part: "#include \"hub.h\"\nint task{n}(void) { return {peer}{calls}; }\n",
    enlist: |project, _| {
        // Like a real one, the database is made once and falls behind.
        if !project.root.join("compile_commands.json").exists() {
            write_compilation_database(project, "", &["part0.c", "part1.c", "part2.c"]);
        }
    },
    ..TYPESCRIPT
};

const RUST: Language = Language {
    manifest: "//- Cargo.toml\n[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"",
    hub_path: "src/hub.rs",
    hub: "pub fn greet(n: u8{extra}) -> u8 { n }\npub fn shout(n: u8) -> u8 { n }\n",
    extra: ", _m: u8",
    part_path: "src/part{n}.rs",
    part: "use crate::hub::*;\npub fn task{n}() -> u8 { crate::part{peer}::task{peer}(){calls} }\n",
    enlist: |project, parts| {
        let modules: String = parts.iter().map(|number| format!("pub mod part{number};\n")).collect();
        project.write("src/lib.rs", format!("pub mod hub;\n{modules}"));
    },
    trusts_time_stamps: true,
};

struct Walk<'a> {
    language: &'a Language,
    project: &'a Project,
    random: Rng,
}

impl Walk<'_> {
    fn path(&self, number: usize) -> String {
        self.language.part_path.replace("{n}", &number.to_string())
    }

    fn parts(&self) -> Vec<usize> {
        (0..PARTS).filter(|number| self.project.root.join(self.path(*number)).exists()).collect()
    }

    /// In place, or by renaming a new file over it as editors do.
    fn save(&mut self, path: &str, text: &str) {
        let (text, draft) = ("\n".repeat(self.random.usize(..3)) + text, self.project.base.join("draft"));
        if self.random.bool() && self.project.root.join(path).exists() {
            fs::write(&draft, text).unwrap();
            fs::rename(draft, self.project.root.join(path)).unwrap();
        } else {
            self.project.write(path, text);
        }
    }

    fn write_hub(&mut self) {
        let extra = if self.random.usize(..3) == 0 { self.language.extra } else { "" };
        self.save(self.language.hub_path, &self.language.hub.replace("{extra}", extra));
    }

    fn write_part(&mut self, number: usize) {
        let peer = (number + self.random.usize(1..PARTS)) % PARTS;
        let call = |_| if self.random.bool() { " + greet(1)" } else { " + shout(1)" };
        let calls: String = (0..1 + peer % 3).map(call).collect();
        let text = self.language.part.replace("{n}", &number.to_string());
        self.save(&self.path(number), &text.replace("{peer}", &peer.to_string()).replace("{calls}", &calls));
    }

    /// Makes one change, and says what it was.
    fn step(&mut self) -> String {
        let number = self.random.usize(..PARTS);
        let path = self.path(number);
        let file = self.project.root.join(&path);
        match self.random.usize(..6) {
            0 => {
                self.write_hub();
                "wrote the hub".to_owned()
            }
            1 | 2 if file.exists() => {
                fs::remove_file(file).unwrap();
                format!("deleted {path}")
            }
            3 if file.exists() && !self.language.trusts_time_stamps => {
                let stamp = file.metadata().unwrap().modified().unwrap();
                let text = self.project.read(&path);
                let (old, new) =
                    if text.contains("greet(") { ("greet(", "shout(") } else { ("shout(", "greet(") };
                self.project.write(&path, text.replace(old, new));
                fs::File::options().write(true).open(file).unwrap().set_modified(stamp).unwrap();
                format!("edited {path}, keeping its size and time stamp")
            }
            _ => {
                self.write_part(number);
                format!("wrote {path}")
            }
        }
    }

    /// The same from round to round, so that any answer that lspipe kept is asked for again.
    /// Only some parts are asked about, so the others stay closed.
    fn questions(&self) -> Vec<(&'static str, Value)> {
        let hub = self.language.hub_path;
        let mut questions = vec![
            ("lsp_find_references", json!({ "filePath": hub, "symbol": "greet" })),
            ("lsp_symbols", json!({ "filePath": hub, "scope": "workspace", "query": "task" })),
        ];
        for path in [self.path(0), self.path(PARTS - 1)] {
            questions.push(("lsp_diagnostics", json!({ "filePath": path })));
            questions.push(("lsp_symbols", json!({ "filePath": path })));
        }
        questions
    }
}

/// `SEED=n` takes another walk.
fn compare(server: &str, language: &Language, rounds: usize) {
    let Some(project) = installed::project(&[server], language.manifest) else { return };
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut walk = Walk { language, project: &project, random: Rng::with_seed(seed) };
    walk.write_hub();
    (0..3).for_each(|number| walk.write_part(number));
    (language.enlist)(&project, &walk.parts());

    let mut veterans = [None, Some("scan")].map(|watch| {
        let log = installed::new_log(&format!("random-{server}-{}", watch.unwrap_or("default")));
        let (mut command, watch) = (project.command(LSPIPE), watch.map(|way| ("LSPIPE_WATCH", way)));
        let client = Client::start(command.args(["serve", "--log"]).arg(&log).envs(watch));
        (log, client)
    });
    for round in 0..=rounds {
        let questions = walk.questions();
        let ask = |client: &mut Client| {
            Vec::from_iter(questions.iter().map(|(tool, arguments)| client.call(tool, arguments.clone())))
        };
        // These go first, to leave no time between the change and the question.
        veterans.reverse();
        let answers = veterans.each_mut().map(|(log, client)| (log, [ask(client), ask(client)].concat()));
        let fresh = ask(&mut project.serve(&[]));

        let context = format!("{server}, seed {seed}, round {round}");
        assert_eq!(locations(&project, &fresh[0]), mentions(&project, "greet"), "{context}, fresh");
        for (log, answers) in answers {
            for (answer, (expected, question)) in answers.iter().zip(fresh.iter().zip(&questions).cycle()) {
                let context = format!("{context}, {}, see {}", question.0, log.display());
                assert_eq!(answer["output"], expected["output"], "{context}");
                assert_eq!(answer, expected, "{context}");
            }
        }

        for _ in 0..walk.random.usize(1..4) {
            eprintln!("before round {}: {}", round + 1, walk.step());
        }
        (language.enlist)(&project, &walk.parts());
    }
}

#[test]
fn tsc() {
    compare("tsc", &TYPESCRIPT, 20);
}

#[test]
fn ty() {
    compare("ty", &PYTHON, 20);
}

#[test]
fn gopls() {
    compare("gopls", &GO, 20);
}

#[test]
fn clangd() {
    compare("clangd", &C, 20);
}

#[test]
fn typescript_language_server() {
    compare("typescript-language-server", &TYPESCRIPT, 4);
}

#[test]
fn pyright() {
    compare("pyright", &PYTHON, 4);
}

#[test]
fn pylsp() {
    compare("pylsp", &PYTHON, 3);
}

#[test]
fn rust_analyzer() {
    compare("rust-analyzer", &RUST, 3);
}
