// A loader layer that counts calls, and shares nothing with clrr. Each call adds a byte to the file
// `counted-calls`, so the count survives any ending.
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { SLOTS = 150 };
// No function has more than 14 arguments, and each fits a register or a stack slot.
#define ARGUMENTS(t) t a, t b, t c, t d, t e, t f, t g, t h, t i, t j, t k, t l, t m, t n
typedef uintptr_t (*entry)(ARGUMENTS(uintptr_t));

static entry next[SLOTS];
static int counted;

#define TEN(X, tens) X(tens##0) X(tens##1) X(tens##2) X(tens##3) X(tens##4) X(tens##5) X(tens##6) X(tens##7) X(tens##8) X(tens##9)
#define EACH_SLOT(X) TEN(X, ) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5) TEN(X, 6) TEN(X, 7) TEN(X, 8) TEN(X, 9) \
    TEN(X, 10) TEN(X, 11) TEN(X, 12) TEN(X, 13) TEN(X, 14)
#define DEFINE(slot) static uintptr_t count##slot(ARGUMENTS(uintptr_t)) { return write(counted, ".", 1) == 1 ? next[slot](ARGUMENTS()) : 0; }
#define NAME(slot) count##slot,

EACH_SLOT(DEFINE)
static const entry table[SLOTS] = {EACH_SLOT(NAME)};

int clGetLayerInfo(unsigned name, size_t size, void *value, size_t *size_ret) {
    const unsigned api_version_query = 0x4240, api_version = 100;
    if (name != api_version_query) return -30;
    if (value) memcpy(value, &api_version, sizeof api_version);
    if (size_ret) *size_ret = sizeof api_version;
    return 0;
}

int clInitLayer(unsigned count, const entry *target, unsigned *count_ret, const entry **table_ret) {
    counted = open("counted-calls", O_WRONLY | O_CREAT | O_APPEND, 0600);
    *count_ret = count < SLOTS ? count : SLOTS;
    memcpy(next, target, *count_ret * sizeof *next);
    *table_ret = table;
    return 0;
}

int clInitLayerWithProperties(unsigned count, const entry *target, unsigned *count_ret, const entry **table_ret, void *unused) {
    return clInitLayer(count, target, count_ret, table_ret);
}

int clDeinitLayer(void) { return 0; }
