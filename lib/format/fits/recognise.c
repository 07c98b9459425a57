#include "format/fits/recognise.h"

bool hslab_file_is_fits(const struct hslab_file *file)
{
    if (hslab_file_starts_with(file, HSLAB_GZIP_SIGNATURE))
        return strcasestr(hslab_base_name(file->name), ".fit") != NULL;
    return hslab_file_starts_with(file, HSLAB_FITS_SIGNATURE);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    return hslab_file_is_fits(evidence->file) ? HSLAB_MATCH_SIGNATURE : HSLAB_NO_MATCH;
}

/* format/sky/open.c opens these files. */
const struct hslab_format hslab_fits_format = {
    .name = "fits",
    .kind = HSLAB_SKY,
    .recognise = recognise,
};
