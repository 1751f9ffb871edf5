// oddities NAME: calls that are odd but legal, or plainly invalid. It prints what the driver answered.
#include "common.h"
#include <fcntl.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define SHOW(name, ...) printf(#name ": %d\n", CALL(name, __VA_ARGS__))

static struct session s;
static sem_t called;

static cl_mem buffer_of(const char *text) {
    return CREATE(clCreateBuffer, s.context, CL_MEM_COPY_HOST_PTR, strlen(text), (void *)text);
}

// The size of a buffer is given as the size of its handle, which lies before unreadable memory or
// just below the environment.
static void wrong_sizes(char **on_first_stack) {
    cl_kernel kernel = CREATE(clCreateKernel, build(s, ADD_SOURCE, ""), "add");
    size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_NONE);
    cl_mem *last = (cl_mem *)(pages + page) - 1;
    *last = buffer_of("four");
    SHOW(clSetKernelArg, kernel, 0, 400, last);
    SHOW(clSetKernelArg, kernel, 0, 40000, last);
    SHOW(clSetKernelArg, kernel, 0, strchr(getenv("PATH"), 0) - (char *)on_first_stack, on_first_stack);
    SHOW(clSetKernelArg, kernel, 7, sizeof(int), (void *)42);
    SHOW(clSetKernelArg, kernel, 0, sizeof *last, last);
}

static void on_error(const char *message, const void *details, size_t size, void *unused) {
    puts("context callback");
}

static void bad_queues(void) {
    cl_int status;
    cl_context watched = CREATE(clCreateContext, NULL, 1, &s.device, on_error, NULL);
    cl_queue_properties twice[] = {CL_QUEUE_PROPERTIES, 1 << 20, CL_QUEUE_PROPERTIES, 0, 0};
    CALL(clCreateCommandQueueWithProperties, watched, s.device, twice, &status);
    printf("a key twice: %d\n", status);
    CALL(clCreateCommandQueue, watched, NULL, 0, &status);
    printf("no device: %d\n", status);
}

