//! `lspipe check` beside the checker that it stands in for.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::Bench;
use crate::frontend::place_in;
use crate::measure::{median, medians, row, sample, table, time, with_ratio};
use crate::projects::{self, Project};
use crate::sandbox::Sandbox;

/// A checker that takes longer than this has no cache worth timing.
const QUICK: Duration = Duration::from_secs(3);

pub fn run(bench: &Bench) {
    table(
        "Gate",
        "Project | Checker | Same error lines | Its time | `check` | Its time after an edit | Warm `check`",
    );
    for project in projects::matching(&bench.only) {
        let Some((checker, folder)) = project.gate else { continue };
        let checker: Vec<_> = checker.split(' ').collect();
        // Each side gets a new copy, so that neither finds a build.
        let run_cold = || {
            let [theirs, ours] = [(); 2].map(|()| Sandbox::copy_of(bench, project));
            let [planted, _] = [&theirs, &ours].map(|sandbox| plant(sandbox, project));
            let (floor, expected) = errors(&theirs, theirs.command(&checker));
            assert!(expected.contains(&planted), "{checker:?} missed the error at {planted}");
            let cold = same(errors(&ours, ours.lspipe(&["check", folder])), &expected);
            ([floor, cold], (theirs, ours, expected, planted))
        };
        if checker[0] == "go" {
            // The first run ever compiles the standard library.
            run_cold();
        }
        let (cold, mut copies): (Vec<_>, Vec<_>) = sample(5, 6.0, |_| run_cold()).into_iter().unzip();
        let ([floor, cold], (theirs, ours, expected, planted)) = (medians(&cold), copies.pop().unwrap());
        let after_edits = |sandbox: &Sandbox, command: &dyn Fn() -> Command| {
            median(sample(5, 3.0, |_| {
                let mut expected = expected.clone();
                expected.remove(&planted);
                expected.insert(plant(sandbox, project));
                same(errors(sandbox, command()), &expected)
            }))
        };
        let again = (floor < QUICK).then(|| after_edits(&theirs, &|| theirs.command(&checker)));
        let check = || ours.lspipe(&["check", folder, "--keep-warm"]);
        same(errors(&ours, check()), &expected);
        let warm = after_edits(&ours, &check);
        let (name, count) = (format!("`{}`", checker.join(" ")), expected.len().to_string());
        let again = again.map(time).unwrap_or_default();
        row(
            &project.title(),
            [name, count, time(floor), with_ratio(cold, floor), again, with_ratio(warm, floor)],
        );
    }
}

/// Adds an error to a file, or moves the one added before down a line, and gives its place.
fn plant(sandbox: &Sandbox, project: &Project) -> String {
    let (file, text) = (project.call.0, sandbox.read(project.call.0));
    let kept = text
        .lines()
        .map(|line| if line.contains(projects::MISSING) { "\n".into() } else { format!("{line}\n") });
    let (text, _) = project.broken(&kept.collect::<String>());
    sandbox.write(file, &text);
    format!("{file}:{}", text.lines().count())
}

/// Lines only, since a server and a compiler may mark different columns.
fn errors(sandbox: &Sandbox, mut command: Command) -> (Duration, BTreeSet<String>) {
    let (start, output) = (Instant::now(), command.output().unwrap());
    let (time, text) = (start.elapsed(), [output.stdout, output.stderr].concat());
    let text = sandbox.relative(&String::from_utf8_lossy(&text));
    // TypeScript 5 gives 2, which from lspipe would mean that it could not check.
    let blind = output.status.code() == Some(2) && command.get_program() != "tsc";
    assert!(!output.status.success() && !blind, "{command:?} should fail on errors:\n{text}");
    let is_error = |line: &&str| [": error", " - error:", "vet: "].iter().any(|sign| line.contains(sign));
    (time, text.lines().filter(is_error).filter_map(place_in).collect())
}

#[track_caller]
fn same((time, found): (Duration, BTreeSet<String>), expected: &BTreeSet<String>) -> Duration {
    let [missed, extra] = [expected - &found, &found - expected];
    assert!(missed.is_empty() && extra.is_empty(), "wrong answer: missed {missed:?}, and added {extra:?}");
    time
}
