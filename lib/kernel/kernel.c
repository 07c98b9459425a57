#include "kernel/kernel.h"

#include <math.h>
#include <stdlib.h>

/* vector/table.c defines one of these each time that it is compiled. */
extern const struct hslab_kernels hslab_kernels_baseline, hslab_kernels_v3, hslab_kernels_v4;

static const struct hslab_kernels *const tables[] = {
    [HSLAB_BASELINE] = &hslab_kernels_baseline,
#ifdef __x86_64__
    [HSLAB_X86_64_V3] = &hslab_kernels_v3,
    [HSLAB_X86_64_V4] = &hslab_kernels_v4,
#endif
};

const struct hslab_kernels *hslab_kernels = &hslab_kernels_baseline;

static enum hslab_isa best_isa(void)
{
#ifdef __x86_64__
    /* Ask for each feature, because clang 14 does not know the names of the levels. */
    const bool has_v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    const bool has_v4 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl");
    if (has_v3)
        return has_v4 ? HSLAB_X86_64_V4 : HSLAB_X86_64_V3;
#endif
    return HSLAB_BASELINE;
}

enum hslab_status hslab_isa_detect(enum hslab_isa *isa, struct hslab_error *err)
{
    const char *wanted = getenv("HSLAB_ISA");
    const enum hslab_isa best = best_isa();
    *isa = best;
    if (!wanted || wanted[0] == '\0')
        return HSLAB_OK;

    for (enum hslab_isa candidate = HSLAB_BASELINE; candidate <= best; candidate++) {
        if (strcmp(wanted, tables[candidate]->name) == 0) {
            *isa = candidate;
            return HSLAB_OK;
        }
    }
    return hslab_fail(err, "HSLAB_ISA is '%s', but this processor runs baseline to %s", wanted,
                      tables[best]->name);
}

void hslab_isa_select(enum hslab_isa isa)
{
    hslab_kernels = tables[isa];
}

/* The bits of the value of an integer type that is nearest to a double. NaN gives 0. */
static uint64_t nearest_integer(double value, struct hslab_type type)
{
    const bool is_signed = type.kind == HSLAB_INT;
    const int type_bits = (int)(8 * type.size);
    const int value_bits = is_signed ? type_bits - 1 : type_bits;
    const double limit = ldexp(1, value_bits); /* one more than the type's largest value */

    const double rounded = nearbyint(value);
    if (rounded >= limit)
        return UINT64_MAX >> (64 - value_bits);
    if (rounded >= 0)
        return (uint64_t)rounded;
    if (is_signed && rounded < 0)
        return (uint64_t)(int64_t)fmax(rounded, -limit);
    return 0;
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
            memcpy((char *)out + i * type.size, &bits, type.size); /* the low bytes come first */
        }
    }
}
