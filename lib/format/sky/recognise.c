/* Recognising hslab's HDF5 files of coefficients. The tools that read them use open.h. */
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