static void on_event(cl_event event, cl_int status, void *earlier) {
    if (!earlier) return;
    CHECK(clGetEventInfo, earlier, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    sem_post(&called);
}

// Some drivers hold an event's lock while they call back. The memory is reused once that is over.
static void callbacks_on_commands(void) {
    char text[9] = "";
    cl_event read, launch, gate = CREATE(clCreateUserEvent, s.context);
    cl_mem buffer = buffer_of("read out");
    cl_kernel kernel = CREATE(clCreateKernel, build(s, ADD_SOURCE, ""), "add");
    CHECK(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
    CHECK(clEnqueueReadBuffer, s.queue, buffer, CL_FALSE, 0, 8, text, 1, &gate, &read);
    CHECK(clEnqueueTask, s.queue, kernel, 0, NULL, &launch);
    for (cl_int status = CL_SUBMITTED; status >= CL_COMPLETE; status--) {
        CALL(clSetEventCallback, read, status, on_event, NULL);
        CALL(clSetEventCallback, launch, status, on_event, status == CL_COMPLETE ? read : NULL);
    }
    CHECK(clSetUserEventStatus, gate, CL_COMPLETE);
    CHECK(clFlush, s.queue);
    sem_wait(&called);
    puts(text);
    strcpy(text, "too late");
    CHECK(clFinish, s.queue);
}

// The memory is filled after the write is enqueued, and then receives a read.
static void gated_write(void) {
    char text[9] = "too soon";
    cl_mem to = buffer_of("12345678"), from = buffer_of("read out");
    cl_event gate = CREATE(clCreateUserEvent, s.context);
    CHECK(clEnqueueWriteBuffer, s.queue, to, CL_FALSE, 0, 8, text, 1, &gate, NULL);
    CHECK(clEnqueueReadBuffer, s.queue, from, CL_FALSE, 0, 8, text, 0, NULL, NULL);
    strcpy(text, "write in");
    CHECK(clSetUserEventStatus, gate, CL_COMPLETE);
    CHECK(clFinish, s.queue);
    puts(text);
}

// Two reads at once fill the left and the right half of each row.
static void tiles(void) {
    char rows[9] = "";
    cl_mem halves[] = {buffer_of("left"), buffer_of("rite")};
    for (size_t half = 0; half < 2; half++) {
        size_t start[] = {0, 0, 0}, place[] = {2 * half, 0, 0}, region[] = {2, 2, 1};
        CHECK(clEnqueueReadBufferRect, s.queue, halves[half], CL_FALSE, start, place, region, 2, 0, 4, 0, rows,
              0, NULL, NULL);
    }
    CHECK(clFinish, s.queue);
    puts(rows);
}

static void *map(void *buffer) {
    return CREATE(clEnqueueMapBuffer, s.queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, NULL);
}

// Two threads have one region mapped, and the first to map it is the first to unmap it.
static void shared_map(void) {
    cl_mem buffer = buffer_of("four");
    void *first = map(buffer), *second;
    pthread_t thread;
    pthread_create(&thread, NULL, map, buffer);
    pthread_join(thread, &second);
    CHECK(clEnqueueUnmapMemObject, s.queue, buffer, first, 0, NULL, NULL);
    CHECK(clEnqueueUnmapMemObject, s.queue, buffer, second, 0, NULL, NULL);
    CHECK(clFinish, s.queue);
}

// A tuner's header keeps its length, on a file system that keeps whole seconds.
static void rewritten_header(void) {
    struct timespec second = {time(NULL) + 1};
    for (int width = 16; width <= 32; width *= 2) {
        FILE *header = fopen("width.h", "w");
        fprintf(header, "#define WIDTH %d\n", width);
        fflush(header);
        futimens(fileno(header), (struct timespec[]){second, second});
        fclose(header);
        build(s, "#include \"width.h\"\n" ADD_SOURCE, "-I .");
    }
}

// As a daemon does, it closes every descriptor. Their numbers then go to a file of its own.
static void closed_descriptors(void) {
    for (int descriptor = 3; descriptor < 64; descriptor++) close(descriptor);
    for (int descriptor = 3; descriptor < 64; descriptor++) creat("own", 0600);
    query(s.device);
    CHECK(clFinish, s.queue);
    size_t size = -1;
    read_file("own", &size);
    printf("its own file has %zu bytes\n", size);
}

// The same kernel is made by name, and then as one of all.
static void all_kernels(void) {
    cl_program program = build(s, ADD_SOURCE, "");
    cl_kernel kernels[2] = {CREATE(clCreateKernel, program, "add")};
    CHECK(clCreateKernelsInProgram, program, 1, &kernels[1], NULL);
    for (int i = 0; i < 2; i++) {
        size_t size;
        CHECK(clGetKernelWorkGroupInfo, kernels[i], s.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof size, &size, NULL);
        printf("work-group size: %zu\n", size);
    }
}

int main(int argc, char **argv) {
    if (argc != 2) return usage("oddities NAME");
    alarm(100);
    sem_init(&called, 0, 0);
    s = open_session();
    if (!strcmp(argv[1], "wrong_sizes")) wrong_sizes(argv);
    if (!strcmp(argv[1], "bad_queues")) bad_queues();
    if (!strcmp(argv[1], "callbacks_on_commands")) callbacks_on_commands();
    if (!strcmp(argv[1], "gated_write")) gated_write();
    if (!strcmp(argv[1], "tiles")) tiles();
    if (!strcmp(argv[1], "shared_map")) shared_map();
    if (!strcmp(argv[1], "rewritten_header")) rewritten_header();
    if (!strcmp(argv[1], "closed_descriptors")) closed_descriptors();
    if (!strcmp(argv[1], "all_kernels")) all_kernels();
    report_calls();
}
