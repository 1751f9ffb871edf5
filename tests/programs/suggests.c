// Asks for a work-group size with the function of OpenCL 3.1.
// With -DPROBE it only says whether its loader has that. With -DNO_QUEUE it makes that one call, which fails.
#include "common.h"
#include <dlfcn.h>

cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, size_t *);

int main(void) {
#if defined PROBE
#pragma weak clGetKernelSuggestedLocalWorkSize
    job("");
    printf("linked: %d, found: %d\n", clGetKernelSuggestedLocalWorkSize != NULL,
           dlsym(RTLD_DEFAULT, "clGetKernelSuggestedLocalWorkSize") != NULL);
#elif defined NO_QUEUE
    printf("status: %d\n", CALL(clGetKernelSuggestedLocalWorkSize, NULL, NULL, 1, NULL, &(size_t){64}, &(size_t){0}));
#else
    struct session s = open_session();
    cl_kernel kernel = CREATE(clCreateKernel, build(s, ADD_SOURCE, ""), "add");
    cl_mem buffer = CREATE(clCreateBuffer, s.context, 0, 4, NULL);
    CHECK(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
    size_t local;
    CHECK(clGetKernelSuggestedLocalWorkSize, s.queue, kernel, 1, NULL, &(size_t){64}, &local);
    printf("%zu\n", local);
#endif
    report_calls();
}
