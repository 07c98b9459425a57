#include "format/sky/spectra_write.h"

#include "format/sky/set_table.h"

/* Datasets after the table of sets. */
enum { FIRST, SECOND, ELL, EDGES };

static size_t pair_count(const struct hslab_sky *sky)
{
    return sky->count * (sky->count + 1) / 2;
}

static double middle_of_bin(const struct hslab_spectra_writer *w, size_t bin)
{
    return (double)(w->edges[bin] + w->edges[bin + 1] - 1) / 2;
}

static enum hslab_status declare_hdf5(struct hslab_spectra_writer *w, size_t *first,
                                      struct hslab_error *err)
{
    const size_t shape[] = {pair_count(w->sky), w->length};
    if (hslab_output_begin(w->out, HSLAB_SPECTRA, "spectra", err))
        return HSLAB_FAILED;
    struct hslab_skeleton *s = w->out->skeleton;
    if (hslab_set_table_declare(s, w->sky, first, err) ||
        hslab_skeleton_dataset(s, "/first", HSLAB_I64, 1, shape, err) ||
        hslab_skeleton_dataset(s, "/second", HSLAB_I64, 1, shape, err) ||
        hslab_skeleton_dataset(s, "/ell", w->edges ? HSLAB_F64 : HSLAB_I64, 1, &w->length, err) ||
        (w->edges &&
         hslab_skeleton_dataset(s, "/edges", HSLAB_I64, 1, &(size_t){w->length + 1}, err)))
        return HSLAB_FAILED;
    w->first_spectrum = *first + EDGES + (w->edges != NULL);
    for (size_t i = 0; i < w->spectra.count; i++)
        if (hslab_skeleton_dataset(s, hslab_spectrum_names[w->spectra.items[i]], HSLAB_F64, 2,
                                   shape, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status write_axes(const struct hslab_spectra_writer *w, size_t first,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_skeleton *s = w->out->skeleton;
    const size_t sets = w->sky->count;
    size_t *counting, *same;
    double *middles;
    if (HSLAB_NEW(&local, counting, hslab_max(sets, w->length), err) ||
        HSLAB_NEW(&local, same, sets, err) || HSLAB_NEW(&local, middles, w->length, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < hslab_max(sets, w->length); i++)
        counting[i] = i;
    for (size_t bin = 0; w->edges && bin < w->length; bin++)
        middles[bin] = middle_of_bin(w, bin);
    for (size_t i = 0; i < sets; i++) {
        const size_t place = hslab_pair_number((struct hslab_pair){i, i}, sets);
        for (size_t j = 0; j < sets - i; j++)
            same[j] = i;
        if (hslab_skeleton_write(s, first + FIRST, place, sets - i, same, err) ||
            hslab_skeleton_write(s, first + SECOND, place, sets - i, counting + i, err))
            return HSLAB_FAILED;
    }
    return hslab_skeleton_write(s, first + ELL, 0, w->length,
                                w->edges ? (void *)middles : (void *)counting, err) ||
           (w->edges && hslab_skeleton_write(s, first + EDGES, 0, w->length + 1, w->edges, err));
}

/* The places in the writer's list of a FITS table's columns, which are in HEALPix's order. */
static size_t fits_columns(const struct hslab_spectra_writer *w, size_t *places)
{
    static const enum hslab_spectrum order[] = {HSLAB_TT, HSLAB_EE, HSLAB_BB, HSLAB_TE, HSLAB_TB,
                                                HSLAB_EB, HSLAB_ET, HSLAB_BT, HSLAB_BE};
    size_t count = 0;
    for (size_t k = 0; k < HSLAB_SPECTRUM_KINDS; k++)
        for (size_t i = 0; i < w->spectra.count; i++)
            if (w->spectra.items[i] == order[k])
                places[count++] = i;
    return count;
}

static enum hslab_status declare_fits(struct hslab_spectra_writer *w, struct hslab_error *err)
{
    const char *names[HSLAB_SPECTRUM_KINDS + 1];
    size_t places[HSLAB_SPECTRUM_KINDS];
    const size_t count = fits_columns(w, places);
    for (size_t c = 0; c < count; c++)
        names[c] = hslab_spectrum_names[w->spectra.items[places[c]]];
    names[count] = "ELL";
    if (hslab_fits_begin(&w->fits, w->out, HSLAB_SPECTRA, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < w->sky->count; i++)
        for (size_t j = i; j < w->sky->count; j++)
            if (hslab_fits_table(&w->fits, names, count + (w->edges != NULL), false, w->length,
                                 err) ||
                hslab_fits_count(&w->fits, "FIRST", i, err) ||
                hslab_fits_count(&w->fits, "SECOND", j, err) ||
                hslab_fits_text(&w->fits, "NAME1", w->sky->sets[i].name, err) ||
                hslab_fits_text(&w->fits, "NAME2", w->sky->sets[j].name, err))
                return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_spectra_begin(struct hslab_spectra_writer *w, const struct hslab_gang *gang,
                                      struct hslab_error *err)
{
    const struct hslab_world *world = w->out->world;
    size_t first = 0;
    if (hslab_wants_fits(w->out))
        return hslab_agree(world, declare_fits(w, err), err) || hslab_fits_fill(&w->fits, err);
    return hslab_agree(world, declare_hdf5(w, &first, err), err) ||
           hslab_skeleton_fill(w->out->skeleton, err) ||
           hslab_agree(world,
                       hslab_set_table_write(w->out->skeleton, w->sky, &gang->world, gang->sets,
                                             !world->rank, err) ||
                           (!world->rank && write_axes(w, first, err)),
                       err);
}

static enum hslab_status write_fits(struct hslab_spectra_writer *w,
                                    const struct hslab_spectra_batch *batch,
                                    struct hslab_error *err)
{
    size_t places[HSLAB_SPECTRUM_KINDS];
    const size_t count = fits_columns(w, places);
    if (hslab_reserve(w->out->pool, &w->rows, w->length * (count + 1) * sizeof(double), err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < batch->count; p++) {
        double *value = w->rows.data;
        for (size_t l = 0; l < w->length; l++) {
            for (size_t c = 0; c < count; c++)
                *value++ = batch->values[(places[c] * batch->count + p) * w->length + l];
            if (w->edges)
                *value++ = middle_of_bin(w, l);
        }
        if (hslab_fits_write(&w->fits, hslab_pair_number(batch->pairs[p], w->sky->count), 0,
                             w->length, w->rows.data, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_spectra_write(void *context, const struct hslab_spectra_batch *batch,
                                      struct hslab_error *err)
{
    struct hslab_spectra_writer *w = context;
    if (w->fits.out)
        return write_fits(w, batch, err);
    for (size_t begin = 0, end = 0; begin < batch->count; begin = end) {
        const size_t row = hslab_pair_number(batch->pairs[begin], w->sky->count);
        while (end < batch->count &&
               hslab_pair_number(batch->pairs[end], w->sky->count) == row + (end - begin))
            end++;
        for (size_t s = 0; s < w->spectra.count; s++)
            if (hslab_skeleton_write(w->out->skeleton, w->first_spectrum + s, row, end - begin,
                                     batch->values + (s * batch->count + begin) * w->length, err))
                return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_spectra_end(struct hslab_spectra_writer *writer, struct hslab_error *err)
{
    return writer->fits.out && hslab_fits_close(&writer->fits, err);
}
