/*
 * Each rank writes the lines of its share of the rows as one stretch of the file. To learn where
 * its stretch starts, the ranks before it first make their lines only to measure them.
 */
#include "format/export/delimited.h"

#include "format/export/row_text.h"
#include "par/shared_file.h"

#define BATCHES_BETWEEN_REPORTS 1024 /* of progress */

/* Where a rank's next text goes. With no file, the text is only measured. */
struct place {
    struct hslab_shared_file *file;
    size_t offset;
};

static enum hslab_status put_text(void *context, struct hslab_span text, struct hslab_error *err)
{
    struct place *place = context;
    if (place->file && hslab_shared_write(place->file, place->offset, text.data, text.bytes, err))
        return HSLAB_FAILED;
    place->offset += text.bytes;
    return HSLAB_OK;
}

/* Put this rank's lines at a place, and advance it. */
static enum hslab_status put_share(const struct hslab_world *world,
                                   struct hslab_row_printer *printer, struct place *place,
                                   struct hslab_error *err)
{
    if (world->rank == 0 && put_text(place, printer->header, err))
        return HSLAB_FAILED;

    const struct hslab_text_sink sink = {
        .put = put_text,
        .context = place,
        .any_thread = !place->file || !hslab_shared_uses_mpi(place->file),
    };
    const struct hslab_range mine = hslab_table_share(world, printer->table);
    const size_t step = BATCHES_BETWEEN_REPORTS * printer->batch;
    for (size_t row = mine.begin; row < mine.end; row += step) {
        const struct hslab_range rows = {row, hslab_min(row + step, mine.end)};
        if (hslab_print_rows(printer, rows, sink, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, place->file ? "writing" : "measuring", rows.end - mine.begin,
                              mine.end - mine.begin);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_write_delimited(struct hslab_output *out, struct hslab_table *table,
                                        enum hslab_text_style style, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    out->manifest.kind = HSLAB_TABLE;
    out->manifest.format = "text";

    struct hslab_row_printer printer;
    struct place place = {0};
    enum hslab_status status = hslab_row_printer_start(&local, &printer, world, table, style, err);
    printer.style.in_file = true;
    if (status == HSLAB_OK && world->rank + 1 < world->size)
        status = put_share(world, &printer, &place, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_exclusive_scan(world, &place.offset, 1);

    if (hslab_shared_open(&local, &place.file, world, out->temporary, out->name, 0, false, err))
        return HSLAB_FAILED;
    if (hslab_agree(world, put_share(world, &printer, &place, err), err))
        return HSLAB_FAILED;
    return hslab_shared_close(place.file, out->sync, err);
}
