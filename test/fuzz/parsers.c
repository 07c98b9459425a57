/*
 * libFuzzer's way into every parser. An input has one of two forms:
 *
 *   - A manifest, which has the selections and expressions, and then the files that are named
 *     below, each after a form feed and a line break. They are written to the current directory
 *     and opened as a tool would, and some rows are read.
 *   - A line with the name of one of the other parsers, and then the bytes for that parser.
 */
#include <stdio.h>
#include <stdlib.h>

#include "format/healpix/theory.h"
#include "format/open.h"
#include "io/hdf5/object_header.h"
#include "mesh/project/sight.h"
#include "table/binning/bins.h"
#include "table/join/fill.h"
#include "table/scan.h"

#define SEPARATOR "\f\n"

static const char *const file_names[] = {"data", "data.hierarchy", "cells_H", "fab", "job_info"};

struct bytes {
    const char *data;
    size_t size;
};

/* Take what comes before a separator out of rest, or all of rest if it has none. */
static struct bytes take_until(struct bytes *rest, const char *separator)
{
    const char *cut = memmem(rest->data, rest->size, separator, strlen(separator));
    const struct bytes taken = {rest->data, cut ? (size_t)(cut - rest->data) : rest->size};
    const size_t used = cut ? taken.size + strlen(separator) : taken.size;
    *rest = (struct bytes){rest->data + used, rest->size - used};
    return taken;
}

static const char *as_text(struct hslab_pool *pool, struct bytes bytes)
{
    struct hslab_error err;
    const char *text = hslab_format(pool, &err, "%.*s", (int)bytes.size, bytes.data);
    if (!text)
        abort();
    return text;
}

static void write_file(const char *name, struct bytes bytes)
{
    FILE *file = fopen(name, "w");
    if (!file || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fclose(file) != 0)
        abort();
}

static void read_rows(struct hslab_pool *pool, struct hslab_table *table, size_t first)
{
    static struct hslab_scan scan;
    struct hslab_rows rows = {pool};
    struct hslab_error err;
    scan = (struct hslab_scan){table, {first, hslab_min(first + 100, table->rows)}};
    if (table->rows == 0 || hslab_scan_next(&scan, &err))
        return;
    for (size_t c = 0; c < hslab_min(table->chosen_count, 20); c++) {
        if (hslab_scan_read(&scan, &table->chosen[c], false, &rows, &err))
            return;
    }
}

static enum hslab_status open_manifest(struct hslab_pool *pool, struct bytes bytes,
                                       struct hslab_error *err)
{
    const char *text = as_text(pool, take_until(&bytes, SEPARATOR));
    for (size_t i = 0; i < HSLAB_LENGTH(file_names); i++)
        write_file(file_names[i], take_until(&bytes, SEPARATOR));

    struct hslab_input input = {0};
    if (hslab_manifest_parse(pool, &input.manifest, text, err))
        return HSLAB_FAILED;
    if (input.manifest.source_count == 0)
        return hslab_fail(err, "it has no sources");
    for (size_t s = 0; s < input.manifest.source_count; s++) {
        struct hslab_source *source = &input.manifest.sources[s];
        *source = (struct hslab_source){file_names[0], source->path};
    }
    if (hslab_input_open(pool, &HSLAB_ALONE, &input, HSLAB_READS_ROWS, err))
        return HSLAB_FAILED;
    read_rows(pool, input.table, 0);
    read_rows(pool, input.table, input.table->rows - hslab_min(input.table->rows, 50));
    return HSLAB_OK;
}

/* The bytes are in libFuzzer's own buffer, so a read past their end is caught. */
static enum hslab_status read_headers(struct hslab_pool *pool, struct bytes bytes,
                                      struct hslab_error *err)
{
    (void)pool;
    const struct hslab_file file = {.name = "data", .data = bytes.data, .size = bytes.size};
    (void)hslab_classify_object(&file, hslab_find_object_header(&file, "/Grid"));

