// reused_addresses: threads create, query and release buffers, each of a size of its own.
// It prints how many got an address that another thread's buffer had had.
#include "common.h"

enum { THREADS = 4, ROUNDS = 200 };

static cl_context context;
static cl_mem handles[THREADS][ROUNDS];
static pthread_barrier_t round_over;

// Each thread releases its neighbour's buffer, and the allocator hands it that address next.
static void *churn(void *argument) {
    size_t thread = (size_t)argument, neighbour = (thread + 1) % THREADS;
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t size;
        handles[thread][round] = CREATE(clCreateBuffer, context, 0, 1 + thread * ROUNDS + round, NULL);
        pthread_barrier_wait(&round_over);
        CHECK(clGetMemObjectInfo, handles[neighbour][round], CL_MEM_SIZE, sizeof size, &size, NULL);
        check(size != 1 + neighbour * ROUNDS + round, "the buffer's size");
        CHECK(clReleaseMemObject, handles[neighbour][round]);
    }
    return NULL;
}

static int another_thread_had(size_t thread, size_t round) {
    for (size_t other = 0; other < THREADS; other++)
        for (size_t earlier = 0; other != thread && earlier < round; earlier++)
            if (handles[other][earlier] == handles[thread][round]) return 1;
    return 0;
}

int main(void) {
    struct session s = open_session();
    pthread_t threads[THREADS];
    int reused = 0;
    context = s.context;
    pthread_barrier_init(&round_over, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, churn, (void *)i);
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (size_t i = 0; i < THREADS * ROUNDS; i++) reused += another_thread_had(i / ROUNDS, i % ROUNDS);
    printf("reused: %d\n", reused);
    close_session(s);
    report_calls();
}
