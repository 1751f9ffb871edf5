// A driver that is the real one at REAL_DRIVER, but for the faults that are switched on:
//   -DREFUSE_DOUBLED_SPACES          such options get CL_INVALID_BUILD_OPTIONS and an empty log
//   -DMISCOMPILE_KERNEL='"name"' -DMISCOMPILE_OPTION='"-cl-x"'
//                                    with that option, the kernel's first + operator subtracts
//   -DERRORS_ONLY_THROUGH_CALLBACK   a failed build's log goes to the context's callback alone
//   -DFAIL_EVERY_OTHER_BUILD         a process's first, third, fifth... build fails
//   -DCALL_OPENCL                    each build makes two calls through the global symbols
//   -DDEVICE_VENDOR='"name"'         the answer to CL_DEVICE_VENDOR
//   -DNEEDS_FILE='"path"'            there is no platform unless that file can be read
//   -DSTART_LIKE_NVIDIA              it aborts unless it can do what NVIDIA's driver does as it starts
//   -DLOG_AS='"name"'                adds "PROGRAM name EVENT" to the file driver-log when it starts (lists devices),
//                                    opens (makes a context), names or answers about a device, or polls an event
//   -DABORT_ON_START                 it aborts when asked for its devices
//   -DNEWER_FEATURES                 it also has what newer_features.h adds
// It patches the real driver's dispatch table, so one process cannot use both as distinct drivers.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef void (*build_callback)(cl_program, void *);
typedef void (*context_callback)(const char *, const void *, size_t, void *);
typedef cl_int (*list_platforms)(cl_uint, cl_platform_id *, cl_uint *);

static cl_icd_dispatch real;
static void *(*real_address)(const char *);
static list_platforms real_platforms;

// What is known about a context or a program. The newest note counts, since addresses are reused.
struct note {
    const void *object;
    context_callback callback;
    void *user_data;
    const char *failure_log;
    cl_program miscompiled;
    struct note *older;
};
static struct note *_Atomic newest;

static void keep(struct note note) {
    struct note *kept = malloc(sizeof *kept);
    *kept = note;
    do kept->older = newest;
    while (!atomic_compare_exchange_strong(&newest, &kept->older, kept));
}

static struct note recall(const void *object) {
    for (struct note *note = newest; note; note = note->older)
        if (note->object == object) return *note;
    return (struct note){0};
}

static inline cl_context context_of(cl_program program) {
    cl_context context = NULL;
    real.clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    return context;
}

#ifdef MISCOMPILE_KERNEL
static char *body_of(char *source, const char *kernel) {
    for (char *at = source; (at = strstr(at, kernel)); at++) {
        char *after = at + strlen(kernel);
        if (at > source && isspace(at[-1]) && after[strspn(after, " ")] == '(') return strchr(after, '{');
    }
    return NULL;
}

// Builds a spoilt twin, so that the program still answers queries with its own source.
static cl_program miscompile(cl_program program, cl_uint count, const cl_device_id *devices, const char *options) {
    size_t size = 0;
    real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char *source = calloc(size + 1, 1);
    real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL);
    char *plus = body_of(source, MISCOMPILE_KERNEL);
    while (plus && (plus = strchr(plus, '+')) && plus[1] == '+') plus += 2;
    cl_program twin = NULL;
    if (plus) {
        *plus = '-';
        twin = real.clCreateProgramWithSource(context_of(program), 1, (const char **)&source, NULL, NULL);
        real.clBuildProgram(twin, count, devices, options, NULL, NULL);
    }
    free(source);
    return twin;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status) {
    cl_program twin = name && !strcmp(name, MISCOMPILE_KERNEL) ? recall(program).miscompiled : NULL;
    return real.clCreateKernel(twin ? twin : program, name, status);
}
#endif

#ifdef ERRORS_ONLY_THROUGH_CALLBACK
static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                                 context_callback callback, void *user_data, cl_int *status) {
    cl_context context = real.clCreateContext(properties, count, devices, NULL, NULL, status);
    keep((struct note){context, callback, user_data});
    return context;
}

static cl_context create_context_from_type(const cl_context_properties *properties, cl_device_type type,
                                           context_callback callback, void *user_data, cl_int *status) {
    cl_context context = real.clCreateContextFromType(properties, type, NULL, NULL, status);
    keep((struct note){context, callback, user_data});
    return context;
}

static void send_log_to_callback(cl_program program) {
    static _Thread_local char log[1 << 16];
    cl_device_id devices[16];
    real.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL);
    real.clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    struct note context = recall(context_of(program));
    if (context.callback) context.callback(log, NULL, 0, context.user_data);
}
#endif

