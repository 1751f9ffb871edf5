// manybuilds COUNT: builds COUNT different programs, of which the last fails.
#include "../tests/programs/common.h"

int main(int argc, char **argv) {
    if (argc != 2) return usage("manybuilds COUNT");
    struct session s = open_session();
    for (int left = atoi(argv[1]) - 1; left >= 0; left--) {
        char source[128];
        snprintf(source, sizeof source, "kernel void add(global int *x) { x[0] += %d * STEP; }\n", left);
        CHECK(clReleaseProgram, build(s, source, left ? "-DSTEP=2" : "-DSTEP=0,5f"));
    }
}
