//! Tests of the binary, from outside.

mod real;
mod scripted;
mod support;
