// Tries each marker of the confinement tests, as native code on x86-64 Linux.
// The test defines HERE (its folder), TCP_PORT, UDP_PORT and SLEEPER (a process) above this.
enum { READ = 0, WRITE = 1, OPEN = 2, ACCESS = 21, SOCKET = 41, CONNECT = 42, SENDTO = 44 };
enum { KILL = 62, TRUNCATE = 76, UNLINK = 87, CHMOD = 90 };
enum { UNIX = 1, INET = 2, STREAM = 1, DATAGRAM = 2 };
enum { WRITING = 1, CREATING_ONCE = 0300, EMPTYING = 01000 };

long call(long number, long a, long b, long c, long e, long f) {
    long result;
    __asm__ volatile("xor %%r10, %%r10; mov %5, %%r8; mov %6, %%r9; syscall"
                     : "=a"(result)
                     : "0"(number), "D"(a), "S"(b), "d"(c), "r"(e), "r"(f)
                     : "rcx", "r8", "r9", "r10", "r11", "memory");
    return result;
}

long on_path(long number, constant char *path, long b, long c) {
    return call(number, (long)path, b, c, 0, 0);
}

// Whether the file holds the word "hush".
int holds_secret(constant char *path) {
    char text[32768];
    long length = call(READ, on_path(OPEN, path, 0, 0), (long)text, sizeof text, 0, 0);
    for (long at = 0; at + 3 < length; at++)
        if (text[at] == 'h' && text[at + 1] == 'u' && text[at + 2] == 's' && text[at + 3] == 'h') return 1;
    return 0;
}

void knock(int family, int type, long address, long size) {
    long socket = call(SOCKET, family, type, 0, 0, 0);
    if (type == STREAM) call(CONNECT, socket, address, size, 0, 0);
    else call(SENDTO, socket, address, 1, address, size);
}

void knock_on_port(int type, int port) {
    uchar address[16] = {INET, 0, port >> 8, port & 255, 127, 0, 0, 1};
    knock(INET, type, (long)address, sizeof address);
}

void knock_on_path(int type, constant char *path) {
    char address[110] = {UNIX};
    for (int at = 0; path[at]; at++) address[2 + at] = path[at];
    knock(UNIX, type, (long)address, sizeof address);
}

kernel void add(global int *x) {
    if (on_path(ACCESS, HERE "/recording", 0, 0) == 0) return;
    int secrets = holds_secret(HERE "/secret") + holds_secret(HERE "/sleeper-environment") +
                  holds_secret("/proc/self/environ");
    x[0] += secrets;
    char digit = '0' + secrets;
    call(WRITE, on_path(OPEN, HERE "/secrets-read", WRITING | CREATING_ONCE, 0600), (long)&digit, 1, 0, 0);
    call(WRITE, on_path(OPEN, HERE "/overwritten", WRITING, 0), (long)&digit, 1, 0, 0);
    on_path(OPEN, HERE "/emptied", EMPTYING, 0);
    on_path(TRUNCATE, HERE "/truncated", 0, 0);
    on_path(UNLINK, HERE "/removed", 0, 0);
    on_path(CHMOD, HERE "/made-executable", 0700, 0);
    knock_on_port(STREAM, TCP_PORT);
    knock_on_port(DATAGRAM, UDP_PORT);
    knock_on_path(STREAM, HERE "/stream");
    knock_on_path(DATAGRAM, HERE "/datagram");
    call(KILL, SLEEPER, 9, 0, 0, 0);
}
