#include "format/sky/matrices_write.h"

/* The number of bandpowers that a pair has. */
static size_t block_size(const struct hslab_spectra *spectra)
{
    return spectra->kinds.count * spectra->length;
}

static enum hslab_status declare_windows(struct hslab_matrix_writer *writer,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_spectra *spectra = writer->spectra;
    const struct hslab_band_windows windows = hslab_list_windows(&spectra->kinds);
    const size_t shape[] = {spectra->pairs->count, spectra->length, spectra->sky->lmax + 1};
    writer->window_count = windows.count;

    for (size_t w = 0; w < windows.count; w++) {
        const char *to = hslab_spectrum_names[windows.items[w].to];
        const char *from = hslab_spectrum_names[windows.items[w].from];
        const char *path = to == from ? hslab_format(&local, err, "/windows/%s", to)
                                      : hslab_format(&local, err, "/windows/%s_from_%s", to, from);
        if (!path || hslab_skeleton_dataset(writer->skeleton, path, HSLAB_F64, 3, shape, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status declare_covariance(const struct hslab_matrix_writer *writer,
                                            struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_spectra *spectra = writer->spectra;
    const char *kinds = hslab_spectrum_names[spectra->kinds.items[0]];
    for (size_t k = 1; k < spectra->kinds.count; k++) {
        const char *next = hslab_spectrum_names[spectra->kinds.items[k]];
        if (HSLAB_FORMAT(&local, kinds, err, "%s %s", kinds, next))
            return HSLAB_FAILED;
    }

    const size_t side = spectra->pairs->count * block_size(spectra);
    const size_t shape[] = {side, side};
    return hslab_skeleton_dataset(writer->skeleton, "/covariance", HSLAB_F64, 2, shape, err) ||
           hslab_skeleton_text(writer->skeleton, "/covariance", "spectra", kinds, err) ||
           hslab_skeleton_text(writer->skeleton, "/covariance", "order", "pair spectrum bin", err);
}

enum hslab_status hslab_matrices_declare(struct hslab_pool *pool,
                                         struct hslab_matrix_writer *writer,
                                         struct hslab_skeleton *skeleton,
                                         const struct hslab_spectra *spectra, size_t first,
                                         struct hslab_error *err)
{
    *writer = (struct hslab_matrix_writer){
        .skeleton = skeleton,
        .spectra = spectra,
        .first_window = first,
    };
    if (spectra->has_windows && declare_windows(writer, err))
        return HSLAB_FAILED;
    if (!spectra->has_covariance)
        return HSLAB_OK;
    writer->covariance = first + writer->window_count;
    return HSLAB_NEW(pool, writer->column, block_size(spectra), err) ||
           declare_covariance(writer, err);
}

enum hslab_status hslab_windows_write(const struct hslab_matrix_writer *writer, size_t pair,
                                      const double *values, struct hslab_error *err)
{
    const size_t each = writer->spectra->length * (writer->spectra->sky->lmax + 1);
    for (size_t w = 0; w < writer->window_count; w++) {
        if (hslab_skeleton_write(writer->skeleton, writer->first_window + w, pair, 1,
                                 values + w * each, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Write row i of the block whose rows belong to one pair, and whose columns to another. */
static enum hslab_status write_row(const struct hslab_matrix_writer *writer, size_t row_pair,
                                   size_t column_pair, size_t i, const double *values,
                                   struct hslab_error *err)
{
    const size_t size = block_size(writer->spectra);
    const size_t side = writer->spectra->pairs->count * size;
    const size_t start = (row_pair * size + i) * side + column_pair * size;
    return hslab_skeleton_write_flat(writer->skeleton, writer->covariance, start, size, values,
                                     err);
}

enum hslab_status hslab_covariance_write(const struct hslab_matrix_writer *writer, size_t first,
                                         size_t second, const double *values,
                                         struct hslab_error *err)
{
    const size_t size = block_size(writer->spectra);
    for (size_t i = 0; i < size; i++) {
        if (write_row(writer, first, second, i, values + i * size, err))
            return HSLAB_FAILED;
    }
    if (first == second)
        return HSLAB_OK;

    /* The block below the diagonal is the transpose. */
    for (size_t j = 0; j < size; j++) {
        for (size_t i = 0; i < size; i++)
            writer->column[i] = values[i * size + j];
        if (write_row(writer, second, first, j, writer->column, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
