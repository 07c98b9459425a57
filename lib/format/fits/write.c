#include "format/fits/write.h"

#include <stdarg.h>
#include <stdio.h>

#include "kernel/kernel.h"
#include "par/collective.h"
#include "pipe/scratch.h"

#define CARD 80
#define CARDS_IN_BLOCK 36
#define BLOCK ((size_t)CARD * CARDS_IN_BLOCK)
#define LONGEST_TEXT 68
#define HISTORY_TEXT 72

struct hslab_fits_table {
    char (*cards)[CARD];
    size_t card_count, columns, rows;
    size_t header, data; /* offsets */
};

bool hslab_wants_fits(const struct hslab_output *out)
{
    const char *dot = strrchr(out->name, '.');
    return dot && (!strcasecmp(dot, ".fits") || !strcasecmp(dot, ".fit"));
}

HSLAB_PRINTF(4, 5)
static enum hslab_status add_card(const struct hslab_fits_writer *writer, size_t header,
                                  struct hslab_error *err, const char *format, ...)
{
    struct hslab_fits_table *table = &writer->tables[header];
    char text[CARD + 1] = "";
    if (HSLAB_GROW(writer->out->pool, table->cards, table->card_count, err))
        return HSLAB_FAILED;
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    char *card = memset(table->cards[table->card_count++], ' ', CARD);
    for (size_t i = 0; text[i]; i++)
        card[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    return HSLAB_OK;
}

enum hslab_status hslab_fits_count(struct hslab_fits_writer *writer, const char *key, size_t value,
                                   struct hslab_error *err)
{
    return add_card(writer, writer->count - 1, err, "%-8s= %20zu", key, value);
}

enum hslab_status hslab_fits_text(struct hslab_fits_writer *writer, const char *key,
                                  const char *text, struct hslab_error *err)
{
    char quoted[LONGEST_TEXT + 1] = "";
    for (size_t n = 0; *text && n + (*text == '\'') < LONGEST_TEXT; text++) {
        if (*text == '\'')
            quoted[n++] = '\'';
        quoted[n++] = *text;
    }
    return add_card(writer, writer->count - 1, err, "%-8s= '%-8s'", key, quoted);
}

static enum hslab_status add_header(struct hslab_fits_writer *writer, size_t columns, size_t rows,
                                    struct hslab_error *err)
{
    if (HSLAB_GROW(writer->out->pool, writer->tables, writer->count, err))
        return HSLAB_FAILED;
    writer->tables[writer->count++] = (struct hslab_fits_table){.columns = columns, .rows = rows};
    return HSLAB_OK;
}

enum hslab_status hslab_fits_begin(struct hslab_fits_writer *writer, struct hslab_output *out,
                                   enum hslab_kind kind, struct hslab_error *err)
{
    const struct hslab_names history = out->manifest.history;
    *writer = (struct hslab_fits_writer){.out = out};
    out->manifest.kind = kind;
    out->manifest.format = "fits";
    if (add_header(writer, 0, 0, err) || add_card(writer, 0, err, "SIMPLE  = %20s", "T") ||
        hslab_fits_count(writer, "BITPIX", 8, err) || hslab_fits_count(writer, "NAXIS", 0, err) ||
        add_card(writer, 0, err, "EXTEND  = %20s", "T") ||
        (out->manifest.scratch &&
         add_card(writer, 0, err, HSLAB_FITS_SCRATCH "%s'", hslab_base_name(out->path))))
        return HSLAB_FAILED;
    for (size_t i = 0; i < history.count; i++)
        for (size_t done = 0, length = strlen(history.items[i]); done < length;
             done += HISTORY_TEXT)
            if (add_card(writer, 0, err, "HISTORY %.*s", HISTORY_TEXT, history.items[i] + done))
                return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_fits_table(struct hslab_fits_writer *writer, const char *const *names,
                                   size_t columns, bool indexed, size_t rows,
                                   struct hslab_error *err)
{
    if (add_header(writer, columns, rows, err) ||
        hslab_fits_text(writer, "XTENSION", "BINTABLE", err) ||
        hslab_fits_count(writer, "BITPIX", 8, err) || hslab_fits_count(writer, "NAXIS", 2, err) ||
        hslab_fits_count(writer, "NAXIS1", columns * sizeof(double), err) ||
        hslab_fits_count(writer, "NAXIS2", rows, err) ||
        hslab_fits_count(writer, "PCOUNT", 0, err) || hslab_fits_count(writer, "GCOUNT", 1, err) ||
        hslab_fits_count(writer, "TFIELDS", columns, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < columns; c++)
        if (add_card(writer, writer->count - 1, err, "TTYPE%-3zu= '%-8s'", c + 1, names[c]) ||
            add_card(writer, writer->count - 1, err, "TFORM%-3zu= '%-8s'", c + 1,
                     indexed && !c ? "K" : "D"))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status lay_out(struct hslab_fits_writer *writer, size_t *bytes,
                                 struct hslab_error *err)
{
    for (size_t h = 0; h < writer->count; h++) {
        struct hslab_fits_table *table = &writer->tables[h];
        for (const char *text = "END"; *text || table->card_count % CARDS_IN_BLOCK; text = "")
            if (add_card(writer, h, err, "%s", text))
                return HSLAB_FAILED;
        table->header = *bytes;
        table->data = table->header + table->card_count * CARD;
        *bytes = table->data + hslab_round_up(table->rows * table->columns * sizeof(double), BLOCK);
    }
    return HSLAB_OK;
}

static enum hslab_status write_headers(struct hslab_fits_writer *writer, struct hslab_error *err)
{
    static const char zeros[BLOCK];
    for (const struct hslab_fits_table *t = writer->tables; t < writer->tables + writer->count;
         t++) {
        const size_t end = t->data + t->rows * t->columns * sizeof(double);
        if (hslab_shared_write(writer->file, t->header, t->cards, t->card_count * CARD, err) ||
            hslab_shared_write(writer->file, end, zeros, hslab_round_up(end, BLOCK) - end, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_fits_fill(struct hslab_fits_writer *writer, struct hslab_error *err)
{
    struct hslab_output *out = writer->out;
    size_t bytes = 0;
    return hslab_agree(out->world, lay_out(writer, &bytes, err), err) ||
           hslab_shared_open(out->pool, &writer->file, out->world, out->temporary, out->name, bytes,
                             false, err) ||
           hslab_agree(out->world, !out->world->rank && write_headers(writer, err), err);
}

enum hslab_status hslab_fits_write(struct hslab_fits_writer *writer, size_t table, size_t first,
                                   size_t n, void *rows, struct hslab_error *err)
{
    const struct hslab_fits_table *t = &writer->tables[table + 1];
    hslab_kernels->swap(rows, rows, n * t->columns, sizeof(double));
    return hslab_shared_write(writer->file, t->data + first * t->columns * sizeof(double), rows,
                              n * t->columns * sizeof(double), err);
}

enum hslab_status hslab_fits_close(struct hslab_fits_writer *writer, struct hslab_error *err)
{
    return hslab_shared_close(writer->file, writer->out->sync, err);
}
