//! What `/proc` says of other processes.

use std::fs;
use std::time::Duration;

pub fn all_processes() -> Vec<i32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// Each ended by a zero byte. Empty if the process is gone or not ours.
pub fn arguments(id: i32) -> Vec<u8> {
    fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default()
}

/// In the same form as `arguments`.
pub fn environment(id: i32) -> Vec<u8> {
    fs::read(format!("/proc/{id}/environ")).unwrap_or_default()
}

/// What it and its finished children have used, if it is in this group.
pub fn processor_time_in(group: u32, id: i32) -> Option<Duration> {
    /// `/proc` counts in hundredths of a second, whatever the kernel's own tick.
    const TICK: Duration = Duration::from_millis(10);
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    // The program's name, in parentheses, may hold anything. The state follows it.
    let fields: Vec<_> = stat.rsplit(')').next()?.split_whitespace().collect();
    if fields.get(2)?.parse() != Ok(group) {
        return None;
    }
    let times = fields.get(11..15)?.iter().filter_map(|time| time.parse::<u32>().ok());
    Some(TICK * times.fold(0, u32::saturating_add))
}
