//! Processes: groups, signals, and starting this binary again.
