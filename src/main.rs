#![allow(dead_code)]
mod config; mod edit; mod memory; mod session; mod tools; mod lsp; mod error; mod wait; mod workspace;
fn main(){}
