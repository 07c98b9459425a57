/* hslab apodize: taper a mask towards its zeros. */
#include "sky/maps/apodize.h"
#include "cli/sky/one_map.h"
#include "format/healpix/map_write.h"

struct settings {
    struct hslab_apodize_params params;
};

static const struct settings defaults = {.params.taper = HSLAB_TAPER_C1};

static const struct hslab_option options[] = {
    {"radius", HSLAB_OPTION_REAL, "DEGREES", HSLAB_SETTING(params.radius),
     "the distance from a zero at which the taper ends", .required = true},
    {"taper", HSLAB_OPTION_CHOICE, "c1|c2", HSLAB_SETTING(params.taper),
     "its shape, as NaMaster names it (c1)"},
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_sky sky;
    if (hslab_job_open_set(job, &sky, err))
        return HSLAB_FAILED;
    struct hslab_map *mask;
    if (hslab_job_open_map(job, &mask, &sky.sets[0], HSLAB_MAP_WEIGHTS, err))
        return HSLAB_FAILED;

    struct hslab_map *tapered;
    if (hslab_apodize(job->pool, &tapered, job->world, mask, &settings->params, job->memory / 2,
                      err))
        return HSLAB_FAILED;
    job->result = hslab_map_result(tapered);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "apodize",
        .summary = "Taper a mask of the sky, so that it falls smoothly to zero at its edges.",
        .example = "hslab gen sky | hslab save --define 'mask=abs(lat)>20' -f mask |\n"
                   "    hslab apodize --radius 5 -o mask.fits",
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
