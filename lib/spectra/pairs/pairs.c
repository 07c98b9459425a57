#include "spectra/pairs/pairs.h"

#include <math.h>

#include "par/threads.h"
#include "spectra/pairs/collect.h"
#include "spectra/pairs/gram.h"
#include "spectra/pairs/visit.h"

/* A thread is started for each so many products of two coefficients. */
#define PRODUCTS_PER_THREAD 65536

#define WINDOW_BYTES (64 * HSLAB_MIB) /* larger windows gain nothing */

/* In place of the index of a product: the pair lacks that kind of spectrum. */
#define NO_PRODUCT UINT32_MAX

/* With at most this many components on a side of a tile, the index of any product fits 32 bits. */
#define MOST_TILE_COMPONENTS (UINT16_MAX - HSLAB_LANES)

struct work {
    const struct hslab_pair_job *job;
    struct hslab_pair_results *results;
    size_t *first_component;  /* by set, numbering the components of all sets; then their total */
    size_t *member_component; /* the same by place among the members of groups */
    size_t most_in_tile;      /* the most components of one group in one gang */
    uint32_t *product_index;  /* by pair, then kind: where its tile's products have the spectrum */
    size_t threads;
    struct hslab_gram *grams; /* by thread */
    struct hslab_visits visits;

    /* The current step. */
    struct hslab_gang_step step;
    struct hslab_pair_tile *tiles;
    size_t tile_count;
    struct hslab_range pairs; /* among those of the gang */
    size_t last_l;            /* the highest of this rank's in the current window */
};

static size_t first_component_of(const struct work *work, size_t gang)
{
    return work->first_component[work->job->first_set[gang]];
}

static size_t components_of(const struct work *work, size_t gang)
{
    return first_component_of(work, gang + 1) - first_component_of(work, gang);
}

/* The most components that any gang has, and at least 1. */
static size_t most_components(const struct work *work)
{
    size_t most = 1;
    for (size_t g = 0; g < work->job->gang->count; g++)
        most = hslab_max(most, components_of(work, g));
    return most;
}

static size_t components_at(const struct work *work, struct hslab_range places)
{
    return work->member_component[places.end] - work->member_component[places.begin];
}

/* The most components that any gang has of one group, and at least 1. */
static size_t most_components_in_tile(const struct work *work)
{
    const struct hslab_pair_job *job = work->job;
    size_t most = 1;
    for (size_t g = 0; g < job->gang->count; g++) {
        const struct hslab_gang_step step = hslab_schedule_step(job->gang->count, g, 0);
        const size_t count = hslab_list_tiles(work->tiles, job->pairs, job->first_set, g, &step);
        for (size_t t = 0; t < count; t++)
            most = hslab_max(most, components_at(work, work->tiles[t].own));
    }
    return most;
}

static enum hslab_status number_components(struct hslab_pool *pool, struct work *work,
                                           struct hslab_error *err)
{
    const struct hslab_pair_job *job = work->job;
    const size_t sets = job->pairs->set_count;
    if (HSLAB_NEW(pool, work->first_component, sets + 1, err) ||
        HSLAB_NEW(pool, work->member_component, sets + 1, err) ||
        HSLAB_NEW(pool, work->tiles, sets, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < sets; s++) {
        const struct hslab_set *member = &job->sets[job->pairs->members[s]];
        work->first_component[s + 1] = work->first_component[s] + job->sets[s].components;
        work->member_component[s + 1] = work->member_component[s] + member->components;
    }

    work->most_in_tile = most_components_in_tile(work);
    if (work->most_in_tile > MOST_TILE_COMPONENTS)
        return hslab_fail(err, "%zu components are too many for one gang", work->most_in_tile);
    return HSLAB_OK;
}

/* List this gang's pairs, and make room for this rank's l of them. */
static enum hslab_status allocate_results(struct hslab_pool *pool,
                                          struct hslab_pair_results *results,
                                          const struct hslab_pair_job *job, struct hslab_error *err)
{
    const struct hslab_gang *gang = job->gang;
    if (hslab_schedule(pool, &results->pairs, &results->pair_count, job->pairs, job->first_set,
                       gang->count, gang->index, err))
        return HSLAB_FAILED;

    const size_t own_l_count =
        hslab_round_robin_count(job->lmax + 1, gang->world.rank, gang->world.size);
    const size_t values_per_l = results->pair_count * job->kinds.count;
    const size_t bytes = hslab_saturating_product(own_l_count * sizeof(double), values_per_l);
    if (hslab_paged_create(pool, &results->room, bytes, job->result_memory, err))
        return HSLAB_FAILED;
    results->values = results->room.data;
    return HSLAB_OK;
}

static enum hslab_status allocate_workspace(struct hslab_pool *pool, struct work *work,
                                            struct hslab_error *err)
{
    const struct hslab_pair_job *job = work->job;
    const size_t own_components = components_of(work, job->gang->index);
    const size_t spectra = work->results->pair_count * job->kinds.count;
    const size_t products =
        hslab_saturating_product(spectra, hslab_alm_count(job->lmax, job->mmax));
    work->threads =
        hslab_min(hslab_thread_count(job->gang->all), products / PRODUCTS_PER_THREAD + 1);
    if (HSLAB_BULK(pool, work->product_index, spectra, err) ||
        hslab_visits_create(pool, &work->visits, job, own_components, err) ||
        HSLAB_NEW(pool, work->grams, work->threads, err))
        return HSLAB_FAILED;

