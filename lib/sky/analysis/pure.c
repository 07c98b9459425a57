#include "sky/analysis/pure.h"

#include "sky/transform/spin.h"

/* The components of a mask's derivatives, and those that are analysed for each map. */
enum { W1_THETA, W1_PHI, W2_Q, W2_U, DERIVATIVES };
enum { VECTOR_THETA, VECTOR_PHI, SCALAR, TERMS };

#define MOST_MAPS (HSLAB_MOST_COMPONENTS / TERMS) /* in a batch */

/* The derivatives of one mask, on this rank's rings. */
struct derivatives {
    size_t *starts; /* by pair of rings: where it is in the room */
    struct hslab_paged
        room; /* by pair, then component, then pixel, as a struct hslab_ring has it */
};

/* Maps that share a mask, and are transformed together. */
struct batch {
    const struct derivatives *derivatives;
    struct hslab_set *sets[MOST_MAPS];
    struct hslab_prepared prepared[MOST_MAPS];
    size_t count;
};

/* What the batches of one mask share. */
struct workspace {
    const struct hslab_analysis *analysis;
    struct hslab_transform *transform;
    struct hslab_alm_layout by_l;
    struct hslab_complex *by_m;       /* for each component of a batch */
    struct hslab_complex *correction; /* of one map, by l */
};

static struct hslab_complex *derivatives_on(const struct derivatives *derivatives,
                                            const struct hslab_ring *ring, size_t component)
{
    struct hslab_complex *all = derivatives->room.data;
    return all + derivatives->starts[ring->pair] + component * ring->geometry.pixels;
}

/* The transform calls this on any thread. */
static void keep_derivatives(void *derivatives, struct hslab_ring *ring)
{
    for (size_t c = 0; c < DERIVATIVES; c++)
        memcpy(derivatives_on(derivatives, ring, c), ring->pixels[c],
               ring->geometry.pixels * sizeof(struct hslab_complex));
}

/* Put one side of conj(w1) p and Im(conj(w2) p) in the components of map i of a batch. */
static void multiply_side(const struct batch *batch, size_t i, struct hslab_ring *ring, size_t side)
{
    const struct hslab_ring_values read =
        hslab_prepared_read(&batch->prepared[i], ring, HSLAB_P, side);
    const double *w[DERIVATIVES];
    double *out[TERMS];
    for (size_t c = 0; c < DERIVATIVES; c++)
        w[c] = (const double *)derivatives_on(batch->derivatives, ring, c) + side;
    for (size_t c = 0; c < TERMS; c++)
        out[c] = (double *)ring->pixels[TERMS * i + c] + side;

    for (size_t j = 0; j < ring->geometry.pixels; j++) {
        const double q = read.values[0][j];
        const double u = read.values[1][j];
        out[VECTOR_THETA][2 * j] = w[W1_THETA][2 * j] * q + w[W1_PHI][2 * j] * u;
        out[VECTOR_PHI][2 * j] = w[W1_THETA][2 * j] * u - w[W1_PHI][2 * j] * q;
        out[SCALAR][2 * j] = w[W2_Q][2 * j] * u - w[W2_U][2 * j] * q;
    }
}

/* The transform calls this on any thread. */
static void fill_terms(void *context, struct hslab_ring *ring)
{
    const struct batch *batch = context;
    const bool is_equator = ring->geometry.rings == 1; /* which has no southern ring */
    for (size_t c = 0; is_equator && c < TERMS * batch->count; c++)
        memset(ring->pixels[c], 0, ring->geometry.pixels * sizeof(struct hslab_complex));
    for (size_t i = 0; i < batch->count; i++) {
        for (size_t side = 0; side < ring->geometry.rings; side++)
            multiply_side(batch, i, ring, side);
    }
}

/* The places of this rank's coefficients with one l, in a layout by m. */
static struct hslab_range row_by_m(const struct hslab_alm_layout *layout,
                                   const struct hslab_world *gang, size_t l)
{
    const size_t count = hslab_round_robin_count(hslab_alm_row(layout, l), gang->rank, gang->size);
    return (struct hslab_range){.begin = layout->rows[l], .end = layout->rows[l] + count};
}

static double gradient_factor(size_t l)
{
    return sqrt((double)(l * (l + 1)));
}

