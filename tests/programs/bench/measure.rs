//! Medians, units and tables.

use std::time::{Duration, Instant};

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[(times.len() - 1) / 2]
}

/// One result of `take`, and up to `most` while `seconds` last, so that slow cases cannot eat the run.
pub fn sample<T>(most: usize, seconds: f64, take: impl FnMut(usize) -> T) -> Vec<T> {
    let start = Instant::now();
    (0..most).take_while(|round| *round == 0 || start.elapsed().as_secs_f64() < seconds).map(take).collect()
}

pub fn medians<const N: usize>(rounds: &[[Duration; N]]) -> [Duration; N] {
    std::array::from_fn(|column| median(rounds.iter().map(|round| round[column]).collect()))
}

pub fn time(time: Duration) -> String {
    match time.as_secs_f64() * 1000.0 {
        ms @ ..1.0 => format!("{ms:.3} ms"),
        ms @ ..100.0 => format!("{ms:.1} ms"),
        ms @ ..1000.0 => format!("{ms:.0} ms"),
        ms => format!("{:.2} s", ms / 1000.0),
    }
}

pub fn with_ratio(ours: Duration, base: Duration) -> String {
    format!("{} ({:.2}x)", time(ours), ours.div_duration_f64(base))
}

pub fn with_difference(ours: Duration, base: Duration) -> String {
    format!("{} ({}{})", time(ours), if ours < base { '-' } else { '+' }, time(ours.abs_diff(base)))
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

/// `columns` are separated by ` | `.
pub fn table(title: &str, columns: &str) {
    println!("\n## {title}\n\n| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}

pub fn row(label: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {label} | {} |", Vec::from_iter(cells).join(" | "));
}