    for (size_t t = 0; t < work->threads; t++) {
        if (hslab_gram_create(pool, &work->grams[t], work->most_in_tile, work->most_in_tile, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Where the products of a tile have one spectrum of one of its pairs, or NO_PRODUCT. */
static uint32_t find_product(const struct work *work, const struct hslab_pair_tile *tile,
                             struct hslab_pair pair, enum hslab_spectrum kind)
{
    const struct hslab_pair_job *job = work->job;
    const char *fields = hslab_spectrum_names[kind];
    const size_t in_first = hslab_component_of(&job->sets[pair.first], fields[0]);
    const size_t in_second = hslab_component_of(&job->sets[pair.second], fields[1]);
    if (in_first == HSLAB_NO_COMPONENT || in_second == HSLAB_NO_COMPONENT)
        return NO_PRODUCT;

    /* The lower component is the lower gang's. At step 0, it is the row of the upper triangle. */
    const size_t a = work->member_component[job->pairs->place[pair.first]] + in_first;
    const size_t b = work->member_component[job->pairs->place[pair.second]] + in_second;
    const bool own_is_lower = job->gang->index <= work->step.visitor;
    const size_t own = own_is_lower ? hslab_min(a, b) : hslab_max(a, b);
    const size_t visiting = own_is_lower ? hslab_max(a, b) : hslab_min(a, b);

    const size_t row = own - work->member_component[tile->own.begin];
    const size_t column = visiting - work->member_component[tile->visiting.begin];
    const size_t row_length = hslab_round_up(components_at(work, tile->visiting), HSLAB_LANES);
    return (uint32_t)(row * row_length + column);
}

/* Move on to a step: list its tiles, and find the products of its pairs. */
static void start_step(struct work *work, size_t number)
{
    const struct hslab_pair_job *job = work->job;
    const struct hslab_gang *gang = job->gang;
    work->step = hslab_schedule_step(gang->count, gang->index, number);
    work->tile_count =
        hslab_list_tiles(work->tiles, job->pairs, job->first_set, gang->index, &work->step);

    work->pairs.begin = work->pairs.end;
    for (size_t t = 0; t < work->tile_count; t++) {
        const size_t first = work->pairs.end;
        work->pairs.end += work->tiles[t].pair_count;
        for (size_t p = first; p < work->pairs.end; p++) {
            for (size_t k = 0; k < job->kinds.count; k++)
                work->product_index[p * job->kinds.count + k] = find_product(
                    work, &work->tiles[t], work->results->pairs[p], job->kinds.items[k]);
        }
    }
}

/* Point a thread's panels at a tile's rows of l: this gang's, and after step 0 the visitor's. */
static void load_panels(const struct work *work, const struct hslab_pair_tile *tile,
                        struct hslab_gram *gram, size_t l)
{
    const struct hslab_pair_job *job = work->job;
    hslab_panel_resize(&gram->own, components_at(work, tile->own));
    size_t next = 0;
    for (size_t place = tile->own.begin; place < tile->own.end; place++) {
        const struct hslab_set *set = &job->sets[job->pairs->members[place]];
        for (size_t c = 0; c < set->components; c++)
            gram->own.rows[next++] = set->alm.components[c] + set->alm.rows[l];
    }
    if (work->step.number == 0)
        return;

    hslab_panel_resize(&gram->other, components_at(work, tile->visiting));
    const size_t length = hslab_pair_row_length(job, l);
    next = 0;
    for (size_t place = tile->visiting.begin; place < tile->visiting.end; place++) {
        const size_t s = job->pairs->members[place];
        const size_t first =
            work->first_component[s] - first_component_of(work, work->step.visitor);
        for (size_t c = 0; c < job->sets[s].components; c++)
            gram->other.rows[next++] = work->visits.rows[l] + (first + c) * length;
    }
}

/* Compute C_l at one l, for every spectrum of the step's pairs. */
static void compute_l(const struct work *work, struct hslab_gram *gram, size_t l)
{
    /* C_l is the mean over 2 l + 1 values of m, and a product is half their sum. */
    const double factor = 2 / (double)(2 * l + 1);
    const struct hslab_pair_job *job = work->job;
    const size_t kinds = job->kinds.count;
    const size_t own_l_index = l / job->gang->world.size;
    double *values = work->results->values + own_l_index * work->results->pair_count * kinds;

    size_t first = work->pairs.begin * kinds;
    for (size_t t = 0; t < work->tile_count; t++) {
        load_panels(work, &work->tiles[t], gram, l);
        hslab_gram(gram, hslab_pair_row_length(job, l), work->step.number == 0);
        const size_t end = first + work->tiles[t].pair_count * kinds;
        for (size_t i = first; i < end; i++) {
            const uint32_t index = work->product_index[i];
            values[i] = index == NO_PRODUCT ? NAN : factor * gram->products[index];
        }
        first = end;
    }
}

/* The longest rows go first, so that the threads finish together. */
static enum hslab_status compute_item(void *context, size_t item, size_t thread,
                                      struct hslab_error *err)
{
    (void)err;
    const struct work *work = context;
    compute_l(work, &work->grams[thread], work->last_l - item * work->job->gang->world.size);
    return HSLAB_OK;
}

/* Compute this rank's l in a window, on all its threads. No item fails. */
static enum hslab_status compute_window(struct work *work, struct hslab_range window,
                                        struct hslab_error *err)
{
    const struct hslab_world *gang = &work->job->gang->world;
    const size_t first_l = hslab_first_own_l(gang, window.begin);
    if (work->tile_count == 0 || first_l >= window.end)
        return HSLAB_OK;
    const size_t count = hslab_ceil_div(window.end - first_l, gang->size);
    work->last_l = first_l + (count - 1) * gang->size;
    return hslab_parallel_for(work->threads, count, compute_item, work, err);
}

/* Compute the step's pairs, in windows of width l. Collective over all gangs. */
static enum hslab_status run_step(struct work *work, size_t width, struct hslab_error *err)
{
    const struct hslab_pair_job *job = work->job;
    const struct hslab_gang_step *step = &work->step;
    const size_t visitor_components = components_of(work, step->visitor);
    const size_t length = job->lmax + 1;
    for (size_t begin = 0; begin < length; begin += width) {
        const struct hslab_range window = {.begin = begin, .end = hslab_min(begin + width, length)};
        if (step->number > 0) {
            if (hslab_visits_exchange(&work->visits, step, visitor_components, window, err))
                return HSLAB_FAILED;
        }
        if (compute_window(work, window, err))
            return HSLAB_FAILED;

        hslab_paged_drop(&work->results->room);
        for (size_t s = job->gang->sets.begin; s < job->gang->sets.end; s++)
            hslab_paged_drop(&job->sets[s].alm.room);
    }
    return HSLAB_OK;
}

/* Whether no gang has a pair at this step, so that nothing need be sent. Collective over all. */
static bool step_is_idle(const struct work *work)
{
    if (work->job->pairs->group_count == 1)
        return false;
    size_t tiles = work->tile_count;
    hslab_all_reduce(work->job->gang->all, &tiles, 1, HSLAB_MAX);
    return tiles == 0;
}

/* How many l can visit at a time, within every rank's memory. Collective over all gangs. */
static size_t window_width(const struct work *work)
{
    const struct hslab_pair_job *job = work->job;
    const size_t buffer_bytes = hslab_min(job->memory / 2, WINDOW_BYTES); /* to send, or receive */
    const size_t bytes_per_l =
        most_components(work) * (job->mmax + 1) * sizeof(struct hslab_complex);
    const size_t smallest_gang = job->gang->all->size / job->gang->count;
    size_t width = hslab_max(buffer_bytes / bytes_per_l, 1) * smallest_gang;
    hslab_all_reduce(job->gang->all, &width, 1, HSLAB_MIN);
    return width;
}

static bool uses_scratch_files(const struct work *work)
{
    const struct hslab_pair_job *job = work->job;
    for (size_t s = job->gang->sets.begin; s < job->gang->sets.end; s++) {
        if (job->sets[s].alm.room.in_file)
            return true;
    }
    return work->results->room.in_file;
}

/* Collective over all gangs. */
static enum hslab_status run_schedule(struct work *work, struct hslab_error *err)
{
    const struct hslab_pair_job *job = work->job;
    const struct hslab_gang *gang = job->gang;
    const size_t steps = hslab_schedule_steps(gang->count);
    const size_t visiting_width = window_width(work);

    for (size_t number = 0; number < steps; number++) {
        start_step(work, number);
        if (step_is_idle(work))
            continue;

        /* Nothing is sent at step 0, so one window takes every l, if all is in memory. */
        const size_t width =
            number == 0 && !uses_scratch_files(work) ? job->lmax + 1 : visiting_width;
        hslab_report_progress(gang->all, "pairing", number, steps);
        if (run_step(work, width, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Compute this rank's l of all its gang's pairs, in pool. Collective over all gangs. */
static enum hslab_status compute_pairs(struct hslab_pool *pool, struct hslab_pair_results *results,
                                       const struct hslab_pair_job *job, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *all = job->gang->all;
    struct work work = {.job = job, .results = results};
    const enum hslab_status status = number_components(&local, &work, err) ||
                                     allocate_results(pool, results, job, err) ||
                                     allocate_workspace(&local, &work, err);
    if (hslab_agree(all, status, err))
        return HSLAB_FAILED;
    return run_schedule(&work, err);
}

enum hslab_status hslab_all_pairs(const struct hslab_pair_job *job, struct hslab_spectra_sink sink,
                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_pair_results results = {0};
    if (compute_pairs(&local, &results, job, err))
        return HSLAB_FAILED;
    const enum hslab_status status = hslab_collect_pairs(job, &results, sink, err);
    return hslab_agree(job->gang->all, status, err);
}
