/*
 * Operations over all the ranks of a world. Every function here is collective.
 *
 * If one rank returned early with an error, the others would wait for it for ever in their next
 * collective call. So after local work that can fail, the ranks agree on the outcome, and either
 * all go on or all return the same error:
 *
 *     size_t count = 0;
 *     const enum hslab_status status = count_my_rows(&count, err);  // may fail on one rank only
 *     if (hslab_agree(world, status, err))
 *         return HSLAB_FAILED;                                      // on every rank
 *     hslab_all_reduce(world, &count, 1, HSLAB_SUM);
 *
 * The status of a collective function is already the same on every rank, and needs no agreement.
 */
#pragma once

#include "par/world.h"

/* Memory to send or to fill. */
struct hslab_span {
    void *data;
    size_t bytes;
};

/*
 * If status is a failure on any rank, fail on all of them, with the error of the lowest rank that
 * failed. A fault on record (see base/error.h) counts as a failure too.
 */
HSLAB_NODISCARD static inline enum hslab_status hslab_agree(const struct hslab_world *world,
                                                            enum hslab_status status,
                                                            struct hslab_error *err)
{
    if (hslab_any_failed(world, status != HSLAB_OK, err))
        return HSLAB_FAILED;
    return status; /* always HSLAB_OK, but this shows static analysis that a failure stays one */
}

/* Wait until every rank has come here. */
void hslab_barrier(const struct hslab_world *world);

/* Copy rank 0's data to every rank. */
void hslab_broadcast(const struct hslab_world *world, void *data, size_t bytes);

/* Point *text, on every rank, at a copy in pool of rank 0's string. */
HSLAB_NODISCARD enum hslab_status hslab_broadcast_text(struct hslab_pool *pool,
                                                       const struct hslab_world *world,
                                                       const char **text, struct hslab_error *err);

/*
 * Replace each of n unsigned 64-bit integers by its sum, minimum or maximum over the ranks. Sums
 * wrap around, so they are right for signed integers too. There is no floating-point sum, because
 * its bits would depend on the number of ranks: reduce a struct hslab_sum (kernel/exact.h) instead.
 */
void hslab_all_reduce(const struct hslab_world *world, void *words, size_t n,
                      enum hslab_operation operation);

/* Whether a condition holds on at least one rank. */
bool hslab_on_any_rank(const struct hslab_world *world, bool condition);

/* Whether every rank has the same value. */
bool hslab_all_equal(const struct hslab_world *world, uint64_t value);

/* Replace each of n doubles, none of them NaN, by the least on any rank. */
void hslab_all_least(const struct hslab_world *world, void *doubles, size_t n);

/* Replace each of n values by its sum over the lower ranks, which is 0 on rank 0. */
void hslab_exclusive_scan(const struct hslab_world *world, size_t *values, size_t n);

/*
 * Number the items of all the ranks in order of rank, this rank having n. Returns the numbers of
 * this rank's items, and sets *total to the count of all.
 */
struct hslab_range hslab_rank_range(const struct hslab_world *world, size_t n, size_t *total);

/*
 * Give every rank the spans of all the ranks, joined in order of rank, as *all in pool. Fails if
 * they come to 2 GiB or more.
 */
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

/*
 * Send the number out[r] to each rank r, and set in[r] to the number that r sends here. A 0 costs
 * no message, so this is cheap when each rank deals with few others.
 */
void hslab_exchange_counts(const struct hslab_world *world, const size_t *out, size_t *in);
