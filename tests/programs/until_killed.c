// until_killed FILE THREADS: threads make calls until the process is killed. It prints "ready PID" first.
// FILE holds a native 64-bit count for each thread: its calls that have returned.
// Thread T's only call is clGetDeviceInfo with a param_value_size of 100 + T.
#include "common.h"
#include <fcntl.h>
#include <sys/mman.h>

enum { FIRST_SIZE = 100, MOST_THREADS = 64 };

static cl_device_id device;
static _Atomic uint64_t *returned;

static void *call_forever(void *argument) {
    size_t thread = (size_t)argument;
    char value[FIRST_SIZE + MOST_THREADS];
    for (uint64_t count = 1;; count++) {
        CHECK(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS, FIRST_SIZE + thread, value, NULL);
        atomic_store_explicit(&returned[thread], count, memory_order_release);
    }
    return NULL;
}

int main(int argc, char **argv) {
    size_t threads = argc == 3 ? atoi(argv[2]) : 0, size = threads * sizeof *returned;
    if (threads < 1 || threads > MOST_THREADS) return usage("until_killed FILE THREADS");
    int file = open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0600);
    check(ftruncate(file, size), argv[1]);
    returned = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    device = open_session().device;
    report_calls();
    printf("ready %d\n", getpid());
    fflush(stdout);
    for (size_t thread = 0; thread < threads; thread++)
        pthread_create(&(pthread_t){0}, NULL, call_forever, (void *)thread);
    sleep(60); // A test that fails must not leave it spinning.
    _exit(1);
}
