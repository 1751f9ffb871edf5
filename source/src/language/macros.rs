//! What can be said of the macros of every OpenCL compiler.

use bstr::ByteSlice;

/// Always defined, as 100 or more. The second gives way to another in C++ for OpenCL.
pub(crate) const VERSIONS: [&str; 2] = ["__OPENCL_VERSION__", "__OPENCL_C_VERSION__"];
pub(crate) const FIRST_VERSION: i64 = 100;
/// The macros that change when the options ask for C++ for OpenCL.
pub(crate) const CHANGED_BY_CPP: [&str; 2] = ["__OPENCL_C_VERSION__", "__cplusplus"];

/// Never defined. Those of systems and processors are not among them, as a CPU driver has its
/// host's. Nor is `__CUDA_ARCH__`, which Clang defines for NVIDIA's GPUs in any language.
pub(crate) const OF_OTHER_LANGUAGES: [&str; 14] = [
    "__cplusplus",
    "__CUDACC__",
    "__CUDACC_RTC__",
    "__NVCC__",
    "__HIP__",
    "__HIPCC__",
    "__HIPCC_RTC__",
    "__HIP_DEVICE_COMPILE__",
    "__METAL_VERSION__",
    "__OBJC__",
    "__SYCL_DEVICE_ONLY__",
    "SYCL_LANGUAGE_VERSION",
    "_OPENACC",
    "_OPENMP",
];

const STARTS: &str =
    "_ CL_ CLK_ FP_ FLT_ DBL_ HALF_ M_ ATOMIC_ HUGE_VAL AMD CLANG INTEL LLVM NV POCL";
const ENDS: &str = "_MAX _MIN _BIT NULL NAN INFINITY MAXFLOAT MAX_WORK_DIM";
const GUARD_ENDS: &str = "_H _HH _HPP _CL _CLH _INCLUDED";

pub(super) fn starts_with_any(name: &[u8], starts: &str) -> bool {
    starts.split(' ').any(|start| name.starts_with_str(start))
}

fn ends_with_any(name: &[u8], ends: &str) -> bool {
    ends.split(' ').any(|end| name.ends_with_str(end))
}

/// Whether `name` is for the compiler to define, and not for the application.
pub fn is_standard_macro(name: &[u8]) -> bool {
    starts_with_any(name, "CL_ CLK_ __ M_ DBL_ HALF_ NULL")
}

/// Whether some driver may define `name`. Drivers make macros of keywords and functions too.
pub(crate) fn may_define(name: &[u8]) -> bool {
    name.iter().any(u8::is_ascii_lowercase)
        || starts_with_any(name, STARTS)
        || ends_with_any(name, ENDS)
}

/// The same for a header's guard, which often has a reserved name that is made from the file's.
pub(crate) fn may_define_guard(name: &[u8]) -> bool {
    let plain = name.trim_with(|c| c == '_').to_ascii_uppercase();
    let is_of_a_file = ends_with_any(&plain, GUARD_ENDS) && !plain.starts_with(b"OPENCL");
    may_define(name) && !is_of_a_file
}
