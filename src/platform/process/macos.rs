//! What libproc and sysctl say of other processes. `linux.rs` describes each function.

use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::time::Duration;

use super::procargs;

pub fn all_processes() -> Vec<i32> {
    /// For the processes that start between the two calls.
    const SPARE: usize = 64;
    // SAFETY: with no buffer, it only counts.
    let count = unsafe { libc::proc_listallpids(null_mut(), 0) };
    let mut ids = vec![0_i32; usize::try_from(count).unwrap_or(0) + SPARE];
    // SAFETY: the size is that of `ids`, in bytes.
    let count = unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), size_of_val(&ids[..]) as i32) };
    ids.truncate(usize::try_from(count).unwrap_or(0));
    ids
}

pub fn arguments(id: i32) -> Vec<u8> {
    procargs::split(&launch_record(id)).unwrap_or_default().0.to_vec()
}

pub fn environment(id: i32) -> Vec<u8> {
    procargs::split(&launch_record(id)).unwrap_or_default().1.to_vec()
}

fn launch_record(id: i32) -> Vec<u8> {
    /// `kern.argmax`. With too small a buffer, the kernel would give the record's end without its start.
    const MAX_BYTES: usize = 1 << 20;
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, id];
    let mut record = vec![0_u8; MAX_BYTES];
    let mut size = record.len();
    // SAFETY: `name` has three parts, and `record` has `size` bytes.
    let failed =
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, record.as_mut_ptr().cast(), &mut size, null_mut(), 0) };
    record.truncate(if failed == 0 { size } else { 0 });
    record
}

fn usage_in(group: u32, id: i32) -> Option<libc::rusage_info_v2> {
    // SAFETY: it takes only a number.
    if u32::try_from(unsafe { libc::getpgid(id) }) != Ok(group) {
        return None;
    }
    let mut usage = MaybeUninit::<libc::rusage_info_v2>::zeroed();
    // SAFETY: it fills a struct of the type that it is given, and zeros are a valid `usage`.
    unsafe {
        if libc::proc_pid_rusage(id, libc::RUSAGE_INFO_V2, usage.as_mut_ptr().cast()) != 0 {
            return None;
        }
        Some(usage.assume_init())
    }
}

pub fn memory_in(group: u32, id: i32) -> Option<u64> {
    Some(usage_in(group, id)?.ri_phys_footprint)
}

pub fn memory_available() -> Option<u64> {
    // SAFETY: it takes only a number.
    let [pages, size] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    u64::try_from(pages.checked_mul(size)?).ok()
}

#[allow(deprecated, reason = "libc points to another crate for the time base, and this is its only use")]
pub fn processor_time_in(group: u32, id: i32) -> Option<Duration> {
    let usage = usage_in(group, id)?;
    let mut tick = libc::mach_timebase_info { numer: 1, denom: 1 };
    // SAFETY: it fills a struct of the type that it is given.
    unsafe { libc::mach_timebase_info(&mut tick) };
    let ticks =
        [usage.ri_user_time, usage.ri_system_time, usage.ri_child_user_time, usage.ri_child_system_time];
    let ticks = ticks.into_iter().fold(0, u64::saturating_add);
    Some(Duration::from_nanos(ticks.saturating_mul(tick.numer.into()).checked_div(tick.denom.into())?))
}
