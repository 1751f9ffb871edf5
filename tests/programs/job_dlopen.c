// job_dlopen [LOADER]: the job, through dlopen and dlsym.
#define FUNCTION(name) ((__typeof__(&name))dlsym(loader, #name))
#include <dlfcn.h>
static void *loader;
#include "common.h"

int main(int argc, char **argv) {
    loader = dlopen(argc > 1 ? argv[1] : "libOpenCL.so.1", RTLD_NOW);
    if (!loader) return usage(dlerror());
    job("");
}