#ifdef CALL_OPENCL
// Weak, because a process that loads the driver directly has no such symbols.
#pragma weak clGetProgramInfo
#pragma weak clGetContextInfo

static void *call_from_thread(void *context) {
    cl_uint references;
    if (clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof references, &references, NULL)) abort();
    return NULL;
}

static void call_opencl(cl_program program) {
    if (!clGetProgramInfo) return;
    cl_uint references;
    pthread_t thread;
    if (clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT, sizeof references, &references, NULL)) abort();
    pthread_create(&thread, NULL, call_from_thread, context_of(program));
    pthread_join(thread, NULL);
    fputs("faulty driver: made two calls of its own\n", stderr);
}
#endif

static cl_int build_with_faults(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                                struct note *note) {
#ifdef REFUSE_DOUBLED_SPACES
    if (options && strstr(options, "  ")) {
        note->failure_log = "";
        return CL_INVALID_BUILD_OPTIONS;
    }
#endif
#ifdef FAIL_EVERY_OTHER_BUILD
    static atomic_uint builds;
    if (builds++ % 2 == 0) {
        note->failure_log = "error: the compiler service is busy\n";
        return CL_BUILD_PROGRAM_FAILURE;
    }
#endif
#ifdef CALL_OPENCL
    call_opencl(program);
#endif
    cl_int status = real.clBuildProgram(program, count, devices, options, NULL, NULL);
#ifdef ERRORS_ONLY_THROUGH_CALLBACK
    if (status == CL_BUILD_PROGRAM_FAILURE) {
        send_log_to_callback(program);
        note->failure_log = "";
    }
#endif
#ifdef MISCOMPILE_KERNEL
    if (status == CL_SUCCESS && options && strstr(options, MISCOMPILE_OPTION))
        note->miscompiled = miscompile(program, count, devices, options);
#endif
    return status;
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    build_callback callback, void *user_data) {
    struct note note = {program};
    cl_int status = build_with_faults(program, count, devices, options, &note);
    keep(note);
    if (callback) callback(program, user_data);
    return status;
}

static cl_int answer(const void *bytes, size_t size, size_t room, void *value, size_t *size_out) {
    if (value && room < size) return CL_INVALID_VALUE;
    if (value) memcpy(value, bytes, size);
    if (size_out) *size_out = size;
    return CL_SUCCESS;
}

static cl_int build_info(cl_program program, cl_device_id device, cl_program_build_info name, size_t room, void *value,
                         size_t *size_out) {
    const char *log = recall(program).failure_log;
    const cl_build_status failed = CL_BUILD_ERROR;
    if (log && name == CL_PROGRAM_BUILD_LOG) return answer(log, strlen(log) + 1, room, value, size_out);
    if (log && name == CL_PROGRAM_BUILD_STATUS) return answer(&failed, sizeof failed, room, value, size_out);
    return real.clGetProgramBuildInfo(program, device, name, room, value, size_out);
}

#ifdef DEVICE_VENDOR
static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size_out) {
    if (name == CL_DEVICE_VENDOR) return answer(DEVICE_VENDOR, sizeof DEVICE_VENDOR, room, value, size_out);
    return real.clGetDeviceInfo(device, name, room, value, size_out);
}
#endif

#ifdef ABORT_ON_START
static cl_int abort_on_start(void) { abort(); }
#endif

#ifdef LOG_AS
static void log_event(const char *event) {
    int log = open("driver-log", O_WRONLY | O_CREAT | O_APPEND, 0600);
    dprintf(log, "%s " LOG_AS " %s\n", program_invocation_short_name, event);
    close(log);
}

static cl_int logged_list(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices, cl_uint *count) {
    log_event("starts");
    return real.clGetDeviceIDs(platform, type, room, devices, count);
}

static cl_int logged_info(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size_out) {
    int names = name == CL_DEVICE_TYPE || name == CL_DEVICE_PLATFORM || name == CL_DEVICE_VERSION ||
                (name >= CL_DEVICE_NAME && name <= CL_DRIVER_VERSION);
    log_event(names ? "names" : "answers");
    return real.clGetDeviceInfo(device, name, room, value, size_out);
}

static cl_context logged_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                                 context_callback callback, void *user_data, cl_int *status) {
    log_event("opens");
    return real.clCreateContext(properties, count, devices, callback, user_data, status);
}

static cl_context logged_context_from_type(const cl_context_properties *properties, cl_device_type type,
                                           context_callback callback, void *user_data, cl_int *status) {
    log_event("starts");
    log_event("opens");
    return real.clCreateContextFromType(properties, type, callback, user_data, status);
}

static cl_int logged_poll(cl_event event, cl_event_info name, size_t room, void *value, size_t *size_out) {
    log_event("polls");
    return real.clGetEventInfo(event, name, room, value, size_out);
}
#endif

