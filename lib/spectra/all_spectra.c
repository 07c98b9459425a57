/*
 * hslab_all_spectra(3): the public way into spectra/pairs. The caller holds coefficients by m, as
 * a transform leaves them, so they are first redistributed by l.
 */
#include <stdlib.h>

#include "spectra/pairs/pairs.h"
#include "spectra/pairs/schedule.h"

/* The state of one call. */
struct call {
    struct hslab_pool *pool;
    const struct hslab_spectra_request *request;
    struct hslab_spectra_result *result;
    struct hslab_world world;
    struct hslab_gang gang;
    size_t *first_set;              /* by gang, then the number of sets */
    struct hslab_set *sets;         /* of all gangs */
    struct hslab_alm_layout layout; /* by l, over the gang */
};

/* Collective. */
static bool same_everywhere(const struct hslab_world *world, size_t value)
{
    /* One maximum finds both the highest value and the complement of the lowest. */
    size_t extremes[] = {value, ~value};
    hslab_all_reduce(world, extremes, 2, HSLAB_MAX);
    return extremes[0] == ~extremes[1];
}

/* Check the members of the request that all ranks share. Collective. */
static enum hslab_status check_shared(const struct hslab_spectra_request *request,
                                      const struct hslab_world *world, struct hslab_error *err)
{
    const size_t shared[] = {request->lmax, request->mmax, request->components, request->gangs,
                             request->spectra};
    for (size_t i = 0; i < HSLAB_LENGTH(shared); i++) {
        if (!same_everywhere(world, shared[i]))
            return hslab_misuse(err, "ranks disagree on lmax, mmax, components, gangs or spectra");
    }

    if (request->mmax > request->lmax || request->lmax > HSLAB_MAX_L)
        return hslab_misuse(err, "mmax is %zu and lmax %zu, but must rise to at most %zu",
                            request->mmax, request->lmax, HSLAB_MAX_L);
    if (request->components < 1 || request->components > HSLAB_SKY_COMPONENTS ||
        request->spectra > HSLAB_SPECTRA_ALL)
        return hslab_misuse(err, "components must be 1, 2 or 3, and spectra one of its constants");
    if (request->gangs < 1 || request->gangs > world->size)
        return hslab_misuse(err, "%zu ranks cannot form %zu gangs", world->size, request->gangs);
    return HSLAB_OK;
}

/* Check that a gang agrees on its sets, and has each m once. Collective over the gang. */
static enum hslab_status check_gang(const struct call *call, struct hslab_error *err)
{
    const struct hslab_spectra_request *request = call->request;
    const struct hslab_gang *gang = &call->gang;
    if (!same_everywhere(&gang->world, request->sets))
        return hslab_misuse(err, "the ranks of gang %zu disagree on its number of sets",
                            gang->index);

