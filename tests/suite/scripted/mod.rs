//! Against the scripted server, which can be told to misbehave.
