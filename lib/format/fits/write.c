#include "format/fits/write.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/number.h"
#include "kernel/kernel.h"
#include "par/collective.h"
#include "pipe/scratch.h"

#define CARD HSLAB_FITS_CARD
#define CARDS_IN_BLOCK (HSLAB_FITS_BLOCK / CARD)
#define LONGEST_TEXT 68 /* between the quotes of a value */
#define HISTORY_TEXT 72 /* on one HISTORY card */

#define VALUE_BYTES ((size_t)8)

/* A header and its data, which FITS calls an HDU. */
struct hslab_fits_part {
    char (*cards)[CARD];
    size_t card_count;
    size_t row_bytes, rows;
    size_t header_offset, data_offset; /* in the file */
};

static struct hslab_fits_part *latest_part(const struct hslab_fits_writer *writer)
{
    return &writer->parts[writer->part_count - 1];
}

static bool is_printable(char c)
{
    return c >= ' ' && c <= '~';
}

bool hslab_fits_holds_text(const char *text)
{
    size_t length = 0;
    for (const char *c = text; *c; c++) {
        if (!is_printable(*c))
            return false;
        length += *c == '\'' ? 2 : 1;
    }
    return length <= LONGEST_TEXT;
}

/* Append a card with a text that fits it. */
static enum hslab_status append_card(struct hslab_pool *pool, struct hslab_fits_part *part,
                                     const char *text, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, part->cards, part->card_count, err))
        return HSLAB_FAILED;
    char *card = part->cards[part->card_count++];
    memset(card, ' ', CARD);
    for (size_t i = 0; text[i]; i++)
        card[i] = (char)(is_printable(text[i]) ? text[i] : '?');
    return HSLAB_OK;
}

/* Add a formatted card to the latest header. */
HSLAB_PRINTF(3, 4)
static enum hslab_status add_card(const struct hslab_fits_writer *writer, struct hslab_error *err,
                                  const char *format, ...)
{
    char text[CARD + 1] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return append_card(writer->out->pool, latest_part(writer), text, err);
}

enum hslab_status hslab_fits_logical(struct hslab_fits_writer *writer, const char *key, bool value,
                                     struct hslab_error *err)
{
    return add_card(writer, err, "%-8s= %20s", key, value ? "T" : "F");
}

enum hslab_status hslab_fits_count(struct hslab_fits_writer *writer, const char *key, size_t value,
                                   struct hslab_error *err)
{
    return add_card(writer, err, "%-8s= %20zu", key, value);
}

enum hslab_status hslab_fits_integer(struct hslab_fits_writer *writer, const char *key,
                                     int64_t value, struct hslab_error *err)
{
    return add_card(writer, err, "%-8s= %20" PRId64, key, value);
}

enum hslab_status hslab_fits_real(struct hslab_fits_writer *writer, const char *key, double value,
                                  struct hslab_error *err)
{
    if (!isfinite(value))
        return HSLAB_OK;
    char digits[HSLAB_NUMBER_TEXT];
    hslab_print_number(digits, HSLAB_F64, &value);
    for (char *c = digits; *c; c++)
        *c = (char)toupper((unsigned char)*c);

