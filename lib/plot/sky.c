/* Maps of the sky, in Mollweide's projection. Longitude 0 is in the middle, and rises to the left.
 */
#include <math.h>

#include "format/maps/rows.h"
#include "plot/subjects.h"

#define HEIGHT ((size_t)600) /* of the image, in pixels; it is twice as wide */
#define WIDTH (2 * HEIGHT)

/* A pixel of the image is the mean of a square of samples, about one for each of the map's. */
#define NSIDE_FOR_A_SAMPLE 220
#define MOST_SAMPLES 6 /* along a side */

struct sampler {
    struct hslab_table *table;
    const struct hslab_column *column;
    size_t nside;
    size_t samples; /* along a side of a pixel */

    /* For one line of samples: the map's pixel under each, and the stretch of the map they span. */
    size_t *pixels;
    struct hslab_buffer stretch;
    struct hslab_rows rows;
    double sums[WIDTH];
    double counts[WIDTH];
};

/* Read the map's pixels in a range into sampler->stretch. */
static enum hslab_status read_stretch(struct sampler *sampler, struct hslab_range range,
                                      struct hslab_error *err)
{
    const size_t count = range.end - range.begin;
    if (hslab_reserve(sampler->rows.pool, &sampler->stretch, count * sizeof(double), err))
        return HSLAB_FAILED;
    double *values = sampler->stretch.data;
    for (size_t done = 0; done < count; done += HSLAB_BATCH) {
        const size_t n = hslab_min(count - done, HSLAB_BATCH);
        if (hslab_read_pixels(sampler->table, sampler->column, range.begin + done, n,
                              &sampler->rows, values + done, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Add a line of samples, at a height from -1 to 1, to the sums. It crosses only a few rings. */
static enum hslab_status sample_line(struct sampler *sampler, double height,
                                     struct hslab_error *err)
{
    const size_t count = WIDTH * sampler->samples;
    const double z = hslab_mollweide_sine(height);
    const double line = (double)count * sqrt(1 - height * height); /* in samples, within the rim */
    const size_t first = (size_t)rint(((double)count - line) / 2);

    struct hslab_range range = {.begin = SIZE_MAX};
    for (size_t i = first; i < count - first; i++) {
        const double turns = ((double)count / 2 - ((double)i + 0.5)) / line;
        const size_t pixel = hslab_pixel_at(sampler->nside, z, turns < 0 ? turns + 1 : turns);
        sampler->pixels[i] = pixel;
        range.begin = hslab_min(range.begin, pixel);
        range.end = hslab_max(range.end, pixel + 1);
    }
    if (read_stretch(sampler, range, err))
        return HSLAB_FAILED;

    const double *values = sampler->stretch.data;
    for (size_t i = first; i < count - first; i++) {
        const double value = values[sampler->pixels[i] - range.begin];
        if (isnan(value))
            continue;
        sampler->sums[i / sampler->samples] += value;
        sampler->counts[i / sampler->samples]++;
    }
    return HSLAB_OK;
}

static enum hslab_status sample_image(struct sampler *sampler, double *image,
                                      struct hslab_error *err)
{
    const size_t samples = sampler->samples;
    for (size_t y = 0; y < HEIGHT; y++) {
        memset(sampler->sums, 0, sizeof sampler->sums);
        memset(sampler->counts, 0, sizeof sampler->counts);
        for (size_t line = y * samples; line < (y + 1) * samples; line++) {
            const double height = (double)(2 * line + 1) / (double)(HEIGHT * samples) - 1;
            if (sample_line(sampler, height, err))
                return HSLAB_FAILED;
        }
        for (size_t x = 0; x < WIDTH; x++) {
            const double count = sampler->counts[x];
            image[x * HEIGHT + y] = count > 0 ? sampler->sums[x] / count : NAN;
        }
    }
    return HSLAB_OK;
}

static void frame_sky(struct hslab_panel *panel, char coordinates)
{
    panel->x = (struct hslab_panel_axis){
        .label = "longitude [deg]", .marks = HSLAB_MARK_LONGITUDES, .low = -2, .high = 2};
    panel->y = (struct hslab_panel_axis){
        .label = "latitude [deg]", .marks = HSLAB_MARK_LATITUDES, .low = -1, .high = 1};
    if (coordinates == 'G')
        panel->x.label = "Galactic longitude [deg]";
    if (coordinates == 'E')
        panel->x.label = "ecliptic longitude [deg]";
    if (coordinates == 'C') {
        panel->x.label = "right ascension [deg]";
        panel->y.label = "declination [deg]";
    }
    panel->size[0] = WIDTH;
    panel->size[1] = HEIGHT;
    panel->square = true;
}

enum hslab_status hslab_plot_sky(struct hslab_figure *figure, struct hslab_table *table,
                                 const struct hslab_plot_params *params, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_map map = hslab_map_of_rows(table);
    struct sampler *sampler;
    if (HSLAB_NEW(&local, sampler, 1, err) ||
        HSLAB_NEW(&local, sampler->pixels, WIDTH * MOST_SAMPLES, err))
        return HSLAB_FAILED;
    sampler->table = table;
    sampler->nside = map.nside;
    sampler->samples = hslab_min(hslab_ceil_div(map.nside, NSIDE_FOR_A_SAMPLE), MOST_SAMPLES);
    sampler->rows.pool = &local;

    for (size_t c = 0; c < hslab_image_count(table->chosen_count, params); c++) {
        sampler->column = &table->chosen[c];
        struct hslab_panel *panel = hslab_add_image(figure, table, sampler->column, params, err);
        if (!panel || HSLAB_BULK(figure->pool, panel->pixels, WIDTH * HEIGHT, err))
            return HSLAB_FAILED;
        frame_sky(panel, map.coordinates);
        if (sample_image(sampler, panel->pixels, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
