// waves FOLDER: builds FOLDER\string.cl (a copy of waves/) as a Windows application does, with a
// computed include and a quoted include folder. The headers name each other in the wrong case.
#include "common.h"

int main(int argc, char **argv) {
    if (argc != 2) return usage("waves FOLDER");
    size_t size;
    char path[512], options[512];
    snprintf(path, sizeof path, "%s\\string.cl", argv[1]);
    snprintf(options, sizeof options, "-DMEDIUM=<steel.h> -I\"%s\\kernels\" -cl-mad-enable", argv[1]);
    char *source = read_file(path, &size);
    if (!source) return usage("waves FOLDER, which has string.cl");

    struct session s = open_session();
    CHECK(clReleaseProgram, build(s, source, options));
    close_session(s);
    report_calls();
}
