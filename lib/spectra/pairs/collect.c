/*
 * The ranks that collect together share a list of pairs: either all pairs in order, or those of one
 * gang as it computed them. A pair's "place" is its index in that list.
 */
#include "spectra/pairs/collect.h"

#include <stdlib.h>

#include "par/threads.h"
#include "spectra/pairs/schedule.h"

/* A thread takes pairs that have about this many values at a time. */
#define VALUES_AT_ONCE 65536

/* The values of a pair at different l are far apart, so they are fetched this early. */
#define L_AHEAD 12

/* A pair that this rank's gang computed. */
struct computed_pair {
    size_t place;
    size_t index; /* in the results */
};

/* Where the values of a pair that this rank gathers come from. */
struct pair_source {
    size_t gang;
    size_t slot; /* how many earlier pairs of the round come from that gang */
};

struct collector {
    struct hslab_pool *pool;
    const struct hslab_pair_job *job;
    const struct hslab_pair_results *results;
    const struct hslab_world *world; /* the ranks that collect together */
    size_t places;
    size_t kinds;     /* the number of spectra of a pair */
    size_t length;    /* of a spectrum */
    size_t per_round; /* the most pairs that a rank gathers at a time */
    size_t threads;

    struct computed_pair *computed; /* in order of place */
    size_t *next_computed;          /* by rank: the first of those that it has yet to be sent */
    size_t *sent_counts;            /* by rank: how many of them it is sent in this round */

    /* Of the pairs that this rank gathers in a round. */
    size_t pair_count;
    struct hslab_pair *pairs;
    struct pair_source *sources;
    size_t *counts;  /* by gang: how many of them it computed */
    double *spectra; /* as a batch has them */

    /* By rank: values by the sender's l, then pair, then kind. A rank sends itself nothing. */
    struct hslab_span *out, *in;
    struct hslab_buffer sent; /* the memory of those spans */
    double *received;
};

/* The places that a rank gathers in a round. */
static struct hslab_range places_of(const struct collector *collector, size_t rank, size_t round)
{
    const struct hslab_range share = hslab_share(collector->places, rank, collector->world->size);
    return (struct hslab_range){
        .begin = hslab_min(share.begin + round * collector->per_round, share.end),
        .end = hslab_min(share.begin + (round + 1) * collector->per_round, share.end),
    };
}

/* The ranks of a gang, among those that collect together. */
static struct hslab_range ranks_of(const struct collector *collector, size_t gang)
{
    const size_t ranks = collector->world->size;
    if (collector->job->in_order)
        return hslab_share(ranks, gang, collector->job->gang->count);
    return (struct hslab_range){.begin = 0, .end = ranks};
}

static int compare_places(const void *a, const void *b)
{
    const struct computed_pair *first = a;
    const struct computed_pair *second = b;
    return hslab_compare_sizes(first->place, second->place);
}

/* Sort the gang's pairs by place, and find the first that each rank gathers. */
static void order_computed(struct collector *collector)
{
    const struct hslab_pair_job *job = collector->job;
    const struct hslab_pair_results *results = collector->results;
    for (size_t p = 0; p < results->pair_count; p++) {
        const size_t place = job->in_order ? hslab_pair_number(job->pairs, results->pairs[p]) : p;
        collector->computed[p] = (struct computed_pair){.place = place, .index = p};
    }
    qsort(collector->computed, results->pair_count, sizeof *collector->computed, compare_places);

    size_t next = 0;
    for (size_t r = 0; r < collector->world->size; r++) {
        const size_t first_place = places_of(collector, r, 0).begin;
        while (next < results->pair_count && collector->computed[next].place < first_place)
            next++;
        collector->next_computed[r] = next;
    }
}

