/* hslab plot: draw an image, columns or spectra. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/number.h"
#include "cli/main.h"
#include "format/maps/rows.h"
#include "pipe/file_type.h"
#include "plot/render.h"
#include "plot/subjects.h"

enum { MOST_TEXT_COLUMNS = 120, MOST_TEXT_LINES = 48, PROMPT_LINES = 2 };

struct settings {
    struct hslab_plot_params params;
    struct hslab_mentions labels;
    const char *size;
    bool script;
};

static const struct settings defaults = {0};

static const struct hslab_option options[] = {
    {"x", HSLAB_OPTION_TEXT, "COLUMN", HSLAB_SETTING(params.x),
     "draw the other columns against this one", 'x'},
    {"log", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.log),
     "put the values on a logarithmic scale"},
    {"log-x", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.log_x),
     "the same for the horizontal axis"},
    {"range", HSLAB_OPTION_TEXT, "LOW:HIGH", HSLAB_SETTING(params.range),
     "the ends of the values' scale"},
    {"title", HSLAB_OPTION_TEXT, "TEXT", HSLAB_SETTING(params.title), "a line above the picture"},
    {"label", HSLAB_OPTION_EACH, "TEXT", HSLAB_SETTING(labels),
     "the label of the values; repeat it for each panel"},
    {"label-x", HSLAB_OPTION_TEXT, "TEXT", HSLAB_SETTING(params.x_label),
     "that of the horizontal axis"},
    {"label-y", HSLAB_OPTION_TEXT, "TEXT", HSLAB_SETTING(params.y_label),
     "that of the vertical axis"},
    {"colormap", HSLAB_OPTION_TEXT, "NAME", HSLAB_SETTING(params.colour_map),
     "an image's colours: magma, gray, RdBu_r ... (viridis)"},
    {"script", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(script),
     "write gnuplot's source and data, as with -o figure.gp"},
    {"size", HSLAB_OPTION_TEXT, "N[,M]", HSLAB_SETTING(size),
     "width and height, in pixels or characters"},
    {0},
};

/* Text is coloured on a terminal, and fits its window. */
static struct hslab_medium text_medium(void)
{
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0)
        return (struct hslab_medium){.format = HSLAB_TEXT};

    struct hslab_medium medium = {.format = HSLAB_COLOUR_TEXT};
    medium.size[0] = hslab_min(window.ws_col, MOST_TEXT_COLUMNS);
    if (window.ws_row > PROMPT_LINES)
        medium.size[1] = hslab_min((size_t)window.ws_row - PROMPT_LINES, MOST_TEXT_LINES);
    return medium;
}

static enum hslab_status choose_medium(const struct hslab_job *job, struct hslab_medium *medium,
                                       struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    const char *file = hslab_job_output_name(job);
    *medium = (struct hslab_medium){.format = HSLAB_SCRIPT, .name = file};
    if (!file && !settings->script)
        *medium = text_medium();
    if (settings->size) {
        size_t given;
        if (hslab_parse_shape("--size", settings->size, 2, medium->size, &given, err))
            return HSLAB_FAILED;
        if (given == 1)
            medium->size[1] = medium->size[0];
    }
    if (!file)
        return HSLAB_OK;
    if (!settings->script)
        return hslab_medium_from_name(medium, err);

    const enum hslab_file_type type = hslab_file_type_of(file);
    if (type != HSLAB_TO_TEXT && (type != HSLAB_TO_HDF5 || hslab_promises_hdf5(file)))
        return hslab_misuse(err, "%s: --script writes gnuplot's source; end the name in .gp", file);
    return HSLAB_OK;
}

static enum hslab_status fill_figure(const struct hslab_input *input, struct hslab_figure *figure,
                                     const struct hslab_plot_params *params,
                                     struct hslab_error *err)
{
    if (input->mesh)
        return hslab_plot_mesh(figure, input->mesh, params, err);
    if (input->array && !params->x)
        return hslab_fail(
            err,
            "%s: has more than three axes; drop some with --sel, or pipe it through hslab project",
            input->table->name);
    if (!params->x && hslab_is_map_rows(input->table))
        return hslab_plot_sky(figure, input->table, params, err);
    if (!params->x && hslab_are_spectra(input->table))
        return hslab_plot_spectra(figure, input->table, params, err);
    return hslab_plot_table(figure, input->table, params, err);
}

static enum hslab_status draw(struct hslab_job *job, struct hslab_span *picture,
                              struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_plot_params params = settings->params;
    params.named = job->input.manifest.view.fields != NULL;
    for (size_t i = 0; i < settings->labels.count; i++) {
        if (hslab_names_add(job->pool, &params.labels, settings->labels.items[i].value, err))
            return HSLAB_FAILED;
    }

    struct hslab_figure figure = {.pool = job->pool, .name = job->input.table->name};
    struct hslab_medium medium;
    if (choose_medium(job, &medium, err) || fill_figure(&job->input, &figure, &params, err))
        return HSLAB_FAILED;
    if (hslab_figure_finish(&figure, &params, err) || hslab_render(&figure, medium, picture, err))
        return HSLAB_FAILED;

    if (figure.thinning > 1)
        hslab_job_note(job, "drew one row in %zu", figure.thinning);
    if (!hslab_job_output_name(job))
        fwrite(picture->data, 1, picture->bytes, stdout);
    return HSLAB_OK;
}

/* Rank 0 draws the whole picture. */
static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    struct hslab_span *picture;
    enum hslab_status status = HSLAB_NEW(job->pool, picture, 1, err);
    if (status == HSLAB_OK && job->world->rank == 0)
        status = draw(job, picture, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    job->result = hslab_bytes_result(picture);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "plot",
        .summary = "Draw an image, a sky map, columns or spectra, as PNG, SVG, PDF or text.",
        .example = "hslab gen amr | hslab plot --slice z=0.5 -f Density --log -o slice.png",
        .reads = HSLAB_READS_ROWS,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_DRAWS,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
