/* The three formats of FITS files: sky data, a map that is read as rows, and every other table. */
#include "format/fits/table.h"
#include "format/format.h"
#include "format/healpix/alm.h"
#include "format/healpix/map.h"
#include "format/maps/rows.h"
#include "table/points/roles.h"

enum reading { AS_SKY, AS_PIXELS, AS_TABLE };

static bool has_positions(struct hslab_fits *fits, const struct hslab_view *view)
{
    struct hslab_table table = {.pool = fits->pool, .name = fits->name};
    struct hslab_error ignored;
    if (view->position)
        return true;
    if (hslab_fits_as_table(&table, fits, &ignored))
        return false;
    return hslab_role_names(&table, HSLAB_POSITION).count > 0;
}

/* Maps and coefficients are both sky data and tables, so the tool decides. */
static enum reading reading_of(const struct hslab_evidence *evidence)
{
    const bool reads_sky = evidence->kinds & HSLAB_READS(HSLAB_SKY);
    const bool reads_tables = evidence->kinds & HSLAB_READS(HSLAB_TABLE);
    const bool is_for_sky = reads_sky && evidence->kinds != HSLAB_READS_ANY;
    if (reads_sky && !reads_tables)
        return AS_SKY; /* a map need not say that it is one */

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_error ignored;
    struct hslab_fits *fits;
    if (hslab_fits_open(&local, &fits, evidence->file, evidence->path, &ignored))
        return is_for_sky ? AS_SKY : AS_TABLE; /* whose reader reports the failure */

    const bool is_map = hslab_says_it_is_map(fits);
    if (is_for_sky)
        return is_map || !has_positions(fits, evidence->view) ? AS_SKY : AS_TABLE;
    const bool shows_sets = reads_sky && evidence->view->step_count == 0;
    if (is_map)
        return shows_sets ? AS_SKY : AS_PIXELS;
    return shows_sets && hslab_is_alm_table(fits) ? AS_SKY : AS_TABLE;
}

static enum hslab_match recognise_as(const struct hslab_evidence *evidence, enum reading reading)
{
    if (!hslab_file_is_fits(evidence->file) || reading_of(evidence) != reading)
        return HSLAB_NO_MATCH;
    return HSLAB_MATCH_SIGNATURE;
}

static enum hslab_match recognise_sky(const struct hslab_evidence *evidence)
{
    return recognise_as(evidence, AS_SKY);
}

/* format/sky/open.c opens these files. */
const struct hslab_format hslab_fits_format = {
    .name = "fits",
    .kind = HSLAB_SKY,
    .recognise = recognise_sky,
};

static enum hslab_match recognise_pixels(const struct hslab_evidence *evidence)
{
    return recognise_as(evidence, AS_PIXELS);
}

const struct hslab_format hslab_map_rows_format = {
    .name = "healpix",
    .kind = HSLAB_TABLE,
    .recognise = recognise_pixels,
    .open_table = hslab_open_map_rows,
};

static enum hslab_match recognise_table(const struct hslab_evidence *evidence)
{
    return recognise_as(evidence, AS_TABLE);
}

static enum hslab_status open_table(struct hslab_table *table,
                                    const struct hslab_part_request *request,
                                    struct hslab_error *err)
{
    const struct hslab_source *source = request->source;
    struct hslab_fits *fits;
    return hslab_fits_open(table->pool, &fits, source->file, source->path, err) ||
           hslab_fits_as_table(table, fits, err);
}

const struct hslab_format hslab_fits_table_format = {
    .name = "fits",
    .kind = HSLAB_TABLE,
    .recognise = recognise_table,
    .open_part = open_table,
};
