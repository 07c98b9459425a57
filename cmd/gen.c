/* hslab gen: make seeded synthetic data. */
#include "base/number.h"
#include "cli/main.h"
#include "events/generate.h"
#include "format/events/write.h"
#include "format/healpix/map_write.h"
#include "format/healpix/theory.h"
#include "format/native/mesh_write.h"
#include "format/native/table_write.h"
#include "format/sky/reader.h"
#include "mesh/generate.h"
#include "particle/generate.h"
#include "sky/generate.h"
#include "table/generate.h"

enum { ARRAY, AMR, TABLE, PARTICLES, EVENTS, SKY }; /* in the order of the verbs */

struct settings {
    size_t seed;
    size_t rows;
    size_t levels;
    const char *shape;
    struct hslab_view view;
    struct hslab_event_recipe events;
    struct hslab_sky_recipe sky;
    const char *spectrum;
    bool dl;
    const char *noise;
    size_t noise_seed;
};

static const struct settings defaults = {
    .seed = 1,
    .rows = 1000,
    .levels = 3,
    .shape = "32,32,32",
    .events.tables = 2,
    .sky.nside = 64,
    .sky.lmax = SIZE_MAX,
    .sky.smoothing.reader = &hslab_sky_files,
};

static const struct hslab_option options[] = {
    {"seed", HSLAB_OPTION_COUNT, "N", HSLAB_SETTING(seed),
     "chooses the values; for events, the subrun (1)"},
    {"rows", HSLAB_OPTION_COUNT, "N", HSLAB_SETTING(rows),
     "table, particles, events: how many (1000)", .verbs = "table|particles|events"},
    {"shape", HSLAB_OPTION_TEXT, "NX,NY,NZ", HSLAB_SETTING(shape),
     "array, amr: the cells of level 0 (32,32,32)", .verbs = "array|amr"},
    {"block", HSLAB_OPTION_TEXT, "SHAPE", HSLAB_SETTING(view.block),
     "array, amr: the shape of a block", .verbs = "array|amr"},
    {"domain", HSLAB_OPTION_TEXT, "X0:X1,...", HSLAB_SETTING(view.domain),
     "array, amr: the extent in space", .verbs = "array|amr"},
    {"periodic", HSLAB_OPTION_TEXT, "AXES", HSLAB_SETTING(view.periodic),
     "array, amr: the axes that wrap: xyz, xy ... or none", .verbs = "array|amr"},
    {"levels", HSLAB_OPTION_POSITIVE, "N", HSLAB_SETTING(levels),
     "amr: levels of refinement, the root included (3)", .verbs = "amr"},
    {"sequences", HSLAB_OPTION_COUNT, "N", HSLAB_SETTING(events.sequences),
     "events: further modules (0)", .verbs = "events"},
    {"tables", HSLAB_OPTION_COUNT, "N", HSLAB_SETTING(events.tables),
     "events: the products of each of those (2)", .verbs = "events"},
    {"nside", HSLAB_OPTION_POSITIVE, "N", HSLAB_SETTING(sky.nside),
     "sky: the map's resolution (64)", .verbs = "sky"},
    {"lmax", HSLAB_OPTION_COUNT, "L", HSLAB_SETTING(sky.lmax),
     "sky: the highest multipole (2 nside)", .verbs = "sky"},
    {"spectrum", HSLAB_OPTION_TEXT, "FILE", HSLAB_SETTING(spectrum),
     "sky: a table of C_l: TT, or TT EE BB TE", .verbs = "sky"},
    {"dl", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(dl),
     "sky: that table has l (l + 1) C_l / 2 pi, as CAMB's do", .verbs = "sky"},
    {"beam", HSLAB_OPTION_TEXT, "ARCMIN|FILE", HSLAB_SETTING(sky.smoothing.beam),
     "sky: smooth by a Gaussian of this FWHM, or by b_l", .verbs = "sky"},
    {"pixwin", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(sky.smoothing.pixel_window),
     "sky: smooth by the window of the pixels", .verbs = "sky"},
    {"noise", HSLAB_OPTION_TEXT, "SIGMA[,POL]", HSLAB_SETTING(noise),
     "sky: add white noise of this deviation to each pixel", .verbs = "sky"},
    {"noise-seed", HSLAB_OPTION_COUNT, "N", HSLAB_SETTING(noise_seed),
     "sky: chooses the noise (--seed)", .verbs = "sky"},
    {0},
};

