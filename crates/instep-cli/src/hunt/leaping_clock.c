/* Preloaded into one `stall` twin. Every reading of a clock is later than the last by over a
 * second, so every time budget runs out. The date is wrong as well. */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000ULL
#define LEAP 1337000017ULL
#define DATE_SECONDS (400 * 86400 + 7 * 3600)

int clock_gettime(clockid_t clock, struct timespec *time) {
    static unsigned long long readings;
    int failed = (int)syscall(SYS_clock_gettime, clock, time);
    if (!failed) {
        unsigned long long count = __atomic_add_fetch(&readings, 1, __ATOMIC_RELAXED);
        unsigned long long nanos = (unsigned long long)time->tv_nsec + count % SECOND * LEAP;
        time->tv_sec += (time_t)(nanos / SECOND) + (clock == CLOCK_REALTIME ? DATE_SECONDS : 0);
        time->tv_nsec = (long)(nanos % SECOND);
    }
    return failed;
}
