//! Where a command's tool runs: in the background process if there is one, or else here.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::progress::ProgressLine;
use crate::error::{Code, Result, fail};
use crate::frontend::dispatch::Dispatcher;
use crate::frontend::lifetime::Owned;
use crate::frontend::options::Options;
use crate::frontend::warm;
use crate::frontend::warm::link::Link;
use crate::frontend::warm::messages::{Hello, Protocol, Question, Update};
use crate::tools::common::caller::Caller;
use crate::tools::common::output::{Body, Printout};
use crate::tools::common::tool::Tool;

pub enum Backend {
    Here { dispatcher: Arc<Dispatcher>, _session: Owned },
    Warm(Link),
}

fn hello(options: &Options, caller: Caller) -> Hello {
    Hello { protocol: Protocol::Shell { progress: ProgressLine::is_wanted() }, caller, warm_up: options.warm }
}

impl Backend {
    pub fn open(options: &Options, caller: Caller) -> Result<Backend> {
        let setup = options.setup()?;
        let hello = hello(options, caller);
        let link = if options.keep_warm { warm::join(&setup, &hello)? } else { Link::open(&setup, &hello) };
        if let Some(link) = link {
            return Ok(Backend::Warm(link));
        }
        let session = Owned::start(setup, false)?;
        Ok(Backend::Here { dispatcher: Dispatcher::new(session.clone(), hello.caller), _session: session })
    }

    /// Every background process of the workspace, or this process if there is none.
    pub fn open_all(options: &Options) -> Result<Vec<Backend>> {
        let hello = hello(options, options.shell_caller()?);
        let links = Link::open_all(&options.setup()?, &hello);
        if links.is_empty() {
            return Ok(vec![Backend::open(options, hello.caller)?]);
        }
        Ok(links.into_iter().map(Backend::Warm).collect())
    }

    pub fn ask(&mut self, tool: &Tool, arguments: &RawValue) -> Result<Printout> {
        let progress = ProgressLine::start();
        match self {
            Backend::Here { dispatcher, .. } => {
                let mut request = dispatcher.request(tool.name, Some(arguments))?;
                request.progress = progress.reporter();
                dispatcher.call(request, |answer| answer.printout())
            }
            Backend::Warm(link) => {
                link.send(&Question { tool: tool.name, arguments })?;
                loop {
                    match link.receive()? {
                        Update::Progress(line) => progress.show(&line),
                        Update::Done(result) => return result,
                    }
                }
            }
        }
    }
}

/// A tool's own result, for a caller that asked for JSON.
pub fn decode<T: DeserializeOwned>(body: Body) -> Result<T> {
    let Body::Json(data) = body else { fail!(Internal, "The answer is not JSON") };
    serde_json::from_str(data.get())
        .map_err(|cause| Code::Internal.because(format!("Cannot read the answer: {cause}")))
}
