//! Local sockets, and the private folder that holds them.