    const size_t address = hslab_find_object_header(&file, "/Grid/Density");
    (void)hslab_classify_object(&file, address);
    struct hslab_dataset dataset = {.file = NULL};
    if (address == 0 || !hslab_describe_plain_floats(&dataset, &file, address))
        return hslab_fail(err, "the headers are not understood");

    size_t size = dataset.type.size;
    for (size_t axis = 0; axis < dataset.rank; axis++)
        size *= dataset.shape[axis];
    if (size > (size_t)(bytes.data + bytes.size - (const char *)dataset.mapped))
        abort();
    return HSLAB_OK;
}

static enum hslab_status read_theory(struct hslab_pool *pool, struct bytes bytes,
                                     struct hslab_error *err)
{
    struct hslab_theory theory;
    write_file("data", bytes);
    return hslab_read_theory(pool, &theory, "data", false, err);
}

/* The texts of options are tried on a column of each of these types, one text to a line. */
static const struct hslab_type types[] = {
    {HSLAB_FLOAT, 8},
    {HSLAB_FLOAT, 4},
    {HSLAB_INT, 8},
    {HSLAB_UINT, 1},
};

static enum hslab_status parse_bins(struct hslab_pool *pool, struct bytes bytes,
                                    struct hslab_error *err)
{
    for (size_t t = 0; t < HSLAB_LENGTH(types); t++) {
        const struct hslab_column key = {.name = "x", .type = types[t], .components = 1};
        const char *text = as_text(pool, take_until(&bytes, "\n"));
        struct hslab_bins bins;
        if (hslab_bins_parse(pool, &bins, text, &key, 1024, err))
            return HSLAB_FAILED;

        const double zero = 0;
        uint32_t bin;
        hslab_bins_find(&bins, &bin, &zero, 1);
        if (bin > bins.count)
            abort();
        for (size_t column = 0; column < HSLAB_BIN_COLUMNS; column++) {
            double value;
            hslab_bins_value(&bins, bins.count - 1, column, &value);
        }
    }
    return HSLAB_OK;
}

static enum hslab_status parse_fill(struct hslab_pool *pool, struct bytes bytes,
                                    struct hslab_error *err)
{
    for (size_t t = 0; t < HSLAB_LENGTH(types); t++) {
        struct hslab_column column = {.name = "x", .type = types[t], .components = 1};
        const char *text = as_text(pool, take_until(&bytes, "\n"));
        void *value;
        if (hslab_fill_value(pool, &column, text, &value, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status parse_sight(struct hslab_pool *pool, struct bytes bytes,
                                     struct hslab_error *err)
{
    const char *axis = as_text(pool, take_until(&bytes, "\n"));
    const char *up = as_text(pool, take_until(&bytes, "\n"));
    struct hslab_sight sight;
    return hslab_parse_sight(&sight, axis, up, err);
}

static const struct {
    const char *name;
    enum hslab_status (*parse)(struct hslab_pool *, struct bytes, struct hslab_error *);
} other_parsers[] = {
    {"bins", parse_bins},   {"fill", parse_fill},    {"hdf5-headers", read_headers},
    {"sight", parse_sight}, {"theory", read_theory},
};

static enum hslab_status parse(struct hslab_pool *pool, struct bytes input, struct hslab_error *err)
{
    struct bytes rest = input;
    const char *name = as_text(pool, take_until(&rest, "\n"));
    for (size_t i = 0; i < HSLAB_LENGTH(other_parsers); i++) {
        if (strcmp(name, other_parsers[i].name) == 0)
            return other_parsers[i].parse(pool, rest, err);
    }
    return open_manifest(pool, input, err);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    HSLAB_SCOPED struct hslab_pool pool = {0};
    struct hslab_error err;
    hslab_h5_start();
    const enum hslab_status status = parse(&pool, (struct bytes){data, size}, &err);
    if (getenv("FUZZ_VERDICTS"))
        puts(status == HSLAB_OK ? "opened" : err.text);
    return 0;
}
