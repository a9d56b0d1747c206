//! How a tool is declared: `tool!` for its arguments, `Run` for its work, and `Output` for its result.

use serde_json::value::RawValue;

use super::answer::{Answer, with_notices};
use super::arguments::{self, Field, Given, Parameter, arguments};
use super::call::Call;
use super::caller::Caller;
use super::command::Subcommand;
use super::output::{AnyOutput, Output};
use super::refusals;
use super::view::View;
use crate::analysis::refusal::{Outcome, Stop};
use crate::error::{Code, Result};
use crate::session::Job;
use crate::wait::Access;

/// Declares the struct of a tool's arguments, and from it the constant `TOOL`.
///
/// Fields are as in `arguments!`. What follows `=>` is the form that the argument takes in the
/// subcommand, one of those that `command_line!` lists. Without a `description`,
/// models are not told of the tool.
macro_rules! tool {
    (
        name: $name:literal,
        effect: $effect:ident,
        $(description: $description:literal,)?
        $(command: $command:tt,)?
        pub struct $type:ident {
            $(
                $(#[doc = $help:literal])? $visibility:vis $field:ident: $kind:ty
                $(=> $form:ident $(($($detail:tt)*))?)?,
            )*
        }
    ) => {
        $crate::tools::common::arguments::arguments! {
            pub struct $type { $($(#[doc = $help])? $visibility $field: $kind,)* }
        }

        pub const TOOL: $crate::tools::common::tool::Tool = $crate::tools::common::tool::Tool::new::<$type>(
            $name,
            $crate::tools::common::tool::Effect::$effect,
            tool!(@optional $($description)?),
            tool!(@command $($command)? [$($($field: $form $(($($detail)*))?;)?)*]),
        );
    };
    (@optional) => { None };
    (@optional $value:tt) => { Some($value) };
    (@command []) => { None };
    (
        @command { name: $name:tt, about: $about:tt, example: $example:tt, $(if_bare: $if_bare:tt,)? }
        [$($forms:tt)*]
    ) => {{
        use $crate::tools::common::command::command_line;
        Some(command_line! { [$name $about $example tool!(@optional $($if_bare)?)] [] [] $($forms)* })
    }};
}
pub(crate) use tool;

/// The work of a tool, implemented for the struct of its arguments.
pub trait Run: Field + Send + 'static {
    type Output: Output + 'static;

    /// What a refusal calls its work.
    const WORK: &'static str = "Edit";

    fn run(self, call: &mut Call) -> Outcome<Self::Output>;

    /// For a tool that writes: whether this call writes nothing, so that others may run beside it.
    fn only_reads(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    Writes,
    Restarts,
    /// Waits for nothing, and nothing waits for it.
    Immediate,
}

arguments! {
    /// What every tool takes.
    pub struct CommonArgs {
        /// Relative paths and source lines
        context: Option<bool>,
    }
}

pub struct Tool {
    pub name: &'static str,
    pub effect: Effect,
    /// `None` for a tool that is not offered to models.
    pub description: Option<&'static str>,
    pub command: Option<Subcommand>,
    describe: fn(&str, &'static str, &mut Vec<Parameter>),
    decode: fn(&mut Given) -> Result<Box<dyn AnyRun>>,
}

impl Tool {
    pub const fn new<T: Run>(
        name: &'static str,
        effect: Effect,
        description: Option<&'static str>,
        command: Option<Subcommand>,
    ) -> Tool {
        Tool {
            name,
            effect,
            description,
            command,
            describe: T::describe,
            decode: |given| Ok(Box::new(T::take("", given)?)),
        }
    }

    pub fn is_open_to(&self, caller: &Caller) -> bool {
        let is_listed = caller.tools.as_ref().is_none_or(|names| names.iter().any(|name| name == self.name));
        (is_listed || self.name == "lsp_cancel") && !(caller.read_only && self.effect == Effect::Writes)
    }

    /// `context` is left out where it is the default.
    pub fn schema(&self, with_context: bool) -> serde_json::Value {
        let prints_paths = matches!(self.effect, Effect::Reads | Effect::Writes);
        arguments::schema(&self.parameters(with_context && prints_paths))
    }

    fn parameters(&self, with_common: bool) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        (self.describe)("", "", &mut parameters);
        if with_common {
            CommonArgs::describe("", "", &mut parameters);
        }
        parameters
    }

    pub fn decode(&'static self, json: Option<&RawValue>) -> Result<Invocation> {
        let mut given = Given::read(json, &self.parameters(true))?;
        let arguments = (self.decode)(&mut given)?;
        Ok(Invocation { tool: self, arguments, context: CommonArgs::take("", &mut given)?.context })
    }

    /// `arguments` must be of this tool's own struct.
    pub fn with(&'static self, arguments: impl Run) -> Invocation {
        Invocation { tool: self, arguments: Box::new(arguments), context: None }
    }
}

/// `Run`, without the type of its result.
trait AnyRun: Send {
    fn work(&self) -> &'static str;

    fn only_reads(&self) -> bool;

    fn run(self: Box<Self>, call: &mut Call) -> Outcome<Box<dyn AnyOutput>>;
}

impl<T: Run> AnyRun for T {
    fn work(&self) -> &'static str {
        T::WORK
    }

    fn only_reads(&self) -> bool {
        Run::only_reads(self)
    }

    fn run(self: Box<Self>, call: &mut Call) -> Outcome<Box<dyn AnyOutput>> {
        Ok(Box::new(Run::run(*self, call)?))
    }
}

/// A tool with its arguments, ready to run.
pub struct Invocation {
    pub tool: &'static Tool,
    arguments: Box<dyn AnyRun>,
    context: Option<bool>,
}

impl Invocation {
    /// Whether other requests may run beside this one.
    pub fn access(&self) -> Access {
        match self.tool.effect {
            Effect::Writes if self.arguments.only_reads() => Access::Shared,
            Effect::Writes | Effect::Restarts => Access::Exclusive,
            Effect::Reads | Effect::Immediate => Access::Shared,
        }
    }

    /// `cancel` ends the caller's request with the given id, and tells whether one was pending.
    pub fn run<'a>(
        self,
        mut job: Job,
        caller: &'a Caller,
        cancel: &(dyn Fn(&RawValue) -> bool + Sync),
    ) -> Result<Answer<'a>> {
        let view = View { caller, context: self.context.unwrap_or(caller.context) };
        job.guards_settings = caller.is_model;
        let mut call = Call { job, caller, view, cancel };
        let work = self.arguments.work();
        let outcome = self.arguments.run(&mut call).map_err(|stop| match stop {
            Stop::Failed(error) => error,
            Stop::Refused(refusal) => refusals::explain(&refusal, work, &view),
        });
        let covered = match outcome {
            Ok(output) => call.job.cover(output),
            Err(error) => return Err(with_notices(error, &call.job.cover(()).coverage)),
        };
        // Who cancels wants no answer for the other files either, unless they have been written by now.
        if self.tool.effect != Effect::Writes {
            let failures = covered.coverage.failures();
            if let Some((cause, _)) = failures.iter().find(|(cause, _)| cause.code == Code::Cancelled) {
                return Err(with_notices((*cause).clone(), &covered.coverage));
            }
        }
        Ok(Answer::new(covered, view))
    }
}
