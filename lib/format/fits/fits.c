#include "format/fits/fits.h"

#include <ctype.h>
#include <math.h>
#include <zlib.h>

#include "format/fits/recognise.h"
#include "kernel/kernel.h"
#include "kernel/move.h"

#define GATHERED 512 /* values taken at a time from a column that has one in each row */

enum hslab_status hslab_fits_check(const char *name, int status, struct hslab_error *err)
{
    if (status == 0)
        return HSLAB_OK;
    char text[FLEN_STATUS];
    fits_get_errstatus(status, text);
    fits_clear_errmsg();
    return hslab_fail(err, "%s: damaged or truncated FITS file: %s", name, text);
}

static void close_gzip(void *stream)
{
    gzclose(stream);
}

/* Replace the data of a gzipped file with its inflated contents, in pool. */
static enum hslab_status inflate_file(struct hslab_pool *pool, struct hslab_fits *fits,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    gzFile stream = gzopen(fits->name, "rbe");
    if (!stream)
        return hslab_fail_errno(err, fits->name);
    if (hslab_defer(&local, close_gzip, stream, err))
        return HSLAB_FAILED;

    fits->data = NULL;
    fits->size = 0;
    for (size_t blocks = 0;; blocks++) {
        fits->data = hslab_grow(pool, fits->data, blocks, HSLAB_FITS_BLOCK, err);
        if (!fits->data)
            return HSLAB_FAILED;
        const size_t bytes = gzfread((char *)fits->data + fits->size, 1, HSLAB_FITS_BLOCK, stream);
        fits->size += bytes;

        /* Ask after every read, because zlib 1.3.2 forgets a truncation at the next one. */
        int code = Z_OK;
        gzerror(stream, &code);
        if (code != Z_OK)
            return hslab_fail(err, "%s: damaged or truncated gzip file", fits->name);
        if (bytes < HSLAB_FITS_BLOCK)
            return HSLAB_OK;
    }
}

/* Set the name, data and size, and check that the data starts as FITS does. */
static enum hslab_status load_file(struct hslab_pool *pool, struct hslab_fits *fits,
                                   const char *name, struct hslab_error *err)
{
    struct hslab_file *file;
    if (hslab_file_open(pool, &file, name, err))
        return HSLAB_FAILED;
    *fits = (struct hslab_fits){.name = file->name, .data = (void *)file->data, .size = file->size};
    if (hslab_file_starts_with(file, HSLAB_GZIP_SIGNATURE) && inflate_file(pool, fits, err))
        return HSLAB_FAILED;

    const struct hslab_file contents = {.data = fits->data, .size = fits->size};
    if (!hslab_file_starts_with(&contents, HSLAB_FITS_SIGNATURE))
        return hslab_fail(err, "%s: not a FITS file", name);
    if (fits->size < HSLAB_FITS_BLOCK)
        return hslab_fits_check(name, END_OF_FILE, err);
    return HSLAB_OK;
}

static void close_fits(void *handle)
{
    int status = 0;
    fits_close_file(handle, &status);
}

enum hslab_status hslab_fits_open(struct hslab_pool *pool, struct hslab_fits **fits,
                                  const char *name, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *fits, 1, err) || load_file(pool, *fits, name, err))
        return HSLAB_FAILED;

    /* CFITSIO is given memory, as it would take brackets in a file's name for one of its filters.
     */
    struct hslab_fits *file = *fits;
    int status = 0;
    fits_open_memfile(&file->handle, "input", READONLY, &file->data, &file->size, 0, NULL, &status);
    if (hslab_fits_check(name, status, err) || hslab_defer(pool, close_fits, file->handle, err))
        return HSLAB_FAILED;

    bool found;
    if (hslab_fits_next(file, &found, err))
        return HSLAB_FAILED;
    if (!found)
        return hslab_fail(err, "%s: has no FITS table: it is an image, or is truncated", name);
    return HSLAB_OK;
}

/* Set the rows and columns of the current table, and check that the file has all its bytes. */
static enum hslab_status measure_table(struct hslab_fits *fits, struct hslab_error *err)
{
    int status = 0;
    int columns = 0;
    LONGLONG rows = 0;
    LONGLONG header_start, data_start, data_end;
    fits_get_num_rowsll(fits->handle, &rows, &status);
    fits_get_num_cols(fits->handle, &columns, &status);
    fits_get_hduaddrll(fits->handle, &header_start, &data_start, &data_end, &status);
    if (hslab_fits_check(fits->name, status, err))
        return HSLAB_FAILED;

    const size_t row_bytes = (size_t)fits->handle->Fptr->rowlength;
    const size_t table_bytes = hslab_saturating_product((size_t)rows, row_bytes);
    const size_t needed = hslab_saturating_sum((size_t)data_start, table_bytes);
    if (needed > fits->size)
        return hslab_fail(err, "%s: truncated: has %zu bytes, but its table needs %zu", fits->name,
                          fits->size, needed);
    fits->rows = (size_t)rows;
    fits->columns = (size_t)columns;
    return HSLAB_OK;
}

