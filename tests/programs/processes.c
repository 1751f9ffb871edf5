// processes MODE: OpenCL calls around fork, exec and exit. Each process reports its own calls.
#include "common.h"
#include <sys/wait.h>

#define USAGE "processes job|fork|fork-first|fork-exec|exec|orphan|destructors"

static struct session held;

static void release_at_exit(void) {
    CHECK(clReleaseCommandQueue, held.queue);
}

__attribute__((destructor)) static void release_in_destructor(void) {
    if (!held.context) return;
    CHECK(clReleaseContext, held.context);
    report_calls();
}

static int status_of_child(void) {
    int status;
    wait(&status);
    return status != 0;
}

static int become_job(void) {
    execl("/proc/self/exe", "processes", "job", NULL);
    return 1;
}

// Parent and child make calls at the same time, on a device that the child inherits.
static int fork_without_exec(void) {
    struct session s = open_session();
    report_calls();
    pid_t child = fork();
    for (int i = 0; i < 1000; i++) query(s.device);
    if (child) close_session(s);
    report_calls();
    if (!child) _exit(0);
    return status_of_child();
}

// The child starts its job after the parent is gone, and then creates the file `orphan-done`.
static int outlive_parent(void) {
    pid_t parent = getpid();
    if (fork()) {
        job("");
        return 0;
    }
    while (getppid() == parent) usleep(1000);
    usleep(300 * 1000);
    job("");
    return fclose(fopen("orphan-done", "w"));
}

int main(int argc, char **argv) {
    const char *mode = argc == 2 ? argv[1] : "";
    if (!strcmp(mode, "job")) {
        job("");
        return 0;
    }
    if (!strcmp(mode, "fork")) return fork_without_exec();
    if (!strcmp(mode, "fork-first")) {
        pid_t child = fork();
        job("");
        return child ? status_of_child() : 0;
    }
    if (!strcmp(mode, "fork-exec")) {
        job("");
        return fork() ? status_of_child() : become_job();
    }
    if (!strcmp(mode, "exec")) {
        job("");
        return become_job();
    }
    if (!strcmp(mode, "orphan")) return outlive_parent();
    if (!strcmp(mode, "destructors")) {
        held = open_session();
        return atexit(release_at_exit);
    }
    return usage(USAGE);
}
