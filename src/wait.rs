//! Waiting without sleeping: every wait is on a channel, under a request's deadline.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, after, at, bounded, never, select_biased};

use crate::error::{Code, Error, Result, fail};

/// A panic costs one reply, so a poisoned lock is still used.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    // Boxed, so that the binary holds the code for starting a thread only once.
    let started = thread::Builder::new()
        .name(name.to_owned())
        .stack_size(1 << 20)
        .spawn(Box::new(work) as Box<dyn FnOnce() + Send>);
    started.map(drop).map_err(|cause| Code::Internal.because(format!("Cannot start a thread: {cause}")))
}

/// Maps `items` a few at a time, keeping their order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
    for_each_below(items.len(), &|index| *lock(&results[index]) = Some(work(&items[index])));
    results.iter().filter_map(|result| lock(result).take()).collect()
}

fn for_each_below(count: usize, work: &(dyn Fn(usize) + Sync)) {
    const MAX_THREADS: usize = 6;
    let next = AtomicUsize::new(0);
    let work_through = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            if index >= count {
                break;
            }
            work(index);
        }
    };
    thread::scope(|scope| {
        for _ in 1..count.min(MAX_THREADS) {
            // With no thread to be had, this one does it all.
            let _ = thread::Builder::new().spawn_scoped(scope, work_through);
        }
        work_through();
    });
}

/// How long a request may take, and whether anyone still wants it.
#[derive(Clone)]
pub struct Deadline {
    limit: Duration,
    since: Arc<Mutex<Instant>>,
    per_answer: bool,
    cancelled: Receiver<()>,
    progress: Option<Progress>,
}

/// Takes a line about what a slow request is doing.
pub type Progress = Arc<dyn Fn(&str) + Send + Sync>;

/// A shorter wait is not worth reporting.
const NOTICEABLE: Duration = Duration::from_millis(250);

/// Cancels its deadline when dropped.
pub struct Canceller(#[expect(dead_code, reason = "only its drop matters")] Sender<()>);

impl Deadline {
    pub fn new(limit: Duration) -> Deadline {
        Deadline {
            limit,
            since: Arc::new(Mutex::new(Instant::now())),
            per_answer: false,
            cancelled: never(),
            progress: None,
        }
    }

    pub fn cancellable(limit: Duration, progress: Option<Progress>) -> (Deadline, Canceller) {
        let (sender, cancelled) = bounded(0);
        (Deadline { cancelled, progress, ..Deadline::new(limit) }, Canceller(sender))
    }

    /// A fresh allowance that is cancelled together with this one.
    pub fn renewed(&self, limit: Duration) -> Deadline {
        Deadline {
            cancelled: self.cancelled.clone(),
            progress: self.progress.clone(),
            ..Deadline::new(limit)
        }
    }

    /// A deadline whose limit bounds the time between answers, not their sum.
    pub fn per_answer(&self) -> Deadline {
        Deadline { per_answer: true, ..self.renewed(self.limit) }
    }

    pub fn note_answer(&self) {
        if self.per_answer {
            *lock(&self.since) = Instant::now();
        }
    }

    pub fn report(&self, line: std::fmt::Arguments) {
        if let Some(progress) = &self.progress {
            progress(&line.to_string());
        }
    }

    fn end(&self) -> Instant {
        *lock(&self.since) + self.limit
    }

    /// For long work that does not wait.
    pub fn check(&self, doing: &str) -> Result<()> {
        self.receive_until(&never::<()>(), Some(Instant::now()), doing).map(drop)
    }

    /// The next message, or `None` when the channel closes.
    pub fn receive<T>(&self, channel: &Receiver<T>, awaited: &str) -> Result<Option<T>> {
        self.receive_until(channel, None, awaited)
    }

    /// Waits for the lock on a file, which another process may hold.
    pub fn lock_file(&self, file: File, awaited: &str) -> Result<io::Result<File>> {
        if file.try_lock().is_ok() {
            return Ok(Ok(file));
        }
        let (sender, locked) = bounded(1);
        spawn("lock", move || drop(sender.send(file.lock().map(|()| file))))?;
        Ok(self.receive(&locked, awaited)?.unwrap_or_else(|| Err(io::ErrorKind::Interrupted.into())))
    }

    /// Lets some time pass before a server is asked again, as it has told us to.
    pub fn pause(&self, length: Duration, awaited: &str) -> Result<()> {
        self.receive_until(&never::<()>(), Some(Instant::now() + length), awaited).map(drop)
    }

    /// As `receive`, but also `None` at `alarm`.
    fn receive_until<T>(
        &self,
        channel: &Receiver<T>,
        alarm: Option<Instant>,
        awaited: &str,
    ) -> Result<Option<T>> {
        let deadline = self.end();
        if Instant::now() >= deadline {
            return Err(self.timed_out(awaited));
        }
        let noticeable = self.progress.as_ref().map_or_else(never, |_| after(NOTICEABLE));
        loop {
            select_biased! {
                recv(self.cancelled) -> _ => fail!(Cancelled, "The request was cancelled"),
                recv(channel) -> message => return Ok(message.ok()),
                recv(at(deadline)) -> _ => return Err(self.timed_out(awaited)),
                recv(alarm.map_or_else(never, at)) -> _ => return Ok(None),
                recv(noticeable) -> _ => self.report(format_args!("Waiting for {awaited}")),
            }
        }
    }

    fn timed_out(&self, awaited: &str) -> Error {
        let seconds = self.limit.as_secs_f64();
        Code::Timeout.because(format!(
            "Timed out after {seconds} s waiting for {awaited}. Try again, or allow a longer timeout."
        ))
    }
}

/// What a waiter makes of the current state.
pub enum Poll<R> {
    Done(R),
    Wait,
    /// Look again at this time even if nothing has changed.
    WaitUntil(Instant),
}

impl<R> Poll<R> {
    pub fn map<S>(self, change: impl FnOnce(R) -> S) -> Poll<S> {
        match self {
            Poll::Done(result) => Poll::Done(change(result)),
            Poll::Wait => Poll::Wait,
            Poll::WaitUntil(time) => Poll::WaitUntil(time),
        }
    }
}

impl<R> From<Option<R>> for Poll<R> {
    fn from(found: Option<R>) -> Poll<R> {
        found.map_or(Poll::Wait, Poll::Done)
    }
}

/// State that threads can wait on.
#[derive(Default)]
pub struct Watched<T>(Mutex<(T, Vec<Sender<()>>)>);

impl<T> Watched<T> {
    pub fn peek<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        look(&lock(&self.0).0)
    }

    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let mut guard = lock(&self.0);
        let result = change(&mut guard.0);
        let waiters = std::mem::take(&mut guard.1);
        drop(guard);
        drop(waiters);
        result
    }

    pub fn wait<R, P: Into<Poll<R>>>(
        &self,
        deadline: &Deadline,
        awaited: &str,
        mut look: impl FnMut(&T) -> P,
    ) -> Result<R> {
        loop {
            let mut guard = lock(&self.0);
            let alarm = match look(&guard.0).into() {
                Poll::Done(result) => return Ok(result),
                Poll::Wait => None,
                Poll::WaitUntil(time) => Some(time),
            };
            let (waker, woken) = bounded(0);
            guard.1.push(waker);
            drop(guard);
            deadline.receive_until(&woken, alarm, awaited)?;
        }
    }
}

