// undisturbed MODE [NUMBER]: does what a recorder could get in the way of.
#include "common.h"
#include <CL/cl_ext.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

static long number;

// A driver that has started has threads, which the child would lack.
static void fork_after_listing(void) {
    int status;
    CHECK(clGetPlatformIDs, 0, NULL, &(cl_uint){0});
    report_calls();
    if (fork()) return check(wait(&status) < 0 || status, "the child");
    alarm(60);
    job("");
    _exit(0);
}

// Lists every device, as most applications do, and then uses only the first.
static void list_all(void) {
    cl_platform_id platforms[8];
    cl_device_id devices[8];
    cl_uint count;
    CHECK(clGetPlatformIDs, 8, platforms, &count);
    for (cl_uint i = 0; i < count; i++) CHECK(clGetDeviceIDs, platforms[i], CL_DEVICE_TYPE_ALL, 8, devices, NULL);
    job("");
}

static void context_from_type(void) {
    cl_platform_id platform;
    struct session s = {0};
    CHECK(clGetPlatformIDs, 1, &platform, NULL);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    s.context = CREATE(clCreateContextFromType, properties, CL_DEVICE_TYPE_ALL, NULL, NULL);
    CHECK(clGetContextInfo, s.context, CL_CONTEXT_DEVICES, sizeof s.device, &s.device, NULL);
    s.queue = CREATE(clCreateCommandQueue, s.context, s.device, 0);
    run_add(s, build(s, ADD_SOURCE, ""));
}

static void fetch_from_all(void) {
    cl_platform_id platforms[8];
    cl_uint count;
    CHECK(clGetPlatformIDs, 8, platforms, &count);
    for (cl_uint i = 0; i < count; i++) CALL(clGetExtensionFunctionAddressForPlatform, platforms[i], "clCommandCopyBufferKHR");
    job("");
}

static atomic_int arrivals;
static void count_arrival(int which) { arrivals++; }

// Counts signal NUMBER until a file named `stop` appears.
static void count_signals(void) {
    sigaction(number, &(struct sigaction){.sa_handler = count_arrival}, NULL);
    CHECK(clGetPlatformIDs, 0, NULL, &(cl_uint){0});
    printf("ready: %d\n", getpid());
    for (int told = 0; fflush(stdout), access("stop", F_OK); nanosleep(&(struct timespec){0, 1000000}, NULL))
        if (arrivals != told) printf("arrivals: %d\n", told = arrivals);
    printf("total: %d\n", arrivals);
}

// Gives memory that is on the device as the host's side of each kind of transfer.
static void device_pointers(void) {
    enum { SIZE = 1 << 16 };
    struct session s = open_session();
    __typeof__(&clDeviceMemAllocINTEL) allocate = CALL(clGetExtensionFunctionAddressForPlatform, s.platform, "clDeviceMemAllocINTEL");
    char *memory = CREATE(allocate, s.context, s.device, NULL, 2 * SIZE, 0);
    cl_mem buffer = CREATE(clCreateBuffer, s.context, 0, SIZE, NULL);
    size_t origin[3] = {0}, region[3] = {256, 16, 1};
    for (cl_bool blocks = 0; blocks < 2; blocks++) {
        CHECK(clEnqueueWriteBuffer, s.queue, buffer, blocks, 0, SIZE, memory, 0, NULL, NULL);
        CHECK(clEnqueueReadBuffer, s.queue, buffer, blocks, 0, 16, memory + SIZE, 0, NULL, NULL);
        CHECK(clEnqueueWriteBufferRect, s.queue, buffer, blocks, origin, origin, region, 0, 0, 0, 0, memory, 0, NULL, NULL);
        CHECK(clEnqueueReadBufferRect, s.queue, buffer, blocks, origin, origin, region, 0, 0, 0, 0, memory, 0, NULL, NULL);
        CHECK(clFinish, s.queue);
    }
}

// Polls after each of NUMBER reads that cannot start. Once they can, it learns of their end only
// through a later command, and at once overwrites what they read.
static void pending_reads(cl_command_queue_properties order) {
    struct session s = open_session();
    cl_command_queue queue = CREATE(clCreateCommandQueue, s.context, s.device, order);
    cl_int *values = malloc(number * sizeof *values), state;
    for (long i = 0; i < number; i++) values[i] = i + 1;
    cl_mem buffer = CREATE(clCreateBuffer, s.context, CL_MEM_COPY_HOST_PTR, number * sizeof *values, values);
    cl_event gate = CREATE(clCreateUserEvent, s.context), read, elsewhere, last;
    for (long i = 0; i < number; i++) {
        CHECK(clEnqueueReadBuffer, queue, buffer, CL_FALSE, i * sizeof *values, sizeof *values, &values[i], 1, &gate, &read);
        CHECK(clGetEventInfo, read, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        CHECK(clEnqueueMarkerWithWaitList, s.queue, 0, NULL, &elsewhere);
        CHECK(clWaitForEvents, 1, &elsewhere);
    }
    CHECK(clEnqueueMarkerWithWaitList, queue, 0, NULL, &last);
    CHECK(clSetUserEventStatus, gate, CL_COMPLETE);
    CHECK(clFlush, queue);
    while (CHECK(clGetEventInfo, last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL), state != CL_COMPLETE) usleep(20000);
    memset(values, 0, number * sizeof *values);
    CHECK(clFinish, queue);
}

static void one_staging_area(void) {
    struct session s = open_session();
    cl_int value = 1;
    cl_mem buffer = CREATE(clCreateBuffer, s.context, CL_MEM_COPY_HOST_PTR, sizeof value, &value);
    for (int i = 0; i < 2; i++) CHECK(clEnqueueReadBuffer, s.queue, buffer, CL_FALSE, 0, sizeof value, &value, 0, NULL, NULL);
    CHECK(clFinish, s.queue);
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    number = argc > 2 ? atol(argv[2]) : 0;
    if (!strcmp(mode, "fork-after-listing")) fork_after_listing();
    else if (!strcmp(mode, "list-all")) list_all();
    else if (!strcmp(mode, "context-from-type")) context_from_type();
    else if (!strcmp(mode, "fetch-from-all")) fetch_from_all();
    else if (!strcmp(mode, "count-signals")) count_signals();
    else if (!strcmp(mode, "count-signals-apart")) setpgid(0, 0), count_signals();
    else if (!strcmp(mode, "device-pointers")) device_pointers();
    else if (!strcmp(mode, "one-staging-area")) one_staging_area();
    else if (!strcmp(mode, "pending-reads")) pending_reads(0);
    else if (!strcmp(mode, "unordered-reads")) pending_reads(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    else return usage("undisturbed MODE [NUMBER]");
    report_calls();
}
