/* hslab plot: draw an image, columns or spectra. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/number.h"
#include "cli/main.h"
#include "format/array/binary.h"
#include "plot/render.h"
#include "plot/subjects.h"

struct settings {
    struct hslab_plot_params params;
    const char *size;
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
    {"size", HSLAB_OPTION_TEXT, "N[,M]", HSLAB_SETTING(size),
     "width and height, in pixels or characters"},
    {0},
};

static enum hslab_status choose_medium(const struct hslab_job *job, struct hslab_medium *medium,
                                       struct hslab_error *err)
{
    struct settings copy = *(const struct settings *)job->settings;
    struct settings *settings = &copy;
    struct winsize window;
    size_t given = 2;
    *medium = (struct hslab_medium){HSLAB_TEXT};
    if (!job->output && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &window))
        *medium =
            (struct hslab_medium){HSLAB_COLOUR_TEXT,
                                  {hslab_min(window.ws_col, 120),
                                   window.ws_row > 2 ? hslab_min(window.ws_row - 2U, 48) : 0}};
    if (settings->size && hslab_parse_shape("--size", settings->size, 2, medium->size, &given, err))
        return HSLAB_FAILED;
    medium->size[1] = medium->size[given - 1];
    return job->output && hslab_medium_of(medium, job->output->name, err);
}

static enum hslab_status draw(struct hslab_job *job, struct hslab_span *picture,
                              struct hslab_error *err)
{
    struct settings copy = *(const struct settings *)job->settings;
    struct settings *settings = &copy;
    const struct hslab_input *in = &job->input;
    struct hslab_figure figure = {job->pool, in->table->name, settings->params.title};
    struct hslab_medium medium;
    settings->params.named = in->manifest.view.fields;
    if (choose_medium(job, &medium, err) ||
        (in->mesh ? hslab_plot_mesh(&figure, in->mesh, &settings->params, err)
         : in->manifest.kind == HSLAB_SPECTRA
             ? hslab_plot_spectra(&figure, in->table, in->manifest.sources->file, &settings->params,
                                  err)
             : hslab_plot_table(&figure, in->table, &settings->params, err)) ||
        hslab_figure_scale(&figure, settings->params.range, err) ||
        hslab_render(&figure, medium, picture, err))
        return HSLAB_FAILED;
    if (figure.thinning > 1)
        hslab_job_note(job, "drew one row in %zu", figure.thinning);
    if (!job->output)
        fwrite(picture->data, 1, picture->bytes, stdout);
    return HSLAB_OK;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    struct hslab_span picture = {0};
    if (hslab_agree(job->world, !job->world->rank && draw(job, &picture, err), err))
        return HSLAB_FAILED;
    hslab_broadcast(job->world, &picture.bytes, sizeof picture.bytes);
    return job->output && hslab_output_put(job->output, picture.data, picture.bytes, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "plot",
        .summary = "Draw an image, columns or spectra, as PNG, SVG, PDF or text.",
        .example = "hslab plot DD0010 --slice z=0.5 -f Density --log -o slice.png",
        .reads = HSLAB_READS_ROWS,
        .delivery = HSLAB_DRAWS,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