enum hslab_status hslab_fits_next(struct hslab_fits *fits, bool *found, struct hslab_error *err)
{
    *found = false;
    int type = IMAGE_HDU;
    while (type == IMAGE_HDU) {
        int status = 0;
        LONGLONG header_start, data_start, data_end;
        fits_get_hduaddrll(fits->handle, &header_start, &data_start, &data_end, &status);
        if (hslab_fits_check(fits->name, status, err))
            return HSLAB_FAILED;
        if ((size_t)data_end + HSLAB_FITS_BLOCK > fits->size)
            return HSLAB_OK; /* there is no room for another header */

        fits_movrel_hdu(fits->handle, 1, &type, &status);
        if (hslab_fits_check(fits->name, status, err))
            return HSLAB_FAILED;
    }

    if (measure_table(fits, err))
        return HSLAB_FAILED;
    *found = true;
    return HSLAB_OK;
}

struct hslab_keyword hslab_fits_keyword(const struct hslab_fits *fits, const char *key)
{
    char text[FLEN_VALUE] = "";
    int status = 0;
    fits_read_key_str(fits->handle, key, text, NULL, &status);
    if (status != 0)
        fits_clear_errmsg();

    struct hslab_keyword value = {0};
    const char *trimmed = hslab_trim(text);
    for (size_t i = 0; trimmed[i]; i++)
        value.text[i] = (char)toupper((unsigned char)trimmed[i]);
    return value;
}

struct hslab_keyword hslab_fits_column_keyword(const struct hslab_fits *fits, const char *root,
                                               size_t column)
{
    char key[FLEN_KEYWORD];
    snprintf(key, sizeof key, "%s%zu", root, column + 1);
    return hslab_fits_keyword(fits, key);
}

/* Find hslab's type for one of CFITSIO's codes. Returns false if it is not a type of number. */
static bool find_number_type(int code, struct hslab_type *type)
{
    static const struct {
        int code;
        enum hslab_class kind;
        size_t size;
    } types[] = {
        {.code = TBYTE, .kind = HSLAB_UINT, .size = 1},
        {.code = TSHORT, .kind = HSLAB_INT, .size = 2},
        {.code = TLONG, .kind = HSLAB_INT, .size = 4},
        {.code = TLONGLONG, .kind = HSLAB_INT, .size = 8},
        {.code = TFLOAT, .kind = HSLAB_FLOAT, .size = 4},
        {.code = TDOUBLE, .kind = HSLAB_FLOAT, .size = 8},
    };
    for (size_t t = 0; t < HSLAB_LENGTH(types); t++) {
        if (types[t].code == code) {
            *type = (struct hslab_type){.kind = types[t].kind, .size = types[t].size};
            return true;
        }
    }
    return false;
}

enum hslab_status hslab_fits_column(const struct hslab_fits *fits, size_t index,
                                    struct hslab_fits_column *column, struct hslab_error *err)
{
    if (index >= fits->columns)
        return hslab_fail(err, "%s: has %zu columns, not %zu", fits->name, fits->columns,
                          index + 1);

    const FITSfile *header = fits->handle->Fptr;
    const tcolumn *stored = &header->tableptr[index];
    struct hslab_type type;
    const bool is_numeric = find_number_type(stored->tdatatype, &type);
    if (header->hdutype != BINARY_TBL || stored->trepeat <= 0 || !is_numeric)
        return hslab_fail(err, "%s: column %zu (%s) does not hold binary numbers", fits->name,
                          index + 1, stored->ttype);

    const struct hslab_keyword null = hslab_fits_column_keyword(fits, "TNULL", index);
    const bool has_null = null.text[0] != '\0' && hslab_is_integer(type);
    *column = (struct hslab_fits_column){
        .data = (const char *)fits->data + header->datastart + stored->tbcol,
        .length = fits->rows * (size_t)stored->trepeat,
        .repeat = (size_t)stored->trepeat,
        .row_bytes = (size_t)header->rowlength,
        .type = type,
        .scale = stored->tscale,
        .zero = stored->tzero,
        .null = has_null ? (double)stored->tnull : NAN,
    };
    return HSLAB_OK;
}

void hslab_fits_read(const struct hslab_fits_column *column, size_t first, size_t n, double *out)
{
    const size_t size = column->type.size;
    const bool big_endian = true;
    uint64_t gathered[GATHERED];

    /* Convert a run of adjacent values at a time: the rest of a row, or values from many rows. */
    size_t done = 0;
    while (done < n) {
        const size_t row = (first + done) / column->repeat;
        const size_t within = (first + done) % column->repeat;
        const void *values = column->data + row * column->row_bytes + within * size;
        size_t count;
        if (column->repeat == 1) {
            count = hslab_min(n - done, GATHERED);
            hslab_copy_strided(gathered, size, values, column->row_bytes, count, size);
            values = gathered;
        } else {
            count = hslab_min(n - done, column->repeat - within);
        }
        hslab_kernels->widen(out + done, values, count, column->type, big_endian);
        done += count;
    }

    if (column->scale == 1 && column->zero == 0 && isnan(column->null))
        return;
    for (size_t i = 0; i < n; i++)
        out[i] = out[i] == column->null ? NAN : out[i] * column->scale + column->zero;
}
