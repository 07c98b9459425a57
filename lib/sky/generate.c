#include "sky/generate.h"

#include <math.h>

#include "base/random.h"
#include "par/threads.h"

/* TE^2 may pass TT EE by this factor: a full correlation does, when printed with few digits. */
#define CORRELATION_SLACK 1.001

enum { TT = HSLAB_THEORY_TT, EE, BB, TE, SPECTRA };
enum { T, E, B }; /* the components */

struct generator {
    struct hslab_synthesis synthesis;
    const struct hslab_world *world;
    struct hslab_sky_recipe recipe;
    size_t lmax;
    struct hslab_theory theory;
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

/* Draw every component's coefficient for one l and m, and store it at index place. */
static void draw_coefficients(const struct generator *generator, size_t place, size_t l, size_t m)
{
    double *const *cl = generator->theory.spectra;
    struct hslab_complex *const *alm = generator->synthesis.batch.alm;
    const double t_deviation = sqrt(cl[TT][l]);
    const struct hslab_complex t = draw_unit(generator->recipe.seed, T, l, m);
    alm[T][place] = hslab_complex_scaled(t_deviation, t);
    if (generator->synthesis.batch.count == 1)
        return;

    /* E is a multiple of T's draw, which gives TE, plus a draw of its own for the rest of EE. */
    const double shared = t_deviation > 0 ? cl[TE][l] / t_deviation : 0;
    const double own = sqrt(fmax(cl[EE][l] - shared * shared, 0));
    const struct hslab_complex e = draw_unit(generator->recipe.seed, E, l, m);
    alm[E][place] = (struct hslab_complex){
        .re = shared * t.re + own * e.re,
        .im = shared * t.im + own * e.im,
    };
    alm[B][place] =
        hslab_complex_scaled(sqrt(cl[BB][l]), draw_unit(generator->recipe.seed, B, l, m));
}

/* Draw this rank's coefficients of one l. */
static enum hslab_status draw_row(void *context, size_t l, size_t thread, struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct generator *generator = context;
    const struct hslab_world *world = generator->world;
    const struct hslab_alm_layout *by_m = hslab_transform_layout(generator->synthesis.transform);
    for (size_t m = world->rank; m <= l; m += world->size)
        draw_coefficients(generator, by_m->rows[l] + m / world->size, l, m);
    return HSLAB_OK;
}

/* The streams of noise follow those of the coefficients, so one seed can serve for both. */
static void add_noise(void *context, const struct hslab_sky_ring *ring, size_t component,
                      size_t thread, double *values)
{
    (void)thread;
    const struct generator *generator = context;
    const struct hslab_sky_recipe *recipe = &generator->recipe;
    const double deviation = recipe->noise[component == T ? HSLAB_T : HSLAB_P];
    if (deviation == 0)
        return;
    const uint64_t stream = hslab_random(recipe->noise_seed, HSLAB_SKY_COMPONENTS + component);
    for (size_t j = 0; j < ring->pixels; j++)
        values[j] += deviation * hslab_random_normal(stream, ring->first + j);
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
    generator->recipe = *recipe;
    generator->synthesis = (struct hslab_synthesis){
        .map.name = "the random sky",
        .map.nside = recipe->nside,
        .map.components = generator->theory.polarised ? HSLAB_SKY_COMPONENTS : 1,
        .lmax = generator->lmax,
        .mmax = generator->lmax,
        .smoothing = recipe->smoothing,
        .finish_ring = add_noise,
        .context = generator,
    };
    if (hslab_synthesis_start(pool, &generator->synthesis, world, err))
        return HSLAB_FAILED;
    *map = &generator->synthesis.map;

    const size_t threads = hslab_thread_count(world);
    status = hslab_parallel_for(threads, generator->lmax + 1, draw_row, generator, err);
    return hslab_agree(world, status, err);
}
