//! lspipe: what an editor gets from a language server, for agents, pipes and CI.

mod cache;
mod client;
mod config;
mod dialect;
mod edit;
mod error;
mod fate;
mod frontend;

mod platform;
mod printing;
mod session;
mod tools;
mod wait;
mod workspace;

use std::process::ExitCode;

fn main() -> ExitCode {
    tune_allocator();
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match &arguments[..] {
        [first, group, scratch] if first == client::reaper::ARGUMENT => {
            group
                .to_str()
                .and_then(|group| group.parse().ok())
                .into_iter()
                .for_each(|group| client::reaper::run(group, scratch.as_ref()));
            ExitCode::SUCCESS
        }
        _ => frontend::run(arguments),
    }
}

/// By default glibc reserves 64 MiB for each thread, and keeps large blocks once they are freed.
fn tune_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes two plain numbers, and no other thread exists yet.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
    }
}
