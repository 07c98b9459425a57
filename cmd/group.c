/* hslab group: aggregates for each distinct key or bin, or a point for each voxel. */
#include "table/reduce/group.h"
#include "cli/aggregate_options.h"
#include "cli/main.h"
#include "format/native/table_write.h"
#include "table/reduce/voxel.h"

struct settings {
    const char *by;
    const char *bins;
    struct hslab_aggregate_options asked;
    struct hslab_voxel_params voxels;
};

static const struct settings defaults = {0};

static const struct hslab_option options[] = {
    {"by", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(by), "the keys"},
    {"bins", HSLAB_OPTION_TEXT, "LO:HI:N[:log]", HSLAB_SETTING(bins),
     "bins for each key, separated by commas"},
    HSLAB_AGGREGATE_OPTIONS(asked),
    {"voxel", HSLAB_OPTION_REAL, "SIZE", HSLAB_SETTING(voxels.size),
     "instead, keep a point for each voxel"},
    {"pick", HSLAB_OPTION_CHOICE, "centroid|first|nearest", HSLAB_SETTING(voxels.pick),
     "which point (centroid)"},
    {"origin", HSLAB_OPTION_TEXT, "X,Y,Z", HSLAB_SETTING(voxels.origin),
     "a corner of a voxel (the least coordinates)"},
    HSLAB_PREFIX_OPTION(voxels.prefix),
    {0},
};

/* Collective. */
static enum hslab_status thin_to_voxels(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_job_refuse(job, "by|bins|weight|sum|mean|std|min|max",
                         "is not for --voxel, which takes no keys, and no aggregate but the count",
                         err))
        return HSLAB_FAILED;

    struct hslab_table *voxels;
    size_t left_out;
    if (hslab_table_voxels(job->pool, &voxels, job->world, job->input.table, &settings->voxels,
                           job->memory, &left_out, err))
        return HSLAB_FAILED;
    if (left_out > 0)
        hslab_job_note(job, "left out %zu %s with no finite position", left_out,
                       left_out == 1 ? "row" : "rows");
    job->result = hslab_table_result(voxels);
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status group_by_key(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_job_refuse(job, "pick|origin|prefix", "needs --voxel", err))
        return HSLAB_FAILED;

    struct hslab_group_params params = {.by = settings->by, .bins = settings->bins};
    enum hslab_status status =
        hslab_aggregates_asked(job->pool, &params.aggregates, &settings->asked, err);
    if (status == HSLAB_OK && params.aggregates.count == 0)
        status = hslab_aggregates_add(job->pool, &params.aggregates, HSLAB_COUNT, NULL, err);
    if (status == HSLAB_OK)
        status = hslab_weight_asked(&params.aggregates, job, &settings->asked, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;

    struct hslab_grouped grouped;
    if (hslab_table_group(job->pool, &grouped, job->world, job->input.table, &params, job->memory,
                          err))
        return HSLAB_FAILED;
    if (grouped.outside > 0)
        hslab_job_note(job, "%zu %s outside the bins", grouped.outside,
                       grouped.outside == 1 ? "row lies" : "rows lie");
    job->result = hslab_table_result(grouped.table);
    return HSLAB_OK;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    if (hslab_job_given(job, "voxel"))
        return thin_to_voxels(job, err);
    if (hslab_job_given(job, "by"))
        return group_by_key(job, err);
    return hslab_misuse(err, "--by or --voxel is required");
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "group",
        .summary = "Compute aggregates for each key or bin, or keep a point for each voxel.",
        .example = "hslab group DD0010 --by radius --bins 0:0.1:16 --mean Density | hslab cat",
        .reads = HSLAB_READS_ROWS | HSLAB_READS_ARRAYS,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_WRITES,
        .drops_text = true,
        .keeps_text_with = "voxel",
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
