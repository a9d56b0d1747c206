//! How lspipe's own time and memory grow with ten times the work.

use std::fs::File;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use crate::Bench;
use crate::frontend::{Client, Expected, Question, SERVE};
use crate::instant::{CLEAN_LINE, FAULTY_LINE};
use crate::measure::{medians, megabytes, row, sample, table, time, with_ratio};
use crate::process::{cpu_time, peak_memory};
use crate::sandbox::Sandbox;

/// Wall time, CPU time and peak memory.
type Cost = ([Duration; 2], u64);
type Work = fn(&Tree) -> Cost;
/// How many files, and how many lines in each.
type Size = (usize, usize);

const CASES: [(&str, [Size; 2], &str, Work); 5] = [
    ("100,000 references in 1,000 files", [(100, 100), (1000, 100)], CLEAN_LINE, references),
    ("100,000 diagnostics in one file", [(1, 10_000), (1, 100_000)], FAULTY_LINE, diagnostics),
    ("100,000 edits in one file", [(1, 10_000), (1, 100_000)], CLEAN_LINE, edits),
    ("3,000 files of one edit", [(300, 1), (3000, 1)], CLEAN_LINE, edits),
    ("`check` on 10,000 files with an error each", [(1000, 50), (10_000, 50)], CLEAN_LINE, check),
];

struct Tree {
    sandbox: Sandbox,
    files: Vec<String>,
    lines: usize,
}

pub fn run(bench: &Bench) {
    table(
        "Scale",
        "Instant server | Time, a tenth | Time | Own CPU, a tenth | Own CPU | Peak memory, a tenth | Peak memory",
    );
    for (title, sizes, line, work) in CASES {
        let [([small_wall, small_cpu], small_peak), ([wall, cpu], peak)] = sizes.map(|(files, lines)| {
            let sandbox = Sandbox::instant(bench);
            let tree = Tree { files: sandbox.fill(files, &line.repeat(lines)), sandbox, lines };
            let (times, peaks): (Vec<_>, Vec<_>) = sample(5, 3.0, |_| work(&tree)).into_iter().unzip();
            (medians(&times), peaks.into_iter().max().unwrap())
        });
        let growth = format!("{} ({:.2}x)", megabytes(peak), peak as f64 / small_peak as f64);
        let times =
            [time(small_wall), with_ratio(wall, small_wall), time(small_cpu), with_ratio(cpu, small_cpu)];
        row(title, times.into_iter().chain([megabytes(small_peak), growth]));
    }
}

impl Tree {
    /// In a new process, since a peak cannot be taken back.
    fn ask(&self, question: &Question, expected: &Expected) -> Cost {
        let mut client = Client::start(&self.sandbox, SERVE);
        // Untimed, so that the server has started and the tree is watched.
        self.sandbox.write("first.py", "");
        client.ask(&Question("lsp_diagnostics", json!({ "filePath": "first.py" })));
        let id = client.process().id();
        let (before, wall) = (cpu_time(id), expected.check(client.ask(question)));
        ([wall, cpu_time(id) - before], peak_memory(id).unwrap())
    }
}

fn references(tree: &Tree) -> Cost {
    let places =
        tree.files.iter().flat_map(|file| (1..=tree.lines).map(move |line| format!("{file}:{line}")));
    let at = json!({ "filePath": tree.files[0], "line": 1, "character": 0 });
    tree.ask(&Question("lsp_find_references", at), &Expected::places(places))
}

fn diagnostics(tree: &Tree) -> Cost {
    let question = Question("lsp_diagnostics", json!({ "filePath": tree.files[0] }));
    let lines = (1..=tree.lines).map(|line| format!("error [{line}:0]: {FAULTY_LINE}"));
    tree.ask(&question, &Expected::mention(lines.collect::<String>().trim_end()))
}

fn edits(tree: &Tree) -> Cost {
    let name = format!("{:04x}", fastrand::u16(..));
    let at = |line, character| json!({ "line": line, "character": character });
    let edit = |line| json!({ "range": { "start": at(line, 0), "end": at(line, 4) }, "newText": name });
    let changes: Map<_, _> = tree
        .files
        .iter()
        .map(|file| (tree.sandbox.uri(file), Value::from_iter((0..tree.lines).map(edit))))
        .collect();
    let question = Question("lsp_apply_edit", json!({ "edit": { "changes": changes } }));
    let cost = tree.ask(&question, &Expected::mention(format!("Changed {} file", tree.files.len())));
    let wanted = CLEAN_LINE.replace("name", &name).repeat(tree.lines);
    tree.files
        .iter()
        .for_each(|file| assert!(tree.sandbox.read(file) == wanted, "{file} was edited wrongly"));
    cost
}

fn check(Tree { sandbox, files, lines }: &Tree) -> Cost {
    files.iter().for_each(|file| sandbox.write(file, &(CLEAN_LINE.repeat(lines - 1) + FAULTY_LINE)));
    let report = tempfile::NamedTempFile::new().unwrap();
    let (start, mut command) = (Instant::now(), sandbox.lspipe(&["check"]));
    let mut child =
        command.stdout(File::create(&report).unwrap()).stderr(std::process::Stdio::null()).spawn().unwrap();
    // Its peak can be read only while it lives.
    let mut peak = 0;
    while let Some(so_far) = peak_memory(child.id()) {
        peak = so_far;
        std::thread::sleep(Duration::from_millis(1));
    }
    let (wall, cpu) = (start.elapsed(), cpu_time(child.id()));
    assert_eq!(child.wait().unwrap().code(), Some(1), "the check should fail on its errors");
    let places = files.iter().map(|file| format!("{file}:{lines}"));
    Expected::places(places).check((wall, std::fs::read_to_string(&report).unwrap()));
    ([wall, cpu], peak)
}
