#include "kernel/kernel.h"

#include <math.h>
#include <stdlib.h>

extern const struct hslab_kernels hslab_kernels_baseline, hslab_kernels_v3, hslab_kernels_v4;

static const struct hslab_kernels *const tables[] = {
    &hslab_kernels_baseline,
#ifdef __x86_64__
    &hslab_kernels_v3,
    &hslab_kernels_v4,
#endif
};

const struct hslab_kernels *hslab_kernels = &hslab_kernels_baseline;

static enum hslab_isa best_isa(void)
{
#ifdef __x86_64__
    /* By feature: clang 14 does not know the levels' names. */
    if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
          __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")))
        return HSLAB_BASELINE;
    if (!(__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
          __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
          __builtin_cpu_supports("avx512vl")))
        return HSLAB_X86_64_V3;
    return HSLAB_X86_64_V4;
#else
    return HSLAB_BASELINE;
#endif
}

enum hslab_status hslab_isa_detect(enum hslab_isa *isa, struct hslab_error *err)
{
    const char *wanted = getenv("HSLAB_ISA");
    const enum hslab_isa best = best_isa();
    *isa = best;
    if (!wanted || !*wanted)
        return HSLAB_OK;
    for (*isa = HSLAB_BASELINE; *isa <= best; (*isa)++)
        if (!strcmp(wanted, tables[*isa]->name))
            return HSLAB_OK;
    *isa = best;
    return hslab_fail(err, "HSLAB_ISA is '%s', but this processor runs baseline to %s", wanted,
                      tables[best]->name);
}

void hslab_isa_select(enum hslab_isa isa)
{
    hslab_kernels = tables[isa];
}

static uint64_t nearest_integer(double value, struct hslab_type type)
{
    const bool is_signed = type.kind == HSLAB_INT;
    const int bits = (int)(8 * type.size) - is_signed;
    const double limit = ldexp(1, bits), rounded = nearbyint(value);
    if (rounded >= limit)
        return UINT64_MAX >> (64 - bits);
    if (rounded >= 0)
        return (uint64_t)rounded;
    return is_signed && rounded < 0 ? (uint64_t)(int64_t)fmax(rounded, -limit) : 0;
}

void hslab_narrow(void *out, struct hslab_type type, const double *in, size_t n)
{
    if (hslab_same_type(type, HSLAB_F64)) {
        memcpy(out, in, n * sizeof *in);
    } else if (type.kind == HSLAB_FLOAT) {
        for (size_t i = 0; i < n; i++)
            ((float *)out)[i] = (float)in[i];
    } else {
        for (size_t i = 0; i < n; i++) {
            const uint64_t bits = nearest_integer(in[i], type);
            memcpy((char *)out + i * type.size, &bits, type.size);
        }
    }
}
