//! Searches for the smallest failing build, and for a fix.
