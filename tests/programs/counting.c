// counting: runs a kernel whose output is never the same twice, as that of a race may be.
#include "common.h"

// The count differs between launches, and its address between processes.
static const char *const source =
    "global int launches;\n"
    "kernel void add(global int *x) { x[0] = ++launches + (int)((size_t)&launches >> 12); }\n";

int main(void) {
    struct session s = open_session();
    run_add(s, build(s, source, "-cl-std=CL2.0"));
    report_calls();
}
