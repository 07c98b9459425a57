#include "spectra/pairs/pairs.h"

#include <math.h>

#include "par/threads.h"
#include "spectra/pairs/gram.h"

#define WINDOW_BYTES (64 * HSLAB_MIB) /* larger windows gain nothing */
#define DELIVERED 32                  /* pairs that a rank finishes at a time */

struct work {
    struct hslab_pool *pool;
    const struct hslab_pair_job *job;
    const struct hslab_world *gang;
    size_t *first_component; /* by set, counting over all gangs */
    struct hslab_pair *pairs;
    size_t pair_count;
    double *values;  /* by this rank's l, then pair, then spectrum */
    uint32_t *picks; /* by pair, then spectrum: its place in the products of its step */
    struct hslab_gram *grams;
    size_t threads;

    struct hslab_span *out, *in; /* by rank of all gangs */
    struct hslab_buffer sent, received;
    const struct hslab_complex **visiting; /* by l: the visitor's rows, one after another */
};

/* One step of the schedule, for this gang. */
struct step {
    size_t number, visitor, host; /* the host is the gang that this one visits */
    bool receives, sends;
    struct hslab_range pairs;
};

struct hslab_spectrum_list hslab_choose_spectra(enum hslab_spectra_choice choice,
                                                const struct hslab_set *sets, size_t count)
{
    static const enum hslab_spectrum ends[] = {HSLAB_TE, HSLAB_TB, HSLAB_SPECTRUM_KINDS};
    struct hslab_spectrum_list list = {0};
    for (enum hslab_spectrum s = HSLAB_TT; s < ends[choice]; s++) {
        bool as_first = false, found = false;
        for (size_t i = 0; i < count; i++) {
            as_first |= hslab_component_for(s, 0, sets[i].components) != SIZE_MAX;
            found |= as_first && hslab_component_for(s, 1, sets[i].components) != SIZE_MAX;
        }
        if (found)
            list.items[list.count++] = s;
    }
    return list;
}

static size_t row_length(const struct work *w, size_t l)
{
    return hslab_min(l, w->job->mmax) + 1;
}

static size_t components_of(const struct work *w, size_t gang)
{
    return w->first_component[w->job->first_set[gang + 1]] -
           w->first_component[w->job->first_set[gang]];
}

static size_t most_components(const struct work *w)
{
    size_t most = 1;
    for (size_t g = 0; g < w->job->gang->count; g++)
        most = hslab_max(most, components_of(w, g));
    return most;
}

static size_t first_own_l(const struct work *w, size_t from)
{
    return from + (w->gang->rank + w->gang->size - from % w->gang->size) % w->gang->size;
}

