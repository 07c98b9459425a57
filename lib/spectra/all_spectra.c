/* The public way into pairs.c, for coefficients that a caller holds by m. */
#include <stdlib.h>

#include "spectra/pairs/pairs.h"

struct call {
    struct hslab_pool *pool;
    const struct hslab_spectra_request *request;
    struct hslab_spectra_result *result;
    struct hslab_world world;
    struct hslab_gang gang;
    size_t *first_set;
    struct hslab_set *sets;
    struct hslab_alm_layout layout;
};

/* Collective. */
static bool same_everywhere(const struct hslab_world *world, size_t value)
{
    size_t extremes[] = {value, ~value};
    hslab_all_reduce(world, extremes, 2, HSLAB_MAX);
    return extremes[0] == ~extremes[1];
}

/* Collective. */
static enum hslab_status check_shared(const struct call *c, struct hslab_error *err)
{
    const struct hslab_spectra_request *r = c->request;
    const size_t shared[] = {r->lmax, r->mmax, r->components, r->gangs, r->spectra};
    for (size_t i = 0; i < HSLAB_LENGTH(shared); i++)
        if (!same_everywhere(&c->world, shared[i]))
            return hslab_misuse(err, "ranks disagree on lmax, mmax, components, gangs or spectra");
    if (r->mmax > r->lmax || r->lmax > HSLAB_MAX_L)
        return hslab_misuse(err, "mmax is %zu and lmax %zu, but must rise to at most %zu", r->mmax,
                            r->lmax, HSLAB_MAX_L);
    if (r->components < 1 || r->components > 3 || r->spectra > HSLAB_SPECTRA_ALL)
        return hslab_misuse(err, "components must be 1, 2 or 3, and spectra one of its constants");
    if (r->gangs < 1 || r->gangs > c->world.size)
        return hslab_misuse(err, "%zu ranks cannot form %zu gangs", c->world.size, r->gangs);
    return HSLAB_OK;
}

