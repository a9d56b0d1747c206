//! Where a command's tool runs: in the background process if there is one, or else here.

use std::sync::Arc;

use serde::Serialize;

use super::terminal::ProgressLine;
use crate::error::Result;
use crate::frontend::dispatch::Dispatcher;
use crate::frontend::lifetime::Owned;
use crate::frontend::options::Options;
use crate::frontend::serve::Response;
use crate::frontend::warm::{Hello, Link, Protocol};
use crate::tools::Reply;

pub enum Backend {
    Here { dispatcher: Arc<Dispatcher>, _session: Owned },
    Warm(Link),
}

#[derive(Serialize)]
struct Line<'a, A> {
    tool: &'a str,
    args: &'a A,
}

fn hello(options: &Options) -> Result<Hello> {
    let protocol = Protocol::Lines { progress: ProgressLine::is_wanted() };
    Ok(Hello { protocol, caller: options.shell_caller()?, warm_up: options.warm })
}

impl Backend {
    pub fn open(options: &Options) -> Result<Backend> {
        let (setup, hello) = (options.setup()?, hello(options)?);
        let link = if options.keep_warm {
            Some(Link::open_or_start(&setup, &hello)?)
        } else {
            Link::open(&setup, &hello)
        };
        link.map_or_else(|| Backend::here(options), |link| Ok(Backend::Warm(link)))
    }

    /// Every background process of the workspace, or this process if there is none.
    pub fn open_all(options: &Options) -> Result<Vec<Backend>> {
        let links = Link::open_all(&options.setup()?, &hello(options)?);
        if links.is_empty() {
            Ok(vec![Backend::open(options)?])
        } else {
            Ok(links.into_iter().map(Backend::Warm).collect())
        }
    }

    fn here(options: &Options) -> Result<Backend> {
        let session = Owned::start(options.setup()?, false)?;
        Ok(Backend::Here {
            dispatcher: Dispatcher::new(session.clone(), options.shell_caller()?),
            _session: session,
        })
    }

    pub fn ask(&mut self, tool: &str, args: &impl Serialize) -> Result<Reply> {
        let progress = ProgressLine::start();
        match self {
            Backend::Here { dispatcher, .. } => {
                let mut request = dispatcher.request_with(tool, args)?;
                request.progress = progress.reporter();
                dispatcher.call(request)
            }
            Backend::Warm(link) => {
                link.send(&Line { tool, args })?;
                loop {
                    let response: Response = link.receive()?;
                    match &response.progress {
                        Some(line) => progress.reporter().iter().for_each(|report| report(line)),
                        None => return response.into_result(),
                    }
                }
            }
        }
    }
}
