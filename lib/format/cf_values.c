#include "format/cf_values.h"

#include <math.h>

#include "kernel/kernel.h"
#include "par/threads.h"

#define BATCH 512          /* values that are unpacked at a time */
#define TASK_VALUES 131072 /* that a thread takes at a time */

typedef float four_floats __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t four_masks __attribute__((vector_size(16)));
typedef double two_doubles __attribute__((vector_size(16), aligned(8), may_alias));
typedef int64_t two_masks __attribute__((vector_size(16)));

#define FLOAT_NAN_BITS 0x7fc00000
#define DOUBLE_NAN_BITS 0x7ff8000000000000

struct work {
    const struct hslab_dataset *dataset;
    const struct hslab_packing *packing;
    const char *stored;
    char *out;
    size_t total;
};

/* A marker as the double that the stored value becomes. */
static double marker_as_double(union hslab_marker marker, struct hslab_type type)
{
    if (type.kind == HSLAB_FLOAT)
        return marker.real;
    return type.kind == HSLAB_INT ? (double)(int64_t)marker.integer : (double)marker.integer;
}

/* Put NaN in place of the values that equal a marker or lie outside a range. n is even. */
static void mask_doubles(double *values, size_t n, double marker, struct hslab_valid_range valid)
{
    for (size_t i = 0; i < n; i += 2) {
        const two_doubles value = *(two_doubles *)&values[i];
        const two_masks missing = (value == marker) | (value < valid.low) | (value > valid.high);
        const two_masks bits = ((two_masks)value & ~missing) | (DOUBLE_NAN_BITS & missing);
        *(two_doubles *)&values[i] = (two_doubles)bits;
    }
}

/* The same for float32, where n is a multiple of 4. */
static void mask_floats(float *values, size_t n, float marker, struct hslab_valid_range valid)
{
    const float low = (float)valid.low;
    const float high = (float)valid.high;
    for (size_t i = 0; i < n; i += 4) {
        const four_floats value = *(four_floats *)&values[i];
        const four_masks missing = (value == marker) | (value < low) | (value > high);
        const four_masks bits = ((four_masks)value & ~missing) | (FLOAT_NAN_BITS & missing);
        *(four_floats *)&values[i] = (four_floats)bits;
    }
}

/* Marker number m. With none there is still one, NaN, so that the range is tested. */
static double marker_at(const struct hslab_packing *packing, size_t m)
{
    if (packing->marker_count == 0)
        return NAN;
    return marker_as_double(packing->markers[m], packing->packed->type);
}

static void unpack_floats(const struct work *work, size_t first, size_t n)
{
    const struct hslab_packing *packing = work->packing;
    const struct hslab_type from = packing->packed->type;
    const struct hslab_type to = work->dataset->type;
    const size_t passes = hslab_max(packing->marker_count, 1);
    char *out = work->out + first * to.size;
    if (hslab_same_type(to, HSLAB_F32) && n % 4 == 0) {
        for (size_t m = 0; m < passes; m++)
            mask_floats((float *)out, n, (float)marker_at(packing, m), packing->valid);
        return;
    }

    double values[BATCH];
    const size_t even = hslab_round_up(n, 2);
    values[even - 1] = 0;
    hslab_kernels->widen(values, work->stored + first * from.size, n, from, false);
    for (size_t m = 0; m < passes; m++)
        mask_doubles(values, even, marker_at(packing, m), packing->valid);
    if (packing->scaled) {
        for (size_t i = 0; i < even; i += 2) {
            two_doubles *pair = (two_doubles *)&values[i];
            *pair = *pair * packing->scale + packing->offset;
        }
    }
    if (isfinite(packing->result.low) || isfinite(packing->result.high))
        mask_doubles(values, even, NAN, packing->result);
    hslab_narrow(out, to, values, n);
}

/* Integers that are not scaled stay integers. The first marker stands for all that are missing. */
static void unpack_integers(const struct work *work, size_t first, size_t n)
{
    const struct hslab_packing *packing = work->packing;
    const struct hslab_type type = work->dataset->type;
    char *out = work->out + first * type.size;
    double values[BATCH];
    hslab_kernels->widen(values, out, n, type, false);

    for (size_t i = 0; i < n; i++) {
        const uint64_t bits = hslab_load_integer(type, out + i * type.size);
        bool missing = values[i] < packing->valid.low || values[i] > packing->valid.high;
        for (size_t m = 1; m < packing->marker_count; m++)
            missing |= bits == packing->markers[m].integer;
        if (missing)
            hslab_store_missing(&work->dataset->meaning, type, out + i * type.size);
    }
}

static enum hslab_status unpack_task(void *context, size_t task, size_t thread,
                                     struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct work *work = context;
    const size_t end = hslab_min((task + 1) * TASK_VALUES, work->total);
    for (size_t first = task * TASK_VALUES; first < end; first += BATCH) {
        const size_t n = hslab_min(end - first, BATCH);
        if (hslab_is_integer(work->dataset->type))
            unpack_integers(work, first, n);
        else
            unpack_floats(work, first, n);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_read_unpacked(struct hslab_dataset *dataset, const size_t *start,
                                      const size_t *count, void *out, struct hslab_error *err)
{
    struct hslab_packing *packing = dataset->read_context;
    const size_t packed_size = packing->packed->type.size;
    const size_t threads = hslab_max(dataset->threads, 1);
    size_t total = 1;
    for (size_t axis = 0; axis < dataset->rank; axis++)
        total *= count[axis];

    /*
     * The packed values go into the end of out. The wider unpacked ones, written from its start,
     * then overwrite only packed values that have already been used. Threads keep no such order.
     */
    char *stored = (char *)out + total * (dataset->type.size - packed_size);
    if (threads > 1 && stored != out) {
        if (hslab_reserve(packing->pool, &packing->stored, total * packed_size, err))
            return HSLAB_FAILED;
        stored = packing->stored.data;
    }
    if (hslab_dataset_read(packing->packed, start, count, stored, err))
        return HSLAB_FAILED;

    struct work work = {
        .dataset = dataset, .packing = packing, .stored = stored, .out = out, .total = total};
    return hslab_parallel_for(threads, hslab_ceil_div(total, TASK_VALUES), unpack_task, &work, err);
}
