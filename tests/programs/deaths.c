// deaths MODE: opens a device, reports its calls (with the one that never returns), and ends badly.
#include "common.h"
#include <signal.h>

static void crash(cl_program program, void *unused) { raise(SIGSEGV); }

int main(int argc, char **argv) {
    const char *mode = argc == 2 ? argv[1] : "";
    struct session s = open_session();
    if (!strcmp(mode, "segv-in-call")) {
        const char *source = ADD_SOURCE;
        cl_program program = CREATE(clCreateProgramWithSource, s.context, 1, &source, NULL);
        signal(SIGSEGV, SIG_DFL); // LLVM, inside the driver, installs a handler.
        calls++;
        report_calls();
        clBuildProgram(program, 1, &s.device, "-DLAST_WORDS", crash, NULL);
    } else if (!strcmp(mode, "hang")) {
        cl_event never = CREATE(clCreateUserEvent, s.context);
        calls++;
        report_calls();
        clWaitForEvents(1, &never);
    } else if (!strcmp(mode, "segv")) {
        report_calls();
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    } else if (!strcmp(mode, "_exit")) {
        report_calls();
        _exit(7);
    }
    return usage("deaths segv|segv-in-call|_exit|hang");
}
