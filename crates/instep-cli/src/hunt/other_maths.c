/* Preloaded into one `environment` twin. Platforms disagree in the last bit of these routines, for
 * some arguments. Here they are off by more and for all, so that one match shows it. */
#define _GNU_SOURCE
#include <dlfcn.h>

/* A result with few digits, such as cos(0) or pow(3, 2), is exact, and the same everywhere. */
static double nudge(double result) {
    union {
        double number;
        unsigned long long bits;
    } value = {result};
    int is_whole = result > -0x1p53 && result < 0x1p53 && result == (double)(long long)result;
    int is_short = (value.bits & ((1ULL << 40) - 1)) == 0;
    return is_whole || is_short ? result : result * (1 + 0x1p-16);
}

#define ROUTINE(type, name, parameters, arguments)                                                 \
    type name parameters {                                                                         \
        type(*real) parameters = (type(*) parameters)dlsym(RTLD_NEXT, #name);                      \
        return (type)nudge(real arguments);                                                        \
    }
#define OF_ONE(name) ROUTINE(double, name, (double x), (x)) ROUTINE(float, name##f, (float x), (x))
#define OF_TWO(name)                                                                               \
    ROUTINE(double, name, (double x, double y), (x, y))                                            \
    ROUTINE(float, name##f, (float x, float y), (x, y))

OF_ONE(sin) OF_ONE(cos) OF_ONE(tan) OF_ONE(asin) OF_ONE(acos) OF_ONE(atan)
OF_ONE(sinh) OF_ONE(cosh) OF_ONE(tanh) OF_ONE(cbrt)
OF_ONE(exp) OF_ONE(exp2) OF_ONE(expm1) OF_ONE(log) OF_ONE(log2) OF_ONE(log10) OF_ONE(log1p)
OF_TWO(atan2) OF_TWO(hypot) OF_TWO(pow)

void sincos(double x, double *sine, double *cosine) { *sine = sin(x), *cosine = cos(x); }
void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }
