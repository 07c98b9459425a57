#include "format/fits/fits.h"

#include <ctype.h>
#include <math.h>
#include <zlib.h>

#include "format/fits/recognise.h"
#include "kernel/kernel.h"
#include "kernel/move.h"

#define BLOCK 2880
#define GATHERED 512 /* values taken at a time from a column with one in each row */

enum hslab_status hslab_fits_check(const char *name, int status, struct hslab_error *err)
{
    char text[FLEN_STATUS];
    if (!status)
        return HSLAB_OK;
    fits_get_errstatus(status, text);
    fits_clear_errmsg();
    return hslab_fail(err, "%s: damaged or truncated FITS file: %s", name, text);
}

static void close_gzip(void *stream)
{
    gzclose(stream);
}

static enum hslab_status inflate_file(struct hslab_pool *pool, struct hslab_fits *fits,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    gzFile stream = gzopen(fits->name, "rbe");
    int code = Z_OK;
    if (!stream)
        return hslab_fail_errno(err, fits->name);
    if (hslab_defer(&local, close_gzip, stream, err))
        return HSLAB_FAILED;
    fits->data = NULL;
    fits->size = 0;
    for (size_t blocks = 0; !code && fits->size == blocks * BLOCK; blocks++) {
        if (HSLAB_CHECK_POINTER(fits->data = hslab_grow(pool, fits->data, blocks, BLOCK, err)))
            return HSLAB_FAILED;
        fits->size += gzfread((char *)fits->data + fits->size, 1, BLOCK, stream);
        gzerror(stream, &code); /* now, as zlib 1.3.2 forgets a truncation at the next read */
    }
    return code ? hslab_fail(err, "%s: damaged or truncated gzip file", fits->name) : HSLAB_OK;
}

static void close_fits(void *handle)
{
    fits_close_file(handle, &(int){0});
}

enum hslab_status hslab_fits_open(struct hslab_pool *pool, struct hslab_fits **fits,
                                  const char *name, struct hslab_error *err)
{
    struct hslab_file *file;
    int status = 0;
    bool found;
    if (HSLAB_NEW(pool, *fits, 1, err) || hslab_file_open(pool, &file, name, err))
        return HSLAB_FAILED;
    struct hslab_fits *f = *fits;
    *f = (struct hslab_fits){.name = file->name, .data = (void *)file->data, .size = file->size};
    if (hslab_file_starts_with(file, HSLAB_GZIP_SIGNATURE) && inflate_file(pool, f, err))
        return HSLAB_FAILED;
    if (!hslab_file_starts_with(&(struct hslab_file){.data = f->data, .size = f->size},
                                HSLAB_FITS_SIGNATURE))
        return hslab_fail(err, "%s: not a FITS file", name);
    if (f->size < BLOCK)
        return hslab_fits_check(name, END_OF_FILE, err);
    /* From memory, so that brackets in a file's name are not taken for CFITSIO's filters. */
    fits_open_memfile(&f->handle, "input", READONLY, &f->data, &f->size, 0, NULL, &status);
    if (hslab_fits_check(name, status, err) || hslab_defer(pool, close_fits, f->handle, err) ||
        hslab_fits_next(f, &found, err))
        return HSLAB_FAILED;
    return found ? HSLAB_OK
                 : hslab_fail(err, "%s: has no FITS table: it is an image, or is truncated", name);
}

enum hslab_status hslab_fits_next(struct hslab_fits *fits, bool *found, struct hslab_error *err)
{
    int status = 0, type = IMAGE_HDU, columns = 0;
    LONGLONG header, start, end, rows = 0;
    for (*found = false; type == IMAGE_HDU && !status;) {
        fits_get_hduaddrll(fits->handle, &header, &start, &end, &status);
        if ((size_t)end + BLOCK > fits->size)
            return HSLAB_OK;
        fits_movrel_hdu(fits->handle, 1, &type, &status);
    }
    fits_get_num_rowsll(fits->handle, &rows, &status);
    fits_get_num_cols(fits->handle, &columns, &status);
    fits_get_hduaddrll(fits->handle, &header, &start, &end, &status);
    if (hslab_fits_check(fits->name, status, err))
        return HSLAB_FAILED;
    const size_t needed = hslab_saturating_sum(
        (size_t)start,
        hslab_saturating_product((size_t)rows, (size_t)fits->handle->Fptr->rowlength));
    if (needed > fits->size)
        return hslab_fail(err, "%s: truncated: has %zu bytes, but its table needs %zu", fits->name,
                          fits->size, needed);
    fits->rows = (size_t)rows;
    fits->columns = (size_t)columns;
    *found = true;
    return HSLAB_OK;
}

struct hslab_keyword hslab_fits_keyword(const struct hslab_fits *fits, const char *key)
{
    struct hslab_keyword value = {0};
    char text[FLEN_VALUE] = "";
    if (fits_read_key_str(fits->handle, key, text, NULL, &(int){0}))
        fits_clear_errmsg();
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

enum hslab_status hslab_fits_column(const struct hslab_fits *fits, size_t index,
                                    struct hslab_fits_column *column, struct hslab_error *err)
{
    static const struct {
        int code;
        struct hslab_type type;
    } types[] = {{TBYTE, {HSLAB_UINT, 1}},   {TSHORT, {HSLAB_INT, 2}},
                 {TLONG, {HSLAB_INT, 4}},    {TLONGLONG, {HSLAB_INT, 8}},
                 {TFLOAT, {HSLAB_FLOAT, 4}}, {TDOUBLE, {HSLAB_FLOAT, 8}}};
    const FITSfile *header = fits->handle->Fptr;
    if (index >= fits->columns)
        return hslab_fail(err, "%s: has %zu columns, not %zu", fits->name, fits->columns,
                          index + 1);
    const tcolumn *c = &header->tableptr[index];
    for (size_t t = 0; header->hdutype == BINARY_TBL && c->trepeat > 0 && t < HSLAB_LENGTH(types);
         t++)
        if (types[t].code == c->tdatatype) {
            *column = (struct hslab_fits_column){
                .data = (const char *)fits->data + header->datastart + c->tbcol,
                .length = fits->rows * (size_t)c->trepeat,
                .repeat = (size_t)c->trepeat,
                .row_bytes = (size_t)header->rowlength,
                .type = types[t].type,
                .scale = c->tscale,
                .zero = c->tzero,
                .null = *hslab_fits_column_keyword(fits, "TNULL", index).text &&
                                hslab_is_integer(types[t].type)
                            ? (double)c->tnull
                            : NAN,
            };
            return HSLAB_OK;
        }
    return hslab_fail(err, "%s: column %zu (%s) does not hold binary numbers", fits->name,
                      index + 1, c->ttype);
}

void hslab_fits_read(const struct hslab_fits_column *column, size_t first, size_t n, double *out)
{
    const size_t size = column->type.size;
    uint64_t gathered[GATHERED];
    for (size_t done = 0, count; done < n; done += count) {
        const size_t row = (first + done) / column->repeat,
                     within = (first + done) % column->repeat;
        const void *values = column->data + row * column->row_bytes + within * size;
        count = hslab_min(n - done, column->repeat == 1 ? GATHERED : column->repeat - within);
        if (column->repeat == 1) {
            hslab_copy_strided(gathered, size, values, column->row_bytes, count, size);
            values = gathered;
        }
        hslab_kernels->widen(out + done, values, count, column->type, true);
    }
    if (column->scale != 1 || column->zero != 0 || !isnan(column->null))
        for (size_t i = 0; i < n; i++)
            out[i] = out[i] == column->null ? NAN : out[i] * column->scale + column->zero;
}
