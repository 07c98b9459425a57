#include "format/healpix/alm_write.h"

#include "format/fits/write.h"
#include "format/healpix/alm.h"
#include "par/stripes.h"

struct table_row {
    size_t index;
    struct hslab_complex value;
};

static bool has_beam(const struct hslab_set *set, size_t lmax)
{
    for (size_t part = 0; part < HSLAB_PARTS; part++) {
        for (size_t l = 0; set->beams[part] && l <= lmax; l++) {
            if (set->beams[part][l] != 1)
                return true;
        }
    }
    return false;
}

/* Record whether the set has a mask or a beam, so that it is not later taken to have none. */
static enum hslab_status declare_losses(struct hslab_fits_writer *writer,
                                        const struct hslab_sky *sky, struct hslab_error *err)
{
    const struct hslab_set *set = &sky->sets[0];
    const bool masked =
        set->masks[HSLAB_T] != HSLAB_FULL_SKY || set->masks[HSLAB_P] != HSLAB_FULL_SKY;
    return hslab_fits_logical(writer, HSLAB_MASK_KEY, masked, err) ||
           hslab_fits_logical(writer, HSLAB_BEAM_KEY, has_beam(set, sky->lmax), err);
}

/* Declare the table of one component. */
static enum hslab_status declare_table(struct hslab_fits_writer *writer,
                                       const struct hslab_sky *sky, size_t component,
                                       struct hslab_error *err)
{
    static const char *const names[] = {"INDEX", "REAL", "IMAG"};
    const struct hslab_fits_table table = {
        .names = names,
        .columns = HSLAB_LENGTH(names),
        .rows = hslab_alm_count(sky->lmax, sky->mmax),
        .indexed = true,
    };
    const struct hslab_set *set = &sky->sets[0];
    const char *fields = hslab_has_part(set->components, HSLAB_T) ? "TEB" : "EB";
    const char field[] = {fields[component], '\0'};
    if (hslab_fits_add_table(writer, &table, err) || hslab_fits_text(writer, "EXTNAME", field, err))
        return HSLAB_FAILED;
    if (hslab_fits_unit(writer, 1, set->unit, err) || hslab_fits_unit(writer, 2, set->unit, err) ||
        declare_losses(writer, sky, err))
        return HSLAB_FAILED;

    if (hslab_fits_count(writer, "NCOMP", set->components, err) ||
        hslab_fits_count(writer, "MAX-LPOL", sky->lmax, err) ||
        hslab_fits_count(writer, "MAX-MPOL", sky->mmax, err))
        return HSLAB_FAILED;
    if (set->nside > 0 && hslab_fits_count(writer, "NSIDE", set->nside, err))
        return HSLAB_FAILED;

    if (!set->coordinates)
        return HSLAB_OK;
    const char coordinates[] = {set->coordinates, '\0'};
    return hslab_fits_text(writer, "COORDSYS", coordinates, err);
}

static enum hslab_status declare(struct hslab_fits_writer *writer, struct hslab_output *out,
                                 const struct hslab_sky *sky, struct hslab_error *err)
{
    if (hslab_fits_begin(writer, out, HSLAB_SKY, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < sky->sets[0].components; c++) {
        if (declare_table(writer, sky, c, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The table of one component. */
struct target {
    struct hslab_fits_writer *writer;
    size_t table;
};

static enum hslab_status write_rows(void *context, size_t first, size_t n, const void *rows,
                                    struct hslab_error *err)
{
    const struct target *target = context;
    return hslab_fits_put(target->writer, target->table, first, n, rows, err);
}

/* Add the coefficients of one l. rows is room for them. */
static enum hslab_status add_degree(struct hslab_stripes *stripes, struct table_row *rows,
                                    const struct hslab_sky *sky, size_t component, size_t l,
                                    struct hslab_error *err)
{
    const struct hslab_coefficients *alm = &sky->sets[0].alm;
    const struct hslab_complex *values = alm->components[component] + alm->rows[l];
    const size_t n = hslab_min(l, sky->mmax) + 1;
    for (size_t m = 0; m < n; m++)
        rows[m] = (struct table_row){.index = l * l + l + m + 1, .value = values[m]};
    hslab_fits_swap(rows, n * sizeof *rows);
    return hslab_stripes_add(stripes, hslab_alm_row_start(l, sky->mmax), n, rows, err);
}

/* Collective over the gang that holds the set. */
static enum hslab_status write_component(struct hslab_fits_writer *writer,
                                         const struct hslab_sky *sky, size_t component,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *gang = &sky->gang.world;
    struct target target = {.writer = writer, .table = component};
    struct hslab_stripes stripes = {
        .pool = &local,
        .world = gang,
        .item_bytes = sizeof(struct table_row),
        .write = write_rows,
        .context = &target,
    };
    struct table_row *rows;
    enum hslab_status status = HSLAB_BULK(&local, rows, sky->mmax + 1, err);

    const size_t step = hslab_ceil_div(hslab_stripes_round(&stripes), sky->mmax + 1);
    for (size_t first = 0; first <= sky->lmax; first += step) {
        const size_t end = hslab_min(first + step, sky->lmax + 1);
        for (size_t l = hslab_first_own_l(gang, first); l < end && !status; l += gang->size)
            status = add_degree(&stripes, rows, sky, component, l, err);
        if (hslab_stripes_flush(&stripes, status, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_alm_fits_write(struct hslab_output *out, const struct hslab_sky *sky,
                                       struct hslab_error *err)
{
    struct hslab_fits_writer writer;
    enum hslab_status status = declare(&writer, out, sky, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    if (hslab_fits_fill(&writer, err))
        return HSLAB_FAILED;

    const size_t components = hslab_gang_holds(&sky->gang, 0) ? sky->sets[0].components : 0;
    for (size_t c = 0; c < components && status == HSLAB_OK; c++)
        status = write_component(&writer, sky, c, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    return hslab_fits_close(&writer, err);
}
