// shortages MODE NUMBER: makes the trace hard to write, and ends with a build that fails.
#include "common.h"
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

static long number;
static struct session s;
static int first_taken, last_taken;

static void take_descriptors(void) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
    first_taken = last_taken = open("/dev/null", O_RDONLY);
    for (int next; (next = open("/dev/null", O_RDONLY)) >= 0;) last_taken = next;
}

static void give_descriptors_back(void) {
    while (last_taken >= first_taken) close(last_taken--);
}

static void *work(void *barrier) {
    cl_command_queue queue = CREATE(clCreateCommandQueue, s.context, s.device, 0);
    for (int i = 0; i < 20000; i++) {
        CHECK(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &(cl_context){0}, NULL);
        if (barrier && i % 5000 == 0) pthread_barrier_wait(barrier);
    }
    return NULL;
}

static void fail_to_build(void) {
    const char *source = "kernel void k(void) { the_last_mistake; }";
    cl_program program = CREATE(clCreateProgramWithSource, s.context, 1, &source, NULL);
    CALL(clBuildProgram, program, 1, &s.device, "", NULL, NULL);
}

static void threads(void) {
    pthread_t *threads = calloc(number, sizeof *threads);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, number);
    for (long i = 0; i < number; i++) pthread_create(&threads[i], NULL, work, &barrier);
    for (long i = 0; i < number; i++) pthread_join(threads[i], NULL);
}

// Eight at a time. The last child is the one that fails.
static void processes(void) {
    CHECK(clGetPlatformIDs, 0, NULL, &(cl_uint){0});
    report_calls();
    for (long i = 1; i <= number; i++) {
        if (i % 8 == 0 || i == number)
            while (wait(NULL) > 0) {}
        if (fork()) continue;
        s = open_session();
        for (int j = 0; j < 2000; j++) CHECK(clFlush, s.queue);
        if (i == number) fail_to_build();
        report_calls();
        _exit(0);
    }
    wait(NULL);
    exit(1);
}

// It has no descriptor from its start, and unless NUMBER is 0 then gets some.
static void child(void) {
    report_calls();
    take_descriptors();
    if (fork()) wait(NULL), exit(0);
    CHECK(clFlush, s.queue);
    if (number) give_descriptors_back(), query(s.device);
    report_calls();
    _exit(0);
}

// Builds without a descriptor, and then with.
static void header(void) {
    const char *source = "#include \"add.h\"\n";
    cl_program program = CREATE(clCreateProgramWithSource, s.context, 1, &source, NULL);
    take_descriptors();
    CALL(clBuildProgram, program, 1, &s.device, "-I.", NULL, NULL);
    give_descriptors_back();
    run_add(s, build(s, source, "-I."));
    exit(0);
}

static void fill_disk(const char *path) {
    static char block[4096];
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    while (write(file, block, sizeof block) > 0) {}
    close(file);
}

int main(int argc, char **argv) {
    if (argc < 3) return usage("shortages MODE NUMBER");
    const char *mode = argv[1];
    number = atol(argv[2]);
    if (!strcmp(mode, "processes")) processes();
    if (!strcmp(mode, "descriptors-first")) {
        take_descriptors();
        CALL(clFlush, NULL);
        give_descriptors_back();
    }
    s = open_session();
    if (!strcmp(mode, "threads")) threads();
    if (!strcmp(mode, "child")) child();
    if (!strcmp(mode, "header")) header();
    if (!strncmp(mode, "descriptors", 11)) take_descriptors();
    if (!strncmp(mode, "disk", 4)) fill_disk("disk/filler");
    if (strcmp(mode, "threads"))
        for (long i = 0; i < number; i++) CHECK(clFlush, s.queue);
    if (strstr(mode, "-stay")) return report_calls(), 0;
    if (!strncmp(mode, "descriptors", 11)) give_descriptors_back();
    unlink("disk/filler");
    fail_to_build();
    report_calls();
    return 1;
}
