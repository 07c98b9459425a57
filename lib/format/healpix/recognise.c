/* The two formats of FITS files: sky data, and every other table. */
#include "format/fits/table.h"
#include "format/format.h"
#include "format/healpix/alm.h"
#include "format/healpix/map.h"

/* Coefficients are both sky data and a table, so the tool decides. */
static enum hslab_kind kind_of(const struct hslab_evidence *evidence)
{
    const bool reads_sky = evidence->kinds & HSLAB_READS(HSLAB_SKY);
    const bool reads_tables = evidence->kinds & HSLAB_READS(HSLAB_TABLE);
    if (reads_sky && !reads_tables)
        return HSLAB_SKY; /* a map need not say that it is one */

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_error ignored;
    struct hslab_fits *fits;
    if (hslab_fits_open(&local, &fits, evidence->file, evidence->path, &ignored))
        return HSLAB_TABLE; /* whose reader reports the failure */
    if (hslab_says_it_is_map(fits) || (reads_sky && hslab_is_alm_table(fits)))
        return HSLAB_SKY;
    return HSLAB_TABLE;
}

static enum hslab_match recognise_as(const struct hslab_evidence *evidence, enum hslab_kind kind)
{
    if (!hslab_file_is_fits(evidence->file) || kind_of(evidence) != kind)
        return HSLAB_NO_MATCH;
    return HSLAB_MATCH_SIGNATURE;
}

static enum hslab_match recognise_sky(const struct hslab_evidence *evidence)
{
    return recognise_as(evidence, HSLAB_SKY);
}

/* format/sky/open.c opens these files. */
const struct hslab_format hslab_fits_format = {
    .name = "fits",
    .kind = HSLAB_SKY,
    .recognise = recognise_sky,
};

static enum hslab_match recognise_table(const struct hslab_evidence *evidence)
{
    return recognise_as(evidence, HSLAB_TABLE);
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
