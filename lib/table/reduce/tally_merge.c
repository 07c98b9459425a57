/* Merging the tallies of ranks. */
#include "table/reduce/tally.h"

#define PLANES (HSLAB_TALLY_WORDS + HSLAB_TALLY_SUMS)
#define PIECE ((size_t)1 << 20) /* words in one reduction */

/* One part of one tally: width words for each group, or none. */
struct plane {
    uint64_t *words;
    size_t width;
    enum hslab_operation operation;
};

static struct plane plane_of(const struct hslab_tallies *tallies, size_t number)
{
    const struct hslab_tally *tally = &tallies->items[number / PLANES];
    const size_t part = number % PLANES;
    if (part < HSLAB_TALLY_WORDS)
        return (struct plane){hslab_tally_words(tally, part), 1,
                              part == HSLAB_TALLY_ROWS ? HSLAB_SUM : HSLAB_MAX};
    const struct hslab_sums *sums = &tally->sums[part - HSLAB_TALLY_WORDS];
    return (struct plane){sums->words.data, hslab_sums_width(sums), HSLAB_SUM};
}

/* Give each kind of sum the same digits on every rank. Collective. */
static enum hslab_status align(struct hslab_tallies *tallies, const struct hslab_world *world,
                               struct hslab_error *err)
{
    enum hslab_status status = HSLAB_OK;
    for (size_t i = 0; i < tallies->count * HSLAB_TALLY_SUMS; i++) {
        struct hslab_sums *sums = &tallies->items[i / HSLAB_TALLY_SUMS].sums[i % HSLAB_TALLY_SUMS];
        size_t ends[] = {sums->digits.end ? ~sums->digits.begin : 0, sums->digits.end};
        if (!sums->pool)
            continue;
        hslab_all_reduce(world, ends, 2, HSLAB_MAX);
        status =
            status || hslab_sums_reserve(sums, 0, (struct hslab_range){~ends[0], ends[1]}, err);
    }
    return hslab_agree(world, status, err);
}

enum hslab_status hslab_tallies_reduce(struct hslab_tallies *tallies,
                                       const struct hslab_world *world, struct hslab_error *err)
{
    if (align(tallies, world, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < tallies->count * PLANES; p++) {
        const struct plane plane = plane_of(tallies, p);
        const size_t n = plane.words ? tallies->groups * plane.width : 0;
        for (size_t done = 0; done < n; done += PIECE)
            hslab_all_reduce(world, plane.words + done, hslab_min(n - done, PIECE),
                             plane.operation);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_tallies_regroup(struct hslab_tallies *tallies, struct hslab_sort *sort,
                                        const uint32_t *targets, size_t count,
                                        struct hslab_error *err)
{
    const struct hslab_blocks *buckets = &sort->buckets;
    if (hslab_agree(buckets->world, hslab_tallies_reserve(tallies, count, err), err) ||
        align(tallies, buckets->world, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < tallies->count * PLANES; p++) {
        const struct plane plane = plane_of(tallies, p);
        if (!plane.words)
            continue;
        if (hslab_sort_carry(sort, plane.words, plane.width * sizeof *plane.words, err))
            return HSLAB_FAILED;
        memset(plane.words, 0, count * plane.width * sizeof *plane.words);
        for (size_t b = buckets->local.begin, place = 0; b < buckets->local.end; b++) {
            const struct hslab_sorted sorted = hslab_sort_take(sort, b);
            const uint64_t *in = sorted.data;
            for (size_t i = 0; i < sorted.count; i++) {
                uint64_t *out = plane.words + targets[place++] * plane.width;
                for (size_t w = 0; w < plane.width; w++, in++)
                    out[w] = plane.operation == HSLAB_SUM ? out[w] + *in : hslab_max(out[w], *in);
            }
        }
    }
    return HSLAB_OK;
}
