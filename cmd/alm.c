/* hslab alm: turn sky maps into harmonic coefficients, or gather those into one file. */
#include "cli/sky_options.h"
#include "format/sky/alm_write.h"
#include "format/sky/open.h"
#include "sky/analysis/harmonics.h"

struct settings {
    struct hslab_analysis_params params;
};

static const struct settings defaults = {.params = HSLAB_ANALYSIS_DEFAULTS};

static const struct hslab_option options[] = {HSLAB_ANALYSIS_OPTIONS(params), {0}};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_job_expect(job, HSLAB_RESULT_SKY, err))
        return HSLAB_FAILED;

    struct hslab_sky input;
    if (hslab_sky_open_together(job->pool, job->world, &input, &job->input.manifest, err))
        return HSLAB_FAILED;
    if (hslab_alm_check_output(job->request->shared.output, &input, err))
        return HSLAB_FAILED; /* on every rank alike */
    if (hslab_job_watch(job, &settings->params.mask, 1, err))
        return HSLAB_FAILED;

    struct hslab_sky *analysed;
    if (hslab_sky_harmonics(job->pool, &analysed, job->world, &input, &settings->params,
                            job->memory, err))
        return HSLAB_FAILED;
    job->result = hslab_alm_result(analysed);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "alm",
        .summary =
            "Turn sky maps into harmonic coefficients, or gather coefficients into one file.",
        .example = "hslab gen sky | hslab alm --lmax 128 -o alm.fits",
        .reads = HSLAB_READS(HSLAB_SKY),
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
