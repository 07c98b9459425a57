#include "format/fits/write.h"

#include <stdarg.h>
#include <stdio.h>

#include "format/fits/recognise.h"
#include "kernel/kernel.h"
#include "par/collective.h"
#include "pipe/scratch.h"

/* A header is a series of cards: lines of fixed length, each with one keyword. */
#define CARD 80
#define CARDS_IN_BLOCK (HSLAB_FITS_BLOCK / CARD)
#define LONGEST_TEXT 68 /* between the quotes of a value */
#define HISTORY_TEXT 72 /* on one HISTORY card */

#define VALUE_BYTES ((size_t)8)

/* A header and its data, which FITS calls an HDU. */
struct hslab_fits_unit {
    char (*cards)[CARD];
    size_t card_count;
    size_t columns, rows;
    size_t header_offset, data_offset; /* in the file */
};

bool hslab_wants_fits(const char *name)
{
    const char *suffix = name ? strrchr(name, '.') : NULL;
    if (!suffix)
        return false;
    return strcasecmp(suffix, ".fits") == 0 || strcasecmp(suffix, ".fit") == 0;
}

static struct hslab_fits_unit *latest_unit(const struct hslab_fits_writer *writer)
{
    return &writer->units[writer->unit_count - 1];
}

/* Append a card with a text that fits it. */
static enum hslab_status append_card(struct hslab_pool *pool, struct hslab_fits_unit *unit,
                                     const char *text, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, unit->cards, unit->card_count, err))
        return HSLAB_FAILED;
    char *card = unit->cards[unit->card_count++];
    memset(card, ' ', CARD);
    for (size_t i = 0; text[i]; i++) {
        const bool printable = text[i] >= ' ' && text[i] <= '~';
        card[i] = (char)(printable ? text[i] : '?');
    }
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
    return append_card(writer->out->pool, latest_unit(writer), text, err);
}

static enum hslab_status add_true(struct hslab_fits_writer *writer, const char *key,
                                  struct hslab_error *err)
{
    return add_card(writer, err, "%-8s= %20s", key, "T");
}

enum hslab_status hslab_fits_count(struct hslab_fits_writer *writer, const char *key, size_t value,
                                   struct hslab_error *err)
{
    return add_card(writer, err, "%-8s= %20zu", key, value);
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

static enum hslab_status add_unit(struct hslab_fits_writer *writer, size_t columns, size_t rows,
                                  struct hslab_error *err)
{
    if (HSLAB_GROW(writer->out->pool, writer->units, writer->unit_count, err))
        return HSLAB_FAILED;
    writer->units[writer->unit_count++] =
        (struct hslab_fits_unit){.columns = columns, .rows = rows};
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

    if (add_unit(writer, 0, 0, err) || add_true(writer, "SIMPLE", err))
        return HSLAB_FAILED;
    if (hslab_fits_count(writer, "BITPIX", 8, err) || hslab_fits_count(writer, "NAXIS", 0, err) ||
        add_true(writer, "EXTEND", err))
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

enum hslab_status hslab_fits_add_table(struct hslab_fits_writer *writer,
                                       const struct hslab_fits_table *table,
                                       struct hslab_error *err)
{
    if (add_unit(writer, table->columns, table->rows, err) ||
        hslab_fits_text(writer, "XTENSION", "BINTABLE", err))
        return HSLAB_FAILED;

    /* The standard requires these, in this order. */
    const struct {
        const char *key;
        size_t value;
    } required[] = {
        {.key = "BITPIX", .value = 8},
        {.key = "NAXIS", .value = 2},
        {.key = "NAXIS1", .value = table->columns * VALUE_BYTES},
        {.key = "NAXIS2", .value = table->rows},
        {.key = "PCOUNT", .value = 0},
        {.key = "GCOUNT", .value = 1},
        {.key = "TFIELDS", .value = table->columns},
    };
    for (size_t i = 0; i < HSLAB_LENGTH(required); i++) {
        if (hslab_fits_count(writer, required[i].key, required[i].value, err))
            return HSLAB_FAILED;
    }

    for (size_t c = 0; c < table->columns; c++) {
        const char *type_code = table->indexed && c == 0 ? "K" : "D";
        if (add_card(writer, err, "TTYPE%-3zu= '%-8s'", c + 1, table->names[c]) ||
            add_card(writer, err, "TFORM%-3zu= '%-8s'", c + 1, type_code))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static size_t data_bytes(const struct hslab_fits_unit *unit)
{
    return unit->rows * unit->columns * VALUE_BYTES;
}

/* End every header, pad it to whole blocks, and find the offsets and the size of the file. */
static enum hslab_status lay_out(struct hslab_fits_writer *writer, size_t *file_bytes,
                                 struct hslab_error *err)
{
    struct hslab_pool *pool = writer->out->pool;
    size_t offset = 0;
    for (size_t u = 0; u < writer->unit_count; u++) {
        struct hslab_fits_unit *unit = &writer->units[u];
        if (append_card(pool, unit, "END", err))
            return HSLAB_FAILED;
        while (unit->card_count % CARDS_IN_BLOCK != 0) {
            if (append_card(pool, unit, "", err))
                return HSLAB_FAILED;
        }
        unit->header_offset = offset;
        unit->data_offset = offset + unit->card_count * CARD;
        offset = unit->data_offset + hslab_round_up(data_bytes(unit), HSLAB_FITS_BLOCK);
    }
    *file_bytes = offset;
    return HSLAB_OK;
}

/* Write all that is not rows: the headers, and the zeros that pad each table to whole blocks. */
static enum hslab_status write_headers(struct hslab_fits_writer *writer, struct hslab_error *err)
{
    static const char zeros[HSLAB_FITS_BLOCK] = {0};
    for (size_t u = 0; u < writer->unit_count; u++) {
        const struct hslab_fits_unit *unit = &writer->units[u];
        const size_t header_bytes = unit->card_count * CARD;
        const size_t data_end = unit->data_offset + data_bytes(unit);
        const size_t padding = hslab_round_up(data_end, HSLAB_FITS_BLOCK) - data_end;
        if (hslab_shared_write(writer->file, unit->header_offset, unit->cards, header_bytes, err) ||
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

enum hslab_status hslab_fits_write(struct hslab_fits_writer *writer, size_t table, size_t first,
                                   size_t n, void *rows, struct hslab_error *err)
{
    const struct hslab_fits_unit *unit = &writer->units[table + 1]; /* after the primary header */
    const size_t row_bytes = unit->columns * VALUE_BYTES;
    hslab_kernels->swap(rows, rows, n * unit->columns, VALUE_BYTES);
    return hslab_shared_write(writer->file, unit->data_offset + first * row_bytes, rows,
                              n * row_bytes, err);
}

enum hslab_status hslab_fits_close(struct hslab_fits_writer *writer, struct hslab_error *err)
{
    return hslab_shared_close(writer->file, writer->out->sync, err);
}
