/* {{ purpose }}
{%- for remark in remarks %}
 * {{ remark }}
{%- endfor %}
 *
 * Build:  cmake -B build && cmake --build build     or     cc reproduce.c -o reproduce -lOpenCL
 * Run:    reproduce [DEVICE]
 *
 * DEVICE is a number from 0, or part of a name. The default is the recorded device if this machine
 * has it, else the first. The exit status is 0 if all is well, 1 if a call fails or a result
 * differs, and 125 if the program cannot run here.
 *
 * Written by clrr.
 */
#define _CRT_SECURE_NO_WARNINGS
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_SILENCE_DEPRECATION
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif
#ifdef _WIN32
#include <direct.h>
#define chdir _chdir
#else
#include <unistd.h>
#endif
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where this file and its kernels are. */
#ifndef FOLDER
#define FOLDER "."
#endif
{% for (name, value) in constants %}
#ifndef {{ name }}
#define {{ name }} {{ "{:#06x}"|format(value) }}
#endif
{%- endfor %}

#define CHECK(status) check(status, __LINE__)
#define EXPECT(queue, memory, file) (CHECK(clFinish(queue)), compare(memory, file, __LINE__))

const char *recorded_device = {{ recorded_device }};
cl_platform_id platform;
cl_device_id device;
cl_int status;
void *text;
size_t size;
int compared, different;

const char *status_name(cl_int code);
void check(cl_int code, int line);
void print_log(cl_program program);
void enter(const char *folder);
void *zeroes(size_t length);
void *load(const char *file, size_t *length);
void fill(void *memory, const char *file);
void compare(const void *memory, const char *file, int line);

#if defined(__GNUC__)
/* Objects that the application made and did not use stay here. */
#pragma GCC diagnostic ignored "-Wunused-variable"
#endif

static int reproduce(void) {
{{ body }}
    return 0;
}

const char *status_name(cl_int code) {
    static const char *const names[] = {
{{ statuses }}
    };
    static char other[32];
    if (code <= 0 && code > -(cl_int)(sizeof names / sizeof *names) && names[-code]) return names[-code];
    snprintf(other, sizeof other, "error %d", (int)code);
    return other;
}

static void give_up(const char *what, const char *name) {
    fprintf(stderr, "reproduce: %s%s\n", what, name);
    exit(125);
}

void check(cl_int code, int line) {
    if (code == CL_SUCCESS) return;
    printf("%s\nat line %d of reproduce.c\n", status_name(code), line);
    exit(1);
}

void print_log(cl_program program) {
    size_t length = 0;
    if (!program || clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &length)) return;
    char *log = zeroes(length);
    if (!clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, length, log, NULL) && *log) puts(log);
    free(log);
}

void enter(const char *folder) {
    if (chdir(folder)) give_up("run this in the folder of reproduce.c; cannot enter ", folder);
}

/* With one more zero after them. */
void *zeroes(size_t length) {
    void *memory = length + 1 ? calloc(length + 1, 1) : NULL;
    if (!memory) give_up("out of memory", "");
    return memory;
}

void *load(const char *file, size_t *length) {
    FILE *stream = fopen(file, "rb");
    long end = stream && !fseek(stream, 0, SEEK_END) ? ftell(stream) : -1;
    if (end < 0) give_up("run this in the folder of reproduce.c; cannot read ", file);
    void *memory = zeroes((size_t)end);
    rewind(stream);
    if (fread(memory, 1, (size_t)end, stream) != (size_t)end) give_up("cannot read ", file);
    fclose(stream);
    if (length) *length = (size_t)end;
    return memory;
}

void fill(void *memory, const char *file) {
    size_t length;
    void *content = load(file, &length);
    memcpy(memory, content, length);
    free(content);
}

void compare(const void *memory, const char *file, int line) {
    size_t length, first = 0, count = 0;
    unsigned char *recorded = load(file, &length);
    for (size_t at = 0; at < length; at++)
        if (((const unsigned char *)memory)[at] != recorded[at] && count++ == 0) first = at;
    if (count) printf("line %d: %zu of %zu bytes differ from %s, first at byte %zu\n", line, count, length, file, first);
    compared++;
    different += count != 0;
    free(recorded);
}

static void choose_device(const char *wanted) {
    cl_platform_id platforms[64];
    cl_device_id devices[64];
    cl_uint platform_count = 0, device_count;
    char name[1024], number[16], chosen[1024] = "";
    int index = 0, is_number = wanted && !wanted[strspn(wanted, "0123456789")], found = 0;
    clGetPlatformIDs(64, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < 64; p++) {
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &device_count)) continue;
        for (cl_uint d = 0; d < device_count && d < 64 && !found; d++) {
            if (clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL)) name[0] = 0;
            snprintf(number, sizeof number, "%d", index++);
            found = is_number ? !strcmp(number, wanted) : wanted ? !!strstr(name, wanted) : !strcmp(name, recorded_device);
            if (!found && (device || wanted)) continue;
            platform = platforms[p];
            device = devices[d];
            strcpy(chosen, name);
        }
    }
    if (!device) give_up("found no OpenCL device ", wanted ? wanted : "");
    fprintf(stderr, "device: %s\n", chosen);
}

int main(int argc, char **argv) {
    /* A driver may crash. */
    setvbuf(stdout, NULL, _IONBF, 0);
    choose_device(argc > 1 ? argv[1] : NULL);
    enter(FOLDER);
    int failed = reproduce();
    if (compared) printf("%d of %d read-backs are as recorded\n", compared - different, compared);
    return failed || different;
}