/* Turn a mask's coefficients, in the place of W1_THETA, into the E of both its derivatives. */
static void differentiate(const struct hslab_batch *batch, const struct hslab_alm_layout *layout,
                          const struct hslab_world *gang)
{
    for (size_t l = 0; l <= layout->lmax; l++) {
        const struct hslab_range row = row_by_m(layout, gang, l);
        const double once = -gradient_factor(l);
        const double twice = hslab_spin_two_factor(l);
        for (size_t i = row.begin; i < row.end; i++) {
            const struct hslab_complex w = batch->alm[W1_THETA][i];
            batch->alm[W1_THETA][i] = hslab_complex_scaled(once, w);
            batch->alm[W2_Q][i] = hslab_complex_scaled(twice, w);
        }
    }
}

static enum hslab_status allocate_derivatives(struct hslab_pool *pool,
                                              struct derivatives *derivatives,
                                              const struct hslab_analysis *analysis,
                                              const struct hslab_transform *transform,
                                              struct hslab_error *err)
{
    const size_t nside = analysis->transform.nside;
    if (HSLAB_NEW(pool, derivatives->starts, 2 * nside, err))
        return HSLAB_FAILED;
    size_t count = 0;
    for (size_t pair = 0; pair < 2 * nside; pair++) {
        derivatives->starts[pair] = count;
        if (hslab_transform_visits(transform, pair))
            count += DERIVATIVES * hslab_ring_pair(nside, pair).pixels;
    }
    return hslab_paged_create(pool, &derivatives->room, count * sizeof(struct hslab_complex),
                              analysis->sky->spare_memory, err);
}

/* Find the derivatives, in pool, of a mask. Collective over the gang. */
static enum hslab_status find_derivatives(struct hslab_pool *pool, struct derivatives *derivatives,
                                          const struct hslab_analysis *analysis,
                                          const struct hslab_mask *mask, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *gang = &analysis->sky->gang.world;
    struct hslab_transform *transform;
    if (hslab_transform_create(&local, &transform, gang, &analysis->transform, err))
        return HSLAB_FAILED;

    const struct hslab_alm_layout *layout = hslab_transform_layout(transform);
    struct hslab_complex *alm = NULL;
    const enum hslab_status status =
        HSLAB_NEW(&local, alm, DERIVATIVES * layout->count, err) ||
        allocate_derivatives(pool, derivatives, analysis, transform, err);
    if (hslab_agree(gang, status, err))
        return HSLAB_FAILED;
    if (hslab_alm_transpose_back(gang, 1, layout, &alm, mask->alm.rows, mask->alm.components, err))
        return HSLAB_FAILED;

    struct hslab_batch batch = {
        .count = DERIVATIVES,
        .roles = {HSLAB_THETA, HSLAB_PHI, HSLAB_Q, HSLAB_U},
        .visit = keep_derivatives,
        .context = derivatives,
    };
    for (size_t c = 0; c < DERIVATIVES; c++)
        batch.alm[c] = alm + c * layout->count;
    differentiate(&batch, layout, gang);
    return hslab_synthesise(transform, &batch, err);
}

/* Add the terms of one map, which have been analysed, to its B. Collective over the gang. */
static enum hslab_status correct_map(const struct workspace *work, const struct hslab_set *set,
                                     struct hslab_complex *const *terms, struct hslab_error *err)
{
    const struct hslab_world *gang = &work->analysis->sky->gang.world;
    const struct hslab_alm_layout *by_m = hslab_transform_layout(work->transform);
    for (size_t l = 0; l <= by_m->lmax; l++) {
        const struct hslab_range row = row_by_m(by_m, gang, l);
        const double norm = l < 2 ? 0 : 1 / hslab_spin_two_factor(l);
        const double vector_norm = 2 * norm * gradient_factor(l);
        for (size_t i = row.begin; i < row.end; i++) {
            terms[SCALAR][i].re =
                vector_norm * terms[VECTOR_PHI][i].re + norm * terms[SCALAR][i].re;
            terms[SCALAR][i].im =
                vector_norm * terms[VECTOR_PHI][i].im + norm * terms[SCALAR][i].im;
        }
    }
    if (hslab_alm_transpose(gang, 1, &work->by_l, &work->correction, by_m, &terms[SCALAR], err))
        return HSLAB_FAILED;

    /* B is the last component in the set's room. */
    struct hslab_complex *b = set->alm.room.data;
    b += (set->components - 1) * work->by_l.count;
    for (size_t i = 0; i < work->by_l.count; i++) {
        b[i].re += work->correction[i].re;
        b[i].im += work->correction[i].im;
    }
    hslab_paged_drop(&set->alm.room);
    return HSLAB_OK;
}

