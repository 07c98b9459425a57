#include "format/sky/spectra_write.h"

#include <stdio.h>

#include "format/healpix/spectra_write.h"
#include "format/sky/matrices_write.h"
#include "format/sky/set_table.h"

#define PAIRS_PER_WRITE ((size_t)1 << 16) /* of what is by pair alone */

/* The datasets that follow the table of sets. Only bandpowers have EDGES. The spectra come next. */
enum { FIRST, SECOND, UNIT, ELL, EDGES };

struct writer {
    struct hslab_skeleton *skeleton;
    const struct hslab_spectra *spectra;
    size_t first_axis;     /* the number of the dataset FIRST */
    size_t first_spectrum; /* the number of the dataset of the first kind of spectrum */
    struct hslab_matrix_writer matrices;
    size_t unit_width; /* enough for the unit of any pair */
};

/* Two units, each in parentheses, and the sign between them. */
static size_t widest_unit(const struct hslab_sky *sky)
{
    size_t longest = 0;
    for (size_t s = 0; s < sky->count; s++) {
        if (sky->sets[s].unit)
            longest = hslab_max(longest, strlen(sky->sets[s].unit));
    }
    return longest == 0 ? 1 : 2 * longest + strlen("()*()");
}

/* Set *unit to the one that all pairs have, or to NULL. */
static enum hslab_status find_common_unit(struct hslab_pool *pool, const char **unit,
                                          const struct hslab_sky *sky, struct hslab_error *err)
{
    const char *common = sky->sets[0].unit;
    for (size_t s = 1; common && s < sky->count; s++) {
        if (!sky->sets[s].unit || strcmp(sky->sets[s].unit, common) != 0)
            common = NULL;
    }
    return hslab_product_unit(pool, unit, common, common, err);
}

static enum hslab_status declare_axes(struct writer *writer, struct hslab_error *err)
{
    struct hslab_skeleton *skeleton = writer->skeleton;
    const struct hslab_spectra *spectra = writer->spectra;
    const size_t pairs = spectra->pairs->count;
    const struct hslab_type text = {.kind = HSLAB_STRING, .size = writer->unit_width};
    if (hslab_skeleton_dataset(skeleton, "/first", HSLAB_I64, 1, &pairs, err) ||
        hslab_skeleton_dataset(skeleton, "/second", HSLAB_I64, 1, &pairs, err) ||
        hslab_skeleton_dataset(skeleton, "/unit", text, 1, &pairs, err))
        return HSLAB_FAILED;
    const char *choice = hslab_pair_choice_names[spectra->pairs->choice];
    if (hslab_skeleton_text(skeleton, "/first", "pairs", choice, err))
        return HSLAB_FAILED;

    if (!spectra->edges) {
        writer->first_spectrum = writer->first_axis + ELL + 1;
        return hslab_skeleton_dataset(skeleton, "/ell", HSLAB_I64, 1, &spectra->length, err);
    }
    writer->first_spectrum = writer->first_axis + EDGES + 1;
    const size_t edge_count = spectra->length + 1;
    return hslab_skeleton_dataset(skeleton, "/ell", HSLAB_F64, 1, &spectra->length, err) ||
           hslab_skeleton_dataset(skeleton, "/edges", HSLAB_I64, 1, &edge_count, err);
}

static enum hslab_status declare(struct writer *writer, struct hslab_output *out,
                                 struct hslab_error *err)
{
    const struct hslab_spectra *spectra = writer->spectra;
    if (hslab_output_begin(out, HSLAB_SPECTRA, "spectra", err))
        return HSLAB_FAILED;
    writer->skeleton = out->skeleton;
    if (hslab_set_table_declare(writer->skeleton, spectra->sky, &writer->first_axis, err) ||
        declare_axes(writer, err))
        return HSLAB_FAILED;

    struct hslab_meaning meaning = {0};
    if (spectra->dl) /* the reader takes any other spectra for C_l */
        meaning.quantity = hslab_spectra_quantity(true);
    if (find_common_unit(out->pool, &meaning.unit, spectra->sky, err))
        return HSLAB_FAILED;
    const size_t shape[] = {spectra->pairs->count, spectra->length};
    size_t next = writer->first_spectrum;
    for (enum hslab_series series = HSLAB_SERIES_VALUE; series < HSLAB_SERIES; series++) {
        if (!hslab_has_series(spectra, series))
            continue;
        for (size_t k = 0; k < spectra->kinds.count; k++) {
            const char *name = hslab_series_names[series][spectra->kinds.items[k]];
            if (hslab_skeleton_meaningful(out->skeleton, name, HSLAB_F64, &meaning, 2, shape, err))
                return HSLAB_FAILED;
        }
        next += spectra->kinds.count;
    }
    return hslab_matrices_declare(out->pool, &writer->matrices, out->skeleton, spectra, next, err);
}

