// long_run CALLS: a build and a failing call at the start, in the middle and at the end of many cheap calls.
#include "common.h"

int main(int argc, char **argv) {
    if (argc != 2) return usage("long_run CALLS");
    struct session s = open_session();
    const char *stages[] = {"-DFIRST", "-DMIDDLE", "-DLAST"};
    for (int stage = 0; stage < 3; stage++) {
        cl_kernel kernel = CREATE(clCreateKernel, build(s, "kernel void take(int n) {}\n", stages[stage]), "take");
        CALL(clSetKernelArg, kernel, 7 + stage, sizeof stage, &stage);
        for (int n = 0; n < atoi(argv[1]) / 3; n++) CHECK(clSetKernelArg, kernel, 0, sizeof n, &n);
    }
    close_session(s);
    report_calls();
}
