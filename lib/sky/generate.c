#include "sky/generate.h"

#include "base/random.h"
#include "format/fits/write.h"
#include "format/healpix/multipoles.h"
#include "sky/transform/transform.h"

enum { TT, EE, BB, TE };

struct painter {
    struct hslab_fits_writer writer;
    struct hslab_batch batch;
    enum hslab_status status;
    struct hslab_error *err;
};

static enum hslab_status power_law(struct hslab_pool *pool, struct hslab_multipoles *spectra,
                                   size_t lmax, struct hslab_error *err)
{
    static const double amplitudes[] = {[TT] = 1, [EE] = 0.1, [BB] = 0.01, [TE] = 0.2};
    *spectra = (struct hslab_multipoles){.count = HSLAB_LENGTH(amplitudes), .length = lmax + 1};
    for (size_t c = 0; c < spectra->count; c++) {
        if (HSLAB_NEW(pool, spectra->columns[c], lmax + 1, err))
            return HSLAB_FAILED;
        for (size_t l = 2; l <= lmax; l++)
            spectra->columns[c][l] = amplitudes[c] / (double)(l * (l + 1));
    }
    return HSLAB_OK;
}

static enum hslab_status get_spectra(struct hslab_pool *pool, struct hslab_multipoles *spectra,
                                     const struct hslab_sky_recipe *recipe, size_t *lmax,
                                     struct hslab_error *err)
{
    *lmax = recipe->lmax == SIZE_MAX ? 2 * recipe->nside : recipe->lmax;
    if (recipe->nside > HSLAB_MAX_NSIDE || *lmax > HSLAB_MAX_L)
        return hslab_misuse(err, "--nside can be at most %zu, and --lmax %zu", HSLAB_MAX_NSIDE,
                            HSLAB_MAX_L);
    if (!recipe->spectrum)
        return power_law(pool, spectra, *lmax, err);
    if (hslab_multipoles_read(pool, spectra, recipe->spectrum, err))
        return HSLAB_FAILED;
    if (*lmax >= spectra->length && recipe->lmax != SIZE_MAX)
        return hslab_fail(err, "%s: ends at l = %zu, but --lmax is %zu", recipe->spectrum,
                          spectra->length - 1, *lmax);
    *lmax = hslab_min(*lmax, spectra->length - 1);
    for (size_t c = spectra->count; spectra->count > 1 && c <= TE; c++)
        if (HSLAB_NEW(pool, spectra->columns[c], spectra->length, err))
            return HSLAB_FAILED;
    for (size_t l = 0; l <= *lmax; l++) {
        double *const *cl = spectra->columns;
        /* The slack admits a full correlation that was printed with a few digits. */
        if (cl[TT][l] < 0 ||
            (spectra->count > 1 && (cl[EE][l] < 0 || cl[BB][l] < 0 ||
                                    cl[TE][l] * cl[TE][l] > 1.001 * cl[TT][l] * cl[EE][l])))
            return hslab_fail(
                err, "%s: no sky has its spectra at l = %zu; the columns are TT, EE, BB, TE",
                recipe->spectrum, l);
    }
    return HSLAB_OK;
}

/* Draw the coefficients of one l and m, and store them at place. */
static void draw(const struct hslab_batch *batch, size_t place,
                 const struct hslab_multipoles *spectra, uint64_t seed, size_t l, size_t m)
{
    double *const *cl = spectra->columns;
    const double t = sqrt(cl[TT][l]), shared = batch->count > 1 && t > 0 ? cl[TE][l] / t : 0;
    for (size_t imaginary = 0; imaginary < 2; imaginary++) {
        double unit[3] = {0};
        for (size_t c = 0; c < batch->count && (m || !imaginary); c++)
            unit[c] = hslab_random_normal(hslab_random(seed, c), 2 * (l * l + m) + imaginary) *
                      (m ? M_SQRT1_2 : 1);
        ((double *)&batch->alm[0][place])[imaginary] = t * unit[0];
        if (batch->count == 1)
            continue;
        ((double *)&batch->alm[1][place])[imaginary] =
            shared * unit[0] + sqrt(fmax(cl[EE][l] - shared * shared, 0)) * unit[1];
        ((double *)&batch->alm[2][place])[imaginary] = sqrt(cl[BB][l]) * unit[2];
    }
}

static void write_rings(void *context, struct hslab_ring *ring)
{
    struct painter *p = context;
    const size_t n = ring->geometry.pixels, count = p->batch.count;
    for (size_t side = 0; side < ring->geometry.rings; side++) {
        for (size_t j = 0; j < n; j++)
            for (size_t c = 0; c < count; c++)
                ring->scratch[j * count + c] = side ? ring->pixels[c][j].im : ring->pixels[c][j].re;
#pragma omp critical
        p->status = p->status || hslab_fits_write(&p->writer, 0, ring->geometry.first[side], n,
                                                  ring->scratch, p->err);
    }
}

static enum hslab_status declare(struct hslab_pool *pool, struct painter *p,
                                 struct hslab_output *out, size_t nside, size_t coefficients,
                                 struct hslab_error *err)
{
    static const char *const names[] = {"I_STOKES", "Q_STOKES", "U_STOKES"};
    struct hslab_fits_writer *w = &p->writer;
    for (size_t c = 0; c < p->batch.count; c++)
        if (HSLAB_BULK(pool, p->batch.alm[c], coefficients, err))
            return HSLAB_FAILED;
    return hslab_fits_begin(w, out, HSLAB_SKY, err) ||
           hslab_fits_table(w, names, p->batch.count, false, hslab_pixel_count(nside), err) ||
           hslab_fits_text(w, "PIXTYPE", "HEALPIX", err) ||
           hslab_fits_text(w, "ORDERING", "RING", err) ||
           hslab_fits_count(w, "NSIDE", nside, err) ||
           hslab_fits_text(w, "INDXSCHM", "IMPLICIT", err) ||
           hslab_fits_text(w, "OBJECT", "FULLSKY", err) ||
           hslab_fits_text(w, "POLCCONV", "COSMO", err);
}

enum hslab_status hslab_generate_sky(struct hslab_output *out,
                                     const struct hslab_sky_recipe *recipe, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct hslab_multipoles spectra;
    struct hslab_transform *transform;
    size_t lmax = 0;
    if (hslab_ends_with(out->name, ".h5"))
        return hslab_misuse(err, "%s: a map is written as FITS", out->name);
    if (hslab_agree(world,
                    hslab_output_protect_file(out, recipe->spectrum, err) ||
                        get_spectra(&local, &spectra, recipe, &lmax, err),
                    err) ||
        hslab_transform_create(&local, &transform, world,
                               &(struct hslab_transform_params){recipe->nside, lmax, lmax}, err))
        return HSLAB_FAILED;
    const struct hslab_alm_layout *layout = hslab_transform_layout(transform);
    struct painter p = {.batch = {spectra.count > 1 ? 3 : 1,
                                  {HSLAB_SCALAR, HSLAB_Q, HSLAB_U},
                                  .visit = write_rings,
                                  .context = &p},
                        .err = err};
    if (hslab_agree(world, declare(&local, &p, out, recipe->nside, layout->count, err), err) ||
        hslab_fits_fill(&p.writer, err))
        return HSLAB_FAILED;
    for (size_t l = 0; l <= lmax; l++)
        for (size_t m = world->rank; m <= l; m += world->size)
            draw(&p.batch, layout->rows[l] + m / world->size, &spectra, recipe->seed, l, m);
    return hslab_synthesise(transform, &p.batch, err) || hslab_agree(world, p.status, err) ||
           hslab_fits_close(&p.writer, err);
}
