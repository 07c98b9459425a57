#include "particle/near/pick.h"

#include <stdlib.h>

#include "base/inline.h"
#include "par/threads.h"
#include "particle/near/search.h"

#define PAGE_ROWS ((size_t)8192)
#define TASK_ROWS ((size_t)4096)
#define AHEAD ((size_t)24) /* how many rows early a value is asked of the memory */

/* What the threads of one hslab_pick() share. */
struct picking {
    const struct hslab_picker *picker;
    const size_t *rows;
    size_t n;
    char *out;
};

enum hslab_status hslab_picker_start(struct hslab_pool *pool, struct hslab_picker *picker,
                                     struct hslab_table *table, const struct hslab_column *column,
                                     struct hslab_range rows, size_t memory,
                                     struct hslab_error *err)
{
    *picker = (struct hslab_picker){
        .column = *column,
        .pool = pool,
        .table = table,
        .rows = rows,
        .pages_left = hslab_ceil_div(rows.end - rows.begin, PAGE_ROWS),
        .read.pool = pool,
        .memory = memory,
    };
    return HSLAB_NEW(pool, picker->pages, picker->pages_left, err);
}

/*
 * A whole page has just been read. If it is in the file's mapping, or equals the first page that
 * was copied, point *page at those values. Otherwise leave *page NULL.
 */
static enum hslab_status avoid_copy(struct hslab_picker *picker, size_t bytes, const char **page,
                                    struct hslab_error *err)
{
    if (hslab_rows_are_in_place(&picker->read)) {
        *page = picker->read.values;
        return HSLAB_OK;
    }
    if (!picker->first_copy) {
        if (HSLAB_NEW(picker->pool, picker->first_copy,
                      PAGE_ROWS * hslab_column_bytes(&picker->column), err))
            return HSLAB_FAILED;
        memcpy(picker->first_copy, picker->read.values, bytes);
    }
    if (memcmp(picker->first_copy, picker->read.values, bytes) == 0)
        *page = picker->first_copy;
    return HSLAB_OK;
}

static enum hslab_status read_page(struct hslab_picker *picker, size_t page,
                                   struct hslab_error *err)
{
    const size_t bytes = hslab_column_bytes(&picker->column);
    const size_t row_count = picker->rows.end - picker->rows.begin;
    const size_t begin = page * PAGE_ROWS;
    const size_t end = hslab_min(begin + PAGE_ROWS, row_count);
    const size_t step = hslab_batch_rows(bytes);
    picker->pages_left--;
    picker->pages[page] = NULL;

    for (size_t first = begin; first < end; first += step) {
        const size_t n = hslab_min(end - first, step);
        if (hslab_table_read(picker->table, &picker->column, picker->rows.begin + first, n,
                             &picker->read, err))
            return HSLAB_FAILED;
        if (n == end - begin && avoid_copy(picker, n * bytes, &picker->pages[page], err))
            return HSLAB_FAILED;
        if (picker->pages[page])
            return HSLAB_OK;

        if (!picker->copies.data && hslab_paged_create(picker->pool, &picker->copies,
                                                       row_count * bytes, picker->memory, err))
            return HSLAB_FAILED;
        HSLAB_ASSUME(picker->read.values);
        memcpy((char *)picker->copies.data + first * bytes, picker->read.values, n * bytes);
    }
    picker->pages[page] = (char *)picker->copies.data + begin * bytes;
    return HSLAB_OK;
}

/* Read the pages that some rows need, in order, as suits compressed files. */
static enum hslab_status read_pages(struct hslab_picker *picker, const size_t *rows, size_t n,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    size_t *needed = NULL;
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        const size_t page = (rows[i] - picker->rows.begin) / PAGE_ROWS;
        if (picker->pages[page])
            continue;
        if (HSLAB_GROW(&local, needed, count, err))
            return HSLAB_FAILED;
        needed[count++] = page;
        picker->pages[page] = ""; /* so that it is listed only once */
    }

    if (needed)
        qsort(needed, count, sizeof *needed, hslab_compare_words);
    for (size_t i = 0; i < count; i++) {
        if (read_page(picker, needed[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* This is inlined so that the caller can make bytes a constant. */
INLINE void copy_rows(const struct hslab_picker *picker, const size_t *rows, size_t n, char *out,
                      size_t bytes)
{
    const char *places[TASK_ROWS];
    for (size_t i = 0; i < n; i++) {
        const size_t row = rows[i] - picker->rows.begin;
        places[i] = picker->pages[row / PAGE_ROWS] + row % PAGE_ROWS * bytes;
    }
    for (size_t i = 0; i < n; i++) {
        __builtin_prefetch(places[hslab_min(i + AHEAD, n - 1)]);
        memcpy(out + i * bytes, places[i], bytes);
    }
}

/* A task. */
static enum hslab_status pick_some(void *context, size_t task, size_t thread,
                                   struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct picking *picking = context;
    const struct hslab_picker *picker = picking->picker;
    const size_t bytes = hslab_column_bytes(&picker->column);
    const size_t first = task * TASK_ROWS;
    const size_t n = hslab_min(picking->n - first, TASK_ROWS);
    const size_t *rows = picking->rows + first;
    char *out = picking->out + first * bytes;
    if (bytes == 4)
        copy_rows(picker, rows, n, out, 4);
    else if (bytes == 8)
        copy_rows(picker, rows, n, out, 8);
    else if (bytes == 12)
        copy_rows(picker, rows, n, out, 12);
    else
        copy_rows(picker, rows, n, out, bytes);
    return HSLAB_OK;
}

enum hslab_status hslab_pick(struct hslab_picker *picker, const size_t *rows, size_t n, void *out,
                             size_t threads, struct hslab_error *err)
{
    if (picker->pages_left > 0 && read_pages(picker, rows, n, err))
        return HSLAB_FAILED;
    struct picking picking = {.picker = picker, .rows = rows, .n = n, .out = out};
    return hslab_parallel_for(threads, hslab_ceil_div(n, TASK_ROWS), pick_some, &picking, err);
}
