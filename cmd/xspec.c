/* hslab xspec: auto- and cross-spectra of sky maps, coefficients, periodic grids or particles. */
#include "spectra/xspec.h"
#include "cli/grid/power_options.h"
#include "cli/sky_options.h"
#include "format/sky/open.h"
#include "format/sky/spectra_write.h"
#include "sky/analysis/harmonics.h"
#include "spectra/pairs/schedule.h"

struct settings {
    struct hslab_analysis_params params;
    enum hslab_spectra_choice choice;
    enum hslab_pair_choice pairs;
    bool schedule;
    struct hslab_power_settings grid;
};

static const struct settings defaults = {
    .params = HSLAB_ANALYSIS_DEFAULTS, .choice = HSLAB_SPECTRA_ALL, .grid = HSLAB_POWER_DEFAULTS};

static const struct hslab_option options[] = {
    HSLAB_ANALYSIS_OPTIONS(params),
    {"spectra", HSLAB_OPTION_CHOICE, "same|te|all", HSLAB_SETTING(choice),
     "TT EE BB; those with TE ET; or all nine (all)"},
    {"pairs", HSLAB_OPTION_CHOICE, "all|auto|within", HSLAB_SETTING(pairs),
     "every pair; each set with itself; or those in a group (all)"},
    {"schedule", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(schedule),
     "only print which gang would take each pair"},
    HSLAB_POWER_OPTIONS(grid),
    {0},
};

static enum hslab_status print_schedule(struct hslab_pool *pool, const struct hslab_pairs *wanted,
                                        size_t gangs, struct hslab_error *err)
{
    const size_t sets = wanted->set_count;
    size_t *first_set;
    if (hslab_share_sets(pool, &first_set, sets, gangs, err))
        return HSLAB_FAILED;

    puts("gang\tfirst\tsecond");
    const size_t gangs_with_sets = hslab_min(gangs, sets);
    for (size_t gang = 0; gang < gangs_with_sets; gang++) {
        struct hslab_pair *pairs;
        size_t count;
        if (hslab_schedule(pool, &pairs, &count, wanted, first_set, gangs, gang, err))
            return HSLAB_FAILED;
        for (size_t p = 0; p < count; p++)
            printf("%zu\t%zu\t%zu\n", gang, pairs[p].first, pairs[p].second);
    }
    return HSLAB_OK;
}

static enum hslab_status list_pairs(struct hslab_pool *pool, struct hslab_pairs **pairs,
                                    enum hslab_pair_choice choice, const struct hslab_sky *sky,
                                    struct hslab_error *err)
{
    bool has_groups = false;
    for (size_t s = 0; s < sky->count; s++)
        has_groups = has_groups || sky->sets[s].group;
    if (choice == HSLAB_PAIRS_WITHIN && !has_groups)
        return hslab_fail(err, "--pairs within needs groups; give --list a column 'group'");
    return HSLAB_NEW(pool, *pairs, 1, err) ||
           hslab_pairs_create(pool, *pairs, choice, sky->sets, sky->count, err);
}

static enum hslab_status run_on_sky(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    const struct hslab_world *world = job->world;
    if (hslab_job_refuse(job, HSLAB_POWER_OPTION_NAMES "|box-size|position",
                         "is for grids and particles, and not for the sky", err))
        return HSLAB_FAILED;
    if (hslab_job_expect(job, HSLAB_RESULT_SPECTRA, err))
        return HSLAB_FAILED;
    struct hslab_sky input;
    if (hslab_sky_open_together(job->pool, world, &input, &job->input.manifest, err))
        return HSLAB_FAILED;
    if (hslab_job_watch(job, &settings->params.mask, 1, err))
        return HSLAB_FAILED;
    struct hslab_pairs *pairs = NULL;
    enum hslab_status status = list_pairs(job->pool, &pairs, settings->pairs, &input, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (settings->schedule) {
        if (world->rank == 0)
            status = print_schedule(job->pool, pairs, settings->params.gangs, err);
        return hslab_agree(world, status, err);
    }

    struct hslab_sky *analysed;
    if (hslab_sky_harmonics(job->pool, &analysed, world, &input, &settings->params, job->memory,
                            err))
        return HSLAB_FAILED;
    struct hslab_spectra *spectra;
    if (hslab_xspec(job->pool, &spectra, world, analysed, pairs, settings->choice, job->memory,
                    err))
        return HSLAB_FAILED;
    job->result = hslab_spectra_result(spectra);
    return HSLAB_OK;
}

static enum hslab_status run_on_grid(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    const char *name = job->input.table->name;

    /* The options for the sky are those before --raw. */
    for (const struct hslab_option *option = options; strcmp(option->name, "raw") != 0; option++) {
        if (hslab_job_given(job, option->name))
            return hslab_fail(err, "%s: is %s; --%s is for the sky", name,
                              job->input.mesh ? "a grid" : "a table", option->name);
    }
    return hslab_run_power(job, &settings->grid, err);
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    return job->input.table ? run_on_grid(job, err) : run_on_sky(job, err);
}

static enum hslab_delivery choose_delivery(const struct hslab_request *request)
{
    return hslab_request_given(request, "schedule") ? HSLAB_PRINTS : HSLAB_WRITES;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "xspec",
        .summary = "Compute all the spectra of some sky maps, or P(k) of grids or particles.",
        .example = "for s in 1 2; do hslab gen sky --seed $s -o sky$s.fits; done\n"
                   "hslab xspec sky1.fits sky2.fits --lmax 128 -o spectra.h5",
        .reads = HSLAB_READS(HSLAB_SKY) | HSLAB_READS(HSLAB_MESH) | HSLAB_READS(HSLAB_TABLE),
        .choose_reads = hslab_power_choose_reads,
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .choose_delivery = choose_delivery,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
