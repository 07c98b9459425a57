#include "format/fits/recognise.h"

bool hslab_file_is_fits(const struct hslab_file *file)
{
    if (hslab_file_starts_with(file, HSLAB_GZIP_SIGNATURE))
        return strcasestr(hslab_base_name(file->name), ".fit") != NULL;
    return hslab_file_starts_with(file, HSLAB_FITS_SIGNATURE);
}

static enum hslab_match recognise_fits(const struct hslab_evidence *evidence)
{
    return hslab_file_is_fits(evidence->file) ? HSLAB_MATCH_SIGNATURE : HSLAB_NO_MATCH;
}

static enum hslab_match recognise_alm(const struct hslab_evidence *evidence)
{
    return hslab_match_written(evidence, "alm");
}

const struct hslab_format hslab_fits_format = {
    .name = "fits",
    .kind = HSLAB_SKY,
    .recognise = recognise_fits,
};

const struct hslab_format hslab_alm_format = {
    .name = "alm",
    .kind = HSLAB_SKY,
    .recognise = recognise_alm,
};
