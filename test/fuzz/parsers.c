/*
 * libFuzzer's way into every parser. An input is a manifest, which has the selections and
 * expressions, and then the files below, each after a form feed and a line break. They are written
 * to the current directory, opened as a tool would, and some rows are read.
 */
#include <stdio.h>
#include <stdlib.h>

#include "cli/input.h"
#include "table/scan.h"

static const char *const names[] = {"data", "data.hierarchy", "cells_H", "fab"};

static void read_rows(struct hslab_pool *pool, struct hslab_table *table, size_t first)
{
    static struct hslab_scan scan;
    struct hslab_rows rows = {pool};
    struct hslab_error err;
    scan = (struct hslab_scan){table, {first, hslab_min(first + 100, table->rows)}};
    if (!table->rows || hslab_scan_next(&scan, &err))
        return;
    for (size_t c = 0; c < hslab_min(table->chosen_count, 20); c++)
        if (hslab_scan_read(&scan, &table->chosen[c], false, &rows, &err))
            return;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    HSLAB_SCOPED struct hslab_pool pool = {0};
    struct hslab_input input = {0};
    struct hslab_error err;
    const char *end = data + size, *text = NULL;
    hslab_h5_start();
    for (size_t i = 0; i <= HSLAB_LENGTH(names); i++) {
        const char *cut = memmem(data, (size_t)(end - data), "\f\n", 2);
        const size_t bytes = (size_t)((cut ? cut : end) - data);
        FILE *file = i ? fopen(names[i - 1], "w") : NULL;
        if (i ? !file || fwrite(data, 1, bytes, file) != bytes || fclose(file)
              : HSLAB_FORMAT(&pool, text, &err, "%.*s", (int)bytes, data))
            abort();
        data = cut ? cut + 2 : end;
    }
    if (hslab_manifest_parse(&pool, &input.manifest, text, &err) || !input.manifest.source_count)
        return 0;
    for (size_t s = 0; s < input.manifest.source_count; s++)
        input.manifest.sources[s] = (struct hslab_source){*names, input.manifest.sources[s].path};
    const bool opened = !hslab_input_open(&pool, &input, HSLAB_READS_ROWS, &err);
    if (getenv("FUZZ_VERDICTS"))
        puts(opened ? "opened" : err.text);
    if (opened) {
        read_rows(&pool, input.table, 0);
        read_rows(&pool, input.table, input.table->rows - hslab_min(input.table->rows, 50));
    }
    return 0;
}
