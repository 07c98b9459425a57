#include "format/healpix/spectra_write.h"

#include "format/fits/write.h"

struct writer {
    struct hslab_fits_writer fits;
    const struct hslab_spectra *spectra;
    size_t places[HSLAB_SPECTRUM_KINDS];         /* by column: its place in the list of kinds */
    const char *names[HSLAB_SPECTRUM_KINDS + 1]; /* by column, with room for ELL */
    size_t columns;
    double *rows; /* room for the table of one pair */
};

/* Put the columns in HEALPix's order, followed by the kinds that HEALPix lacks. */
static void order_columns(struct writer *writer)
{
    static const enum hslab_spectrum order[HSLAB_SPECTRUM_KINDS] = {
        HSLAB_TT, HSLAB_EE, HSLAB_BB, HSLAB_TE, HSLAB_TB, HSLAB_EB, HSLAB_ET, HSLAB_BT, HSLAB_BE,
    };
    const struct hslab_spectrum_list *kinds = &writer->spectra->kinds;
    for (size_t i = 0; i < HSLAB_SPECTRUM_KINDS; i++) {
        for (size_t place = 0; place < kinds->count; place++) {
            if (kinds->items[place] != order[i])
                continue;
            writer->places[writer->columns] = place;
            writer->names[writer->columns] = hslab_spectrum_names[order[i]];
            writer->columns++;
        }
    }
    if (writer->spectra->edges)
        writer->names[writer->columns++] = "ELL";
}

static enum hslab_status declare_pair(struct writer *writer, size_t first, size_t second,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_fits_writer *fits = &writer->fits;
    const struct hslab_set *sets = writer->spectra->sky->sets;
    const struct hslab_fits_table table = {
        .names = writer->names,
        .columns = writer->columns,
        .rows = writer->spectra->length,
    };
    const char *unit;
    if (hslab_fits_add_table(fits, &table, err) ||
        hslab_product_unit(&local, &unit, sets[first].unit, sets[second].unit, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < writer->spectra->kinds.count; c++) {
        if (hslab_fits_unit(fits, c, unit, err))
            return HSLAB_FAILED;
    }

    if (hslab_fits_count(fits, "FIRST", first, err) ||
        hslab_fits_count(fits, "SECOND", second, err))
        return HSLAB_FAILED;
    return hslab_fits_text(fits, "NAME1", sets[first].name, err) ||
           hslab_fits_text(fits, "NAME2", sets[second].name, err);
}

static enum hslab_status declare(struct writer *writer, struct hslab_output *out,
                                 struct hslab_error *err)
{
    if (hslab_fits_begin(&writer->fits, out, HSLAB_SPECTRA, err))
        return HSLAB_FAILED;
    const size_t sets = writer->spectra->sky->count;
    for (size_t first = 0; first < sets; first++) {
        for (size_t second = first; second < sets; second++) {
            if (declare_pair(writer, first, second, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* The sink: write the table of each pair in a batch. */
static enum hslab_status write_batch(void *context, const struct hslab_spectra_batch *batch,
                                     struct hslab_error *err)
{
    struct writer *writer = context;
    const struct hslab_spectra *spectra = writer->spectra;
    const size_t length = spectra->length;
    for (size_t p = 0; p < batch->count; p++) {
        for (size_t i = 0; i < length; i++) {
            double *row = writer->rows + i * writer->columns;
            for (size_t c = 0; c < spectra->kinds.count; c++)
                row[c] = batch->values[(writer->places[c] * batch->count + p) * length + i];
            if (spectra->edges)
                row[spectra->kinds.count] = hslab_bin_middle(spectra, i);
        }

        const size_t table = hslab_pair_number(batch->pairs[p], spectra->sky->count);
        if (hslab_fits_write(&writer->fits, table, 0, length, writer->rows, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_spectra_fits_write(struct hslab_output *out, struct hslab_spectra *spectra,
                                           struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct writer writer = {.spectra = spectra};
    order_columns(&writer);
    const enum hslab_status status =
        declare(&writer, out, err) ||
        HSLAB_BULK(&local, writer.rows, spectra->length * writer.columns, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    if (hslab_fits_fill(&writer.fits, err))
        return HSLAB_FAILED;

    const struct hslab_spectra_sink sink = {.put = write_batch, .context = &writer};
    if (spectra->stream(spectra, sink, err))
        return HSLAB_FAILED;
    return hslab_fits_close(&writer.fits, err);
}
