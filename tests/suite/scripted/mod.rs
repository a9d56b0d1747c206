//! Against the scripted server, which can be told to misbehave.

mod after_edit;
mod apply_edit;
mod check;
mod cleanup;
mod config;
mod coverage;
mod diagnostics;
mod faults;
mod formats;
mod freshness;
mod harnesses;
mod hook;
mod install;
mod keep_warm;
mod lab;
mod mcp;
mod names;
mod navigation;
mod order;
mod paths;
mod protocol;
mod recovery;
mod rename;
mod shell;
mod sources;
mod trust;
