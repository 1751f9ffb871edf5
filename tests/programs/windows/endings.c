// endings MODE: makes four calls, then ends as only a Windows program can.
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#include "../common.h"

int main(int argc, char **argv) {
    const char *mode = argc == 2 ? argv[1] : "";
    open_session();
    report_calls();
    if (!strcmp(mode, "crash")) TerminateProcess(GetCurrentProcess(), STATUS_ACCESS_VIOLATION);
    if (!strcmp(mode, "wait")) Sleep(60 * 1000);
    return usage("endings crash|wait");
}
