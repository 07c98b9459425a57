/* Operations over all the ranks of a world. Every one is collective. */
#pragma once

#include "par/world.h"

/* Memory to send or to fill. */
struct hslab_span {
    void *data;
    size_t bytes;
};

/* Fail everywhere if any rank has failed, with the error of the lowest such rank. */
HSLAB_NODISCARD static inline enum hslab_status hslab_agree(const struct hslab_world *world,
                                                            enum hslab_status status,
                                                            struct hslab_error *err)
{
    return hslab_any_failed(world, status, err) || status;
}

void hslab_barrier(const struct hslab_world *world);

/* Copy rank 0's data to every rank. */
void hslab_broadcast(const struct hslab_world *world, void *data, size_t bytes);

/* Give every rank a copy, in pool, of rank 0's string. */
HSLAB_NODISCARD enum hslab_status hslab_broadcast_text(struct hslab_pool *pool,
                                                       const struct hslab_world *world,
                                                       const char **text, struct hslab_error *err);

/*
 * Combine n unsigned 64-bit integers in place. Sums wrap, so they serve signed ones too. There is
 * no floating-point sum, whose bits would depend on the ranks: reduce a struct hslab_sum.
 */
void hslab_all_reduce(const struct hslab_world *world, void *words, size_t n,
                      enum hslab_operation operation);

/* Replace each of n doubles, none of them NaN, by the least on any rank. */
void hslab_all_least(const struct hslab_world *world, void *doubles, size_t n);

/* Set each of n values to the sum of those on lower ranks. */
void hslab_exclusive_scan(const struct hslab_world *world, size_t *values, size_t n);

/* Where the n items of each rank lie among all of them, of which there are *total. */
struct hslab_range hslab_rank_range(const struct hslab_world *world, size_t n, size_t *total);

/* Join every rank's span, in order of rank, into *all, which is in pool and under 2 GiB. */
HSLAB_NODISCARD enum hslab_status hslab_all_gather(struct hslab_pool *pool,
                                                   const struct hslab_world *world,
                                                   struct hslab_span mine, struct hslab_span *all,
                                                   struct hslab_error *err);

/*
 * Send out[r] to each other rank r and fill in[r] from it, at any size. Both sides know the sizes;
 * empty spans cost no message, and a rank's own entries are left alone.
 */
void hslab_exchange_spans(const struct hslab_world *world, const struct hslab_span *out,
                          const struct hslab_span *in);

/* Set in[r] to the out[this rank] of each rank r. Only numbers other than 0 travel. */
void hslab_exchange_counts(const struct hslab_world *world, const size_t *out, size_t *in);
