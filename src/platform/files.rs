//! Files: their identity, modes and owners, and names as bytes.
