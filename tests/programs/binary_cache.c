// binary_cache FILE: uses the program binary in FILE. If that is missing or refused, builds from source and saves it.
#include "common.h"

static cl_program load(struct session s, const char *path) {
    size_t size;
    const unsigned char *binary = (unsigned char *)read_file(path, &size);
    if (!binary) return NULL;
    cl_program program = CALL(clCreateProgramWithBinary, s.context, 1, &s.device, &size, &binary, NULL, NULL);
    if (!program || CALL(clBuildProgram, program, 1, &s.device, "", NULL, NULL) == CL_SUCCESS) return program;
    CHECK(clReleaseProgram, program);
    return NULL;
}

static void save(cl_program program, const char *path) {
    size_t size;
    CHECK(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = malloc(size);
    CHECK(clGetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    FILE *file = fopen(path, "wb");
    check(!file || fwrite(binary, 1, size, file) != size || fclose(file), path);
}

int main(int argc, char **argv) {
    if (argc != 2) return usage("binary_cache FILE");
    struct session s = open_session();
    cl_program program = load(s, argv[1]);
    puts(program ? "from binary" : "from source");
    if (!program) save(program = build(s, ADD_SOURCE, ""), argv[1]);
    run_add(s, program);
    close_session(s);
    report_calls();
}