    const size_t length = strlen(key);
    const size_t allowed = strspn(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    if (length <= HSLAB_FITS_KEY && allowed == length)
        return add_card(writer, err, "%-8s= %20s", key, digits);

    const bool fits_card = strlen("HIERARCH  = ") + length + strlen(digits) <= CARD;
    if (!fits_card || !hslab_fits_holds_text(key) || strchr(key, '='))
        return HSLAB_OK;
    return add_card(writer, err, "HIERARCH %s = %s", key, digits);
}

enum hslab_status hslab_fits_text(struct hslab_fits_writer *writer, const char *key,
                                  const char *text, struct hslab_error *err)
{
    char escaped[LONGEST_TEXT + 1] = "";
    size_t length = 0;
    for (const char *c = text; *c; c++) {
        const size_t copies = *c == '\'' ? 2 : 1; /* a quote is doubled */
        if (length + copies > LONGEST_TEXT)
            break;
        memset(escaped + length, *c, copies);
        length += copies;
    }
    return add_card(writer, err, "%-8s= '%-8s'", key, escaped);
}

enum hslab_status hslab_fits_column_text(struct hslab_fits_writer *writer, const char *root,
                                         size_t column, const char *text, struct hslab_error *err)
{
    const struct hslab_keyword key = hslab_fits_numbered(root, column);
    return hslab_fits_text(writer, key.text, text, err);
}

enum hslab_status hslab_fits_unit(struct hslab_fits_writer *writer, size_t column, const char *unit,
                                  struct hslab_error *err)
{
    if (!unit || !hslab_fits_holds_text(unit))
        return HSLAB_OK;
    return hslab_fits_column_text(writer, "TUNIT", column, unit, err);
}

static enum hslab_status add_part(struct hslab_fits_writer *writer, size_t row_bytes, size_t rows,
                                  struct hslab_error *err)
{
    if (HSLAB_GROW(writer->out->pool, writer->parts, writer->part_count, err))
        return HSLAB_FAILED;
    writer->parts[writer->part_count++] =
        (struct hslab_fits_part){.row_bytes = row_bytes, .rows = rows};
    return HSLAB_OK;
}

/* Add a line of history, on as many cards as it takes. */
static enum hslab_status add_history(struct hslab_fits_writer *writer, const char *line,
                                     struct hslab_error *err)
{
    const size_t length = strlen(line);
    for (size_t done = 0; done < length; done += HISTORY_TEXT) {
        if (add_card(writer, err, "HISTORY %.*s", HISTORY_TEXT, line + done))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_fits_begin(struct hslab_fits_writer *writer, struct hslab_output *out,
                                   enum hslab_kind kind, struct hslab_error *err)
{
    *writer = (struct hslab_fits_writer){.out = out};
    out->manifest.kind = kind;
    out->manifest.format = "fits";

    if (add_part(writer, 0, 0, err) || hslab_fits_logical(writer, "SIMPLE", true, err))
        return HSLAB_FAILED;
    if (hslab_fits_count(writer, "BITPIX", 8, err) || hslab_fits_count(writer, "NAXIS", 0, err) ||
        hslab_fits_logical(writer, "EXTEND", true, err))
        return HSLAB_FAILED;

    /* A scratch file records its own name, which shows that it is safe to delete. */
    if (out->manifest.scratch) {
        if (add_card(writer, err, HSLAB_FITS_SCRATCH "%s'", hslab_base_name(out->path)))
            return HSLAB_FAILED;
    }

    const struct hslab_names history = out->manifest.history;
    for (size_t i = 0; i < history.count; i++) {
        if (add_history(writer, history.items[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_fits_start_table(struct hslab_fits_writer *writer, size_t columns,
                                         size_t row_bytes, size_t rows, struct hslab_error *err)
{
    if (add_part(writer, row_bytes, rows, err) ||
        hslab_fits_text(writer, "XTENSION", "BINTABLE", err))
        return HSLAB_FAILED;

    /* The standard requires these, in this order. */
    const struct {
        const char *key;
        size_t value;
    } required[] = {
        {.key = "BITPIX", .value = 8},         {.key = "NAXIS", .value = 2},
        {.key = "NAXIS1", .value = row_bytes}, {.key = "NAXIS2", .value = rows},
        {.key = "PCOUNT", .value = 0},         {.key = "GCOUNT", .value = 1},
        {.key = "TFIELDS", .value = columns},
    };
    for (size_t i = 0; i < HSLAB_LENGTH(required); i++) {
        if (hslab_fits_count(writer, required[i].key, required[i].value, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_fits_add_table(struct hslab_fits_writer *writer,
                                       const struct hslab_fits_table *table,
                                       struct hslab_error *err)
{
    const size_t row_bytes = table->columns * VALUE_BYTES;
    if (hslab_fits_start_table(writer, table->columns, row_bytes, table->rows, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->columns; c++) {
        const char *type_code = table->indexed && c == 0 ? "K" : "D";
        if (hslab_fits_column_text(writer, "TTYPE", c, table->names[c], err) ||
            hslab_fits_column_text(writer, "TFORM", c, type_code, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static size_t data_bytes(const struct hslab_fits_part *part)
{
    return part->rows * part->row_bytes;
}

/* End every header, pad it to whole blocks, and find the offsets and the size of the file. */
static enum hslab_status lay_out(struct hslab_fits_writer *writer, size_t *file_bytes,
                                 struct hslab_error *err)
{
    struct hslab_pool *pool = writer->out->pool;
    size_t offset = 0;
    for (size_t p = 0; p < writer->part_count; p++) {
        struct hslab_fits_part *part = &writer->parts[p];
        if (append_card(pool, part, "END", err))
            return HSLAB_FAILED;
        while (part->card_count % CARDS_IN_BLOCK != 0) {
            if (append_card(pool, part, "", err))
                return HSLAB_FAILED;
        }
        part->header_offset = offset;
        part->data_offset = offset + part->card_count * CARD;
        offset = part->data_offset + hslab_round_up(data_bytes(part), HSLAB_FITS_BLOCK);
    }
    *file_bytes = offset;
    return HSLAB_OK;
}

/* Write all that is not rows: the headers, and the zeros that pad each table to whole blocks. */
static enum hslab_status write_headers(struct hslab_fits_writer *writer, struct hslab_error *err)
{
    static const char zeros[HSLAB_FITS_BLOCK] = {0};
    for (size_t p = 0; p < writer->part_count; p++) {
        const struct hslab_fits_part *part = &writer->parts[p];
        const size_t header_bytes = part->card_count * CARD;
        const size_t data_end = part->data_offset + data_bytes(part);
        const size_t padding = hslab_round_up(data_end, HSLAB_FITS_BLOCK) - data_end;
        if (hslab_shared_write(writer->file, part->header_offset, part->cards, header_bytes, err) ||
            hslab_shared_write(writer->file, data_end, zeros, padding, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_fits_fill(struct hslab_fits_writer *writer, struct hslab_error *err)
{
    struct hslab_output *out = writer->out;
    size_t bytes = 0;
    enum hslab_status status = lay_out(writer, &bytes, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    if (hslab_shared_open(out->pool, &writer->file, out->world, out->temporary, out->name, bytes,
                          false, err))
        return HSLAB_FAILED;

    if (out->world->rank == 0)
        status = write_headers(writer, err);
    return hslab_agree(out->world, status, err);
}

static const struct hslab_fits_part *table_part(const struct hslab_fits_writer *writer,
                                                size_t table)
{
    return &writer->parts[table + 1]; /* after the primary header */
}

enum hslab_status hslab_fits_put(struct hslab_fits_writer *writer, size_t table, size_t first,
                                 size_t n, const void *rows, struct hslab_error *err)
{
    const struct hslab_fits_part *part = table_part(writer, table);
    return hslab_shared_write(writer->file, part->data_offset + first * part->row_bytes, rows,
                              n * part->row_bytes, err);
}

void hslab_fits_swap(void *rows, size_t bytes)
{
    hslab_kernels->swap(rows, rows, bytes / VALUE_BYTES, VALUE_BYTES);
}

enum hslab_status hslab_fits_write(struct hslab_fits_writer *writer, size_t table, size_t first,
                                   size_t n, void *rows, struct hslab_error *err)
{
    hslab_fits_swap(rows, n * table_part(writer, table)->row_bytes);
    return hslab_fits_put(writer, table, first, n, rows, err);
}

enum hslab_status hslab_fits_close(struct hslab_fits_writer *writer, struct hslab_error *err)
{
    return hslab_shared_close(writer->file, writer->out->sync, err);
}
