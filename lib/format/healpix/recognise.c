#include "format/healpix/recognise.h"

static bool recognises_fits(const struct hslab_evidence *evidence)
{
    return hslab_file_starts_with(evidence->file, HSLAB_FITS_SIGNATURE) ||
           (hslab_file_starts_with(evidence->file, HSLAB_GZIP_SIGNATURE) &&
            strcasestr(hslab_base_name(evidence->file->name), ".fit"));
}

static bool recognises_alm(const struct hslab_evidence *evidence)
{
    return !evidence->path && !strcmp(evidence->written, "alm");
}

const struct hslab_format hslab_fits_format = {"fits", recognises_fits},
                          hslab_alm_format = {"alm", recognises_alm};
