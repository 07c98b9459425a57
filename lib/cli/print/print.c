/*
 * A table is printed in rounds. In each, every rank turns the next batch of rows into text and
 * sends it to rank 0, which prints the batches in order of rank.
 */
#include "cli/print/print.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/pipe.h"
#include "format/export/row_text.h"
#include "par/blocks.h"

/* Print a rank's text after that of the ranks before it. Collective. */
static enum hslab_status print_in_order(const struct hslab_blocks *destination,
                                        struct hslab_span text, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = destination->world;
    struct hslab_message message = {
        .source = world->rank,
        .array = {.type = HSLAB_RAW(1), .data = text.data, .count = text.bytes},
    };
    const struct hslab_messages sent = {.items = &message, .count = 1};
    struct hslab_messages received = sent;
    if (world->size > 1 && hslab_exchange(&local, destination, sent, &received, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < received.count; i++)
        fwrite(received.items[i].array.data, 1, received.items[i].array.count, stdout);
    return hslab_agree(world, hslab_flush(err), err);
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
    struct hslab_blocks destination; /* a single block, on rank 0, to which all text is sent */
    if (hslab_blocks_create(&local, &destination, world, world->rank == 0 ? 1 : 0, err))
        return HSLAB_FAILED;

    size_t first = 0;
    do { /* a table with no rows still has a header */
        const size_t begin = hslab_min(first + world->rank * printer.batch, table->rows);
        const struct hslab_range mine = {begin, hslab_min(begin + printer.batch, table->rows)};
        struct hslab_span text = {0};
        if (hslab_agree(world, hslab_print_rows(&printer, mine, &text, err), err))
            return HSLAB_FAILED;

        /* The header waits for the first rows, so nothing is printed if they cannot be read. */
        if (first == 0 && world->rank == 0 && !params->json && !params->no_header)
            fwrite(printer.header.data, 1, printer.header.bytes, stdout);
        if (print_in_order(&destination, text, err))
            return HSLAB_FAILED;
        first += printer.batch * world->size;
    } while (first < table->rows);
    return HSLAB_OK;
}