/* Collective over the gang. */
static enum hslab_status purify_batch(const struct workspace *work, struct batch *batch,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool files = {0};
    const struct hslab_analysis *analysis = work->analysis;
    struct hslab_open_masks open = {.pool = &files, .memory = hslab_memory_per_file(analysis)};
    enum hslab_status status = HSLAB_OK;
    for (size_t i = 0; i < batch->count && status == HSLAB_OK; i++)
        status = hslab_prepare(&open, &batch->prepared[i], analysis->sky, batch->sets[i], err);
    if (hslab_agree(&analysis->sky->gang.world, status, err))
        return HSLAB_FAILED;

    static const enum hslab_component_role roles[TERMS] = {HSLAB_THETA, HSLAB_PHI, HSLAB_SCALAR};
    struct hslab_batch terms = {
        .count = TERMS * batch->count, .visit = fill_terms, .context = batch};
    for (size_t c = 0; c < terms.count; c++) {
        terms.roles[c] = roles[c % TERMS];
        terms.alm[c] = work->by_m + c * hslab_transform_layout(work->transform)->count;
    }
    if (hslab_analyse(work->transform, &terms, analysis->params->iterations, err))
        return HSLAB_FAILED;
    hslab_paged_drop(&batch->derivatives->room);

    for (size_t i = 0; i < batch->count; i++) {
        if (correct_map(work, batch->sets[i], terms.alm + TERMS * i, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Prepare to transform up to most_maps at once, with their own limits. Collective over the gang. */
static enum hslab_status create_workspace(struct hslab_pool *pool, struct workspace *work,
                                          size_t most_maps, struct hslab_error *err)
{
    const struct hslab_sky *sky = work->analysis->sky;
    const struct hslab_world *gang = &sky->gang.world;
    if (hslab_transform_create(pool, &work->transform, gang, &work->analysis->transform, err))
        return HSLAB_FAILED;
    const size_t length = hslab_transform_layout(work->transform)->count;
    const enum hslab_status status =
        hslab_layout_by_l(pool, &work->by_l, gang, sky->lmax, sky->mmax, err) ||
        HSLAB_BULK(pool, work->by_m, most_maps * TERMS * length, err) ||
        HSLAB_BULK(pool, work->correction, work->by_l.count, err);
    return hslab_agree(gang, status, err);
}

/* The first map of this gang, from set s on, whose polarisation has a mask; or the gang's end. */
static size_t next_map(const struct hslab_sky *sky, size_t mask, size_t s)
{
    for (; s < sky->gang.sets.end; s++) {
        if (sky->sets[s].form == HSLAB_MAP && sky->sets[s].masks[HSLAB_P] == mask)
            break;
    }
    return s;
}

/* Purify this gang's maps that have one mask. Collective over the gang. */
static enum hslab_status purify_mask(const struct hslab_analysis *of_masks, size_t mask,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_sky *sky = of_masks->sky;
    const size_t end = sky->gang.sets.end;
    size_t s = next_map(sky, mask, sky->gang.sets.begin);
    if (s == end)
        return HSLAB_OK;
    struct derivatives derivatives = {0};
    if (find_derivatives(&local, &derivatives, of_masks, &sky->masks[mask], err))
        return HSLAB_FAILED;

    struct hslab_analysis of_maps = *of_masks;
    of_maps.transform.lmax = sky->lmax;
    of_maps.transform.mmax = sky->mmax;
    const size_t most_maps = hslab_max(hslab_components_that_fit(&of_maps) / TERMS, 1);
    struct workspace work = {.analysis = &of_maps};
    if (create_workspace(&local, &work, most_maps, err))
        return HSLAB_FAILED;

    while (s < end) {
        hslab_report_progress(&sky->gang.world, "purifying", s - sky->gang.sets.begin,
                              end - sky->gang.sets.begin);
        struct batch batch = {.derivatives = &derivatives};
        for (; s < end && batch.count < most_maps; s = next_map(sky, mask, s + 1))
            batch.sets[batch.count++] = &sky->sets[s];
        if (purify_batch(&work, &batch, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_purify(const struct hslab_analysis *analysis, struct hslab_error *err)
{
    for (size_t mask = 0; mask < analysis->sky->mask_count; mask++) {
        if (purify_mask(analysis, mask, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
