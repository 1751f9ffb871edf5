// mistakes MODE: makes one mistake that applications make, and exits 1. A `probe` alone exits 0.
#include "common.h"

// Sixteen builds that fail at once. Eight are the same in every process, and eight are its own.
static void fail_builds(struct session s) {
    const char *source = ADD_SOURCE;
    for (int i = 0; i < 16; i++) {
        char options[64];
        snprintf(options, sizeof options, "-no-such-option-%d-%d", i, i < 8 ? 0 : getpid());
        cl_program program = CREATE(clCreateProgramWithSource, s.context, 1, &source, NULL);
        CALL(clBuildProgram, program, 1, &s.device, options, NULL, NULL);
    }
    check(CL_INVALID_BUILD_OPTIONS, "clBuildProgram");
}

int main(int argc, char **argv) {
    const char *mode = argc >= 2 ? argv[1] : "";
    struct session s = open_session();
    cl_device_id other;
    if (!strcmp(mode, "builds")) {
        fail_builds(s);
    } else if (!strcmp(mode, "probe")) {
        CALL(clGetDeviceIDs, s.platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &other, NULL);
        run_add(s, build(s, ADD_SOURCE, ""));
        report_calls();
        return 0;
    } else if (!strcmp(mode, "device-type")) {
        CHECK(clGetDeviceIDs, s.platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &other, NULL);
    } else if (!strcmp(mode, "small-buffer")) {
        char extensions[16];
        CHECK(clGetDeviceInfo, s.device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL);
    } else if (!strcmp(mode, "buffer")) {
        CREATE(clCreateBuffer, s.context, 0, (size_t)1 << 50, NULL);
    } else if (!strcmp(mode, "binary") && argc == 3) {
        size_t size = 0;
        const unsigned char *binary = (unsigned char *)read_file(argv[2], &size);
        cl_program program = CREATE(clCreateProgramWithBinary, s.context, 1, &s.device, &size, &binary, NULL);
        CHECK(clBuildProgram, program, 1, &s.device, "", NULL, NULL);
    } else if (!strcmp(mode, "kernel-name")) {
        CREATE(clCreateKernel, build(s, ADD_SOURCE, ""), "ad");
    } else if (!strcmp(mode, "work-group")) {
        size_t size = 1 << 20;
        cl_kernel kernel = CREATE(clCreateKernel, build(s, "kernel void idle(void) {}", ""), "idle");
        CHECK(clEnqueueNDRangeKernel, s.queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL);
    }
    return usage("mistakes builds|probe|device-type|small-buffer|buffer|kernel-name|work-group|binary FILE");
}
