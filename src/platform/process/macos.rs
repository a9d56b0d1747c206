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

#[allow(deprecated, reason = "libc points to another crate for the time base, and this is its only use")]
pub fn processor_time_in(group: u32, id: i32) -> Option<Duration> {
    // SAFETY: it takes only a number.
    if u32::try_from(unsafe { libc::getpgid(id) }) != Ok(group) {
        return None;
    }
    let mut usage = MaybeUninit::<libc::rusage_info_v2>::zeroed();
    let mut tick = libc::mach_timebase_info { numer: 1, denom: 1 };
    // SAFETY: each call fills a struct of the type that it is given, and zeros are a valid `usage`.
    let usage = unsafe {
        if libc::proc_pid_rusage(id, libc::RUSAGE_INFO_V2, usage.as_mut_ptr().cast()) != 0 {
            return None;
        }
        libc::mach_timebase_info(&mut tick);
        usage.assume_init()
    };
    let ticks =
        [usage.ri_user_time, usage.ri_system_time, usage.ri_child_user_time, usage.ri_child_system_time];
    let ticks = ticks.into_iter().fold(0, u64::saturating_add);
    Some(Duration::from_nanos(ticks.saturating_mul(tick.numer.into()).checked_div(tick.denom.into())?))
}
