// What the test programs share. Every OpenCL call goes through CALL, CHECK or CREATE, which count it.
#pragma once
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A program that reaches OpenCL another way defines this first.
#ifndef FUNCTION
#define FUNCTION(name) name
#endif

static atomic_long calls;

#define CALL(name, ...) ((void)atomic_fetch_add(&calls, 1), FUNCTION(name)(__VA_ARGS__))

// For a function that returns its status.
#define CHECK(name, ...) check(CALL(name, __VA_ARGS__), #name)

// For a function whose last argument receives its status. Leave that argument out.
#define CREATE(name, ...) ({ \
    cl_int created; \
    __auto_type object = CALL(name, __VA_ARGS__, &created); \
    check(created, #name); \
    object; \
})

// Prints the calls made since the last report. Tests add these lines up.
static inline void report_calls(void) {
    printf("calls: %ld\n", atomic_exchange(&calls, 0));
    fflush(stdout);
}

static inline void check(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s: %d\n", what, status);
    report_calls();
    exit(1);
}

// The first device of the first platform.
struct session {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
};

static inline struct session open_session(void) {
    struct session s;
    CHECK(clGetPlatformIDs, 1, &s.platform, NULL);
    CHECK(clGetDeviceIDs, s.platform, CL_DEVICE_TYPE_ALL, 1, &s.device, NULL);
    s.context = CREATE(clCreateContext, NULL, 1, &s.device, NULL, NULL);
    s.queue = CREATE(clCreateCommandQueue, s.context, s.device, 0);
    return s;
}

static inline void close_session(struct session s) {
    CHECK(clReleaseCommandQueue, s.queue);
    CHECK(clReleaseContext, s.context);
}

static inline cl_program build(struct session s, const char *source, const char *options) {
    cl_program program = CREATE(clCreateProgramWithSource, s.context, 1, &source, NULL);
    CHECK(clBuildProgram, program, 1, &s.device, options, NULL, NULL);
    return program;
}

#define ADD_SOURCE "kernel void add(global int *x) { x[0] = x[0] + 2; }\n"

// Runs the program's `add` kernel on 40, prints the result, and releases the program.
static inline void run_add(struct session s, cl_program program) {
    cl_int value = 40;
    cl_kernel kernel = CREATE(clCreateKernel, program, "add");
    cl_mem buffer = CREATE(clCreateBuffer, s.context, CL_MEM_COPY_HOST_PTR, sizeof value, &value);
    CHECK(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
    CHECK(clEnqueueNDRangeKernel, s.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    CHECK(clEnqueueReadBuffer, s.queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
    printf("result: %d\n", value);
    CHECK(clReleaseMemObject, buffer);
    CHECK(clReleaseKernel, kernel);
    CHECK(clReleaseProgram, program);
}

// A whole small application. It prints "result: 42" and "calls: 16".
static inline void job(const char *options) {
    struct session s = open_session();
    run_add(s, build(s, ADD_SOURCE, options));
    close_session(s);
    report_calls();
}

// A call that is safe anywhere, even in a forked child, which lacks the driver's threads.
static inline void query(cl_device_id device) {
    cl_uint units;
    CHECK(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
}

// The whole file with a NUL after it, or NULL if it cannot be opened.
static inline char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    fseek(file, 0, SEEK_END);
    *size = ftell(file);
    rewind(file);
    char *bytes = calloc(*size + 1, 1);
    *size = fread(bytes, 1, *size, file);
    fclose(file);
    return bytes;
}

static inline int usage(const char *text) {
    fprintf(stderr, "usage: %s\n", text);
    return 2;
}
