//! lspipe: what an editor gets from a language server, for agents, pipes and CI.

mod analysis;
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
mod rpc;
mod session;
mod setup;
mod tools;
mod wait;
mod workspace;

use std::process::ExitCode;

use platform::reaper;

fn main() -> ExitCode {
    platform::process::tune_allocator();
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match &arguments[..] {
        [first, group, scratch] if first == reaper::ARGUMENT => {
            if let Some(group) = group.to_str().and_then(|group| group.parse().ok()) {
                reaper::run(group, scratch.as_ref());
            }
            ExitCode::SUCCESS
        }
        _ => frontend::run(arguments),
    }
}
