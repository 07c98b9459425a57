/*
 * Reducing, scanning and gathering over blocks, as hslab.h declares them. Every rank gathers the
 * values of all the blocks and combines them itself, in order of id. So even a floating-point sum
 * does not depend on how the blocks are shared out.
 */
#include <math.h>

#include "base/type.h"
#include "par/blocks.h"
#include "par/blocks/parcel.h"

/* A NaN in either operand gives NaN, for the least and the greatest too. */
static double combine_reals(enum hslab_operation operation, double a, double b)
{
    if (operation == HSLAB_SUM)
        return a + b;
    if (isnan(b))
        return b;
    if (operation == HSLAB_MIN)
        return b < a ? b : a;
    return b > a ? b : a;
}

static uint64_t combine_integers(enum hslab_operation operation, bool is_signed, uint64_t a,
                                 uint64_t b)
{
    if (operation == HSLAB_SUM)
        return a + b;
    const bool b_is_less = is_signed ? (int64_t)b < (int64_t)a : b < a;
    if (operation == HSLAB_MIN)
        return b_is_less ? b : a;
    return b_is_less ? a : b;
}

/* Combine the number at value into the number at total. */
static void combine(enum hslab_operation operation, struct hslab_type type, void *total,
                    const void *value)
{
    if (hslab_same_type(type, HSLAB_F32)) {
        float *result = total;
        *result = (float)combine_reals(operation, *result, *(const float *)value);
    } else if (hslab_same_type(type, HSLAB_F64)) {
        double *result = total;
        *result = combine_reals(operation, *result, *(const double *)value);
    } else {
        const uint64_t a = hslab_load_integer(type, total);
        const uint64_t b = hslab_load_integer(type, value);
        const uint64_t result = combine_integers(operation, type.kind == HSLAB_INT, a, b);
        memcpy(total, &result, type.size);
    }
}

static enum hslab_status check_type(struct hslab_type type, struct hslab_error *err)
{
    if (hslab_same_type(type, HSLAB_F32) || hslab_same_type(type, HSLAB_F64))
        return HSLAB_OK;
    const bool integer_size = type.size == 1 || type.size == 2 || type.size == 4 || type.size == 8;
    if (hslab_is_integer(type) && integer_size)
        return HSLAB_OK;
    return hslab_misuse(err, "only integers, float32 and float64 can be combined");
}

/* Give every rank the values of all the blocks, each of which has block_bytes. Collective. */
static enum hslab_status gather_values(struct hslab_pool *pool, struct hslab_span *all,
                                       const struct hslab_blocks *blocks, const void *values,
                                       size_t block_bytes, struct hslab_error *err)
{
    const struct hslab_span mine = {
        .data = (void *)values,
        .bytes = hslab_blocks_held(blocks) * block_bytes,
    };
    if (hslab_all_gather(pool, blocks->world, mine, all, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    if (all->bytes != blocks->count * block_bytes)
        status = hslab_misuse(err, "the ranks give their blocks different numbers of values");
    return hslab_agree(blocks->world, status, err);
}

/*
 * Combine the n values of every block into n totals. prefixes gets, for each local block, the n
 * totals of the blocks before it, and may be the same array as values. prefixes and totals may each
 * be NULL. Collective.
 */
static enum hslab_status combine_blocks(const struct hslab_blocks *blocks,
                                        enum hslab_operation operation, struct hslab_type type,
                                        size_t n, const void *values, char *prefixes, void *totals,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t bytes = n * type.size;
    char *running = NULL;
    const enum hslab_status status =
        check_type(type, err) || HSLAB_NEW(&local, running, bytes, err);
    if (hslab_agree(blocks->world, status, err))
        return HSLAB_FAILED;
    struct hslab_span all;
    if (gather_values(&local, &all, blocks, values, bytes, err))
        return HSLAB_FAILED;

    for (size_t block = 0; block < blocks->count; block++) {
        if (prefixes && hslab_blocks_holds(blocks, block))
            memcpy(prefixes + (block - blocks->local.begin) * bytes, running, bytes);

        const char *block_values = (const char *)all.data + block * bytes;
        if (block == 0) {
            memcpy(running, block_values, bytes);
            continue;
        }
        for (size_t offset = 0; offset < bytes; offset += type.size)
            combine(operation, type, running + offset, block_values + offset);
    }
    if (totals)
        memcpy(totals, running, bytes);
    return HSLAB_OK;
}

enum hslab_status hslab_blocks_reduce(const struct hslab_blocks *blocks,
                                      enum hslab_operation operation, struct hslab_type type,
                                      size_t n, const void *values, void *results,
                                      struct hslab_error *err)
{
    if (blocks->count == 0 && operation != HSLAB_SUM)
        return hslab_misuse(err, "no blocks have no least or greatest value");
    return combine_blocks(blocks, operation, type, n, values, NULL, results, err);
}

enum hslab_status hslab_blocks_scan(const struct hslab_blocks *blocks, struct hslab_type type,
                                    size_t n, void *values, void *totals, struct hslab_error *err)
{
    return combine_blocks(blocks, HSLAB_SUM, type, n, values, values, totals, err);
}

enum hslab_status hslab_blocks_gather(struct hslab_pool *pool, const struct hslab_blocks *blocks,
                                      const struct hslab_array *mine,
                                      const struct hslab_array **all, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t held = hslab_blocks_held(blocks);
    size_t bytes = 0;
    enum hslab_status status = HSLAB_OK;
    for (size_t i = 0; i < held; i++) {
        bytes += hslab_parcel_size_of(&mine[i]);
        if (mine[i].device != HSLAB_HOST)
            status = hslab_misuse(err, "only arrays on the host can be gathered");
    }

    char *memory = NULL;
    struct hslab_array *arrays = NULL;
    if (status == HSLAB_OK)
        status =
            HSLAB_NEW(&local, memory, bytes, err) || HSLAB_NEW(pool, arrays, blocks->count, err);
    if (hslab_agree(blocks->world, status, err))
        return HSLAB_FAILED;

    /* The ranks' parcels, joined in order, make one parcel with a message for each block. */
    struct hslab_span parcel = {.data = memory};
    for (size_t i = 0; i < held; i++) {
        const struct hslab_message message = {.array = mine[i]};
        hslab_parcel_append(&parcel, &message);
    }
    struct hslab_span joined;
    if (hslab_all_gather(pool, blocks->world, parcel, &joined, err))
        return HSLAB_FAILED;

    size_t offset = 0;
    for (size_t block = 0; block < blocks->count; block++)
        arrays[block] = hslab_parcel_next(joined, &offset).array;
    *all = arrays;
    return HSLAB_OK;
}
