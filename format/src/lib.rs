//! The OpenCL API described once, and the trace file's writer and reader.
