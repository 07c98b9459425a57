#include "format/sky/spectra_write.h"

#include "format/fits/write.h"
#include "format/healpix/spectra_write.h"
#include "format/sky/set_table.h"

/* The datasets that follow the table of sets. Only bandpowers have EDGES. The spectra come next. */
enum { FIRST, SECOND, ELL, EDGES };

struct writer {
    struct hslab_skeleton *skeleton;
    const struct hslab_spectra *spectra;
    size_t first_axis;     /* the number of the dataset FIRST */
    size_t first_spectrum; /* the number of the dataset of the first kind of spectrum */
};

static enum hslab_status declare_axes(struct writer *writer, struct hslab_error *err)
{
    struct hslab_skeleton *skeleton = writer->skeleton;
    const struct hslab_spectra *spectra = writer->spectra;
    const size_t pairs = hslab_pair_count(spectra->sky->count);
    if (hslab_skeleton_dataset(skeleton, "/first", HSLAB_I64, 1, &pairs, err) ||
        hslab_skeleton_dataset(skeleton, "/second", HSLAB_I64, 1, &pairs, err))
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

    const size_t shape[] = {hslab_pair_count(spectra->sky->count), spectra->length};
    for (size_t k = 0; k < spectra->kinds.count; k++) {
        const char *name = hslab_spectrum_names[spectra->kinds.items[k]];
        if (hslab_skeleton_dataset(writer->skeleton, name, HSLAB_F64, 2, shape, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Write /first and /second, a run of pairs with one first set at a time. */
static enum hslab_status write_pairs(const struct writer *writer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t sets = writer->spectra->sky->count;
    size_t *firsts;
    size_t *seconds;
    if (HSLAB_NEW(&local, firsts, sets, err) || HSLAB_NEW(&local, seconds, sets, err))
        return HSLAB_FAILED;

    size_t row = 0;
    for (size_t first = 0; first < sets; first++) {
        const size_t n = sets - first;
        for (size_t i = 0; i < n; i++) {
            firsts[i] = first;
            seconds[i] = first + i;
        }
        if (hslab_skeleton_write(writer->skeleton, writer->first_axis + FIRST, row, n, firsts,
                                 err) ||
            hslab_skeleton_write(writer->skeleton, writer->first_axis + SECOND, row, n, seconds,
                                 err))
            return HSLAB_FAILED;
        row += n;
    }
    return HSLAB_OK;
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
static enum hslab_status write_description(const struct writer *writer, size_t rank,
                                           struct hslab_error *err)
{
    if (hslab_set_table_write(writer->skeleton, writer->spectra->sky, err))
        return HSLAB_FAILED;
    if (rank != 0)
        return HSLAB_OK;
    if (write_pairs(writer, err))
        return HSLAB_FAILED;
    return writer->spectra->edges ? write_bins(writer, err) : write_multipoles(writer, err);
}

/* How many pairs of a batch, from begin on, are in consecutive rows of the file. */
static size_t run_length(const struct hslab_spectra_batch *batch, size_t begin, size_t sets)
{
    const size_t row = hslab_pair_number(batch->pairs[begin], sets);
    size_t n = 1;
    while (begin + n < batch->count && hslab_pair_number(batch->pairs[begin + n], sets) == row + n)
        n++;
    return n;
}

/* The sink: write a batch, with one write for each kind and each run of consecutive pairs. */
static enum hslab_status write_batch(void *context, const struct hslab_spectra_batch *batch,
                                     struct hslab_error *err)
{
    const struct writer *writer = context;
    const struct hslab_spectra *spectra = writer->spectra;
    size_t begin = 0;
    while (begin < batch->count) {
        const size_t row = hslab_pair_number(batch->pairs[begin], spectra->sky->count);
        const size_t n = run_length(batch, begin, spectra->sky->count);
        for (size_t k = 0; k < spectra->kinds.count; k++) {
            const double *values = batch->values + (k * batch->count + begin) * spectra->length;
            if (hslab_skeleton_write(writer->skeleton, writer->first_spectrum + k, row, n, values,
                                     err))
                return HSLAB_FAILED;
        }
        begin += n;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status write_hdf5(struct hslab_output *out, struct hslab_spectra *spectra,
                                    struct hslab_error *err)
{
    struct writer writer = {.spectra = spectra};
    enum hslab_status status = declare(&writer, out, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    if (hslab_skeleton_fill(out->skeleton, err))
        return HSLAB_FAILED;

    status = write_description(&writer, out->world->rank, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;

    const struct hslab_spectra_sink sink = {.put = write_batch, .context = &writer};
    return spectra->stream(spectra, sink, err);
}

/* Collective. */
static enum hslab_status write_spectra(struct hslab_output *out, void *spectra,
                                       struct hslab_error *err)
{
    if (hslab_wants_fits(out->name))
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
