/* hslab save: write a lazy view as a file. */
#include "array/from_keys.h"
#include "cli/main.h"
#include "cli/saving/as_it_is.h"
#include "format/columns/group.h"
#include "format/native/axes_write.h"
#include "format/native/mesh_write.h"
#include "format/native/table_write.h"
#include "mesh/copy/covering.h"
#include "mesh/threads/results.h"

struct settings {
    struct hslab_covering_params covering;
    bool rows;
    const char *axes;
};

static const struct settings defaults = {.covering.interpolation = HSLAB_CONSTANT};

static const struct hslab_option options[] = {
    {"level", HSLAB_OPTION_COUNT, "L", HSLAB_SETTING(covering.level),
     "write one array with the cells of this level"},
    {"interp", HSLAB_OPTION_CHOICE, "constant|linear", HSLAB_SETTING(covering.interpolation),
     "how coarser cells fill it (constant)"},
    {"rows", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(rows),
     "write a table with a row for each cell or pixel"},
    {"axes", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(axes),
     "write an array, whose coordinates are these columns"},
    {0},
};

static enum hslab_status make_grid(struct hslab_pool *pool, struct hslab_mesh **result,
                                   const struct hslab_world *world, struct hslab_mesh *mesh,
                                   const void *params, size_t memory, struct hslab_error *err)
{
    return hslab_cover_level(pool, result, world, mesh, params, memory, err);
}

static enum hslab_status save_level(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (settings->rows)
        return hslab_misuse(err, "give --level or --rows, not both");
    if (!job->input.mesh)
        return hslab_fail(err, "%s: is no mesh, so it has no levels", job->input.table->name);

    struct hslab_mesh *grid;
    if (hslab_make_with_twins(job->pool, &grid, job->world, job->input.mesh, make_grid,
                              &settings->covering, job->memory, err))
        return HSLAB_FAILED;
    job->result = hslab_mesh_result(grid);
    return HSLAB_OK;
}

/* Without -f, the user expects a copy of all that the input holds. */
static void note_left_out(struct hslab_job *job)
{
    if (job->input.manifest.view.fields)
        return;
    const struct hslab_facts *facts = &job->input.table->facts;
    for (size_t i = 0; i < facts->inference_count; i++)
        if (strcmp(facts->inferences[i].name, HSLAB_LEFT_OUT) == 0)
            hslab_job_note(job, "left out %s", facts->inferences[i].value);
}

static enum hslab_status save_by_keys(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_job_refuse(job, "level|interp|rows", "does not go with --axes", err) ||
        hslab_job_expect(job, HSLAB_RESULT_ARRAY, err))
        return HSLAB_FAILED;
    struct hslab_ndarray *array;
    if (hslab_array_from_keys(job->pool, &array, job->world, job->input.table, settings->axes,
                              job->memory, err))
        return HSLAB_FAILED;
    job->result = hslab_array_result(array);
    return HSLAB_OK;
}

/* Only a mesh has levels. */
static unsigned choose_reads(const struct hslab_request *request)
{
    return hslab_request_given(request, "level") ? HSLAB_READS_ROWS : request->command->reads;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (settings->axes)
        return save_by_keys(job, err);
    if (hslab_job_given(job, "level"))
        return save_level(job, err);
    if (hslab_job_refuse(job, "interp", "needs --level", err))
        return HSLAB_FAILED;

    if (settings->rows)
        job->result = hslab_table_result(job->input.table);
    else if (hslab_result_as_it_is(job, &job->result, &job->input, job->request->shared.output,
                                   err))
        return HSLAB_FAILED;
    note_left_out(job);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "save",
        .summary = "Write a selection to a file, or convert data to another format.",
        .example = "hslab gen amr | hslab chunk --where 'Density > 90' |\n"
                   "    hslab save --rows -f x,y,z,Density -o core.csv",
        .reads = HSLAB_READS_ROWS | HSLAB_READS_ARRAYS,
        .choose_reads = choose_reads,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
