// user_event: one thread blocks in clWaitForEvents until another sets the event.
#include "common.h"

static cl_event gate;

static void *open_gate(void *unused) {
    usleep(100 * 1000);
    CHECK(clSetUserEventStatus, gate, CL_COMPLETE);
    return NULL;
}

int main(void) {
    struct session s = open_session();
    pthread_t thread;
    gate = CREATE(clCreateUserEvent, s.context);
    pthread_create(&thread, NULL, open_gate, NULL);
    CHECK(clWaitForEvents, 1, &gate);
    pthread_join(thread, NULL);
    CHECK(clReleaseEvent, gate);
    close_session(s);
    report_calls();
}
