/* hslab save: write a lazy view as a file. */
#include "mesh/copy/covering.h"
#include "cli/main.h"
#include "table/hdf5/write.h"

struct settings {
    size_t level;
    enum hslab_interpolation interpolation;
    bool rows;
};

static const struct settings defaults = {.interpolation = HSLAB_CONSTANT};

static const struct hslab_option options[] = {
    {"level", HSLAB_OPTION_COUNT, "L", HSLAB_SETTING(level),
     "write one array with the cells of this level"},
    {"interp", HSLAB_OPTION_CHOICE, "constant|linear", HSLAB_SETTING(interpolation),
     "how coarser cells fill it (constant)"},
    {"rows", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(rows),
     "write a table with a row for each cell"},
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_mesh *mesh = job->input.mesh;
    if (!hslab_job_given(job, "level"))
        return hslab_job_refuse(job, "interp", "needs --level", err) ||
               (mesh && !settings->rows ? hslab_mesh_save(job->output, mesh, job->memory, err)
                                        : hslab_table_save(job->output, job->input.table, err));
    if (settings->rows)
        return hslab_misuse(err, "give --level or --rows, not both");
    if (!mesh)
        return hslab_fail(err, "%s: is no mesh, so it has no levels", job->input.table->name);
    return hslab_mesh_save_level(job->output, mesh, settings->level, settings->interpolation,
                                 job->memory, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "save",
        .summary = "Write a lazy view as a file: blocks, one array, or a table.",
        .example = "hslab save DD0010 -f Density --level 2 -o cube.h5",
        .reads = HSLAB_READS_ROWS,
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