static enum hslab_status set_up(struct work *w, struct hslab_error *err)
{
    const struct hslab_pair_job *job = w->job;
    const struct hslab_gang *gang = job->gang;
    const size_t sets = job->first_set[gang->count];
    if (HSLAB_NEW(w->pool, w->first_component, sets + 1, err) ||
        hslab_schedule(w->pool, &w->pairs, &w->pair_count, job->first_set, gang->count, gang->index,
                       err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < sets; s++)
        w->first_component[s + 1] = w->first_component[s] + job->sets[s].components;
    if (most_components(w) > UINT16_MAX - HSLAB_LANES)
        return hslab_fail(err, "%zu components are too many for one gang", most_components(w));
    const size_t each_l = w->pair_count * job->spectra.count;
    if (HSLAB_BULK(
            w->pool, w->values,
            hslab_saturating_product(
                hslab_round_robin_count(job->lmax + 1, w->gang->rank, w->gang->size), each_l),
            err) ||
        HSLAB_BULK(w->pool, w->picks, each_l, err) ||
        HSLAB_NEW(w->pool, w->out, gang->all->size, err) ||
        HSLAB_NEW(w->pool, w->in, gang->all->size, err) ||
        HSLAB_NEW(w->pool, w->grams, w->threads, err) ||
        HSLAB_CHECK_POINTER(w->visiting = hslab_alloc(w->pool, job->lmax + 1, sizeof(void *), err)))
        return HSLAB_FAILED;
    for (size_t t = 0; t < w->threads; t++)
        if (hslab_gram_create(w->pool, &w->grams[t], components_of(w, gang->index),
                              most_components(w), err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Note where each spectrum of a step's pairs will be among its products. */
static void pick_products(struct work *w, const struct step *step)
{
    const struct hslab_pair_job *job = w->job;
    const size_t own = w->first_component[job->first_set[job->gang->index]],
                 other = w->first_component[job->first_set[step->visitor]];
    const size_t stride = hslab_round_up(components_of(w, step->visitor), HSLAB_LANES);
    for (size_t p = step->pairs.begin; p < step->pairs.end; p++)
        for (size_t s = 0; s < job->spectra.count; s++) {
            const struct hslab_pair pair = w->pairs[p];
            const size_t a = hslab_saturating_sum(
                w->first_component[pair.first],
                hslab_component_for(job->spectra.items[s], 0, job->sets[pair.first].components));
            const size_t b = hslab_saturating_sum(
                w->first_component[pair.second],
                hslab_component_for(job->spectra.items[s], 1, job->sets[pair.second].components));
            const size_t low = hslab_min(a, b), high = hslab_max(a, b);
            const size_t place = own <= other ? (low - own) * stride + (high - other)
                                              : (high - own) * stride + (low - other);
            w->picks[p * job->spectra.count + s] = high == SIZE_MAX ? UINT32_MAX : (uint32_t)place;
        }
}

static void list_own_rows(const struct work *w, size_t l, const struct hslab_complex **rows)
{
    for (size_t s = w->job->gang->sets.begin; s < w->job->gang->sets.end; s++) {
        const struct hslab_set *set = &w->job->sets[s];
        for (size_t c = 0; c < set->components; c++)
            *rows++ = set->alm.components[c] + set->alm.rows[l];
    }
}

/*
 * Give spans the sizes of this rank's rows in a window, by the rank of another gang that shares
 * each l.
 */
static enum hslab_status address(struct work *w, struct hslab_span *spans,
                                 struct hslab_buffer *buffer, size_t gang, size_t components,
                                 struct hslab_range window, struct hslab_error *err)
{
    const struct hslab_range ranks =
        hslab_share(w->job->gang->all->size, gang, w->job->gang->count);
    size_t total = 0;
    for (size_t l = first_own_l(w, window.begin); l < window.end; l += w->gang->size) {
        const size_t bytes = components * row_length(w, l) * sizeof(struct hslab_complex);
        spans[ranks.begin + l % (ranks.end - ranks.begin)].bytes += bytes;
        total += bytes;
    }
    if (hslab_reserve(w->pool, buffer, total, err))
        return HSLAB_FAILED;
    for (size_t r = ranks.begin, place = 0; r < ranks.end; place += spans[r++].bytes)
        spans[r].data = (char *)buffer->data + place;
    /* Point visiting at each l's place, by handing out each span from its start. */
    for (size_t l = first_own_l(w, window.begin); l < window.end; l += w->gang->size) {
        struct hslab_span *span = &spans[ranks.begin + l % (ranks.end - ranks.begin)];
        w->visiting[l] = span->data;
        span->data = (struct hslab_complex *)span->data + components * row_length(w, l);
    }
    for (size_t r = ranks.begin; r < ranks.end; r++)
        spans[r].data = (char *)spans[r].data - spans[r].bytes;
    return HSLAB_OK;
}

static enum hslab_status prepare_visit(struct work *w, const struct step *step,
                                       struct hslab_range window, struct hslab_error *err)
{
    const size_t own = components_of(w, w->job->gang->index);
    const struct hslab_complex **rows = w->grams->own.rows;
    memset(w->out, 0, w->job->gang->all->size * sizeof *w->out);
    memset(w->in, 0, w->job->gang->all->size * sizeof *w->in);
    if (step->sends && address(w, w->out, &w->sent, step->host, own, window, err))
        return HSLAB_FAILED;
    for (size_t l = first_own_l(w, window.begin); step->sends && l < window.end;
         l += w->gang->size) {
        list_own_rows(w, l, rows);
        for (size_t c = 0; c < own; c++)
            memcpy((struct hslab_complex *)w->visiting[l] + c * row_length(w, l), rows[c],
                   row_length(w, l) * sizeof **rows);
    }
    return step->receives && address(w, w->in, &w->received, step->visitor,
                                     components_of(w, step->visitor), window, err);
}

static void compute_row(const struct work *w, const struct step *step, struct hslab_gram *gram,
                        size_t l)
{
    const size_t count = w->job->spectra.count;
    const double factor = 2 / (double)(2 * l + 1);
    double *values = w->values + l / w->gang->size * w->pair_count * count;
    list_own_rows(w, l, gram->own.rows);
    hslab_panel_resize(&gram->other, components_of(w, step->visitor));
    for (size_t c = 0; step->number && c < gram->other.count; c++)
        gram->other.rows[c] = w->visiting[l] + c * row_length(w, l);
    hslab_gram(gram, row_length(w, l), !step->number);
    for (size_t i = step->pairs.begin * count; i < step->pairs.end * count; i++)
        values[i] = w->picks[i] == UINT32_MAX ? NAN : factor * gram->products[w->picks[i]];
}

/* Collective over all gangs. */
static enum hslab_status run_step(struct work *w, const struct step *step, size_t width,
                                  struct hslab_error *err)
{
    const struct hslab_world *all = w->job->gang->all;
    pick_products(w, step);
    for (size_t begin = 0; begin <= w->job->lmax; begin += width) {
        const struct hslab_range window = {begin, hslab_min(begin + width, w->job->lmax + 1)};
        if (step->number && hslab_agree(all, prepare_visit(w, step, window, err), err))
            return HSLAB_FAILED;
        if (step->number)
            hslab_exchange_spans(all, w->out, w->in);
        if (step->pairs.begin == step->pairs.end)
            continue;
#pragma omp parallel for num_threads((int)w->threads) schedule(dynamic, 4)
        for (size_t l = first_own_l(w, window.begin); l < window.end; l += w->gang->size)
            compute_row(w, step, &w->grams[hslab_thread()], l);
    }
    return HSLAB_OK;
}

/* Collective over all gangs. */
static enum hslab_status run_schedule(struct work *w, struct hslab_error *err)
{
    const struct hslab_pair_job *job = w->job;
    const size_t gangs = job->gang->count, me = job->gang->index,
                 own = job->first_set[me + 1] - job->first_set[me];
    const size_t row_bytes = most_components(w) * (job->mmax + 1) * sizeof(struct hslab_complex);
    size_t width = hslab_max(hslab_min(job->memory / 2, WINDOW_BYTES) / row_bytes, 1) *
                   (job->gang->all->size / gangs),
           ignored;
    hslab_all_reduce(job->gang->all, &width, 1, HSLAB_MIN);
    for (struct step step = {0}; step.number < hslab_schedule_steps(gangs); step.number++) {
        step.host = (me + step.number) % gangs;
        step.receives = hslab_visitor(gangs, me, step.number, &step.visitor);
        step.sends = hslab_visitor(gangs, step.host, step.number, &ignored);
        step.pairs.begin = step.pairs.end;
        if (step.receives)
            step.pairs.end +=
                step.number
                    ? own * (job->first_set[step.visitor + 1] - job->first_set[step.visitor])
                    : own * (own + 1) / 2;
        hslab_report_progress(job->gang->all, "pairing", step.number, hslab_schedule_steps(gangs));
        if (run_step(w, &step, step.number ? width : job->lmax + 1, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The pairs that a rank of the gang finishes in a round. */
static struct hslab_range finished_by(const struct work *w, size_t rank, size_t round)
{
    const struct hslab_range share = hslab_share(w->pair_count, rank, w->gang->size);
    return (struct hslab_range){hslab_min(share.begin + round * DELIVERED, share.end),
                                hslab_min(share.begin + (round + 1) * DELIVERED, share.end)};
}

/* Bring all l of a few pairs to each rank, and deliver them. Collective over the gang. */
static enum hslab_status finish_round(struct work *w, size_t round, double *finished,
                                      struct hslab_error *err)
{
    const size_t ranks = w->gang->size, spectra = w->job->spectra.count, length = w->job->lmax + 1;
    const struct hslab_range mine = finished_by(w, w->gang->rank, round);
    const size_t count = mine.end - mine.begin,
                 rows = hslab_round_robin_count(length, w->gang->rank, ranks);
    double *sent = w->sent.data, *received = w->received.data;
    for (size_t r = 0; r < ranks; r++) {
        const struct hslab_range theirs = finished_by(w, r, round);
        const size_t n = (theirs.end - theirs.begin) * spectra;
        w->out[r] = (struct hslab_span){sent, rows * n * sizeof *sent};
        w->in[r] = (struct hslab_span){received, hslab_round_robin_count(length, r, ranks) * count *
                                                     spectra * sizeof *received};
        for (size_t i = 0; i < rows; i++, sent += n)
            memcpy(sent, w->values + (i * w->pair_count + theirs.begin) * spectra,
                   n * sizeof *sent);
        received += w->in[r].bytes / sizeof *received;
    }
    hslab_exchange_spans(w->gang, w->out, w->in);
    w->in[w->gang->rank] = w->out[w->gang->rank];
#pragma omp parallel for num_threads((int)w->threads)
    for (size_t i = 0; i < count * spectra; i++)
        for (size_t r = 0; r < ranks; r++) {
            const double *value = (const double *)w->in[r].data + i;
            for (size_t l = r; l < length; l += ranks, value += count * spectra)
                finished[(i % spectra * count + i / spectra) * length + l] = *value;
        }
    return hslab_agree(w->gang,
                       count && w->job->deliver(w->job->context,
                                                &(struct hslab_spectra_batch){w->pairs + mine.begin,
                                                                              count, finished},
                                                err),
                       err);
}

/* Collective over the gang. */
static enum hslab_status finish(struct work *w, struct hslab_error *err)
{
    const size_t batch = DELIVERED * w->job->spectra.count, length = w->job->lmax + 1;
    double *finished = NULL;
    if (hslab_agree(
            w->gang,
            hslab_reserve(w->pool, &w->sent,
                          batch * hslab_round_up(length, w->gang->size) * sizeof(double), err) ||
                hslab_reserve(w->pool, &w->received, batch * length * sizeof(double), err) ||
                HSLAB_BULK(w->pool, finished, batch * length, err),
            err))
        return HSLAB_FAILED;
    for (size_t round = 0; round * DELIVERED * w->gang->size < w->pair_count; round++)
        if (finish_round(w, round, finished, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_all_pairs(const struct hslab_pair_job *job, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *all = job->gang->all;
    struct work w = {
        .pool = &local, .job = job, .gang = &job->gang->world, .threads = hslab_thread_count(all)};
    return hslab_agree(all, set_up(&w, err), err) || run_schedule(&w, err) ||
           hslab_agree(all, finish(&w, err), err);
}