static enum hslab_status allocate(struct collector *collector, struct hslab_error *err)
{
    struct hslab_pool *pool = collector->pool;
    const size_t ranks = collector->world->size;
    if (HSLAB_NEW(pool, collector->out, ranks, err) || HSLAB_NEW(pool, collector->in, ranks, err) ||
        HSLAB_NEW(pool, collector->next_computed, ranks, err) ||
        HSLAB_NEW(pool, collector->sent_counts, ranks, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(pool, collector->computed, collector->results->pair_count, err) ||
        HSLAB_NEW(pool, collector->counts, collector->job->gang->count, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(pool, collector->pairs, collector->per_round, err) ||
        HSLAB_NEW(pool, collector->sources, collector->per_round, err))
        return HSLAB_FAILED;

    const size_t values = collector->per_round * collector->kinds * collector->length;
    return HSLAB_BULK(pool, collector->received, values, err) ||
           HSLAB_BULK(pool, collector->spectra, values, err);
}

/* How many of the gang's pairs a rank gathers in a round. */
static size_t count_for(const struct collector *collector, size_t rank, size_t round)
{
    const size_t end = places_of(collector, rank, round).end;
    size_t next = collector->next_computed[rank];
    while (next < collector->results->pair_count && collector->computed[next].place < end)
        next++;
    return next - collector->next_computed[rank];
}

/* This rank's results at one of its l: by pair of the gang, then kind. */
static const double *results_at(const struct collector *collector, size_t own_l_index)
{
    const struct hslab_pair_results *results = collector->results;
    return results->values + own_l_index * results->pair_count * collector->kinds;
}

/* Fill in one of this rank's l in the span for each other rank. */
static enum hslab_status pack_l(void *context, size_t own_l_index, size_t thread,
                                struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct collector *collector = context;
    const size_t kinds = collector->kinds;
    const double *at_l = results_at(collector, own_l_index);
    for (size_t r = 0; r < collector->world->size; r++) {
        if (collector->out[r].bytes == 0)
            continue;
        const struct computed_pair *pairs = collector->computed + collector->next_computed[r];
        const size_t count = collector->sent_counts[r];
        double *out = (double *)collector->out[r].data + own_l_index * count * kinds;
        for (size_t p = 0; p < count; p++)
            memcpy(out + p * kinds, at_l + pairs[p].index * kinds, kinds * sizeof *out);
    }
    return HSLAB_OK;
}

/* Fill the span for each other rank with this rank's l of the pairs that it gathers. */
static enum hslab_status pack_sends(struct collector *collector, size_t round,
                                    struct hslab_error *err)
{
    const struct hslab_world *gang = &collector->job->gang->world;
    const size_t own_l_count = hslab_round_robin_count(collector->length, gang->rank, gang->size);
    const size_t pair_bytes = own_l_count * collector->kinds * sizeof(double);
    size_t bytes = 0;
    for (size_t r = 0; r < collector->world->size; r++) {
        collector->next_computed[r] += collector->sent_counts[r]; /* of the round before */
        collector->sent_counts[r] = count_for(collector, r, round);
        const size_t count = r == collector->world->rank ? 0 : collector->sent_counts[r];
        collector->out[r].bytes = count * pair_bytes;
        bytes += count * pair_bytes;
    }
    if (hslab_reserve(collector->pool, &collector->sent, bytes, err))
        return HSLAB_FAILED;

    char *next = collector->sent.data;
    for (size_t r = 0; r < collector->world->size; r++) {
        collector->out[r].data = next;
        next += collector->out[r].bytes;
    }
    const size_t threads =
        hslab_min(collector->threads, bytes / sizeof(double) / VALUES_AT_ONCE + 1);
    return hslab_parallel_for(threads, own_l_count, pack_l, collector, err);
}

/* List the pairs at some places, and find the gangs that computed them. */
static void list_pairs(struct collector *collector, struct hslab_range places)
{
    const struct hslab_pair_job *job = collector->job;
    memset(collector->counts, 0, job->gang->count * sizeof *collector->counts);
    collector->pair_count = places.end - places.begin;
    for (size_t p = 0; p < collector->pair_count; p++) {
        struct hslab_pair *pair = &collector->pairs[p];
        if (job->in_order)
            *pair = hslab_pair_at(job->pairs, places.begin + p);
        else
            *pair = collector->results->pairs[places.begin + p];

        const size_t gang = hslab_gang_of_pair(job->first_set, job->gang->count, *pair);
        collector->sources[p] = (struct pair_source){.gang = gang, .slot = collector->counts[gang]};
        collector->counts[gang]++;
    }
}

/* Make a span for each other rank's l of the listed pairs. */
static void plan_receives(struct collector *collector)
{
    memset(collector->in, 0, collector->world->size * sizeof *collector->in);
    double *next = collector->received;
    for (size_t gang = 0; gang < collector->job->gang->count; gang++) {
        if (collector->counts[gang] == 0)
            continue;
        const struct hslab_range ranks = ranks_of(collector, gang);
        for (size_t r = ranks.begin; r < ranks.end; r++) {
            if (r == collector->world->rank)
                continue;
            const size_t l_count = hslab_round_robin_count(collector->length, r - ranks.begin,
                                                           ranks.end - ranks.begin);
            const size_t n = l_count * collector->counts[gang] * collector->kinds;
            collector->in[r] = (struct hslab_span){.data = next, .bytes = n * sizeof *next};
            next += n;
        }
    }
}

/* Put together the spectra of a listed pair, from the l of each rank of its gang. */
static void assemble_pair(const struct collector *collector, size_t pair)
{
    const size_t kinds = collector->kinds;
    const size_t length = collector->length;
    const struct pair_source source = collector->sources[pair];
    const struct hslab_range ranks = ranks_of(collector, source.gang);
    for (size_t r = ranks.begin; r < ranks.end; r++) {
        const double *values = collector->in[r].data;
        size_t index = source.slot * kinds;
        size_t values_per_l = collector->counts[source.gang] * kinds;
        if (r == collector->world->rank) {
            values = collector->results->values;
            index = collector->computed[collector->next_computed[r] + source.slot].index * kinds;
            values_per_l = collector->results->pair_count * kinds;
        }
        const size_t step = ranks.end - ranks.begin;
        for (size_t l = r - ranks.begin; l < length; l += step) {
            if (l + L_AHEAD * step < length)
                __builtin_prefetch(values + index + L_AHEAD * values_per_l + kinds - 1);
            for (size_t kind = 0; kind < kinds; kind++) {
                double *spectrum =
                    collector->spectra + (kind * collector->pair_count + pair) * length;
                spectrum[l] = values[index + kind];
            }
            index += values_per_l;
        }
    }
}

static size_t pairs_at_once(const struct collector *collector)
{
    return hslab_ceil_div(VALUES_AT_ONCE, hslab_max(collector->kinds * collector->length, 1));
}

static enum hslab_status assemble_pairs(void *context, size_t item, size_t thread,
                                        struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct collector *collector = context;
    const size_t at_once = pairs_at_once(collector);
    const size_t end = hslab_min((item + 1) * at_once, collector->pair_count);
    for (size_t pair = item * at_once; pair < end; pair++)
        assemble_pair(collector, pair);
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status collect_round(struct collector *collector, size_t round,
                                       struct hslab_spectra_sink sink, struct hslab_error *err)
{
    const struct hslab_world *world = collector->world;
    const struct hslab_range mine = places_of(collector, world->rank, round);
    const struct hslab_spectra_batch batch = {
        .pairs = collector->pairs,
        .count = mine.end - mine.begin,
        .series = {[HSLAB_SERIES_VALUE] = collector->spectra},
    };
    if (hslab_agree(world, pack_sends(collector, round, err), err))
        return HSLAB_FAILED;

    list_pairs(collector, mine);
    plan_receives(collector);
    hslab_exchange_spans(world, collector->out, collector->in);

    const size_t items = hslab_ceil_div(batch.count, pairs_at_once(collector));
    enum hslab_status status =
        hslab_parallel_for(collector->threads, items, assemble_pairs, collector, err);
    hslab_paged_drop(&collector->results->room);
    if (status == HSLAB_OK && batch.count > 0)
        status = sink.put(sink.context, &batch, err);
    return hslab_agree(world, status, err);
}

/* How many pairs every rank has memory to send, receive and assemble at a time. Collective. */
static size_t pairs_per_round(const struct collector *collector)
{
    const size_t pair_bytes = 3 * collector->kinds * collector->length * sizeof(double);
    size_t count = hslab_min(collector->job->memory / hslab_max(pair_bytes, 1),
                             hslab_pairs_per_batch(collector->length));
    count = hslab_min(count, hslab_ceil_div(collector->places, collector->world->size));
    hslab_all_reduce(collector->world, &count, 1, HSLAB_MIN);
    return hslab_max(count, 1);
}

enum hslab_status hslab_collect_pairs(const struct hslab_pair_job *job,
                                      const struct hslab_pair_results *results,
                                      struct hslab_spectra_sink sink, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct collector collector = {
        .pool = &local,
        .job = job,
        .results = results,
        .world = job->in_order ? job->gang->all : &job->gang->world,
        .places = job->in_order ? job->pairs->count : results->pair_count,
        .kinds = job->kinds.count,
        .length = job->lmax + 1,
        .threads = hslab_thread_count(job->gang->all),
    };
    collector.per_round = pairs_per_round(&collector);
    if (hslab_agree(collector.world, allocate(&collector, err), err))
        return HSLAB_FAILED;
    order_computed(&collector);

    const size_t rounds =
        hslab_ceil_div(collector.places, collector.per_round * collector.world->size);
    for (size_t round = 0; round < rounds; round++) {
        if (collect_round(&collector, round, sink, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
