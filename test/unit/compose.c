/*
 * One algorithm's result is another's input, with no file between them. A generated table is
 * sorted, perhaps filtered, and sorted again. Any rank can read all of the generated table, so each
 * checks its own rows of the result against qsort().
 */
#include "check.h"
#include "table/expr/expression.h"
#include "table/generate.h"
#include "table/scan.h"
#include "table/sort/sort.h"

#define AMPLE_MEMORY HSLAB_GIB
#define SCANT_MEMORY (64 * HSLAB_KIB) /* which sends a large sort through a scratch file */

static struct hslab_world world;

/* Many rows share a digit, so sorting by it shows whether the order by x is kept. */
struct row {
    int64_t id, digit;
    double x, y;
};

static int by_digit_then_x(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->digit != b->digit)
        return a->digit > b->digit ? -1 : 1; /* descending */
    return hslab_compare_doubles(&a->x, &b->x);
}

static const void *read_column(struct hslab_table *table, const char *name,
                               struct hslab_range range)
{
    struct hslab_column column;
    struct hslab_rows rows = {.pool = &pool};
    CHECK(!hslab_table_find(table, name, &column, &err));
    CHECK(!hslab_table_read(table, &column, range.begin, range.end - range.begin, &rows, &err));
    return rows.values;
}

static struct row *read_rows(struct hslab_table *table, struct hslab_range range)
{
    const int64_t *id = read_column(table, "id", range);
    const int64_t *digit = read_column(table, "digit", range);
    const double *x = read_column(table, "x", range);
    const double *y = read_column(table, "y", range);

    const size_t n = range.end - range.begin;
    struct row *rows = room(n, sizeof *rows);
    for (size_t i = 0; i < n; i++)
        rows[i] = (struct row){.id = id[i], .digit = digit[i], .x = x[i], .y = y[i]};
    return rows;
}

static struct hslab_table *generate(size_t rows)
{
    struct hslab_table *table;
    CHECK(!hslab_table_generate(&pool, &table, &world, rows, 11, &err));
    CHECK(!hslab_table_define(table, "digit = id % 10", &err));
    CHECK(!hslab_table_choose(table, NULL, &err));
    return table;
}

static struct hslab_table *sort(struct hslab_table *table, const char *keys, size_t memory)
{
    const struct hslab_sort_params params = {.keys = keys, .curve = HSLAB_NO_CURVE};
    struct hslab_table *sorted;
    CHECK(!hslab_table_sort(&pool, &sorted, &world, table, &params, memory, &err));
    return sorted;
}

/* If filtered is true, the rows with x >= 0.4 are dropped between the two sorts. */
static void test_two_sorts(size_t rows, size_t memory, bool filtered)
{
    struct hslab_table *by_x = sort(generate(rows), "x", memory);
    if (filtered) {
        CHECK(!hslab_table_apply_filter(&world, by_x, &err));
        CHECK(!hslab_table_where(by_x, "x < 0.4", &err));
    }
    struct hslab_table *result = sort(by_x, "digit:desc", memory);
    CHECK(!hslab_table_apply_filter(&world, result, &err));

    struct row *expected = read_rows(generate(rows), (struct hslab_range){.end = rows});
    size_t count = 0;
    for (size_t i = 0; i < rows; i++)
        if (!filtered || expected[i].x < 0.4)
            expected[count++] = expected[i];
    qsort(expected, count, sizeof *expected, by_digit_then_x);

    const struct hslab_range mine = hslab_table_share(&world, result);
    const struct hslab_range even = hslab_my_share(&world, count);
    CHECK(result->rows == count && mine.begin == even.begin && mine.end == even.end);

    const struct row *found = read_rows(result, mine);
    for (size_t i = mine.begin; i < mine.end; i++) {
        const struct row *row = &found[i - mine.begin];
        CHECK(row->id == expected[i].id && row->digit == expected[i].digit);
        CHECK(row->x == expected[i].x && row->y == expected[i].y);
    }
    hslab_pool_release(&pool);
}

static void test_reading_a_stream_is_refused(void)
{
    struct hslab_table *sorted = sort(generate(10), "x", AMPLE_MEMORY);
    struct hslab_rows rows = {.pool = &pool};
    CHECK(hslab_table_read(sorted, &sorted->chosen[0], 0, 1, &rows, &err) == HSLAB_FAILED);
    CHECK(strstr(err.text, "streamed") != NULL);
    hslab_pool_release(&pool);
}

int main(void)
{
    static const size_t sizes[] = {0, 1, 5, 100000};
    CHECK(!hslab_world_start(&world, &err));

    for (size_t i = 0; i < HSLAB_LENGTH(sizes); i++) {
        test_two_sorts(sizes[i], AMPLE_MEMORY, false);
        test_two_sorts(sizes[i], AMPLE_MEMORY, true);
    }
    test_two_sorts(20000, SCANT_MEMORY, true);
    test_reading_a_stream_is_refused();

    hslab_world_stop(&world);
    return 0;
}
