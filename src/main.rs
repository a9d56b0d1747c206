#![allow(dead_code)]
mod config;
mod edit;
mod error;
mod lsp;
mod memory;
mod session;
mod tools;
mod wait;
mod workspace;
fn main() {}
