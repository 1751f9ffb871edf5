// pipeline MODE: small runs whose results, order or handles are awkward to replay.
#include "common.h"

#define N 64
#define OPTIONS "-DGAIN=3.0f -DUNUSED=1 -cl-mad-enable -cl-no-signed-zeros"

static const char *const source =
    "typedef float real;\n"
    "kernel void scale(global real *x) { x[get_global_id(0)] *= GAIN; }\n"
    "kernel void shift(global const real *x, global real *y) { size_t i = get_global_id(0); y[i] = x[i] + 1.5f; }\n"
    "kernel void root(global real *x) { size_t i = get_global_id(0); x[i] = sqrt(x[i]) - 2.0f; }\n"
    "kernel void half_of(global real *y) { size_t i = get_global_id(0); if (i % 2) y[i] = i; }\n"
    "kernel void gather(global long *at, global real *y) { y[at[0] - (1L << 40)] = 1; }\n"
    "kernel void spin(global volatile long *at) { while (!at[0]); }\n";

static struct session s;
static cl_program program;
static float numbers[N];

static cl_mem buffer(void *contents) {
    return CREATE(clCreateBuffer, s.context, contents ? CL_MEM_COPY_HOST_PTR : 0, sizeof numbers, contents);
}

static void launch(const char *name, cl_mem first, cl_mem second) {
    cl_kernel kernel = CREATE(clCreateKernel, program, name);
    CHECK(clSetKernelArg, kernel, 0, sizeof first, &first);
    if (second) CHECK(clSetKernelArg, kernel, 1, sizeof second, &second);
    CHECK(clEnqueueNDRangeKernel, s.queue, kernel, 1, NULL, &(size_t){N}, NULL, 0, NULL, NULL);
    CHECK(clReleaseKernel, kernel);
}

static void read_back(cl_mem from) {
    CHECK(clEnqueueReadBuffer, s.queue, from, CL_FALSE, 0, sizeof numbers, numbers, 0, NULL, NULL);
    CHECK(clFinish, s.queue);
}

static void *set_later(void *event) {
    usleep(100000);
    CHECK(clSetUserEventStatus, event, CL_COMPLETE);
    return NULL;
}

// A blocking read on a second queue, behind a write that waits for another thread.
static void gated(cl_mem x) {
    cl_command_queue other = CREATE(clCreateCommandQueue, s.context, s.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = CREATE(clCreateUserEvent, s.context), written;
    float sevens[N];
    for (int i = 0; i < N; i++) sevens[i] = 7;
    CHECK(clEnqueueWriteBuffer, s.queue, x, CL_FALSE, 0, sizeof sevens, sevens, 1, &gate, &written);
    CHECK(clFlush, s.queue);
    pthread_t thread;
    pthread_create(&thread, NULL, set_later, gate);
    CHECK(clEnqueueReadBuffer, other, x, CL_TRUE, 0, sizeof numbers, numbers, 1, &written, NULL);
    pthread_join(thread, NULL);
    CHECK(clFinish, s.queue);
}

// Uses a context that lives on only in its queue, then passes a number for a buffer and a buffer for a queue.
static void handles(cl_mem x) {
    CHECK(clReleaseContext, s.context);
    cl_mem y = buffer(NULL);
    launch("shift", x, y);
    read_back(y);
    CALL(clSetKernelArg, CREATE(clCreateKernel, program, "scale"), 0, sizeof(cl_mem), &(void *){numbers});
    CALL(clGetCommandQueueInfo, (cl_command_queue)x, CL_QUEUE_PROPERTIES, 0, NULL, NULL);
    read_back(x);
}

static void pointers(void) {
    void **cell = CALL(clSVMAlloc, s.context, CL_MEM_READ_WRITE, 64, 0);
    CHECK(clEnqueueSVMMap, s.queue, CL_TRUE, CL_MAP_WRITE, cell, 64, 0, NULL, NULL);
    cell[0] = cell + 1;
    CHECK(clEnqueueSVMUnmap, s.queue, cell, 0, NULL, NULL);
}

// Writes and reads a new image through maps.
static void image(void) {
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};
    cl_mem image = CREATE(clCreateImage, s.context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &shape, NULL);
    size_t origin[3] = {0}, region[3] = {8, 8, 1}, pitch;
    cl_map_flags ways[] = {CL_MAP_WRITE_INVALIDATE_REGION, CL_MAP_READ};
    for (int way = 0; way < 2; way++) {
        char *rows = CREATE(clEnqueueMapImage, s.queue, image, CL_TRUE, ways[way], origin, region, &pitch, NULL, 0, NULL, NULL);
        for (int row = 0; row < 8 && way == 0; row++) memset(rows + row * pitch, row + 1, 32);
        CHECK(clEnqueueUnmapMemObject, s.queue, image, rows, 0, NULL, NULL);
        CHECK(clFinish, s.queue);
    }
}

static void nothing(void *unused) {}

int main(int argc, char **argv) {
    const char *mode = argc == 2 ? argv[1] : "";
    s = open_session();
    program = build(s, source, OPTIONS);
    for (int i = 0; i < N; i++) numbers[i] = 25 + i;
    cl_mem x = buffer(numbers), y = buffer(NULL), at = buffer((cl_long[N]){1L << 40});
    if (!strcmp(mode, "plain")) {
        launch("scale", x, NULL);
        launch("shift", x, y);
        launch("scale", y, NULL);
        read_back(y);
    } else if (!strcmp(mode, "nan")) {
        for (int round = 0; round < 4; round++) launch("root", x, NULL);
        read_back(x);
    } else if (!strcmp(mode, "host-nan")) {
        launch("scale", x, NULL);
        CHECK(clEnqueueWriteBuffer, s.queue, x, CL_TRUE, 20, 4, &(float){__builtin_nanf("")}, 0, NULL, NULL);
        launch("shift", x, y);
        read_back(y);
    } else if (!strcmp(mode, "unwritten")) {
        // Leaves old bytes where the next buffer is likely to be put.
        for (int round = 0; round < 8; round++) {
            cl_mem used = buffer(numbers);
            launch("scale", used, NULL);
            CHECK(clFinish, s.queue);
            CHECK(clReleaseMemObject, used);
        }
        launch("half_of", y = buffer(NULL), NULL);
        read_back(y);
    } else if (!strcmp(mode, "gather") || !strcmp(mode, "spin")) {
        launch(mode, at, *mode == 'g' ? y : NULL);
        read_back(y);
        build(s, ADD_SOURCE, "");
    } else if (!strcmp(mode, "image")) {
        image();
    } else if (!strcmp(mode, "gated")) {
        gated(x);
    } else if (!strcmp(mode, "handles")) {
        handles(x);
    } else if (!strcmp(mode, "pointers")) {
        pointers();
        read_back(x);
    } else if (!strcmp(mode, "native")) {
        CHECK(clEnqueueNativeKernel, s.queue, nothing, NULL, 0, 0, NULL, NULL, 0, NULL, NULL);
        read_back(x);
    } else {
        return usage("pipeline plain|nan|host-nan|unwritten|gather|spin|image|gated|handles|pointers|native");
    }
    printf("result: %g\n", numbers[1]);
    report_calls();
}
