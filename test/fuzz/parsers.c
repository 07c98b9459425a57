/*
 * libFuzzer's way into every parser. An input is a manifest, which has the selections and
 * expressions, and then the files below, each after a form feed and a line break. They are written
 * to the current directory, opened as a tool would, and some rows are read.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "format/open.h"
#include "table/scan.h"

static const char *const names[] = {"data", "data.hierarchy", "cells_H", "fab", "job_info"};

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

size_t LLVMFuzzerMutate(char *data, size_t size, size_t capacity);

/*
 * Most changes of bytes break a parser's first rule. Half of the time, make one number an odd one.
 */
size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t capacity, unsigned seed)
{
    static const char *const odd[] = {"0",
                                      "1",
                                      "2",
                                      "3",
                                      "-1",
                                      "52",
                                      "65536",
                                      "2147483648",
                                      "4503599627370496",
                                      "9223372036854775807",
                                      "18446744073709551615",
                                      "-9223372036854775808",
                                      "1e308",
                                      "-1e308",
                                      "1e-320",
                                      "nan",
                                      "inf"};
    const char *number = odd[hslab_random(seed, 0) % HSLAB_LENGTH(odd)];
    const size_t length = strlen(number);
    size_t begin = hslab_random(seed, 1) % (size + 1), end;
    while (begin < size && !isdigit((unsigned char)data[begin]))
        begin++;
    for (end = begin; end < size && (isdigit((unsigned char)data[end]) || data[end] == '.');)
        end++;
    if (seed % 2 || begin == size || size + length > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    memmove(data + begin + length, data + end, size - end);
    memcpy(data + begin, number, length); /* NOLINT(bugprone-not-null-terminated-result) */
    return size - (end - begin) + length;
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
    const bool opened = !hslab_input_open(&pool, &HSLAB_ALONE, &input, HSLAB_READS_ROWS, &err);
    if (getenv("FUZZ_VERDICTS"))
        puts(opened ? "opened" : err.text);
    if (opened) {
        read_rows(&pool, input.table, 0);
        read_rows(&pool, input.table, input.table->rows - hslab_min(input.table->rows, 50));
    }
    return 0;
}
