/* hslab label: number connected regions, friends of friends, or equal rows. */
#include "particle/groups/label.h"
#include "cli/main.h"
#include "format/native/mesh_write.h"
#include "format/native/table_write.h"
#include "mesh/label/regions.h"

struct settings {
    struct hslab_label_params params;
    const char *above;
};

static const struct settings defaults = {.params.min_size = 1};

static const struct hslab_option options[] = {
    {"above", HSLAB_OPTION_TEXT, "FIELD=VALUE", HSLAB_SETTING(above),
     "regions of a mesh's cells above a value"},
    {"fof", HSLAB_OPTION_REAL, "B", HSLAB_SETTING(params.fof.link),
     "points joined within B mean spacings"},
    {"link", HSLAB_OPTION_REAL, "LENGTH", HSLAB_SETTING(params.fof.link),
     "points joined within this length"},
    {"unique", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(params.unique),
     "rows that are equal in these columns"},
    {"min-size", HSLAB_OPTION_POSITIVE, "N", HSLAB_SETTING(params.min_size),
     "groups of fewer rows get -1"},
    HSLAB_BARE_OPTION(params.bare),
    HSLAB_PREFIX_OPTION(params.prefix),
    {0},
};

/* Collective. */
static enum hslab_status label_rows(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_label_params params = settings->params;
    params.fof.relative = hslab_job_given(job, "fof") != NULL;
    const unsigned flat = HSLAB_STRETCHED | HSLAB_UNEQUAL_RATIOS;
    if (job->input.mesh && !params.unique &&
        hslab_mesh_allow_traits(job->input.mesh, flat, "linking points", err))
        return HSLAB_FAILED;

    struct hslab_table *labelled;
    if (hslab_label_rows(job->pool, &labelled, job->world, job->input.table, &params, job->memory,
                         err))
        return HSLAB_FAILED;
    job->result = hslab_table_result(labelled);
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status label_cells(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_job_refuse(job, "min-size|position", "is for rows, and --above is for cells", err))
        return HSLAB_FAILED;
    if (!job->input.mesh)
        return hslab_fail(err, "%s: holds a table; --above is for meshes, such as FILE:/DATASET",
                          job->input.table->name);

    if (hslab_job_expect(job, HSLAB_RESULT_MESH, err))
        return HSLAB_FAILED;
    const struct hslab_region_params params = {
        .above = settings->above,
        .prefix = settings->params.prefix,
        .bare = settings->params.bare,
    };
    struct hslab_mesh *labelled;
    if (hslab_find_regions(job->pool, &labelled, job->world, job->input.mesh, &params, job->memory,
                           err))
        return HSLAB_FAILED;
    job->result = hslab_mesh_result(labelled);
    return HSLAB_OK;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    static const char *const methods[] = {"above", "fof", "link", "unique"};
    size_t methods_given = 0;
    for (size_t i = 0; i < HSLAB_LENGTH(methods); i++) {
        if (hslab_job_given(job, methods[i]))
            methods_given++;
    }
    if (methods_given != 1)
        return hslab_misuse(err, "give one of --above, --fof, --link and --unique");

    if (hslab_job_given(job, "above"))
        return label_cells(job, err);
    return label_rows(job, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "label",
        .summary = "Number groups: friends of friends, connected regions of a mesh, or equal rows.",
        .example = "hslab gen particles --rows 10000 | hslab label --fof 0.2 --min-size 32 |\n"
                   "    hslab group --by label --count | hslab cat",
        .reads = HSLAB_READS_ROWS,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
