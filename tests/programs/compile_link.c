// compile_link [OPTIONS]: compiles two sources with an embedded header, links them and runs the result.
// -DBREAK_HEADER fails the compile, and -DOMIT_BODY leaves a function undefined.
#include "common.h"

static const char *header_name = "steps.h";
static const char *header = "#ifdef BREAK_HEADER\n#error the embedded header is broken\n#endif\n"
                            "#define STEP 2\nint advance(int x);\n";
static const char *sources[] = {
    "#include \"steps.h\"\nkernel void add(global int *x) { x[0] = advance(x[0]); }\n",
    "#include \"steps.h\"\n#ifndef OMIT_BODY\nint advance(int x) { return x + STEP; }\n#endif\n",
};

int main(int argc, char **argv) {
    struct session s = open_session();
    cl_program embedded = CREATE(clCreateProgramWithSource, s.context, 1, &header, NULL), objects[2];
    for (int i = 0; i < 2; i++) {
        objects[i] = CREATE(clCreateProgramWithSource, s.context, 1, &sources[i], NULL);
        CHECK(clCompileProgram, objects[i], 1, &s.device, argc > 1 ? argv[1] : "", 1, &embedded, &header_name, NULL, NULL);
    }
    run_add(s, CREATE(clLinkProgram, s.context, 1, &s.device, "", 2, objects, NULL, NULL));
    for (int i = 0; i < 2; i++) CHECK(clReleaseProgram, objects[i]);
    CHECK(clReleaseProgram, embedded);
    close_session(s);
    report_calls();
}