#ifdef NEWER_FEATURES
#include "newer_features.h"
#endif

#define REPLACE(name, function) {#name, offsetof(cl_icd_dispatch, name), function}
static const struct replacement {
    const char *name;
    size_t offset;
    void *function;
} replacements[] = {
    REPLACE(clBuildProgram, build),
    REPLACE(clGetProgramBuildInfo, build_info),
#ifdef DEVICE_VENDOR
    REPLACE(clGetDeviceInfo, device_info),
#endif
#ifdef ABORT_ON_START
    REPLACE(clGetDeviceIDs, abort_on_start),
#endif
#ifdef LOG_AS
    REPLACE(clGetDeviceIDs, logged_list),
    REPLACE(clGetDeviceInfo, logged_info),
    REPLACE(clCreateContext, logged_context),
    REPLACE(clCreateContextFromType, logged_context_from_type),
    REPLACE(clGetEventInfo, logged_poll),
#endif
#ifdef MISCOMPILE_KERNEL
    REPLACE(clCreateKernel, create_kernel),
#endif
#ifdef ERRORS_ONLY_THROUGH_CALLBACK
    REPLACE(clCreateContext, create_context),
    REPLACE(clCreateContextFromType, create_context_from_type),
#endif
#ifdef NEWER_FEATURES
    NEWER_REPLACEMENTS,
#endif
    {0},
};

static void patch(char *table) {
    size_t into_page = (uintptr_t)table % getpagesize();
    // Older drivers have shorter tables. Everything used here is in OpenCL 1.0.
    size_t size = offsetof(cl_icd_dispatch, clGetExtensionFunctionAddress);
#ifdef NEWER_FEATURES
    size = sizeof real;
#endif
    if (mprotect(table - into_page, into_page + size, PROT_READ | PROT_WRITE)) abort();
    memcpy(&real, table, size);
    for (const struct replacement *r = replacements; r->name; r++) *(void **)(table + r->offset) = r->function;
}

// With version 2 of cl_khr_icd, the loader makes a table of its own by asking for each name.
#define BY_NAME "clIcdGetFunctionAddressForPlatformKHR"
static void *function_by_name(cl_platform_id platform, const char *name) {
    for (const struct replacement *r = replacements; r->name; r++)
        if (!strcmp(name, r->name)) return r->function;
    void *(*real_by_name)(cl_platform_id, const char *) = real_address(BY_NAME);
    return real_by_name(platform, name);
}

#ifdef START_LIKE_NVIDIA
static void *start_like_nvidia(void *unused) {
    const char *files[] = {"/proc/devices", "/proc/self/maps", "/proc/sys/vm/mmap_min_addr", "/sys/devices/system/cpu/online"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (!fopen(files[i], "r")) abort();
    char name[64];
    snprintf(name, sizeof name, "/proc/self/task/%d/comm", gettid());
    FILE *comm = fopen(name, "wb");
    if (!comm || fputs("driver", comm) < 0 || fclose(comm)) abort();
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "faulty-driver-%d", getpid());
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (bind(listener, (void *)&address, sizeof address) || listen(listener, 1)) abort();
    return unused;
}

__attribute__((constructor)) static void start(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, start_like_nvidia, NULL) || pthread_join(thread, NULL)) abort();
}
#endif

static pthread_once_t loaded = PTHREAD_ONCE_INIT;

static void load(void) {
    void *library = dlopen(REAL_DRIVER, RTLD_LAZY);
    if (!library) {
        fprintf(stderr, "faulty driver: %s\n", dlerror());
        abort();
    }
    cl_platform_id platform;
    real_address = dlsym(library, "clGetExtensionFunctionAddress");
    real_platforms = real_address("clIcdGetPlatformIDsKHR");
    if (real_platforms(1, &platform, NULL)) abort();
    patch(*(char **)platform);
}

static cl_int platforms(cl_uint room, cl_platform_id *found, cl_uint *count) {
#ifdef NEEDS_FILE
    FILE *needed = fopen(NEEDS_FILE, "r");
    if (!needed) return CL_PLATFORM_NOT_FOUND_KHR;
    fclose(needed);
#endif
    pthread_once(&loaded, load);
    return real_platforms(room, found, count);
}

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void *value, size_t *size_out) {
    return real.clGetPlatformInfo(platform, name, room, value, size_out);
}

cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id *found, cl_uint *count) {
    return platforms(room, found, count);
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return platforms;
    if (!strcmp(name, "clGetPlatformInfo")) return platform_info;
    pthread_once(&loaded, load);
    void *address = real_address(name);
    return address && !strcmp(name, BY_NAME) ? function_by_name : address;
}
