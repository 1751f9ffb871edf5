// heat RATE: one step of heat flow along a rod, with the kernels in ./kernels (a copy of heat/).
// RATE goes into the build options as typed, so "0.25" works and "0,25" fails on any driver.
#include "common.h"

enum { CELLS = 8 };

int main(int argc, char **argv) {
    size_t size;
    char options[256], *source = read_file("kernels/rod.cl", &size);
    if (argc != 2 || !source) return usage("heat RATE, in a folder that has kernels/rod.cl");
    snprintf(options, sizeof options, "-I kernels -DCELLS=%d -DRATE=%sf -cl-mad-enable", CELLS, argv[1]);

    struct session s = open_session();
    float rod[CELLS] = {[CELLS / 2] = 100};
    cl_kernel kernel = CREATE(clCreateKernel, build(s, source, options), "diffuse");
    cl_mem before = CREATE(clCreateBuffer, s.context, CL_MEM_COPY_HOST_PTR, sizeof rod, rod);
    cl_mem after = CREATE(clCreateBuffer, s.context, 0, sizeof rod, NULL);
    CHECK(clSetKernelArg, kernel, 0, sizeof before, &before);
    CHECK(clSetKernelArg, kernel, 1, sizeof after, &after);
    CHECK(clEnqueueNDRangeKernel, s.queue, kernel, 1, NULL, &(size_t){CELLS}, NULL, 0, NULL, NULL);
    CHECK(clEnqueueReadBuffer, s.queue, after, CL_TRUE, 0, sizeof rod, rod, 0, NULL, NULL);
    for (int i = 0; i < CELLS; i++) printf("%g%c", rod[i], i + 1 < CELLS ? ' ' : '\n');
    close_session(s);
    report_calls();
}
