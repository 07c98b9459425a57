/* Collectives over blocks. Every rank combines all the blocks' values itself, in order of id. */
#include <math.h>

#include "base/type.h"
#include "par/blocks.h"
#include "par/blocks/parcel.h"

static void combine_reals(enum hslab_operation operation, size_t size, void *into, const void *next)
{
    const double a = size == 4 ? *(float *)into : *(double *)into;
    const double b = size == 4 ? *(const float *)next : *(const double *)next;
    const double result = operation == HSLAB_SUM                                 ? a + b
                          : isnan(b) || (operation == HSLAB_MIN ? b < a : b > a) ? b
                                                                                 : a;
    if (size == 4)
        *(float *)into = (float)result;
    else
        *(double *)into = result;
}

static void combine(enum hslab_operation operation, struct hslab_type type, void *into,
                    const void *next)
{
    if (type.kind == HSLAB_FLOAT) {
        combine_reals(operation, type.size, into, next);
        return;
    }
    const uint64_t a = hslab_load_integer(type, into), b = hslab_load_integer(type, next);
    const bool below = type.kind == HSLAB_INT ? (int64_t)b < (int64_t)a : b < a;
    const uint64_t result = operation == HSLAB_SUM              ? a + b
                            : below == (operation == HSLAB_MIN) ? b
                                                                : a;
    memcpy(into, &result, type.size);
}

static enum hslab_status check_type(struct hslab_type type, struct hslab_error *err)
{
    const bool usual = type.size == 4 || type.size == 8, narrow = type.size == 1 || type.size == 2;
    if (type.kind == HSLAB_FLOAT ? usual : hslab_is_integer(type) && (usual || narrow))
        return HSLAB_OK;
    return hslab_misuse(err, "only integers, float32 and float64 can be combined");
}

/* results and befores, which has room for the local blocks, may each be NULL. Collective. */
static enum hslab_status fold(const struct hslab_blocks *blocks, enum hslab_operation operation,
                              struct hslab_type type, size_t n, const void *values, char *befores,
                              void *results, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t bytes = n * type.size;
    struct hslab_span all;
    char *running = NULL;
    if (hslab_agree(blocks->world, check_type(type, err) || HSLAB_NEW(&local, running, bytes, err),
                    err) ||
        hslab_all_gather(&local, blocks->world,
                         (struct hslab_span){(void *)values, hslab_blocks_held(blocks) * bytes},
                         &all, err) ||
        hslab_agree(
            blocks->world,
            all.bytes != blocks->count * bytes &&
                hslab_misuse(err, "the ranks give their blocks different numbers of values"),
            err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < blocks->count; b++) {
        const char *next = (const char *)all.data + b * bytes;
        if (befores && hslab_blocks_holds(blocks, b))
            befores = mempcpy(befores, running, bytes);
        for (size_t i = 0; b && i < bytes; i += type.size)
            combine(operation, type, running + i, next + i);
        if (!b)
            memcpy(running, next, bytes);
    }
    if (results)
        memcpy(results, running, bytes);
    return HSLAB_OK;
}

enum hslab_status hslab_blocks_reduce(const struct hslab_blocks *blocks,
                                      enum hslab_operation operation, struct hslab_type type,
                                      size_t n, const void *values, void *results,
                                      struct hslab_error *err)
{
    if (!blocks->count && operation != HSLAB_SUM)
        return hslab_misuse(err, "no blocks have no least or greatest value");
    return fold(blocks, operation, type, n, values, NULL, results, err);
}

enum hslab_status hslab_blocks_scan(const struct hslab_blocks *blocks, struct hslab_type type,
                                    size_t n, void *values, void *totals, struct hslab_error *err)
{
    return fold(blocks, HSLAB_SUM, type, n, values, values, totals, err);
}

enum hslab_status hslab_blocks_gather(struct hslab_pool *pool, const struct hslab_blocks *blocks,
                                      const struct hslab_array *mine,
                                      const struct hslab_array **all, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_span parcel = {0}, parcels;
    struct hslab_array *arrays = NULL;
    size_t bytes = 0;
    for (size_t i = 0; i < hslab_blocks_held(blocks); i++)
        bytes += hslab_wrapped_size(&mine[i]);
    if (hslab_agree(blocks->world,
                    HSLAB_CHECK_POINTER(parcel.data = hslab_alloc(&local, bytes, 1, err)) ||
                        HSLAB_NEW(pool, arrays, blocks->count, err),
                    err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < hslab_blocks_held(blocks); i++)
        hslab_wrap(&parcel, &(struct hslab_message){.array = mine[i]});
    if (hslab_all_gather(pool, blocks->world, parcel, &parcels, err))
        return HSLAB_FAILED;
    for (size_t b = 0, offset = 0; b < blocks->count; b++)
        arrays[b] = hslab_unwrap(parcels, &offset).array;
    *all = arrays;
    return HSLAB_OK;
}
