//! One caller's requests on their way to the tools: admitted in order, and run side by side.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use serde_json::value::RawValue;

use super::workers::Workers;
use crate::error::{Code, Result};
use crate::session::{Admission, Job, Session};
use crate::tools;
use crate::tools::common::answer::Answer;
use crate::tools::common::caller::Caller;
use crate::tools::common::tool::{Effect, Invocation};
use crate::wait::{Deadline, Progress, lock, seconds};

/// Finds the base of one request's relative paths, and may wait for it.
pub type FindRoot = Box<dyn FnOnce(&Deadline) -> Result<PathBuf> + Send>;

pub struct Request {
    invocation: Invocation,
    /// By which it can be cancelled.
    pub id: Value,
    /// Counts from its arrival. The caller's default counts from when its turn comes.
    pub timeout: Option<Duration>,
    pub progress: Option<Progress>,
    /// In place of the caller's own root.
    pub root: Option<FindRoot>,
}

impl Request {
    pub fn new(invocation: Invocation) -> Request {
        Request { invocation, id: Value::Null, timeout: None, progress: None, root: None }
    }

    pub fn effect(&self) -> Effect {
        self.invocation.tool.effect
    }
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
            workers: Workers::new(),
        })
    }

    pub fn request(&self, name: &str, arguments: Option<&RawValue>) -> Result<Request> {
        Ok(Request::new(tools::find(name, &self.caller)?.decode(arguments)?))
    }

    /// Call in the order in which requests arrive. Returns without waiting for any server.
    pub fn submit<T>(
        self: &Arc<Self>,
        mut request: Request,
        render: impl FnOnce(&Answer) -> Result<T> + Send + 'static,
        respond: impl FnOnce(Result<T>) + Send + 'static,
    ) {
        if request.effect() == Effect::Immediate {
            return respond(self.call(request, render));
        }
        let admission = self.admit(&mut request);
        let dispatcher = self.clone();
        self.workers.run(Box::new(move || respond(dispatcher.run_in_turn(request, admission, render))));
    }

    /// Runs a request on this thread. `render` gives its answer the form that the caller needs.
    pub fn call<T>(&self, mut request: Request, render: impl FnOnce(&Answer) -> Result<T>) -> Result<T> {
        if request.effect() == Effect::Immediate {
            return self.run(
                request.invocation,
                &self.caller,
                Deadline::new(seconds(self.caller.timeout)),
                render,
            );
        }
        let admission = self.admit(&mut request);
        self.run_in_turn(request, admission, render)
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
        for number in &numbers {
            self.session.cancel(*number);
        }
        !numbers.is_empty()
    }

    /// Cancels what is pending, and all that is still to be read.
    pub fn abandon(&self) {
        let pending = lock(&self.pending);
        self.abandoned.store(true, Ordering::Relaxed);
        for number in pending.keys() {
            self.session.cancel(*number);
        }
    }

    fn admit(&self, request: &mut Request) -> Admission {
        let limit = request.timeout.unwrap_or(seconds(f64::INFINITY));
        let admission = self.session.admit(request.invocation.access(), limit, request.progress.take());
        lock(&self.pending).insert(admission.number, request.id.take());
        if self.abandoned.load(Ordering::Relaxed) {
            self.session.cancel(admission.number);
        }
        admission
    }

    fn run_in_turn<T>(
        &self,
        request: Request,
        admission: Admission,
        render: impl FnOnce(&Answer) -> Result<T>,
    ) -> Result<T> {
        let reply = admission.turn.wait(&admission.deadline, "earlier requests").and_then(|()| {
            let deadline = match request.timeout {
                Some(_) => admission.deadline.clone(),
                None => admission.deadline.renewed(seconds(self.caller.timeout)),
            };
            deadline.check("earlier requests")?;
            match request.root {
                None => self.run(request.invocation, &self.caller, deadline, render),
                Some(find_root) => {
                    let caller = Caller { root: find_root(&deadline)?, ..self.caller.clone() };
                    self.run(request.invocation, &caller, deadline, render)
                }
            }
        });
        lock(&self.pending).remove(&admission.number);
        reply
    }

    /// A panic costs this one reply.
    fn run<T>(
        &self,
        invocation: Invocation,
        caller: &Caller,
        deadline: Deadline,
        render: impl FnOnce(&Answer) -> Result<T>,
    ) -> Result<T> {
        let name = invocation.tool.name;
        let cancel = |id: &RawValue| id.get().parse().is_ok_and(|id| self.cancel(&id));
        let work = || render(&invocation.run(Job::new(&self.session, deadline), caller, &cancel)?);
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
            Err(Code::Internal.because(format!(
                "A bug in lspipe ended {name}. Its standard error has the details; please report them."
            )))
        })
    }
}
