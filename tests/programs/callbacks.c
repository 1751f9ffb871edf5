// callbacks: build, event, context and destructor callbacks that each make a call and print their name.
// The context callback runs on a driver that reports the failed build through it.
#include "common.h"
#include <semaphore.h>

static cl_device_id device;
static sem_t called;

static void answer(const char *name) {
    query(device);
    printf("%s callback\n", name);
    sem_post(&called);
}

static void on_build(cl_program program, void *name) { answer(name); }
static void on_event(cl_event event, cl_int status, void *name) { answer(name); }
static void on_release(cl_mem buffer, void *name) { answer(name); }

static void on_error(const char *message, const void *details, size_t size, void *unused) {
    query(device);
    printf("context callback: %s\n", message);
}

static void build_with_callback(cl_context context, const char *source, cl_build_status expected) {
    cl_build_status status;
    cl_program program = CREATE(clCreateProgramWithSource, context, 1, &source, NULL);
    CALL(clBuildProgram, program, 1, &device, "", on_build, "build");
    sem_wait(&called);
    CHECK(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
    check(status != expected, "the build's status");
    CHECK(clReleaseProgram, program);
}

int main(void) {
    struct session s = open_session();
    device = s.device;
    sem_init(&called, 0, 0);
    build_with_callback(s.context, ADD_SOURCE, CL_BUILD_SUCCESS);

    cl_event marker;
    CHECK(clEnqueueMarkerWithWaitList, s.queue, 0, NULL, &marker);
    CHECK(clSetEventCallback, marker, CL_COMPLETE, on_event, "event");
    CHECK(clFinish, s.queue);
    sem_wait(&called);
    CHECK(clReleaseEvent, marker);

    cl_mem buffer = CREATE(clCreateBuffer, s.context, 0, 4, NULL);
    CHECK(clSetMemObjectDestructorCallback, buffer, on_release, "destructor");
    CHECK(clReleaseMemObject, buffer);
    sem_wait(&called);

    cl_context watched = CREATE(clCreateContext, NULL, 1, &device, on_error, NULL);
    build_with_callback(watched, "kernel void broken(void) { undeclared_name = 1; }\n", CL_BUILD_ERROR);
    CHECK(clReleaseContext, watched);
    close_session(s);
    report_calls();
}
