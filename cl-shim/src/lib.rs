//! The library that records OpenCL calls inside an application.
