//! `--keep-warm`: a background process for each workspace, which keeps its servers for later commands.

mod address;
mod environment;
pub mod hook_checks;
pub mod keeper;
pub mod link;
mod listings;
pub mod messages;

use std::io::{self, Read, Write};
use std::net::Shutdown;

use crate::error::{Error, Result};
use crate::printing::tell;
use crate::session::{Session, Setup};
use crate::tools::common::output::Status;
use crate::wait;
use link::Link;
use messages::Hello;

/// `None` if there can be no background process, as in a sandbox that forbids sockets. The caller then
/// does the work itself.
pub fn join(setup: &Setup, hello: &Hello) -> Result<Option<Link>> {
    Session::vet(setup)?;
    let warn = |error: &Error| tell(format_args!("lspipe: warning: {error}. No server is kept warm."));
    Ok(Link::open_or_start(setup, hello).inspect_err(warn).ok())
}

/// Passes standard input to the background process, and its answers back.
pub fn relay(mut link: Link) -> Result<Status> {
    let mut requests = link.sending_half()?;
    let (sending, sent) = crossbeam_channel::bounded(1);
    wait::spawn("requests", move || {
        let _ = sending.send(pass_on(io::stdin().lock(), &mut requests));
        let _ = requests.shutdown(Shutdown::Write);
    })?;
    match pass_on(&mut link.replies, io::stdout()) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(Status::Done),
        Ok(()) if matches!(sent.try_recv(), Ok(Ok(()))) => Ok(Status::Done),
        _ => Err(link::lost()),
    }
}

/// `io::copy` would splice, which holds a pipe's lock while it waits and so blocks the pipe's other end.
fn pass_on(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    io::copy(&mut (&mut from as &mut dyn Read), &mut to as &mut dyn Write).map(drop)
}
