/* hslab gen: make seeded synthetic data. */
#include "cli/main.h"
#include "events/generate.h"
#include "mesh/generate.h"
#include "particle/generate.h"
#include "sky/generate.h"
#include "table/generate.h"

enum { ARRAY, AMR, TABLE, PARTICLES, EVENTS, SKY };

static size_t rows = 1000, levels = 3, sequences, tables = 2;
static struct hslab_sky_recipe recipe = {.nside = 64, .lmax = SIZE_MAX, .seed = 1};

static const struct hslab_option options[] = {
    {"seed", HSLAB_OPTION_COUNT, "N", &recipe.seed,
     "chooses the values; for events, the subrun (1)"},
    {"rows", HSLAB_OPTION_COUNT, "N", &rows, "table, particles, events: how many (1000)"},
    {"levels", HSLAB_OPTION_POSITIVE, "N", &levels,
     "amr: levels of refinement, the root included (3)"},
    {"sequences", HSLAB_OPTION_COUNT, "N", &sequences, "events: further modules (0)"},
    {"tables", HSLAB_OPTION_COUNT, "N", &tables, "events: the products of each of those (2)"},
    {"nside", HSLAB_OPTION_POSITIVE, "N", &recipe.nside, "sky: the map's resolution (64)"},
    {"lmax", HSLAB_OPTION_COUNT, "L", &recipe.lmax, "sky: the highest multipole (2 nside)"},
    {"spectrum", HSLAB_OPTION_TEXT, "FILE", &recipe.spectrum,
     "sky: a table of C_l: TT, or TT EE BB TE"},
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    static const char *const unused[] = {
        [ARRAY] = "rows|levels|sequences|tables|nside|lmax|spectrum",
        [AMR] = "rows|sequences|tables|nside|lmax|spectrum",
        [TABLE] = "levels|sequences|tables|nside|lmax|spectrum|shape|block|domain|periodic",
        [PARTICLES] = "levels|sequences|tables|nside|lmax|spectrum|shape|block|domain|periodic",
        [EVENTS] = "levels|nside|lmax|spectrum|shape|block|domain|periodic",
        [SKY] = "rows|levels|sequences|tables|shape|block|domain|periodic",
    };
    if (hslab_job_refuse(job, unused[job->verb], "is for another kind of data", err))
        return HSLAB_FAILED;
    switch (job->verb) {
    case ARRAY:
        return hslab_generate_array(job->output, &job->view, recipe.seed, err);
    case AMR:
        return hslab_generate_amr(job->output, &job->view, levels, err);
    case TABLE:
        return hslab_generate_table(job->output, rows, recipe.seed, err);
    case PARTICLES:
        return hslab_generate_particles(job->output, rows, recipe.seed, err);
    case EVENTS:
        return hslab_generate_events(
            job->output, &(struct hslab_event_recipe){rows, recipe.seed, sequences, tables}, err);
    default:
        return hslab_generate_sky(job->output, &recipe, err);
    }
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "gen",
        .summary = "Make seeded synthetic data.",
        .example = "hslab gen table --rows 1000000 --seed 7 | hslab sort --key id -o sorted.h5",
        .verbs = "array|amr|table|particles|events|sky",
        .result = HSLAB_WRITES,
        .options = options,
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
