/* hslab alm: turn sky maps into harmonic coefficients, or gather those into one file. */
#include "cli/sky_options.h"
#include "format/native/alm_write.h"

static struct hslab_analysis_params params = HSLAB_ANALYSIS_DEFAULTS;

static const struct hslab_option options[] = {HSLAB_ANALYSIS_OPTIONS(params), {0}};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    struct hslab_sky sky;
    return hslab_agree(job->world, hslab_sky_open(job->pool, &sky, &job->input.manifest, err),
                       err) ||
           hslab_write_alm(job->output, &sky, &params, job->memory, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "alm",
        .summary = "Turn sky maps into harmonic coefficients, or gather those into one file.",
        .example = "hslab alm maps/*.fits --mask mask.fits --lmax 1024 -o alm.h5",
        .reads = HSLAB_READS(HSLAB_SKY),
        .result = HSLAB_WRITES,
        .bounded = true,
        .options = options,
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