/* Write /first, /second and /unit for n pairs, from a row on. */
static enum hslab_status write_pairs(const struct writer *writer, size_t row, size_t n,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_sky *sky = writer->spectra->sky;
    size_t *firsts;
    size_t *seconds;
    char *units;
    if (HSLAB_NEW(&local, firsts, n, err) || HSLAB_NEW(&local, seconds, n, err) ||
        HSLAB_NEW(&local, units, n * writer->unit_width + 1, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < n; i++) {
        HSLAB_SCOPED struct hslab_pool of_pair = {0};
        const struct hslab_pair pair = hslab_pair_at(writer->spectra->pairs, row + i);
        const char *unit;
        if (hslab_product_unit(&of_pair, &unit, sky->sets[pair.first].unit,
                               sky->sets[pair.second].unit, err))
            return HSLAB_FAILED;
        if (unit)
            snprintf(units + i * writer->unit_width, writer->unit_width + 1, "%s", unit);
        firsts[i] = pair.first;
        seconds[i] = pair.second;
    }

    const size_t axis = writer->first_axis;
    return hslab_skeleton_write(writer->skeleton, axis + FIRST, row, n, firsts, err) ||
           hslab_skeleton_write(writer->skeleton, axis + SECOND, row, n, seconds, err) ||
           hslab_skeleton_write(writer->skeleton, axis + UNIT, row, n, units, err);
}

/* Write /ell for spectra of every l. */
static enum hslab_status write_multipoles(const struct writer *writer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t length = writer->spectra->length;
    size_t *ell;
    if (HSLAB_NEW(&local, ell, length, err))
        return HSLAB_FAILED;
    for (size_t l = 0; l < length; l++)
        ell[l] = l;
    return hslab_skeleton_write(writer->skeleton, writer->first_axis + ELL, 0, length, ell, err);
}

/* Write /ell and /edges for bandpowers. */
static enum hslab_status write_bins(const struct writer *writer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_spectra *spectra = writer->spectra;
    const size_t bins = spectra->length;
    double *middles;
    if (HSLAB_NEW(&local, middles, bins, err))
        return HSLAB_FAILED;
    for (size_t bin = 0; bin < bins; bin++)
        middles[bin] = hslab_bin_middle(spectra, bin);
    return hslab_skeleton_write(writer->skeleton, writer->first_axis + ELL, 0, bins, middles,
                                err) ||
           hslab_skeleton_write(writer->skeleton, writer->first_axis + EDGES, 0, bins + 1,
                                spectra->edges, err);
}

/* Write this rank's share of everything but the spectra. */
static enum hslab_status write_description(const struct writer *writer,
                                           const struct hslab_world *world, struct hslab_error *err)
{
    if (hslab_set_table_write(writer->skeleton, writer->spectra->sky, err))
        return HSLAB_FAILED;

    const struct hslab_range mine = hslab_my_share(world, writer->spectra->pairs->count);
    for (size_t row = mine.begin; row < mine.end; row += PAIRS_PER_WRITE) {
        if (write_pairs(writer, row, hslab_min(PAIRS_PER_WRITE, mine.end - row), err))
            return HSLAB_FAILED;
    }

    if (world->rank != 0)
        return HSLAB_OK;
    return writer->spectra->edges ? write_bins(writer, err) : write_multipoles(writer, err);
}

/* The sink: write a batch, with one write for each kind. */
static enum hslab_status write_batch(void *context, const struct hslab_spectra_batch *batch,
                                     struct hslab_error *err)
{
    const struct writer *writer = context;
    const struct hslab_spectra *spectra = writer->spectra;
    const size_t row = hslab_pair_number(spectra->pairs, batch->pairs[0]);
    size_t dataset = writer->first_spectrum;
    for (enum hslab_series series = HSLAB_SERIES_VALUE; series < HSLAB_SERIES; series++) {
        if (!hslab_has_series(spectra, series))
            continue;
        for (size_t k = 0; k < spectra->kinds.count; k++) {
            const double *values = batch->series[series] + k * batch->count * spectra->length;
            if (hslab_skeleton_write(writer->skeleton, dataset + k, row, batch->count, values, err))
                return HSLAB_FAILED;
        }
        dataset += spectra->kinds.count;
    }
    return HSLAB_OK;
}

static enum hslab_status write_windows(void *context, size_t pair, const double *values,
                                       struct hslab_error *err)
{
    const struct writer *writer = context;
    return hslab_windows_write(&writer->matrices, pair, values, err);
}

static enum hslab_status write_covariance(void *context, size_t first, size_t second,
                                          const double *values, struct hslab_error *err)
{
    const struct writer *writer = context;
    return hslab_covariance_write(&writer->matrices, first, second, values, err);
}

/* Collective. */
static enum hslab_status write_hdf5(struct hslab_output *out, struct hslab_spectra *spectra,
                                    struct hslab_error *err)
{
    struct writer writer = {.spectra = spectra, .unit_width = widest_unit(spectra->sky)};
    enum hslab_status status = declare(&writer, out, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    if (hslab_skeleton_fill(out->skeleton, err))
        return HSLAB_FAILED;

    status = write_description(&writer, out->world, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;

    const struct hslab_spectra_sink sink = {
        .put = write_batch,
        .put_windows = write_windows,
        .put_covariance = write_covariance,
        .context = &writer,
    };
    return spectra->stream(spectra, sink, err);
}

/* Collective. */
static enum hslab_status write_spectra(struct hslab_output *out, void *spectra,
                                       struct hslab_error *err)
{
    if (out->type == HSLAB_TO_FITS)
        return hslab_spectra_fits_write(out, spectra, err);
    return write_hdf5(out, spectra, err);
}

struct hslab_result hslab_spectra_result(struct hslab_spectra *spectra)
{
    return (struct hslab_result){
        .write = write_spectra,
        .data = spectra,
        .content = HSLAB_RESULT_SPECTRA,
    };
}
