//! Re-issues a trace's calls on a driver, in an isolated worker.