    /* Count how often each m is listed. One more count takes every m above mmax. */
    const size_t above = request->mmax + 1;
    size_t *listed;
    const enum hslab_status status = HSLAB_NEW(call->pool, listed, above + 1, err);
    if (hslab_agree(&gang->world, status, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < request->m_count; i++)
        listed[hslab_min(request->m_values[i], above)]++;
    hslab_all_reduce(&gang->world, listed, above + 1, HSLAB_SUM);

    for (size_t m = 0; m <= request->mmax; m++) {
        if (listed[m] != 1)
            return hslab_misuse(err, "gang %zu lists m = %zu %zu times, not once", gang->index, m,
                                listed[m]);
    }
    if (listed[above] > 0)
        return hslab_misuse(err, "gang %zu lists an m above mmax", gang->index);
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status form_gangs(struct call *call, MPI_Comm comm, struct hslab_error *err)
{
    if (hslab_world_adopt(call->pool, &call->world, comm, err))
        return HSLAB_FAILED;
    if (check_shared(call->request, &call->world, err))
        return HSLAB_FAILED;

    struct hslab_gang *gang = &call->gang;
    *gang = (struct hslab_gang){.all = &call->world, .count = call->request->gangs};
    if (hslab_world_split(call->pool, &call->world, gang->count, &gang->world, &gang->index, err))
        return HSLAB_FAILED;
    const enum hslab_status status = check_gang(call, err);
    return hslab_agree(&call->world, status, err);
}

/* Number the sets through the gangs in order, and describe them all. Collective. */
static enum hslab_status number_sets(struct call *call, struct hslab_error *err)
{
    const size_t gangs = call->gang.count;
    const size_t mine = call->gang.index;
    enum hslab_status status = HSLAB_NEW(call->pool, call->first_set, gangs + 1, err);
    if (hslab_agree(&call->world, status, err))
        return HSLAB_FAILED;

    /* Share each gang's count, and turn the counts into running totals. */
    size_t *first_set = call->first_set;
    first_set[mine + 1] = call->request->sets;
    hslab_all_reduce(&call->world, first_set, gangs + 1, HSLAB_MAX);
    for (size_t g = 0; g < gangs; g++)
        first_set[g + 1] = hslab_saturating_sum(first_set[g + 1], first_set[g]);
    call->gang.sets = (struct hslab_range){.begin = first_set[mine], .end = first_set[mine + 1]};

    status = HSLAB_NEW(call->pool, call->sets, first_set[gangs], err);
    if (hslab_agree(&call->world, status, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < first_set[gangs]; s++)
        call->sets[s].components = call->request->components;
    return HSLAB_OK;
}

/*
 * Add a message for each rank of the gang, with that rank's l of one m. alm has the real and
 * imaginary parts for l from m to lmax. The source of a message is its m.
 */
static enum hslab_status pack_order(struct hslab_pool *pool, struct hslab_messages *messages,
                                    const struct call *call, size_t m, const double *alm,
                                    struct hslab_error *err)
{
    const size_t ranks = call->gang.world.size;
    const size_t lmax = call->request->lmax;
    struct hslab_complex *packed;
    if (HSLAB_BULK(pool, packed, lmax + 1 - m, err))
        return HSLAB_FAILED;

    for (size_t first_l = m; first_l <= lmax && first_l < m + ranks; first_l++) {
        size_t count = 0;
        for (size_t l = first_l; l <= lmax; l += ranks) {
            const double *parts = alm + 2 * (l - m);
            packed[count++] = (struct hslab_complex){.re = parts[0], .im = parts[1]};
        }
        const struct hslab_message message = {
            .source = m,
            .destination = first_l % ranks,
            .array = {.data = packed, .count = count, .type = HSLAB_RAW(sizeof *packed)},
        };
        if (hslab_messages_add(pool, messages, message, err))
            return HSLAB_FAILED;
        packed += count;
    }
    return HSLAB_OK;
}

/* Make the messages for the component at *alm, and move *alm on to the next component. */
static enum hslab_status pack_component(struct hslab_pool *pool, struct hslab_messages *messages,
                                        const struct call *call, const double **alm,
                                        struct hslab_error *err)
{
    const struct hslab_spectra_request *request = call->request;
    for (size_t i = 0; i < request->m_count; i++) {
        const size_t m = request->m_values[i];
        if (pack_order(pool, messages, call, m, *alm, err))
            return HSLAB_FAILED;
        *alm += 2 * (request->lmax + 1 - m);
    }
    return HSLAB_OK;
}

/* Give *rows this rank's l of the component at *alm, and advance *alm. Collective over the gang. */
static enum hslab_status redistribute_component(const struct call *call, struct hslab_blocks *ranks,
                                                const double **alm,
                                                const struct hslab_complex **rows,
                                                struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *gang = &call->gang.world;
    struct hslab_complex *values;
    struct hslab_messages out = {0};
    const enum hslab_status status = HSLAB_BULK(call->pool, values, call->layout.count, err) ||
                                     pack_component(&local, &out, call, alm, err);
    if (hslab_agree(gang, status, err))
        return HSLAB_FAILED;

    struct hslab_messages in;
    if (hslab_exchange(&local, ranks, out, &in, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < in.count; i++) {
        const size_t m = in.items[i].source;
        const struct hslab_complex *next = in.items[i].array.data;
        for (size_t l = hslab_first_own_l(gang, m); l <= call->layout.lmax; l += gang->size)
            values[call->layout.rows[l] + m] = *next++;
    }
    *rows = values;
    return HSLAB_OK;
}

/* Give the gang's sets their coefficients by l, a component at a time. Collective over the gang. */
static enum hslab_status redistribute(struct call *call, struct hslab_error *err)
{
    const struct hslab_spectra_request *request = call->request;
    const struct hslab_world *gang = &call->gang.world;
    const enum hslab_status status =
        hslab_layout_by_l(call->pool, &call->layout, gang, request->lmax, request->mmax, err);
    if (hslab_agree(gang, status, err))
        return HSLAB_FAILED;

    struct hslab_blocks ranks; /* one block on each rank, to address messages to */
    if (hslab_blocks_create(call->pool, &ranks, gang, 1, err))
        return HSLAB_FAILED;

    const double *alm = request->alm;
    for (size_t s = call->gang.sets.begin; s < call->gang.sets.end; s++) {
        struct hslab_set *set = &call->sets[s];
        set->alm.rows = call->layout.rows;
        for (size_t c = 0; c < set->components; c++) {
            if (redistribute_component(call, &ranks, &alm, &set->alm.components[c], err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* The arrays become the caller's, so they come from calloc() and not from a pool. */
static enum hslab_status allocate_result(const struct call *call, const struct hslab_pair_job *job,
                                         struct hslab_error *err)
{
    const struct hslab_gang *gang = &call->gang;
    const struct hslab_spectrum_list kinds = job->kinds;
    struct hslab_pair *pairs;
    size_t pair_count;
    if (hslab_schedule(call->pool, &pairs, &pair_count, job->pairs, call->first_set, gang->count,
                       gang->index, err))
        return HSLAB_FAILED;

    struct hslab_spectra_result *result = call->result;
    result->spectra = kinds.count;
    for (size_t k = 0; k < kinds.count; k++)
        result->names[k] = hslab_spectrum_names[kinds.items[k]];

    /* Neither size is ever 0, for which calloc() may return NULL. */
    const size_t most_pairs = hslab_ceil_div(pair_count, gang->world.size) + 1;
    const size_t pair_values = hslab_max(kinds.count, 1) * (call->request->lmax + 1);
    result->first = calloc(most_pairs, sizeof *result->first);
    result->second = calloc(most_pairs, sizeof *result->second);
    result->cl = calloc(most_pairs, pair_values * sizeof *result->cl);
    if (!result->first || !result->second || !result->cl)
        return hslab_fail(err, "out of memory for the spectra");
    return HSLAB_OK;
}

/* The sink: append a batch to the result. */
static enum hslab_status append_pairs(void *context, const struct hslab_spectra_batch *batch,
                                      struct hslab_error *err)
{
    (void)err;
    const struct call *call = context;
    struct hslab_spectra_result *result = call->result;
    const size_t length = call->request->lmax + 1;
    for (size_t p = 0; p < batch->count; p++) {
        const size_t place = result->pairs++;
        result->first[place] = batch->pairs[p].first;
        result->second[place] = batch->pairs[p].second;
        for (size_t k = 0; k < result->spectra; k++)
            memcpy(result->cl + (place * result->spectra + k) * length,
                   batch->series[HSLAB_SERIES_VALUE] + (k * batch->count + p) * length,
                   length * sizeof *result->cl);
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status compute(struct call *call, MPI_Comm comm, struct hslab_error *err)
{
    if (form_gangs(call, comm, err))
        return HSLAB_FAILED;
    if (number_sets(call, err))
        return HSLAB_FAILED;
    const struct hslab_spectra_request *request = call->request;
    const size_t set_count = call->first_set[request->gangs];
    struct hslab_pairs pairs = {0};
    enum hslab_status status =
        redistribute(call, err) ||
        hslab_pairs_create(call->pool, &pairs, HSLAB_PAIRS_ALL, call->sets, set_count, err);
    if (hslab_agree(&call->world, status, err))
        return HSLAB_FAILED;

    const struct hslab_pair_job job = {
        .gang = &call->gang,
        .first_set = call->first_set,
        .sets = call->sets,
        .pairs = &pairs,
        .lmax = request->lmax,
        .mmax = request->mmax,
        .kinds = hslab_choose_spectra(request->spectra, call->sets, &pairs),
        .memory = request->memory > 0 ? request->memory : SIZE_MAX,
        .result_memory = SIZE_MAX,
    };
    status = allocate_result(call, &job, err);
    if (hslab_agree(&call->world, status, err))
        return HSLAB_FAILED;

    const struct hslab_spectra_sink sink = {.put = append_pairs, .context = call};
    return hslab_all_pairs(&job, sink, err);
}

enum hslab_status hslab_all_spectra(MPI_Comm comm, const struct hslab_spectra_request *request,
                                    struct hslab_spectra_result *result, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct call call = {.pool = &local, .request = request, .result = result};
    *result = (struct hslab_spectra_result){0};
    const enum hslab_status status = compute(&call, comm, err);
    if (status)
        hslab_spectra_result_free(result);
    return status;
}

void hslab_spectra_result_free(struct hslab_spectra_result *result)
{
    free(result->first);
    free(result->second);
    free(result->cl);
    *result = (struct hslab_spectra_result){0};
}
