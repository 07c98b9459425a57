/*
 * Several ranks print a table in rounds. In each, every rank turns its next rows into text and
 * sends it to rank 0, which prints the texts in order of rank.
 */
#include "cli/print/print.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/pipe.h"
#include "format/export/row_text.h"
#include "par/blocks.h"

/* context is the header, which waits so that nothing is printed if no rows can be read. */
static enum hslab_status print_text(void *context, struct hslab_span text, struct hslab_error *err)
{
    struct hslab_span *header = context;
    if (header->bytes > 0)
        fwrite(header->data, 1, header->bytes, stdout);
    header->bytes = 0;
    fwrite(text.data, 1, text.bytes, stdout);
    return hslab_flush(err);
}

/* context is a span that has the room to grow. */
static enum hslab_status append_text(void *context, struct hslab_span text, struct hslab_error *err)
{
    (void)err;
    struct hslab_span *whole = context;
    memcpy((char *)whole->data + whole->bytes, text.data, text.bytes);
    whole->bytes += text.bytes;
    return HSLAB_OK;
}

/* Print a rank's text after that of the ranks before it. Collective. */
static enum hslab_status print_in_order(const struct hslab_blocks *destination,
                                        struct hslab_span *header, struct hslab_span text,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = destination->world;
    struct hslab_message message = {
        .source = world->rank,
        .array = {.type = HSLAB_RAW(1), .data = text.data, .count = text.bytes},
    };
    const struct hslab_messages sent = {.items = &message, .count = 1};
    struct hslab_messages received;
    if (hslab_exchange(&local, destination, sent, &received, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    for (size_t i = 0; i < received.count && status == HSLAB_OK; i++) {
        const struct hslab_span part = {received.items[i].array.data,
                                        received.items[i].array.count};
        status = print_text(header, part, err);
    }
    return hslab_agree(world, status, err);
}

/* Collective. */
static enum hslab_status print_together(const struct hslab_world *world,
                                        struct hslab_row_printer *printer, size_t rows,
                                        struct hslab_span *header, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_blocks destination; /* a single block, on rank 0, to which all text is sent */
    if (hslab_blocks_create(&local, &destination, world, world->rank == 0 ? 1 : 0, err))
        return HSLAB_FAILED;

    const size_t step = printer->batch;
    char *room;
    if (hslab_agree(world, HSLAB_BULK(&local, room, step * printer->row_room, err), err))
        return HSLAB_FAILED;

    size_t first = 0;
    do { /* a table with no rows still has a header */
        const size_t begin = hslab_min(first + world->rank * step, rows);
        const struct hslab_range mine = {begin, hslab_min(begin + step, rows)};
        struct hslab_span text = {.data = room};
        const struct hslab_text_sink sink = {.put = append_text, .context = &text};
        if (hslab_agree(world, hslab_print_rows(printer, mine, sink, err), err))
            return HSLAB_FAILED;
        if (print_in_order(&destination, header, text, err))
            return HSLAB_FAILED;
        first += step * world->size;
    } while (first < rows);
    return HSLAB_OK;
}

enum hslab_status hslab_print_table(const struct hslab_world *world, struct hslab_table *table,
                                    const struct hslab_print_params *params,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const enum hslab_text_style style = params->json ? HSLAB_STYLE_JSON : HSLAB_STYLE_TSV;
    struct hslab_row_printer printer;
    if (hslab_agree(world, hslab_row_printer_start(&local, &printer, world, table, style, err),
                    err))
        return HSLAB_FAILED;

    struct hslab_span header = params->no_header ? (struct hslab_span){0} : printer.header;
    if (world->size > 1)
        return print_together(world, &printer, table->rows, &header, err);
    const struct hslab_text_sink sink = {.put = print_text, .context = &header, .any_thread = true};
    return hslab_print_rows(&printer, (struct hslab_range){.end = table->rows}, sink, err);
}
