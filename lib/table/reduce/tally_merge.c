/*
 * Merging the tallies of threads and of ranks. Every part of a tally is an array of 64-bit words
 * that merges word by word, either by adding or by taking the maximum, so all parts are treated
 * alike.
 */
#include "table/reduce/tally.h"

#define PARTS_PER_TALLY (HSLAB_TALLY_WORDS + HSLAB_TALLY_SUMS)
#define MOST_WORDS ((size_t)1 << 20) /* in one reduction */

struct part {
    uint64_t *words; /* or NULL if the tally does not keep this part */
    size_t width;    /* words for each group */
    enum hslab_operation operation;
};

/* The parts of all the tallies are numbered in one sequence. */
static struct part part_by_number(const struct hslab_tallies *tallies, size_t number)
{
    const struct hslab_tally *tally = &tallies->items[number / PARTS_PER_TALLY];
    const size_t index = number % PARTS_PER_TALLY;
    if (index < HSLAB_TALLY_WORDS) {
        return (struct part){
            .words = hslab_tally_words(tally, index),
            .width = 1,
            .operation = index == HSLAB_TALLY_ROWS ? HSLAB_SUM : HSLAB_MAX,
        };
    }
    const struct hslab_sums *sums = &tally->sums[index - HSLAB_TALLY_WORDS];
    return (struct part){
        .words = sums->words.data,
        .width = hslab_sums_width(sums),
        .operation = HSLAB_SUM,
    };
}

static void merge_words(struct hslab_tally *tally, const uint32_t *targets,
                        const struct hslab_tally *other, size_t part, size_t count)
{
    const uint64_t *in = hslab_tally_words(other, part);
    for (size_t i = 0; i < count; i++) {
        uint64_t *out = hslab_tally_words(tally, part) + (targets ? targets[i] : i);
        *out = part == HSLAB_TALLY_ROWS ? *out + in[i] : hslab_max(*out, in[i]);
    }
}

enum hslab_status hslab_tallies_merge(struct hslab_tallies *tallies, const uint32_t *targets,
                                      const struct hslab_tallies *other, size_t count,
                                      struct hslab_error *err)
{
    for (size_t t = 0; t < tallies->count; t++) {
        struct hslab_tally *tally = &tallies->items[t];
        for (size_t part = 0; part < HSLAB_TALLY_WORDS; part++)
            if (tally->has_words[part])
                merge_words(tally, targets, &other->items[t], part, count);
        for (size_t s = 0; s < HSLAB_TALLY_SUMS; s++) {
            if (tally->has_sums[s] &&
                hslab_sums_merge(&tally->sums[s], targets, &other->items[t].sums[s], count, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* The range of digits that covers those of every rank. Collective. */
static struct hslab_range digits_of_all_ranks(const struct hslab_world *world,
                                              struct hslab_range digits)
{
    /* The beginning is inverted, so that one maximum finds both ends. An empty range adds none. */
    size_t ends[2] = {0, 0};
    if (digits.end > 0) {
        ends[0] = ~digits.begin;
        ends[1] = digits.end;
    }
    hslab_all_reduce(world, ends, 2, HSLAB_MAX);
    return (struct hslab_range){.begin = ~ends[0], .end = ends[1]};
}

enum hslab_status hslab_tallies_align(struct hslab_tallies *tallies,
                                      const struct hslab_world *world, struct hslab_error *err)
{
    enum hslab_status status = HSLAB_OK;
    for (size_t t = 0; t < tallies->count; t++) {
        struct hslab_tally *tally = &tallies->items[t];
        for (size_t s = 0; s < HSLAB_TALLY_SUMS; s++) {
            if (!tally->has_sums[s])
                continue;
            /* A rank that has failed still takes part in the reductions. */
            const struct hslab_range digits = digits_of_all_ranks(world, tally->sums[s].digits);
            if (status == HSLAB_OK)
                status = hslab_sums_reserve(&tally->sums[s], 0, digits, err);
        }
    }
    return status;
}

enum hslab_status hslab_tallies_reduce(struct hslab_tallies *tallies,
                                       const struct hslab_world *world, struct hslab_error *err)
{
    if (hslab_agree(world, hslab_tallies_align(tallies, world, err), err))
        return HSLAB_FAILED;
    for (size_t number = 0; number < tallies->count * PARTS_PER_TALLY; number++) {
        const struct part part = part_by_number(tallies, number);
        if (!part.words)
            continue;
        const size_t total = tallies->group_capacity * part.width;
        for (size_t done = 0; done < total; done += MOST_WORDS) {
            const size_t n = hslab_min(total - done, MOST_WORDS);
            hslab_all_reduce(world, part.words + done, n, part.operation);
        }
    }
    return HSLAB_OK;
}

/* Merge the words that a sort has just carried into a part: those of arrival i into targets[i]. */
static void merge_arrivals(struct part part, struct hslab_sort *sort, const uint32_t *targets)
{
    size_t arrival = 0;
    for (size_t bucket = sort->buckets.local.begin; bucket < sort->buckets.local.end; bucket++) {
        const struct hslab_sorted sorted = hslab_sort_take(sort, bucket);
        for (size_t i = 0; i < sorted.count; i++) {
            const uint64_t *in = (const uint64_t *)sorted.data + i * part.width;
            uint64_t *out = part.words + targets[arrival + i] * part.width;
            for (size_t w = 0; w < part.width; w++)
                out[w] = part.operation == HSLAB_SUM ? out[w] + in[w] : hslab_max(out[w], in[w]);
        }
        arrival += sorted.count;
    }
}

enum hslab_status hslab_tallies_regroup(struct hslab_tallies *tallies, struct hslab_sort *sort,
                                        const uint32_t *targets, size_t count,
                                        struct hslab_error *err)
{
    const struct hslab_world *world = sort->buckets.world;
    const enum hslab_status status = hslab_tallies_reserve(tallies, count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (hslab_agree(world, hslab_tallies_align(tallies, world, err), err))
        return HSLAB_FAILED;

    for (size_t number = 0; number < tallies->count * PARTS_PER_TALLY; number++) {
        const struct part part = part_by_number(tallies, number);
        if (!part.words)
            continue;
        const size_t group_bytes = part.width * sizeof *part.words;
        if (hslab_sort_carry(sort, part.words, group_bytes, err))
            return HSLAB_FAILED;
        memset(part.words, 0, count * group_bytes); /* the old groups have been sent */
        merge_arrivals(part, sort, targets);
    }
    return HSLAB_OK;
}
