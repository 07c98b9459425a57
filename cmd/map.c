/* hslab map: make a sky map from harmonic coefficients, or resize or smooth one. */
#include "cli/sky/one_map.h"
#include "format/healpix/map_write.h"
#include "format/sky/reader.h"
#include "sky/maps/resize.h"
#include "sky/maps/smooth.h"

struct settings {
    struct hslab_smooth_params params;
    bool keep_sum;
};

static const struct settings defaults = {
    .params.smoothing.reader = &hslab_sky_files,
    .params.lmax = HSLAB_DEFAULT,
    .params.iterations = HSLAB_USUAL_ITERATIONS,
};

static const struct hslab_option options[] = {
    {"nside", HSLAB_OPTION_POSITIVE, "N", HSLAB_SETTING(params.nside),
     "the resolution of the result (the input's)"},
    {"keep-sum", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(keep_sum),
     "add or share out the pixels, as for counts"},
    {"beam", HSLAB_OPTION_TEXT, "ARCMIN|FILE", HSLAB_SETTING(params.smoothing.beam),
     "smooth by a Gaussian of this FWHM, or by b_l"},
    {"pixwin", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.smoothing.pixel_window),
     "smooth by the window of the result's pixels"},
    {"lmax", HSLAB_OPTION_COUNT, "L", HSLAB_SETTING(params.lmax),
     "the highest multipole to keep (all)"},
    {"iter", HSLAB_OPTION_COUNT, "N", HSLAB_SETTING(params.iterations),
     "iterations of a map's analysis (3)"},
    {0},
};

/* The nside of a set's map or, if that is not known, the least power of 2 that resolves it. */
static size_t usual_nside(const struct hslab_set *set)
{
    if (set->nside > 0)
        return set->nside;
    size_t nside = 1;
    while (3 * nside <= set->lmax && nside < HSLAB_MAX_NSIDE)
        nside *= 2;
    return nside;
}

static enum hslab_status make_map(struct hslab_job *job, struct hslab_map **result,
                                  const struct hslab_sky *sky, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    const struct hslab_set *set = &sky->sets[0];
    struct hslab_smooth_params params = settings->params;
    if (params.nside == 0)
        params.nside = usual_nside(set);

    if (set->form == HSLAB_COEFFICIENTS) {
        if (hslab_job_refuse(job, "keep-sum|iter", "is for maps, not coefficients", err))
            return HSLAB_FAILED;
        return hslab_map_of_coefficients(job->pool, result, job->world, sky, &params, job->memory,
                                         err);
    }

    struct hslab_map *map;
    if (hslab_job_given(job, "beam|pixwin|lmax")) {
        if (hslab_job_refuse(job, "keep-sum", "does not go with --beam, --pixwin or --lmax", err))
            return HSLAB_FAILED;
        if (hslab_job_open_map(job, &map, set, HSLAB_MAP_STOKES, err))
            return HSLAB_FAILED;
        return hslab_smooth_map(job->pool, result, job->world, map, &params, err);
    }

    if (hslab_job_refuse(job, "iter", "needs --beam, --pixwin or --lmax", err))
        return HSLAB_FAILED;
    if (hslab_job_open_map(job, &map, set, HSLAB_MAP_ALL, err))
        return HSLAB_FAILED;
    return hslab_resize_map(job->pool, result, job->world, map, params.nside, settings->keep_sum,
                            err);
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_check_nside(settings->params.nside, err))
        return HSLAB_FAILED;
    if (hslab_job_watch(job, &settings->params.smoothing.beam, 1, err))
        return HSLAB_FAILED;
    struct hslab_sky sky;
    if (hslab_job_open_set(job, &sky, err))
        return HSLAB_FAILED;

    struct hslab_map *map;
    if (make_map(job, &map, &sky, err))
        return HSLAB_FAILED;
    job->result = hslab_map_result(map);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "map",
        .summary = "Make a sky map from harmonic coefficients, or resize or smooth a map.",
        .example = "hslab gen sky | hslab map --beam 300 --nside 32 -o smooth.fits",
        .reads = HSLAB_READS(HSLAB_SKY),
        .delivery = HSLAB_WRITES,
        .lacks = "list",
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