/* Collective over the gang. */
static enum hslab_status check_gang(const struct call *c, struct hslab_error *err)
{
    const struct hslab_spectra_request *r = c->request;
    size_t *holders = NULL; /* by m; the last counts every m beyond mmax */
    if (!same_everywhere(&c->gang.world, r->sets))
        return hslab_misuse(err, "the ranks of gang %zu disagree on its number of sets",
                            c->gang.index);
    if (hslab_agree(&c->gang.world, HSLAB_NEW(c->pool, holders, r->mmax + 2, err), err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < r->m_count; i++)
        holders[hslab_min(r->m_values[i], r->mmax + 1)]++;
    hslab_all_reduce(&c->gang.world, holders, r->mmax + 2, HSLAB_SUM);
    for (size_t m = 0; m <= r->mmax; m++)
        if (holders[m] != 1)
            return hslab_misuse(err, "gang %zu lists m = %zu %zu times, not once", c->gang.index, m,
                                holders[m]);
    return holders[r->mmax + 1] ? hslab_misuse(err, "gang %zu lists an m above mmax", c->gang.index)
                                : HSLAB_OK;
}

/* Collective. */
static enum hslab_status number_sets(struct call *c, struct hslab_error *err)
{
    const size_t gangs = c->gang.count;
    if (hslab_agree(&c->world, HSLAB_NEW(c->pool, c->first_set, gangs + 1, err), err))
        return HSLAB_FAILED;
    c->first_set[c->gang.index + 1] = c->request->sets;
    hslab_all_reduce(&c->world, c->first_set, gangs + 1, HSLAB_MAX);
    for (size_t g = 0; g < gangs; g++)
        c->first_set[g + 1] = hslab_saturating_sum(c->first_set[g + 1], c->first_set[g]);
    c->gang.sets =
        (struct hslab_range){c->first_set[c->gang.index], c->first_set[c->gang.index + 1]};
    if (hslab_agree(&c->world, HSLAB_NEW(c->pool, c->sets, c->first_set[gangs], err), err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < c->first_set[gangs]; s++)
        c->sets[s].components = c->request->components;
    return HSLAB_OK;
}

/* The first l from m up that a rank of the gang holds. */
static size_t first_l(size_t m, size_t rank, size_t ranks)
{
    return m + (rank + ranks - m % ranks) % ranks;
}

/* A message from each m to each rank: that rank's l of it. */
static enum hslab_status cut_component(struct hslab_pool *pool, const struct call *c,
                                       const double **alm, struct hslab_messages *messages,
                                       struct hslab_error *err)
{
    const size_t ranks = c->gang.world.size, lmax = c->request->lmax;
    for (size_t i = 0; i < c->request->m_count; i++) {
        const size_t m = c->request->m_values[i];
        struct hslab_complex *next;
        if (HSLAB_BULK(pool, next, lmax + 1 - m, err))
            return HSLAB_FAILED;
        for (size_t start = m; start <= lmax && start < m + ranks; start++) {
            struct hslab_message message = {m, start % ranks, {next, 0, HSLAB_RAW(sizeof *next)}};
            for (size_t l = start; l <= lmax; l += ranks, message.array.count++)
                *next++ = (struct hslab_complex){(*alm)[2 * (l - m)], (*alm)[2 * (l - m) + 1]};
            if (hslab_messages_add(pool, messages, message, err))
                return HSLAB_FAILED;
        }
        *alm += 2 * (lmax + 1 - m);
    }
    return HSLAB_OK;
}

/* Move the gang's sets from by m to by l, a component at a time. Collective over the gang. */
static enum hslab_status redistribute(struct call *c, struct hslab_error *err)
{
    const struct hslab_spectra_request *r = c->request;
    const struct hslab_world *gang = &c->gang.world;
    const double *alm = r->alm;
    struct hslab_blocks ranks;
    if (hslab_agree(gang, hslab_layout_by_l(c->pool, &c->layout, gang, r->lmax, r->mmax, err),
                    err) ||
        hslab_blocks_create(c->pool, &ranks, gang, 1, err))
        return HSLAB_FAILED;
    for (size_t k = 0; k < r->sets * r->components; k++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        struct hslab_set *set = &c->sets[c->gang.sets.begin + k / r->components];
        struct hslab_messages out = {0}, in;
        struct hslab_complex *rows = NULL;
        if (hslab_agree(gang,
                        HSLAB_BULK(c->pool, rows, c->layout.count, err) ||
                            cut_component(&local, c, &alm, &out, err),
                        err) ||
            hslab_exchange(&local, &ranks, out, &in, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < in.count; i++) {
            const struct hslab_complex *value = in.items[i].array.data;
            const size_t m = in.items[i].source;
            for (size_t l = first_l(m, gang->rank, gang->size); l <= r->lmax; l += gang->size)
                rows[c->layout.rows[l] + m] = *value++;
        }
        set->alm.components[k % r->components] = rows;
        set->alm.rows = c->layout.rows;
    }
    return HSLAB_OK;
}

/* The arrays are the caller's, so they come from malloc() and not from a pool. */
static enum hslab_status allocate_result(const struct call *c, struct hslab_spectrum_list spectra,
                                         struct hslab_error *err)
{
    struct hslab_spectra_result *result = c->result;
    struct hslab_pair *pairs;
    size_t count;
    if (hslab_schedule(c->pool, &pairs, &count, c->first_set, c->gang.count, c->gang.index, err))
        return HSLAB_FAILED;
    count = hslab_ceil_div(count, c->gang.world.size) + 1;
    result->first = calloc(count, sizeof *result->first);
    result->second = calloc(count, sizeof *result->second);
    result->cl =
        calloc(count, hslab_max(spectra.count, 1) * (c->request->lmax + 1) * sizeof *result->cl);
    for (; result->spectra < spectra.count; result->spectra++)
        result->names[result->spectra] = hslab_spectrum_names[spectra.items[result->spectra]];
    return result->first && result->second && result->cl
               ? HSLAB_OK
               : hslab_fail(err, "out of memory for the spectra");
}

static enum hslab_status keep(void *context, const struct hslab_spectra_batch *batch,
                              struct hslab_error *err)
{
    (void)err;
    const struct call *c = context;
    struct hslab_spectra_result *result = c->result;
    const size_t length = c->request->lmax + 1;
    for (size_t p = 0; p < batch->count; p++, result->pairs++) {
        result->first[result->pairs] = batch->pairs[p].first;
        result->second[result->pairs] = batch->pairs[p].second;
        for (size_t s = 0; s < result->spectra; s++)
            memcpy(result->cl + (result->pairs * result->spectra + s) * length,
                   batch->values + (s * batch->count + p) * length, length * sizeof *result->cl);
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status compute(struct call *c, MPI_Comm comm, struct hslab_error *err)
{
    const struct hslab_spectra_request *r = c->request;
    c->gang = (struct hslab_gang){.all = &c->world, .count = r->gangs};
    if (hslab_world_adopt(c->pool, &c->world, comm, err) || check_shared(c, err) ||
        hslab_world_split(c->pool, &c->world, r->gangs, &c->gang.world, &c->gang.index, err) ||
        hslab_agree(&c->world, check_gang(c, err), err) || number_sets(c, err) ||
        hslab_agree(&c->world, redistribute(c, err), err))
        return HSLAB_FAILED;
    const struct hslab_pair_job job = {
        &c->gang,
        c->first_set,
        c->sets,
        r->lmax,
        r->mmax,
        hslab_choose_spectra(r->spectra, c->sets, c->first_set[r->gangs]),
        r->memory ? r->memory : SIZE_MAX,
        keep,
        c};
    return hslab_agree(&c->world, allocate_result(c, job.spectra, err), err) ||
           hslab_all_pairs(&job, err);
}

enum hslab_status hslab_all_spectra(MPI_Comm comm, const struct hslab_spectra_request *request,
                                    struct hslab_spectra_result *result, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    *result = (struct hslab_spectra_result){0};
    const enum hslab_status status =
        compute(&(struct call){.pool = &local, .request = request, .result = result}, comm, err);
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
