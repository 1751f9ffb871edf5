// A small ICD loader, to link statically or to build as a libOpenCL.so.1.
// It honours OCL_ICD_VENDORS (a file or a folder), and OPENCL_LAYERS only with -DWITH_LAYERS.
// With -DVERSION_3_1 it has the function of that version, and asks the driver's extension for the answer.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Functions whose first argument is an object: those of the job, and those that a layer needs for queries.
#define BY_FIRST_ARGUMENT(X) \
    X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clGetContextInfo) X(clRetainContext) \
    X(clReleaseContext) X(clCreateCommandQueue) X(clGetCommandQueueInfo) X(clReleaseCommandQueue) X(clFinish) \
    X(clCreateProgramWithSource) X(clBuildProgram) X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clRetainProgram) \
    X(clReleaseProgram) X(clCreateKernel) X(clGetKernelInfo) X(clGetKernelArgInfo) X(clGetKernelWorkGroupInfo) \
    X(clSetKernelArg) X(clReleaseKernel) X(clCreateBuffer) X(clGetMemObjectInfo) X(clGetSupportedImageFormats) \
    X(clReleaseMemObject) X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer) X(clGetEventInfo) X(clRetainEvent) \
    X(clGetEventProfilingInfo) X(clSetEventCallback) X(clReleaseEvent) X(clGetExtensionFunctionAddressForPlatform)
#define ALL(X) BY_FIRST_ARGUMENT(X) X(clGetPlatformIDs) X(clCreateContext)

// Each of them takes at most nine integers and pointers, so one signature forwards them all.
#define PARAMETERS void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i
#define FORWARD(table, name) ((void *(*)(PARAMETERS))(table)->name)(a, b, c, d, e, f, g, h, i)
#define TABLE_OF(object) (*(cl_icd_dispatch **)(object))

static cl_platform_id platforms[16];
static cl_uint platform_count;

#define TO_DRIVER(name) static void *driver_##name(PARAMETERS) { return FORWARD(TABLE_OF(a), name); }
BY_FIRST_ARGUMENT(TO_DRIVER)

static void *driver_clCreateContext(PARAMETERS) { return FORWARD(TABLE_OF(*(cl_device_id *)c), clCreateContext); }

static cl_int driver_clGetPlatformIDs(cl_uint room, cl_platform_id *found, cl_uint *count) {
    for (cl_uint i = 0; i < room && i < platform_count; i++) found[i] = platforms[i];
    if (count) *count = platform_count;
    return platform_count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

#define SLOT(name) .name = (void *)driver_##name,
#ifdef VERSION_3_1
enum { SUGGEST = 149, SLOTS };

static void *driver_suggest(PARAMETERS) {
    void *(*suggest)(PARAMETERS) =
        TABLE_OF(a)->clGetExtensionFunctionAddressForPlatform(platforms[0], "clGetKernelSuggestedLocalWorkSizeKHR");
    return suggest(a, b, c, d, e, f, g, h, i);
}
#else
enum { SLOTS = 149 };
#endif

// The headers' table may be shorter or longer than this loader's.
static union table {
    cl_icd_dispatch named;
    void *slots[SLOTS];
} drivers = {{ALL(SLOT)}}, *top = &drivers;

static void load_driver(const char *icd) {
    char name[PATH_MAX];
    FILE *file = fopen(icd, "r");
    void *library = file && fscanf(file, "%4095[^\n]", name) == 1 ? dlopen(name, RTLD_LAZY) : NULL;
    if (file) fclose(file);
    if (!library) return;
    void *(*address)(const char *) = dlsym(library, "clGetExtensionFunctionAddress");
    cl_int (*list)(cl_uint, cl_platform_id *, cl_uint *) = address("clIcdGetPlatformIDsKHR");
    cl_uint count = 0, room = sizeof platforms / sizeof *platforms - platform_count;
    if (list(room, platforms + platform_count, &count) == CL_SUCCESS) platform_count += count < room ? count : room;
}

#ifdef WITH_LAYERS
static void load_layer(const char *path) {
    void *library = dlopen(path, RTLD_LAZY);
    cl_int (*init)(cl_uint, const void *, cl_uint *, void ***) = library ? dlsym(library, "clInitLayer") : NULL;
    cl_uint count;
    void **layer;
    if (!init || init(SLOTS, top, &count, &layer) != CL_SUCCESS) return;
    void **merged = memcpy(malloc(sizeof *top), top, sizeof *top);
    for (cl_uint i = 0; i < count && i < SLOTS; i++)
        if (layer[i]) merged[i] = layer[i];
    top = (union table *)merged;
}
#endif

static void start(void) {
#ifdef VERSION_3_1
    drivers.slots[SUGGEST] = driver_suggest;
#endif
    const char *vendors = getenv("OCL_ICD_VENDORS") ?: "/etc/OpenCL/vendors";
    char pattern[PATH_MAX];
    glob_t icds;
    snprintf(pattern, sizeof pattern, "%s{,/*.icd}", vendors);
    if (glob(pattern, GLOB_BRACE, NULL, &icds) == 0)
        for (size_t i = 0; i < icds.gl_pathc; i++) load_driver(icds.gl_pathv[i]);
#ifdef WITH_LAYERS
    for (char *rest = strdup(getenv("OPENCL_LAYERS") ?: ""), *path; (path = strsep(&rest, ":"));)
        if (*path) load_layer(path);
#endif
}

static pthread_once_t started = PTHREAD_ONCE_INIT;

#define EXPORT(name) \
    void *export_##name(PARAMETERS) __asm__(#name); \
    void *export_##name(PARAMETERS) { \
        pthread_once(&started, start); \
        return FORWARD(&top->named, name); \
    }
ALL(EXPORT)

#ifdef VERSION_3_1
void *export_suggest(PARAMETERS) __asm__("clGetKernelSuggestedLocalWorkSize");
void *export_suggest(PARAMETERS) { return ((void *(*)(PARAMETERS))top->slots[SUGGEST])(a, b, c, d, e, f, g, h, i); }
#endif
