/*
 * Recognising hslab's HDF5 files of coefficients. This is apart from format/sky/open.c, which opens
 * them, because every tool recognises files and only a few should load CFITSIO.
 */
#include "format/format.h"

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    return hslab_match_written(evidence, "alm");
}

const struct hslab_format hslab_alm_format = {
    .name = "alm",
    .kind = HSLAB_SKY,
    .recognise = recognise,
};
