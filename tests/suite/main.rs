//! Tests of the binary, from outside.

mod agents;
mod real;
mod scripted;
mod support;
