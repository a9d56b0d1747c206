//! One caller's requests on their way to the tools: admitted in order, and run side by side.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::workers::Workers;
use crate::error::{Code, Result};
use crate::session::{Admission, Job, Session};
use crate::tools::{Arguments, Call, Caller, Effect, Reply, Tool};
use crate::wait::{Deadline, Progress, lock, seconds};

pub struct Request {
    tool: &'static Tool,
    arguments: Arguments,
    /// By which it can be cancelled.
    pub id: Value,
    /// Counts from its arrival. The caller's default counts from when its turn comes.
    pub timeout: Option<Duration>,
    pub progress: Option<Progress>,
}

pub struct Dispatcher {
    session: Arc<Session>,
    pub caller: Caller,
    /// Ids, by admission number.
    pending: Mutex<HashMap<u64, Value>>,
    abandoned: AtomicBool,
    workers: Workers,
}

impl Dispatcher {
    pub fn new(session: Arc<Session>, caller: Caller) -> Arc<Dispatcher> {
        Arc::new(Dispatcher {
            session,
            caller,
            pending: Mutex::default(),
            abandoned: AtomicBool::new(false),
            workers: Workers::default(),
        })
    }

    pub fn request(&self, name: &str, arguments: Option<&RawValue>) -> Result<Request> {
        let tool = self.caller.tool(name)?;
        Ok(Request {
            tool,
            arguments: tool.read_arguments(arguments)?,
            id: Value::Null,
            timeout: None,
            progress: None,
        })
    }

    pub fn request_with(&self, name: &str, arguments: &impl Serialize) -> Result<Request> {
        let json =
            serde_json::value::to_raw_value(arguments).map_err(|cause| Code::BadRequest.because(cause))?;
        self.request(name, Some(&json))
    }

    /// Call in the order in which requests arrive. Returns without waiting for any server.
    pub fn submit(
        self: &Arc<Self>,
        mut request: Request,
        respond: impl FnOnce(Result<Reply>) + Send + 'static,
    ) {
        if request.tool.effect == Effect::Immediate {
            return respond(self.call(request));
        }
        let (admission, dispatcher) = (self.admit(&mut request), self.clone());
        self.workers.run(Box::new(move || respond(dispatcher.run_in_turn(request, admission))));
    }

    /// Runs a request on this thread.
    pub fn call(&self, mut request: Request) -> Result<Reply> {
        if request.tool.effect == Effect::Immediate {
            return self.run(request, Deadline::new(seconds(self.caller.timeout)));
        }
        let admission = self.admit(&mut request);
        self.run_in_turn(request, admission)
    }

    /// Whether such a request was pending. `"7"` stands for 7 if nothing has that very id.
    pub fn cancel(&self, id: &Value) -> bool {
        let pending = lock(&self.pending);
        let with_id = |id: &Value| {
            pending
                .iter()
                .filter(|(_, own)| *own == id && !id.is_null())
                .map(|(number, _)| *number)
                .collect::<Vec<_>>()
        };
        let mut numbers = with_id(id);
        if numbers.is_empty() {
            numbers = with_id(&id.as_str().and_then(|text| text.parse().ok()).unwrap_or_default());
        }
        numbers.iter().for_each(|number| self.session.cancel(*number));
        !numbers.is_empty()
    }

    /// Cancels what is pending, and all that is still to be read.
    pub fn abandon(&self) {
        let pending = lock(&self.pending);
        self.abandoned.store(true, Ordering::Relaxed);
        pending.keys().for_each(|number| self.session.cancel(*number));
    }

    fn admit(&self, request: &mut Request) -> Admission {
        let (access, limit) =
            (request.tool.access(&request.arguments), request.timeout.unwrap_or(seconds(f64::INFINITY)));
        let admission = self.session.admit(access, limit, request.progress.take());
        lock(&self.pending).insert(admission.number, request.id.take());
        if self.abandoned.load(Ordering::Relaxed) {
            self.session.cancel(admission.number);
        }
        admission
    }

    fn run_in_turn(&self, request: Request, admission: Admission) -> Result<Reply> {
        let reply = admission.turn.wait(&admission.deadline, "earlier requests").and_then(|()| {
            let deadline = match request.timeout {
                Some(_) => admission.deadline.clone(),
                None => admission.deadline.renewed(seconds(self.caller.timeout)),
            };
            deadline.check("earlier requests")?;
            self.run(request, deadline)
        });
        lock(&self.pending).remove(&admission.number);
        reply
    }

    fn run(&self, Request { tool, arguments, .. }: Request, deadline: Deadline) -> Result<Reply> {
        let cancel = |id: &RawValue| id.get().parse().is_ok_and(|id| self.cancel(&id));
        let mut call = Call {
            job: Job::new(&self.session, deadline),
            caller: &self.caller,
            args: arguments,
            cancel: &cancel,
        };
        catch_unwind(AssertUnwindSafe(|| (tool.run)(&mut call))).unwrap_or_else(|_| {
            Err(Code::ServerFailed.because(format!(
                "A bug in lspipe ended {}. Its standard error has the details; please report them.",
                tool.name
            )))
        })
    }
}
