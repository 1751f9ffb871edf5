// Preloaded, this makes locks mandatory, as they are on SMB: a write into what another open file
// has locked fails. Each such write adds a byte to the file `refused-writes`.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

// The SMB client too turns this into a lock on every byte. It is held a while, as over a network.
int flock(int file, int operation) {
    struct flock all = {.l_type = operation & LOCK_UN ? F_UNLCK : F_WRLCK};
    int result = fcntl(file, F_OFD_SETLKW, &all);
    usleep(1000);
    return result;
}

ssize_t write(int file, const void *bytes, size_t size) {
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_CUR, .l_len = size};
    if (fcntl(file, F_OFD_GETLK, &range) || range.l_type == F_UNLCK) return syscall(SYS_write, file, bytes, size);
    int log = open("refused-writes", O_WRONLY | O_CREAT | O_APPEND, 0600);
    syscall(SYS_write, log, "x", 1);
    close(log);
    errno = EACCES;
    return -1;
}
