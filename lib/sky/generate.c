#include "sky/generate.h"

#include <math.h>

#include "base/random.h"
#include "sky/transform/transform.h"

/* TE^2 may pass TT EE by this factor: a full correlation does, when printed with few digits. */
#define CORRELATION_SLACK 1.001

enum { TT = HSLAB_THEORY_TT, EE, BB, TE, SPECTRA };
enum { T, E, B }; /* the components */

struct generator {
    struct hslab_map map;
    const struct hslab_world *world;
    uint64_t seed;
    size_t lmax;
    struct hslab_theory theory;
    struct hslab_transform *transform;
    struct hslab_batch batch; /* has the coefficients, by m */

    /* While the map is streamed: where its rings go, and the first failure to take one. */
    struct hslab_map_sink sink;
    enum hslab_status sink_status;
    struct hslab_error *sink_error;
};

static enum hslab_status make_power_laws(struct hslab_pool *pool, struct hslab_theory *theory,
                                         size_t lmax, struct hslab_error *err)
{
    static const double amplitudes[SPECTRA] = {[TT] = 1, [EE] = 0.1, [BB] = 0.01, [TE] = 0.2};
    *theory = (struct hslab_theory){.length = lmax + 1, .polarised = true};
    for (size_t c = 0; c < SPECTRA; c++) {
        if (HSLAB_NEW(pool, theory->spectra[c], lmax + 1, err))
            return HSLAB_FAILED;
        for (size_t l = 2; l <= lmax; l++)
            theory->spectra[c][l] = amplitudes[c] / (double)(l * (l + 1));
    }
    return HSLAB_OK;
}

/* Whether the spectra at l are not a covariance, so that no sky has them. */
static bool is_impossible(const struct hslab_theory *theory, size_t l)
{
    double *const *cl = theory->spectra;
    if (cl[TT][l] < 0 || cl[EE][l] < 0 || cl[BB][l] < 0)
        return true;
    return cl[TE][l] * cl[TE][l] > CORRELATION_SLACK * cl[TT][l] * cl[EE][l];
}

static enum hslab_status check_spectra(const struct hslab_theory *theory, size_t lmax,
                                       struct hslab_error *err)
{
    for (size_t l = 0; l <= lmax; l++) {
        if (is_impossible(theory, l))
            return hslab_fail(
                err,
                "%s: no sky has its spectra at l = %zu; columns without names are TT, EE, BB, TE",
                theory->name, l);
    }
    return HSLAB_OK;
}

/* Set the generator's lmax and theory. given may be NULL. */
static enum hslab_status choose_spectra(struct hslab_pool *pool, struct generator *generator,
                                        const struct hslab_theory *given,
                                        const struct hslab_sky_recipe *recipe,
                                        struct hslab_error *err)
{
    const bool lmax_given = recipe->lmax != SIZE_MAX;
    generator->lmax = lmax_given ? recipe->lmax : 2 * recipe->nside;
    if (recipe->nside > HSLAB_MAX_NSIDE || generator->lmax > HSLAB_MAX_L)
        return hslab_misuse(err, "--nside can be at most %zu, and --lmax %zu", HSLAB_MAX_NSIDE,
                            HSLAB_MAX_L);
    if (!given)
        return make_power_laws(pool, &generator->theory, generator->lmax, err);

    const size_t last_l = given->length - 1;
    if (lmax_given && generator->lmax > last_l)
        return hslab_fail(err, "%s: ends at l = %zu, but --lmax is %zu", given->name, last_l,
                          generator->lmax);
    generator->lmax = hslab_min(generator->lmax, last_l);
    generator->theory = *given;
    return check_spectra(&generator->theory, generator->lmax, err);
}

/* A Gaussian coefficient of unit variance. Those with m = 0 are real. */
static struct hslab_complex draw_unit(uint64_t seed, size_t component, size_t l, size_t m)
{
    const uint64_t stream = hslab_random(seed, component);
    const size_t counter = 2 * (l * l + m);
    if (m == 0)
        return (struct hslab_complex){.re = hslab_random_normal(stream, counter)};
    return (struct hslab_complex){
        .re = hslab_random_normal(stream, counter) * M_SQRT1_2,
        .im = hslab_random_normal(stream, counter + 1) * M_SQRT1_2,
    };
}

static struct hslab_complex scaled(double factor, struct hslab_complex value)
{
    return (struct hslab_complex){.re = factor * value.re, .im = factor * value.im};
}

