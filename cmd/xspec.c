/* hslab xspec: all auto- and cross-spectra of sky maps, harmonic coefficients or periodic grids. */
#include "spectra/xspec.h"
#include "cli/sky_options.h"
#include "spectra/power.h"

struct settings {
    struct hslab_analysis_params params;
    enum hslab_spectra_choice choice;
    bool schedule;
};

static const struct settings defaults = {.params = HSLAB_ANALYSIS_DEFAULTS,
                                         .choice = HSLAB_SPECTRA_ALL};

static const struct hslab_option options[] = {
    HSLAB_ANALYSIS_OPTIONS(params),
    {"spectra", HSLAB_OPTION_CHOICE, "same|te|all", HSLAB_SETTING(choice),
     "TT EE BB; those with TE ET; or all nine (all)"},
    {"schedule", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(schedule),
     "only print which gang would take each pair"},
    {0},
};

static enum hslab_status print_schedule(struct hslab_job *job, size_t sets, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    const size_t *first_set = hslab_share_sets(job->pool, sets, settings->params.gangs, err);
    if (!first_set)
        return HSLAB_FAILED;
    puts("gang\tfirst\tsecond");
    for (size_t gang = 0; gang < hslab_min(settings->params.gangs, sets); gang++) {
        struct hslab_pair *pairs;
        size_t count;
        if (hslab_schedule(job->pool, &pairs, &count, first_set, settings->params.gangs, gang, err))
            return HSLAB_FAILED;
        for (size_t p = 0; p < count; p++)
            printf("%zu\t%zu\t%zu\n", gang, pairs[p].first, pairs[p].second);
    }
    return HSLAB_OK;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_sky sky;
    for (const struct hslab_option *o = options; job->input.mesh && o->name; o++)
        if (hslab_job_given(job, o->name))
            return hslab_fail(err, "%s: is a grid; --%s is for the sky", job->input.mesh->name,
                              o->name);
    if (job->input.mesh)
        return hslab_power_spectra(job->output, job->input.mesh, job->memory, err);
    if (hslab_agree(job->world, hslab_sky_open(job->pool, &sky, &job->input.manifest, err), err))
        return HSLAB_FAILED;
    if (settings->schedule)
        return hslab_agree(job->world, !job->world->rank && print_schedule(job, sky.count, err),
                           err);
    return hslab_xspec(job->output, &sky, &settings->params, settings->choice, job->memory, err);
}

static enum hslab_delivery choose_delivery(const struct hslab_request *request)
{
    return hslab_request_given(request, "schedule") ? HSLAB_PRINTS : HSLAB_WRITES;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "xspec",
        .summary = "All auto- and cross-spectra of sky maps, coefficients or periodic grids.",
        .example = "mpiexec -n 4 hslab xspec maps/*.fits --mask mask.fits --remove dipole -o cl.h5",
        .reads = HSLAB_READS(HSLAB_SKY) | HSLAB_READS(HSLAB_MESH),
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .choose_delivery = choose_delivery,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
