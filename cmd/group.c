/* hslab group: aggregates or one row for each distinct key or bin, or a point for each voxel. */
#include "table/reduce/group.h"
#include "cli/main.h"
#include "cli/reduce/each_table.h"
#include "cli/reduce/options.h"
#include "format/native/table_write.h"
#include "table/ordered/pick.h"
#include "table/positions.h"
#include "table/reduce/voxel.h"

#define VOXEL_PICKS "centroid|first|nearest"

struct settings {
    const char *by;
    const char *bins;
    const char *pick;
    struct hslab_aggregate_options asked;
    struct hslab_voxel_params voxels;
};

static const struct settings defaults = {0};

static const struct hslab_option options[] = {
    {"by", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(by), "the keys"},
    {"bins", HSLAB_OPTION_TEXT, "BINS,BINS", HSLAB_SETTING(bins),
     "for each key: [LO:HI:]N[:log], E0/E1/E2 or - for none"},
    HSLAB_AGGREGATE_OPTIONS(asked),
    {"pick", HSLAB_OPTION_TEXT, "RULE", HSLAB_SETTING(pick),
     "keep a whole row: first, last, min:FIELD or max:FIELD"},
    {"voxel", HSLAB_OPTION_REAL, "SIZE", HSLAB_SETTING(voxels.size),
     "keep a point for each voxel; --pick " VOXEL_PICKS},
    {"origin", HSLAB_OPTION_TEXT, "X,Y,Z", HSLAB_SETTING(voxels.origin),
     "a corner of a voxel (the least coordinates)"},
    HSLAB_PREFIX_OPTION(voxels.prefix),
    {0},
};

/* Each of the next three is collective, and counts the rows that it leaves out as outside. */

static enum hslab_status thin_to_voxels(struct hslab_job *job, struct hslab_grouped *grouped,
                                        struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_voxel_params params = settings->voxels;
    unsigned pick = HSLAB_CENTROID;
    if (settings->pick && !hslab_parse_choice(VOXEL_PICKS, settings->pick, &pick))
        return hslab_misuse(err, "--pick needs " VOXEL_PICKS " with --voxel, not '%s'",
                            settings->pick);
    params.pick = pick;
    return hslab_table_voxels(job->pool, &grouped->table, job->world, job->input.table, &params,
                              job->memory, &grouped->outside, err);
}

static enum hslab_status pick_rows(struct hslab_job *job, struct hslab_grouped *grouped,
                                   struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_table *table = job->input.table;
    struct hslab_pick_params params = {
        .by = settings->by,
        .bins = settings->bins,
        .rule = settings->pick,
        .shows_named = !job->input.manifest.view.fields,
    };

    /* Unless the columns are named, a cell comes with its position. */
    struct hslab_positions positions;
    struct hslab_error ignored;
    enum hslab_status status = hslab_spell_out_vectors(job, &params.by, err);
    if (status == HSLAB_OK && job->input.mesh && params.shows_named &&
        hslab_positions_find(&positions, table, NULL, 0, &ignored) == HSLAB_OK)
        status = hslab_positions_include(&positions, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    return hslab_table_pick(job->pool, grouped, job->world, table, &params, job->memory, err);
}

static enum hslab_status group_by_key(struct hslab_job *job, struct hslab_grouped *grouped,
                                      struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_group_params params = {.by = settings->by, .bins = settings->bins};
    const bool summary = false;
    const enum hslab_status status =
        hslab_spell_out_vectors(job, &params.by, err) ||
        hslab_aggregates_asked(&params.aggregates, job, &settings->asked, summary, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    return hslab_table_group(job->pool, grouped, job->world, job->input.table, &params, job->memory,
                             err);
}

/* Make the table of one input. Its first rank adds the rows that are left out to *context. */
static enum hslab_status make_table(void *context, struct hslab_job *job,
                                    struct hslab_table **table, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_refuse_mixed_times(job, err))
        return HSLAB_FAILED;

    struct hslab_grouped grouped;
    enum hslab_status status;
    if (hslab_job_given(job, "voxel"))
        status = thin_to_voxels(job, &grouped, err);
    else if (settings->pick)
        status = pick_rows(job, &grouped, err);
    else
        status = group_by_key(job, &grouped, err);
    if (status)
        return HSLAB_FAILED;

    *table = grouped.table;
    if (job->world->rank == 0)
        *(size_t *)context += grouped.outside;
    return HSLAB_OK;
}

static enum hslab_status check_options(const struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_job_given(job, "voxel"))
        return hslab_job_refuse(
            job, "by|bins|weight|sum|mean|std|min|max|median|quantile",
            "is not for --voxel, which takes no keys, and no aggregate but the count", err);

    if (!settings->by && !settings->pick && !settings->asked.each)
        return hslab_misuse(err, "--by or --voxel is required, except with --pick or --each");
    if (!settings->by && hslab_job_refuse(job, "bins", "needs --by", err))
        return HSLAB_FAILED;
    if (!settings->asked.each && hslab_job_refuse(job, "prefix", "needs --voxel or --each", err))
        return HSLAB_FAILED;
    if (settings->pick && hslab_job_refuse(job, HSLAB_STATISTIC_NAMES "|weight",
                                           "is not for --pick; join the two results", err))
        return HSLAB_FAILED;
    return hslab_job_refuse(job, "origin", "needs --voxel", err);
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (check_options(job, err))
        return HSLAB_FAILED;

    struct hslab_table *table;
    size_t left_out = 0;
    const char *prefix = settings->voxels.prefix;
    const enum hslab_status status =
        settings->asked.each ? hslab_job_each_table(job, &table, make_table, &left_out, prefix, err)
                             : make_table(&left_out, job, &table, err);
    if (status)
        return HSLAB_FAILED;
    job->result = hslab_table_result(table);

    hslab_all_reduce(job->world, &left_out, 1, HSLAB_SUM);
    if (left_out > 0 && hslab_job_given(job, "voxel"))
        hslab_job_note(job, "left out %zu %s with no finite position", left_out,
                       left_out == 1 ? "row" : "rows");
    else if (left_out > 0)
        hslab_job_note(job, "%zu %s outside the bins", left_out,
                       left_out == 1 ? "row lies" : "rows lie");
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "group",
        .summary = "Aggregate rows by key or bin, or keep one row for each key or voxel.",
        .example = "hslab gen amr | hslab group --by radius --bins 0:0.5:5 --mean Density |\n"
                   "    hslab cat",
        .reads = HSLAB_READS_ROWS | HSLAB_READS_ARRAYS,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_WRITES,
        .drops_text = true,
        .keeps_text_with = "voxel|pick",
        .opens_operands_with = "each",
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
