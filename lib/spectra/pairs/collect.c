#include "spectra/pairs/collect.h"

#include "par/threads.h"

#define PAIRS_PER_ROUND 32 /* on each rank */

struct collector {
    const struct hslab_world *gang;
    const struct hslab_pair_results *results;
    size_t kinds;  /* the number of spectra of a pair */
    size_t length; /* of a spectrum */
    size_t threads;

    struct hslab_span *out, *in; /* by rank: values by the sender's l, then pair, then kind */
    double *sent, *received;     /* the memory of those spans */
    double *spectra;             /* this rank's pairs of the round, as a batch has them */
};

static enum hslab_status allocate(struct hslab_pool *pool, struct collector *collector,
                                  struct hslab_error *err)
{
    const size_t ranks = collector->gang->size;
    if (HSLAB_NEW(pool, collector->out, ranks, err) || HSLAB_NEW(pool, collector->in, ranks, err))
        return HSLAB_FAILED;

    const size_t spectra = PAIRS_PER_ROUND * collector->kinds;
    const size_t most_sent = spectra * hslab_round_up(collector->length, ranks);
    return HSLAB_BULK(pool, collector->sent, most_sent, err) ||
           HSLAB_BULK(pool, collector->received, spectra * collector->length, err) ||
           HSLAB_BULK(pool, collector->spectra, spectra * collector->length, err);
}

/* The pairs that a rank of the gang gathers in a round. */
static struct hslab_range pairs_of(const struct collector *collector, size_t rank, size_t round)
{
    const struct hslab_range share =
        hslab_share(collector->results->pair_count, rank, collector->gang->size);
    return (struct hslab_range){
        .begin = hslab_min(share.begin + round * PAIRS_PER_ROUND, share.end),
        .end = hslab_min(share.begin + (round + 1) * PAIRS_PER_ROUND, share.end),
    };
}

/* Fill the span for each rank with this rank's l of the pairs that it gathers. */
static void pack_sends(struct collector *collector, size_t round)
{
    const struct hslab_world *gang = collector->gang;
    const struct hslab_pair_results *results = collector->results;
    const size_t own_l_count = hslab_round_robin_count(collector->length, gang->rank, gang->size);
    double *next = collector->sent;
    for (size_t r = 0; r < gang->size; r++) {
        const struct hslab_range pairs = pairs_of(collector, r, round);
        const size_t n = (pairs.end - pairs.begin) * collector->kinds;
        collector->out[r] =
            (struct hslab_span){.data = next, .bytes = own_l_count * n * sizeof *next};
        for (size_t i = 0; i < own_l_count; i++) {
            const size_t first = (i * results->pair_count + pairs.begin) * collector->kinds;
            memcpy(next, results->values + first, n * sizeof *next);
            next += n;
        }
    }
}

/* Make a span for each rank's l of this rank's pairs. */
static void plan_receives(struct collector *collector, size_t pair_count)
{
    const size_t ranks = collector->gang->size;
    double *next = collector->received;
    for (size_t r = 0; r < ranks; r++) {
        const size_t l_count = hslab_round_robin_count(collector->length, r, ranks);
        const size_t n = l_count * pair_count * collector->kinds;
        collector->in[r] = (struct hslab_span){.data = next, .bytes = n * sizeof *next};
        next += n;
    }
}

/* Rearrange the received values into whole spectra: by kind, then pair, then l. */
static void assemble_spectra(const struct collector *collector, size_t pair_count)
{
    const size_t ranks = collector->gang->size;
    const size_t kinds = collector->kinds;
    const size_t length = collector->length;
    const size_t values_per_l = pair_count * kinds;
#pragma omp parallel for num_threads((int)collector->threads)
    for (size_t i = 0; i < values_per_l; i++) {
        const size_t pair = i / kinds;
        const size_t kind = i % kinds;
        double *spectrum = collector->spectra + (kind * pair_count + pair) * length;
        for (size_t r = 0; r < ranks; r++) {
            const double *received = collector->in[r].data;
            size_t place = i;
            for (size_t l = r; l < length; l += ranks) {
                spectrum[l] = received[place];
                place += values_per_l;
            }
        }
    }
}

/* Collective over the gang. */
static enum hslab_status collect_round(struct collector *collector, size_t round,
                                       struct hslab_spectra_sink sink, struct hslab_error *err)
{
    const struct hslab_world *gang = collector->gang;
    const struct hslab_range mine = pairs_of(collector, gang->rank, round);
    const struct hslab_spectra_batch batch = {
        .pairs = collector->results->pairs + mine.begin,
        .count = mine.end - mine.begin,
        .values = collector->spectra,
    };

    pack_sends(collector, round);
    plan_receives(collector, batch.count);
    hslab_exchange_spans(gang, collector->out, collector->in);
    collector->in[gang->rank] = collector->out[gang->rank]; /* the exchange does not copy it */
    assemble_spectra(collector, batch.count);

    enum hslab_status status = HSLAB_OK;
    if (batch.count > 0)
        status = sink.put(sink.context, &batch, err);
    return hslab_agree(gang, status, err);
}

enum hslab_status hslab_collect_pairs(const struct hslab_pair_job *job,
                                      const struct hslab_pair_results *results,
                                      struct hslab_spectra_sink sink, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *gang = &job->gang->world;
    struct collector collector = {
        .gang = gang,
        .results = results,
        .kinds = job->kinds.count,
        .length = job->lmax + 1,
        .threads = hslab_thread_count(job->gang->all),
    };
    const enum hslab_status status = allocate(&local, &collector, err);
    if (hslab_agree(gang, status, err))
        return HSLAB_FAILED;

    const size_t rounds = hslab_ceil_div(results->pair_count, PAIRS_PER_ROUND * gang->size);
    for (size_t round = 0; round < rounds; round++) {
        if (collect_round(&collector, round, sink, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
