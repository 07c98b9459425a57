/* hslab group: aggregates for each distinct key or bin, or a point for each voxel. */
#include <math.h>

#include "cli/aggregate_options.h"
#include "cli/main.h"
#include "par/collective.h"
#include "table/reduce/group.h"
#include "table/reduce/voxel.h"

struct settings {
    struct hslab_group_params params;
    struct hslab_aggregate_options asked;
    struct hslab_voxel_params voxels;
};

static const struct settings defaults = {0};

static const struct hslab_option options[] = {
    {"by", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(params.by), "the keys"},
    {"bins", HSLAB_OPTION_TEXT, "LO:HI:N[:log]", HSLAB_SETTING(params.bins),
     "bins for each key, separated by commas"},
    HSLAB_AGGREGATE_OPTIONS(asked),
    {"voxel", HSLAB_OPTION_REAL, "SIZE", HSLAB_SETTING(voxels.size),
     "instead, keep a point for each voxel"},
    {"pick", HSLAB_OPTION_CHOICE, "centroid|first|nearest", HSLAB_SETTING(voxels.pick),
     "which point (centroid)"},
    {"origin", HSLAB_OPTION_TEXT, "X,Y,Z", HSLAB_SETTING(voxels.origin),
     "a corner of a voxel (the least coordinates)"},
    HSLAB_POSITION_OPTION(voxels.position),
    HSLAB_PREFIX_OPTION(voxels.prefix),
    {0},
};

static enum hslab_status thin(struct hslab_job *job, struct hslab_error *err)
{
    struct settings copy = *(const struct settings *)job->settings;
    struct settings *settings = &copy;
    size_t outside;
    if (hslab_job_refuse(job, "by|bins|weight|sum|mean|std|min|max",
                         "is not for --voxel, which takes no keys, and no aggregate but the count",
                         err) ||
        hslab_table_voxels(job->output, job->input.table, &settings->voxels, job->memory, &outside,
                           err))
        return HSLAB_FAILED;
    if (outside)
        hslab_job_note(job, "left out %zu %s with no finite position", outside,
                       outside == 1 ? "row" : "rows");
    return HSLAB_OK;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    struct settings copy = *(const struct settings *)job->settings;
    struct settings *settings = &copy;
    struct hslab_aggregates *aggregates = &settings->params.aggregates;
    size_t outside;
    if (hslab_job_given(job, "voxel"))
        return thin(job, err);
    if (!settings->params.by)
        return hslab_misuse(err, "--by or --voxel is required");
    if (hslab_job_refuse(job, "pick|origin|position|prefix", "needs --voxel", err) ||
        hslab_agree(job->world,
                    hslab_aggregates_asked(job->pool, aggregates, &settings->asked, err) ||
                        (!aggregates->count &&
                         hslab_aggregates_add(job->pool, aggregates, HSLAB_COUNT, NULL, err)),
                    err) ||
        hslab_table_group(job->output, job->input.table, &settings->params, job->memory, &outside,
                          err))
        return HSLAB_FAILED;
    if (outside)
        hslab_job_note(job, "%zu %s outside the bins", outside,
                       outside == 1 ? "row lies" : "rows lie");
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "group",
        .summary = "Compute aggregates for each key or bin, or keep a point for each voxel.",
        .example = "hslab group DD0010 --by radius --bins 0:0.1:16 --mean Density | hslab cat",
        .reads = HSLAB_READS_ROWS,
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
