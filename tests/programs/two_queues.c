// Runs a kernel on one queue, finishes that, and reads the result on another.
#include "common.h"

int main(void) {
    struct session s = open_session();
    cl_command_queue other = CREATE(clCreateCommandQueue, s.context, s.device, 0);
    cl_kernel kernel = CREATE(clCreateKernel, build(s, ADD_SOURCE, ""), "add");
    cl_int value = 40;
    cl_mem buffer = CREATE(clCreateBuffer, s.context, CL_MEM_COPY_HOST_PTR, sizeof value, &value);
    CHECK(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
    CHECK(clEnqueueNDRangeKernel, other, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    CHECK(clFinish, other);
    CHECK(clEnqueueReadBuffer, s.queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
    printf("result: %d\n", value);
    report_calls();
}
