#include "format/healpix/spectra_write.h"

#include "format/fits/write.h"

/* Every series of every kind, and ELL. */
#define MOST_COLUMNS (HSLAB_SERIES * HSLAB_SPECTRUM_KINDS + 1)

/* Where a batch has the values of a column. */
struct column {
    bool is_ell;
    enum hslab_series series;
    size_t place; /* in the list of kinds */
};

struct writer {
    struct hslab_fits_writer fits;
    const struct hslab_spectra *spectra;
    struct column columns[MOST_COLUMNS];
    const char *names[MOST_COLUMNS];
    size_t column_count;
    double *rows; /* room for the table of one pair */
};

/* Add the columns of a series: in HEALPix's order, followed by the kinds that HEALPix lacks. */
static void add_series(struct writer *writer, enum hslab_series series)
{
    static const enum hslab_spectrum order[HSLAB_SPECTRUM_KINDS] = {
        HSLAB_TT, HSLAB_EE, HSLAB_BB, HSLAB_TE, HSLAB_TB, HSLAB_EB, HSLAB_ET, HSLAB_BT, HSLAB_BE,
    };
    if (!hslab_has_series(writer->spectra, series))
        return;
    const struct hslab_spectrum_list *kinds = &writer->spectra->kinds;
    for (size_t i = 0; i < HSLAB_SPECTRUM_KINDS; i++) {
        const size_t place = hslab_spectrum_place(kinds, order[i]);
        if (place == kinds->count)
            continue;
        writer->columns[writer->column_count] = (struct column){.series = series, .place = place};
        writer->names[writer->column_count++] = hslab_series_names[series][order[i]];
    }
}

static void order_columns(struct writer *writer)
{
    add_series(writer, HSLAB_SERIES_VALUE);
    if (writer->spectra->edges) {
        writer->columns[writer->column_count].is_ell = true;
        writer->names[writer->column_count++] = "ELL";
    }
    add_series(writer, HSLAB_SERIES_SIGMA);
    add_series(writer, HSLAB_SERIES_THEORY);
}

static enum hslab_status declare_pair(struct writer *writer, struct hslab_pair pair,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_fits_writer *fits = &writer->fits;
    const struct hslab_set *first = &writer->spectra->sky->sets[pair.first];
    const struct hslab_set *second = &writer->spectra->sky->sets[pair.second];
    const struct hslab_fits_table table = {
        .names = writer->names,
        .columns = writer->column_count,
        .rows = writer->spectra->length,
    };
    const char *unit;
    if (hslab_fits_add_table(fits, &table, err) ||
        hslab_product_unit(&local, &unit, first->unit, second->unit, err))
        return HSLAB_FAILED;
    const char *quantity = hslab_spectra_quantity(writer->spectra->dl);
    for (size_t c = 0; c < writer->column_count; c++) {
        if (writer->columns[c].is_ell)
            continue;
        if (hslab_fits_unit(fits, c, unit, err) ||
            hslab_fits_column_text(fits, "TQTY", c, quantity, err))
            return HSLAB_FAILED;
    }

    if (hslab_fits_count(fits, "FIRST", pair.first, err) ||
        hslab_fits_count(fits, "SECOND", pair.second, err))
        return HSLAB_FAILED;
    return hslab_fits_text(fits, "NAME1", first->name, err) ||
           hslab_fits_text(fits, "NAME2", second->name, err);
}

static enum hslab_status declare(struct writer *writer, struct hslab_output *out,
                                 struct hslab_error *err)
{
    if (hslab_fits_begin(&writer->fits, out, HSLAB_SPECTRA, err))
        return HSLAB_FAILED;
    const struct hslab_pairs *pairs = writer->spectra->pairs;
    for (size_t number = 0; number < pairs->count; number++) {
        if (declare_pair(writer, hslab_pair_at(pairs, number), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Fill in column c of writer->rows, for pair p of a batch. */
static void fill_column(const struct writer *writer, size_t c,
                        const struct hslab_spectra_batch *batch, size_t p)
{
    const struct hslab_spectra *spectra = writer->spectra;
    const struct column column = writer->columns[c];
    const double *values =
        batch->series[column.series] + (column.place * batch->count + p) * spectra->length;
    for (size_t i = 0; i < spectra->length; i++)
        writer->rows[i * writer->column_count + c] =
            column.is_ell ? hslab_bin_middle(spectra, i) : values[i];
}

/* The sink: write the table of each pair in a batch. */
static enum hslab_status write_batch(void *context, const struct hslab_spectra_batch *batch,
                                     struct hslab_error *err)
{
    struct writer *writer = context;
    const struct hslab_spectra *spectra = writer->spectra;
    const size_t length = spectra->length;
    for (size_t p = 0; p < batch->count; p++) {
        for (size_t c = 0; c < writer->column_count; c++)
            fill_column(writer, c, batch, p);
        const size_t table = hslab_pair_number(spectra->pairs, batch->pairs[p]);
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
        HSLAB_BULK(&local, writer.rows, spectra->length * writer.column_count, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    if (hslab_fits_fill(&writer.fits, err))
        return HSLAB_FAILED;

    const struct hslab_spectra_sink sink = {.put = write_batch, .context = &writer};
    if (spectra->stream(spectra, sink, err))
        return HSLAB_FAILED;
    return hslab_fits_close(&writer.fits, err);
}
