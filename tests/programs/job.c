// job [OPTIONS]: builds and runs one kernel.
#include "common.h"

int main(int argc, char **argv) { job(argc > 1 ? argv[1] : ""); }
