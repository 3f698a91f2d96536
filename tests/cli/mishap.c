/* Preloaded into the program by test_mishaps.py. It counts the calls that change a file, and at the one that
 * MISHAP_MOMENT numbers it raises MISHAP_SIGNAL; or, if that is 0, the disk is full from then on. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static long calls_left, signal_number;
static bool is_full;

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void begin(void)
{
    calls_left = number_in("MISHAP_MOMENT");
    signal_number = number_in("MISHAP_SIGNAL");
}

static void count_call(void)
{
    static const char NEWS[] = "the mishap has come\n";
    if (--calls_left != 0)
        return;
    syscall(SYS_write, STDERR_FILENO, NEWS, sizeof NEWS - 1);
    is_full = signal_number == 0;
    if (signal_number)
        raise((int)signal_number);
}

static int no_space(void)
{
    errno = ENOSPC;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */

/* The mishap falls in the middle of a write. */
ssize_t write(int descriptor, const void *bytes, size_t length)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode))
        return syscall(SYS_write, descriptor, bytes, length);
    if (is_full)
        return no_space();
    ssize_t count = syscall(SYS_write, descriptor, bytes, calls_left == 1 ? (length + 1) / 2 : length);
    count_call();
    return count;
}

int fsync(int descriptor)
{
    (void)descriptor;
    count_call();
    return is_full ? no_space() : 0;
}

int rename(const char *from, const char *to)
{
    if (signal_number)
        count_call();
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path)
{
    if (signal_number)
        count_call();
    return unlinkat(AT_FDCWD, path, 0);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
