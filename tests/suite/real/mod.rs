//! Against real language servers.
