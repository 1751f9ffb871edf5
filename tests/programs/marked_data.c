// marked_data [OPTIONS]: sends a marker to the device in every way, runs a kernel on it and reads it back.
#include "common.h"

enum { SIZE = 4096 };

static const char *source = "kernel void add(global uchar *x, uchar step) { x[get_global_id(0)] = x[get_global_id(0)] + step; }\n"
                            "kernel void idle(void) {}\n";

static void through_image(struct session s, char *marked) {
    char back[SIZE] = {0};
    size_t origin[3] = {0}, region[3] = {8, 4, 1};
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 4};
    cl_mem image = CREATE(clCreateImage, s.context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &desc, NULL);
    CHECK(clEnqueueWriteImage, s.queue, image, CL_TRUE, origin, region, 64, 0, marked, 0, NULL, NULL);
    CHECK(clEnqueueReadImage, s.queue, image, CL_TRUE, origin, region, 48, 0, back, 0, NULL, NULL);
}

static void through_svm(struct session s, char *marked) {
    char back[64], *shared = CALL(clSVMAlloc, s.context, CL_MEM_READ_WRITE, SIZE, 0);
    CHECK(clEnqueueSVMMap, s.queue, CL_TRUE, CL_MAP_WRITE, shared, SIZE, 0, NULL, NULL);
    memcpy(shared, marked, SIZE);
    CHECK(clEnqueueSVMUnmap, s.queue, shared, 0, NULL, NULL);
    CHECK(clEnqueueSVMMemcpy, s.queue, CL_TRUE, back, shared + 16, sizeof back, 0, NULL, NULL);
}

static void *open_gate(void *gate) {
    usleep(50 * 1000);
    CHECK(clSetUserEventStatus, gate, CL_COMPLETE);
    return NULL;
}

static void read_when_let(struct session s, cl_mem buffer) {
    char back[16];
    pthread_t thread;
    cl_event gate = CREATE(clCreateUserEvent, s.context);
    pthread_create(&thread, NULL, open_gate, gate);
    CHECK(clEnqueueReadBuffer, s.queue, buffer, CL_TRUE, SIZE - sizeof back, sizeof back, back, 1, &gate, NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    static char marked[SIZE], back[SIZE];
    for (int i = 0; i < SIZE; i++) marked[i] = "DATA-MARKER-0417"[i % 16];
    struct session s = open_session();
    cl_program program = build(s, source, argc > 1 ? argv[1] : "");
    cl_kernel all[2], kernel = CREATE(clCreateKernel, program, "add");
    CHECK(clCreateKernelsInProgram, program, 2, all, NULL);
    cl_mem buffer = CREATE(clCreateBuffer, s.context, CL_MEM_COPY_HOST_PTR, SIZE, marked);
    CHECK(clEnqueueWriteBuffer, s.queue, buffer, CL_FALSE, 16, 32, marked, 0, NULL, NULL);
    CHECK(clEnqueueFillBuffer, s.queue, buffer, marked, 16, 64, 64, 0, NULL, NULL);
    size_t corner[3] = {16, 1, 0}, region[3] = {32, 2, 1};
    CHECK(clEnqueueWriteBufferRect, s.queue, buffer, CL_TRUE, corner, corner, region, 256, 0, 64, 0, marked, 0, NULL, NULL);
    char *mapped = CREATE(clEnqueueMapBuffer, s.queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 2048, 0, NULL, NULL);
    mapped[100] = '!';
    CHECK(clEnqueueUnmapMemObject, s.queue, buffer, mapped, 0, NULL, NULL);

    cl_event launched;
    CHECK(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
    CHECK(clSetKernelArg, kernel, 1, 1, &(cl_uchar){2});
    CHECK(clEnqueueNDRangeKernel, s.queue, kernel, 1, NULL, &(size_t){SIZE / 2}, NULL, 0, NULL, &launched);
    CHECK(clEnqueueReadBuffer, s.queue, buffer, CL_FALSE, 0, SIZE, back, 1, &launched, NULL);
    CHECK(clFinish, s.queue);
    cl_mem pinned = CREATE(clCreateBuffer, s.context, CL_MEM_ALLOC_HOST_PTR, SIZE, NULL);
    CREATE(clEnqueueMapBuffer, s.queue, pinned, CL_TRUE, CL_MAP_READ, 0, SIZE, 0, NULL, NULL); // Holds whatever was there.
    read_when_let(s, buffer);
    through_image(s, marked);
    through_svm(s, marked);
    report_calls();
}