static enum hslab_status make_mesh(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    const struct hslab_generate_mesh_params params = {
        .name = hslab_job_output_name(job),
        .shape = settings->shape,
        .view = &settings->view,
        .seed = settings->seed,
        .levels = settings->levels,
    };
    struct hslab_mesh *mesh;
    enum hslab_status status;
    if (job->request->verb == ARRAY)
        status = hslab_generate_noise(job->pool, &mesh, job->world, &params, err);
    else
        status = hslab_generate_nested(job->pool, &mesh, job->world, &params, err);
    if (status == HSLAB_OK)
        job->result = hslab_mesh_result(mesh);
    return status;
}

static enum hslab_status make_table(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_table *table;
    enum hslab_status status;
    if (job->request->verb == TABLE)
        status = hslab_table_generate(job->pool, &table, job->world, settings->rows, settings->seed,
                                      err);
    else
        status = hslab_random_particles(job->pool, &table, job->world, settings->rows,
                                        settings->seed, err);
    if (status == HSLAB_OK)
        job->result = hslab_table_result(table);
    return status;
}

static enum hslab_status make_events(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_event_recipe recipe = settings->events;
    recipe.events = settings->rows;
    recipe.subrun = settings->seed;

    struct hslab_product_tables *products;
    const enum hslab_status status = HSLAB_NEW(job->pool, products, 1, err) ||
                                     hslab_generate_products(job->pool, products, &recipe, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    job->result = hslab_product_tables_result(products);
    return HSLAB_OK;
}

/* --noise is one deviation for all of I, Q and U, or one for I and one for Q and U. */
static enum hslab_status choose_noise(struct hslab_job *job, struct hslab_sky_recipe *recipe,
                                      struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (!settings->noise)
        return hslab_job_refuse(job, "noise-seed", "needs --noise", err);
    recipe->noise_seed = hslab_job_given(job, "noise-seed") ? settings->noise_seed : settings->seed;

    struct hslab_names words = {0};
    if (hslab_names_split(job->pool, &words, settings->noise, ',', err))
        return HSLAB_FAILED;
    for (size_t part = 0; part < HSLAB_PARTS; part++) {
        double *deviation = &recipe->noise[part];
        const bool is_number = words.count >= 1 && words.count <= HSLAB_PARTS &&
                               hslab_parse_real(words.items[part % words.count], deviation);
        if (!is_number || !isfinite(*deviation) || *deviation < 0)
            return hslab_misuse(err, "--noise takes one or two numbers from 0 up, not '%s'",
                                settings->noise);
    }
    return HSLAB_OK;
}

static enum hslab_status make_sky(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_sky_recipe recipe = settings->sky;
    recipe.seed = settings->seed;

    if (hslab_job_expect(job, HSLAB_RESULT_SKY, err))
        return HSLAB_FAILED;

    if (settings->dl && !settings->spectrum)
        return hslab_misuse(err, "--dl needs --spectrum");

    const char *const files[] = {settings->spectrum, recipe.smoothing.beam};
    if (hslab_job_watch(job, files, HSLAB_LENGTH(files), err))
        return HSLAB_FAILED;
    struct hslab_theory theory;
    enum hslab_status status =
        hslab_map_check_output(hslab_job_output_name(job), err) || choose_noise(job, &recipe, err);
    if (status == HSLAB_OK && settings->spectrum)
        status = hslab_read_theory(job->pool, &theory, settings->spectrum, settings->dl, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;

    const struct hslab_theory *spectra = settings->spectrum ? &theory : NULL;
    struct hslab_map *map;
    if (hslab_random_sky(job->pool, &map, job->world, spectra, &recipe, err))
        return HSLAB_FAILED;
    job->result = hslab_map_result(map);
    return HSLAB_OK;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    switch (job->request->verb) {
    case ARRAY:
    case AMR:
        return make_mesh(job, err);
    case TABLE:
    case PARTICLES:
        return make_table(job, err);
    case EVENTS:
        return make_events(job, err);
    default:
        return make_sky(job, err);
    }
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "gen",
        .summary = "Make synthetic data, to try the other tools on.",
        .example = "hslab gen table --rows 5 --seed 7 | hslab cat",
        .verbs = "array|amr|table|particles|events|sky",
        .delivery = HSLAB_WRITES,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
