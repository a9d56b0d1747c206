//! Getting ready to work: installing servers, and joining harnesses. Knows nothing of running servers.

pub mod install;
pub mod join;
