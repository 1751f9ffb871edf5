// An OpenCL.dll for an application to ship. It puts the layer in OPENCL_LAYERS in front of
// Wine's OpenCL.dll, which knows no layers.
#define CL_TARGET_OPENCL_VERSION 300
#define WIN32_LEAN_AND_MEAN
#include <CL/cl.h>
#include <stdlib.h>
#include <windows.h>

// The job's functions and the layer's queries, each with its slot in the ICD dispatch table.
#define ALL(X) \
    X(0, clGetPlatformIDs) X(1, clGetPlatformInfo) X(2, clGetDeviceIDs) X(3, clGetDeviceInfo) X(4, clCreateContext) \
    X(7, clReleaseContext) X(9, clCreateCommandQueue) X(11, clReleaseCommandQueue) X(14, clCreateBuffer) \
    X(18, clReleaseMemObject) X(26, clCreateProgramWithSource) X(29, clReleaseProgram) X(30, clBuildProgram) \
    X(32, clGetProgramInfo) X(33, clGetProgramBuildInfo) X(34, clCreateKernel) X(37, clReleaseKernel) \
    X(38, clSetKernelArg) X(48, clEnqueueReadBuffer) X(59, clEnqueueNDRangeKernel)

enum { SUGGEST = 149, SLOTS };

// Wine has no OpenCL 3.1. This is as far as a loader gets without a queue.
static cl_int refuse_queue(void) { return CL_INVALID_COMMAND_QUEUE; }

static void *drivers[SLOTS] = {[SUGGEST] = refuse_queue}, **top;

static void start(void) {
    HMODULE system = LoadLibraryA("C:\\windows\\system32\\opencl.dll");
#define FILL(slot, name) drivers[slot] = GetProcAddress(system, #name);
    ALL(FILL)
    HMODULE layer = LoadLibraryA(getenv("OPENCL_LAYERS"));
    cl_int (*init)(cl_uint, void **, cl_uint *, void ***) = (void *)GetProcAddress(layer, "clInitLayer");
    if (!init || init(SLOTS, drivers, &(cl_uint){0}, &top) != CL_SUCCESS) top = drivers;
}

// Each of them takes at most nine integers and pointers, so one signature forwards them all.
#define PARAMETERS void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i
#define EXPORT(slot, name) \
    void *export_##name(PARAMETERS) __asm__(#name); \
    void *export_##name(PARAMETERS) { \
        if (!top) start(); \
        return ((void *(*)(PARAMETERS))top[slot])(a, b, c, d, e, f, g, h, i); \
    }
ALL(EXPORT)
EXPORT(SUGGEST, clGetKernelSuggestedLocalWorkSize)
