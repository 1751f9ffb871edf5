// plugin_host PLUGIN: loads job.c, built as a library, with RTLD_DEEPBIND and runs it.
#include "common.h"
#include <dlfcn.h>

int main(int argc, char **argv) {
    if (argc != 2) return usage("plugin_host PLUGIN");
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_DEEPBIND);
    if (!plugin) return usage(dlerror());
    int (*plugin_main)(int, char **) = dlsym(plugin, "main");
    return plugin_main(1, argv);
}
