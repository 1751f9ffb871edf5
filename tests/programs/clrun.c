// clrun FILE [HEADER-NAME]: builds FILE and runs its `add` kernel. With a name, compiles it with a header embedded as that.
#include "common.h"

static cl_program with_header(struct session s, const char *source, const char *name) {
    const char *text = "// embedded\n";
    cl_program header = CREATE(clCreateProgramWithSource, s.context, 1, &text, NULL);
    cl_program unit = CREATE(clCreateProgramWithSource, s.context, 1, &source, NULL);
    CHECK(clCompileProgram, unit, 1, &s.device, "", 1, &header, &name, NULL, NULL);
    return CREATE(clLinkProgram, s.context, 1, &s.device, "", 1, &unit, NULL, NULL);
}

int main(int argc, char **argv) {
    size_t size;
    const char *source = argc > 1 ? read_file(argv[1], &size) : NULL;
    if (!source) return usage("clrun FILE [HEADER-NAME]");
    struct session s = open_session();
    run_add(s, argc > 2 ? with_header(s, source, argv[2]) : build(s, source, ""));
    close_session(s);
    report_calls();
}
