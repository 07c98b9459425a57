/*
 * Each rank writes the lines of its share of the rows as one stretch of the file. To learn where
 * its stretch starts, the ranks before it first make their lines only to measure them.
 */
#include "format/export/delimited.h"

#include "format/export/row_text.h"
#include "par/shared_file.h"

/* Write this rank's lines at *offset, and advance it. If file is NULL, only advance it. */
static enum hslab_status put_share(const struct hslab_world *world,
                                   struct hslab_row_printer *printer,
                                   struct hslab_shared_file *file, size_t *offset,
                                   struct hslab_error *err)
{
    if (world->rank == 0) {
        const struct hslab_span header = printer->header;
        if (file && hslab_shared_write(file, *offset, header.data, header.bytes, err))
            return HSLAB_FAILED;
        *offset += header.bytes;
    }

    const struct hslab_range mine = hslab_table_share(world, printer->table);
    for (size_t row = mine.begin; row < mine.end; row += printer->batch) {
        const struct hslab_range rows = {row, hslab_min(row + printer->batch, mine.end)};
        struct hslab_span text;
        if (hslab_print_rows(printer, rows, &text, err))
            return HSLAB_FAILED;
        if (file && hslab_shared_write(file, *offset, text.data, text.bytes, err))
            return HSLAB_FAILED;
        *offset += text.bytes;
        hslab_report_progress(world, file ? "writing" : "measuring", rows.end - mine.begin,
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
    size_t offset = 0;
    enum hslab_status status = hslab_row_printer_start(&local, &printer, world, table, style, err);
    if (status == HSLAB_OK && world->rank + 1 < world->size)
        status = put_share(world, &printer, NULL, &offset, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_exclusive_scan(world, &offset, 1);

    struct hslab_shared_file *file;
    if (hslab_shared_open(&local, &file, world, out->temporary, out->name, 0, false, err))
        return HSLAB_FAILED;
    if (hslab_agree(world, put_share(world, &printer, file, &offset, err), err))
        return HSLAB_FAILED;
    return hslab_shared_close(file, out->sync, err);
}
