// no_newlines: a build fails, and the program never asks for the log.
// The first strings have no newlines, so the pragma swallows them. It also enables an extension that few devices have.
#include "common.h"

static const char *lines[] = {
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
    " kernel void halve(global half *x) {",
    "    size_t i = get_global_id(0);\n",
    "    x[i] = x[i] / (half)2;",
    "}",
};

int main(void) {
    struct session s = open_session();
    cl_program program = CREATE(clCreateProgramWithSource, s.context, sizeof lines / sizeof *lines, lines, NULL);
    CHECK(clBuildProgram, program, 1, &s.device, NULL, NULL, NULL);
    CREATE(clCreateKernel, program, "halve");
    report_calls();
}
