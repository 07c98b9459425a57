/* hslab alm: turn sky maps into harmonic coefficients, or gather those into one file. */
#include "cli/sky_options.h"
#include "format/sky/alm_write.h"

struct settings {
    struct hslab_analysis_params params;
};

static const struct settings defaults = {.params = HSLAB_ANALYSIS_DEFAULTS};

static const struct hslab_option options[] = {HSLAB_ANALYSIS_OPTIONS(params), {0}};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_sky sky;
    return hslab_agree(job->world, hslab_sky_open(job->pool, &sky, &job->input.manifest, err),
                       err) ||
           hslab_write_alm(job->output, &sky, &settings->params, job->memory, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "alm",
        .summary = "Turn sky maps into harmonic coefficients, or gather those into one file.",
        .example = "hslab alm maps/*.fits --mask mask.fits --lmax 1024 -o alm.h5",
        .reads = HSLAB_READS(HSLAB_SKY),
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