/* Draw every component's coefficient for one l and m, and store it at index place. */
static void draw_coefficients(struct generator *generator, size_t place, size_t l, size_t m)
{
    double *const *cl = generator->theory.spectra;
    struct hslab_complex *const *alm = generator->batch.alm;
    const double t_deviation = sqrt(cl[TT][l]);
    const struct hslab_complex t = draw_unit(generator->seed, T, l, m);
    alm[T][place] = scaled(t_deviation, t);
    if (generator->batch.count == 1)
        return;

    /* E is a multiple of T's draw, which gives TE, plus a draw of its own for the rest of EE. */
    const double shared = t_deviation > 0 ? cl[TE][l] / t_deviation : 0;
    const double own = sqrt(fmax(cl[EE][l] - shared * shared, 0));
    const struct hslab_complex e = draw_unit(generator->seed, E, l, m);
    alm[E][place] = (struct hslab_complex){
        .re = shared * t.re + own * e.re,
        .im = shared * t.im + own * e.im,
    };
    alm[B][place] = scaled(sqrt(cl[BB][l]), draw_unit(generator->seed, B, l, m));
}

/* Pass a synthesised pair of rings to the sink. The transform calls this on any thread. */
static void put_rings(void *context, struct hslab_ring *ring)
{
    struct generator *generator = context;
    const size_t n = ring->geometry.pixels;
    const size_t components = generator->batch.count;
    for (size_t side = 0; side < ring->geometry.rings; side++) {
        for (size_t j = 0; j < n; j++) {
            for (size_t c = 0; c < components; c++) {
                const struct hslab_complex *both = &ring->pixels[c][j];
                ring->scratch[j * components + c] = side == 0 ? both->re : both->im;
            }
        }
#pragma omp critical
        if (generator->sink_status == HSLAB_OK)
            generator->sink_status =
                generator->sink.put(generator->sink.context, ring->geometry.first[side], n,
                                    ring->scratch, generator->sink_error);
    }
}

/* Collective. */
static void flush_rings(void *context)
{
    struct generator *generator = context;
    generator->sink_status = generator->sink.flush(generator->sink.context, generator->sink_status,
                                                   generator->sink_error);
}

/* Collective. */
static enum hslab_status stream_map(struct hslab_map *map, struct hslab_map_sink sink,
                                    struct hslab_error *err)
{
    struct generator *generator = map->state;
    const struct hslab_world *world = generator->world;
    const struct hslab_alm_layout *by_m = hslab_transform_layout(generator->transform);
    for (size_t l = 0; l <= generator->lmax; l++) {
        for (size_t m = world->rank; m <= l; m += world->size)
            draw_coefficients(generator, by_m->rows[l] + m / world->size, l, m);
    }

    generator->sink = sink;
    generator->sink_error = err;
    if (hslab_synthesise(generator->transform, &generator->batch, err))
        return HSLAB_FAILED;
    return hslab_agree(world, generator->sink_status, err);
}

static enum hslab_status allocate_batch(struct hslab_pool *pool, struct generator *generator,
                                        struct hslab_error *err)
{
    generator->batch = (struct hslab_batch){
        .count = generator->theory.polarised ? HSLAB_SKY_COMPONENTS : 1,
        .roles = {HSLAB_SCALAR, HSLAB_Q, HSLAB_U},
        .visit = put_rings,
        .end_band = flush_rings,
        .context = generator,
    };
    const size_t coefficients = hslab_transform_layout(generator->transform)->count;
    for (size_t c = 0; c < generator->batch.count; c++) {
        if (HSLAB_BULK(pool, generator->batch.alm[c], coefficients, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_random_sky(struct hslab_pool *pool, struct hslab_map **map,
                                   const struct hslab_world *world,
                                   const struct hslab_theory *theory,
                                   const struct hslab_sky_recipe *recipe, struct hslab_error *err)
{
    struct generator *generator;
    enum hslab_status status =
        HSLAB_NEW(pool, generator, 1, err) || choose_spectra(pool, generator, theory, recipe, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    generator->world = world;
    generator->seed = recipe->seed;

    const struct hslab_transform_params params = {
        .nside = recipe->nside,
        .lmax = generator->lmax,
        .mmax = generator->lmax,
    };
    if (hslab_transform_create(pool, &generator->transform, world, &params, err))
        return HSLAB_FAILED;
    status = allocate_batch(pool, generator, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    generator->map = (struct hslab_map){
        .name = "the random sky",
        .nside = recipe->nside,
        .components = generator->batch.count,
        .stream = stream_map,
        .state = generator,
    };
    *map = &generator->map;
    return HSLAB_OK;
}
