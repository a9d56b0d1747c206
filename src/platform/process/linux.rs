//! What `/proc` says of other processes.

use std::fs;
use std::path::Path;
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

/// The fields of a process's `stat` from its state on, if it is in this group.
fn stat_in(group: u32, id: i32) -> Option<Vec<u64>> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    // The program's name, in parentheses, may hold anything.
    let fields = stat.rsplit(')').next()?.split_whitespace();
    let fields: Vec<_> = fields.map(|field| field.parse().unwrap_or(0)).collect();
    if fields.get(2) == Some(&group.into()) { Some(fields) } else { None }
}

/// What it and its finished children have used, if it is in this group.
pub fn processor_time_in(group: u32, id: i32) -> Option<Duration> {
    // `/proc` counts in hundredths of a second, whatever the kernel's own tick.
    let ticks = stat_in(group, id)?.get(11..15)?.iter().copied().fold(0, u64::saturating_add);
    Some(Duration::from_millis(ticks.saturating_mul(10)))
}

/// Its resident bytes, if it is in this group.
pub fn memory_in(group: u32, id: i32) -> Option<u64> {
    Some(stat_in(group, id)?.get(21)?.saturating_mul(rustix::param::page_size() as u64))
}

/// The machine's bytes of memory, or the lowest limit of a control group that holds this process.
pub fn memory_available() -> Option<u64> {
    let number = |text: &str| text.split_whitespace().next()?.parse::<u64>().ok();
    let total = number(fs::read_to_string("/proc/meminfo").ok()?.strip_prefix("MemTotal:")?)? * 1024;
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let top = Path::new("/sys/fs/cgroup");
    let files = Path::new(own).ancestors().map(|group| top.join(group).join("memory.max"));
    let files = files.chain([top.join("memory/memory.limit_in_bytes")]);
    Some(files.filter_map(|file| number(&fs::read_to_string(file).ok()?)).fold(total, u64::min))
}
