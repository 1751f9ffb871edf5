// several_builds FILE OPTIONS [FILE OPTIONS]...: builds each in turn. Exits 1 if the last fails.
#include "common.h"

int main(int argc, char **argv) {
    if (argc < 3 || argc % 2 == 0) return usage("several_builds FILE OPTIONS [FILE OPTIONS]...");
    struct session s = open_session();
    cl_int status = CL_SUCCESS;
    for (int i = 1; i < argc; i += 2) {
        size_t size;
        const char *source = read_file(argv[i], &size);
        check(!source, argv[i]);
        cl_program program = CREATE(clCreateProgramWithSource, s.context, 1, &source, NULL);
        status = CALL(clBuildProgram, program, 1, &s.device, argv[i + 1], NULL, NULL);
    }
    report_calls();
    return status != CL_SUCCESS;
}