/// A fair lock with shared and exclusive turns, waited for under a deadline.
#[derive(Clone, Default)]
pub struct FairRwLock(Arc<Watched<Queue>>);

#[derive(Default)]
struct Queue {
    issued: u64,
    waiting: Vec<(u64, Access)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Shared,
    Exclusive,
}

/// A place in the queue, given up when dropped.
pub struct Turn {
    turns: FairRwLock,
    pub number: u64,
}

impl FairRwLock {
    pub fn enqueue(&self, access: Access) -> Turn {
        let number = self.0.update(|queue| {
            queue.issued += 1;
            queue.waiting.push((queue.issued, access));
            queue.issued
        });
        Turn { turns: self.clone(), number }
    }

    pub fn take(&self, access: Access, deadline: &Deadline, awaited: &str) -> Result<Turn> {
        let turn = self.enqueue(access);
        turn.wait(deadline, awaited)?;
        Ok(turn)
    }

    pub fn is_idle(&self) -> bool {
        self.0.peek(|queue| queue.waiting.is_empty())
    }
}

impl Turn {
    pub fn wait(&self, deadline: &Deadline, awaited: &str) -> Result<()> {
        self.turns.0.wait(deadline, awaited, |queue| {
            let place = queue.waiting.partition_point(|(number, _)| *number < self.number);
            let all_share = queue.waiting[..=place].iter().all(|(_, access)| *access == Access::Shared);
            if place == 0 || all_share { Some(()) } else { None }
        })
    }

    /// Lets others that share come in.
    pub fn share(&self) {
        self.turns.0.update(|queue| {
            for (number, access) in &mut queue.waiting {
                if *number == self.number {
                    *access = Access::Shared;
                }
            }
        });
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.turns.0.update(|queue| queue.waiting.retain(|(number, _)| *number != self.number));
    }
}

/// A positive number of seconds, capped so that adding it to the present cannot overflow.
pub fn seconds(count: f64) -> Duration {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    Duration::try_from_secs_f64(count).map_or(YEAR, |duration| duration.min(YEAR))
}
