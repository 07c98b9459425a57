/* hslab label: number connected regions, friends of friends, or equal rows. */
#include <math.h>

#include "cli/main.h"
#include "mesh/label/regions.h"
#include "particle/groups/label.h"

struct settings {
    struct hslab_label_params params;
    const char *above;
};

static const struct settings defaults = {.params.least = 1};

static const struct hslab_option options[] = {
    {"above", HSLAB_OPTION_TEXT, "FIELD=VALUE", HSLAB_SETTING(above),
     "regions of a mesh's cells above a value"},
    {"fof", HSLAB_OPTION_REAL, "B", HSLAB_SETTING(params.link),
     "points joined within B mean spacings"},
    {"link", HSLAB_OPTION_REAL, "LENGTH", HSLAB_SETTING(params.link),
     "points joined within this length"},
    {"unique", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(params.unique),
     "rows that are equal in these columns"},
    {"min-size", HSLAB_OPTION_POSITIVE, "N", HSLAB_SETTING(params.least),
     "groups of fewer rows get -1"},
    HSLAB_POSITION_OPTION(params.position),
    HSLAB_BARE_OPTION(params.bare),
    HSLAB_PREFIX_OPTION(params.prefix),
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    struct settings copy = *(const struct settings *)job->settings;
    struct settings *settings = &copy;
    const struct hslab_input *input = &job->input;
    settings->params.relative = hslab_job_given(job, "fof");
    if (!settings->above + !settings->params.unique + !settings->params.relative +
            !hslab_job_given(job, "link") !=
        3)
        return hslab_misuse(err, "give one of --above, --fof, --link and --unique");
    if (!settings->above)
        return hslab_label_rows(job->output, input->table, &settings->params, err);
    if (hslab_job_refuse(job, "min-size|position", "is for rows, and --above is for cells", err))
        return HSLAB_FAILED;
    if (!input->mesh)
        return hslab_fail(err, "%s: holds a table; --above is for meshes, such as FILE:/DATASET",
                          input->table->name);
    return hslab_label_regions(job->output, input->mesh,
                               &(struct hslab_region_params){
                                   settings->above, settings->params.prefix, settings->params.bare},
                               job->memory, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "label",
        .summary = "Number connected regions, friends of friends, or equal rows.",
        .example = "hslab label snap_001.0.hdf5:/PartType1 --fof 0.2 --min-size 32 | hslab halos",
        .reads = HSLAB_READS_ROWS,
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
