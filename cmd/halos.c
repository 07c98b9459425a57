/* hslab halos: give the mass, centre, motion and size of each labelled group. */
#include "particle/halos.h"
#include "cli/main.h"

static struct hslab_halo_columns params;

static const struct hslab_option options[] = {
    {"softening", HSLAB_OPTION_REAL, "LENGTH", &params.softening,
     "of the potential, for most_bound (0)"},
    {"label", HSLAB_OPTION_TEXT, "COLUMN", &params.label, "the column of labels (label)"},
    HSLAB_POSITION_OPTION(params.position),
    {"velocity", HSLAB_OPTION_TEXT, "U,V,W", &params.velocity, "the columns of velocities"},
    {"mass", HSLAB_OPTION_TEXT, "COLUMN", &params.mass, "the column of masses"},
    {"id", HSLAB_OPTION_TEXT, "COLUMN", &params.id, "the column of ids"},
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    return hslab_halos(job->output, job->input.table, &params, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "halos",
        .summary = "Give the mass, centre, motion and size of each labelled group.",
        .example = "hslab label snap_001.0.hdf5:/PartType1 --fof 0.2 | hslab halos -o halos.h5",
        .reads = HSLAB_READS_ROWS,
        .result = HSLAB_WRITES,
        .options = options,
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
