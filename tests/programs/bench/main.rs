//! `bench LSPIPE [SECTION...]`: Markdown tables of timings. A wrong answer ends the run. Linux only.

mod audit;
mod bare;
mod frontend;
mod gate;
mod instant;
mod measure;
mod overhead;
mod process;
mod projects;
mod questions;
mod reading;
mod refactorings;
mod sandbox;
mod scale;
mod tools;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

pub struct Bench {
    lspipe: PathBuf,
    /// Part of the titles of the real projects to run. Empty for all.
    only: String,
}

type Section = (&'static str, fn(&Bench));

const SECTIONS: [Section; 7] = [
    ("overhead", overhead::run),
    ("scale", scale::run),
    ("tools", tools::run),
    ("audit", audit::run),
    ("reading", reading::run),
    ("refactorings", refactorings::run),
    ("gate", gate::run),
];

const USAGE: &str =
    "usage: bench LSPIPE [overhead | scale | (tools | audit | reading | refactorings | gate)[:PROJECT]]...";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if arguments == [instant::ARGUMENT] {
        instant::serve();
        return ExitCode::SUCCESS;
    }
    let Some((lspipe, sections)) = parse(&arguments) else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let load = process::field_in("/proc/loadavg", "").unwrap_or_default();
    println!("# Benchmark\n\n{cores} cores, load {load} at the start. Times are medians.");
    for ((name, run), only) in sections {
        let start = Instant::now();
        run(&Bench { lspipe: lspipe.clone(), only: only.to_owned() });
        eprintln!("{name} took {:.0?}", start.elapsed());
    }
    ExitCode::SUCCESS
}

fn parse(arguments: &[String]) -> Option<(PathBuf, Vec<(Section, &str)>)> {
    let (lspipe, names) = arguments.split_first()?;
    let named = names.iter().map(|word| {
        let (name, only) = word.split_once(':').unwrap_or((word, ""));
        let section = SECTIONS.into_iter().find(|(known, _)| *known == name)?;
        projects::matching(only).next().map(|_| (section, only))
    });
    let sections = match names {
        [] => SECTIONS.map(|section| (section, "")).into(),
        _ => named.collect::<Option<_>>()?,
    };
    Some((Path::new(lspipe).canonicalize().ok()?, sections))
}
