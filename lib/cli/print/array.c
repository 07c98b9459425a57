#include "cli/print/array.h"

#include <stdio.h>

#include "array/dates.h"
#include "cli/print/schema.h"

static void print_axis(const struct hslab_axis *axis, size_t name_width)
{
    printf("  %-*s  %zu", (int)name_width, axis->name, axis->count);
    if (axis->values && axis->count > 0) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        struct hslab_error noted; /* as a fault, which fails the job */
        const char *first = hslab_coordinate_text(&local, axis, 0, &noted);
        const char *last = hslab_coordinate_text(&local, axis, axis->count - 1, &noted);
        if (first && axis->count == 1)
            printf(", at %s", first);
        else if (first && last)
            printf(", from %s to %s", first, last);
    }
    if (axis->meaning.unit)
        printf(", in %s", axis->meaning.unit);
    const char *calendar = hslab_attributes_text(axis->meaning.attributes, "calendar");
    if (calendar)
        printf(", calendar %s", calendar);
    puts(axis->periodic ? ", periodic" : "");
}

static void print_axes(const char *heading, const struct hslab_axis *axes, size_t count)
{
    size_t width = 0;
    for (size_t axis = 0; axis < count; axis++)
        width = hslab_max(width, strlen(axes[axis].name));
    if (count > 0)
        printf("%s:\n", heading);
    for (size_t axis = 0; axis < count; axis++)
        print_axis(&axes[axis], width);
}

void hslab_print_array(const struct hslab_ndarray *array)
{
    const struct hslab_table *table = array->table;
    printf("shape:");
    for (size_t axis = 0; axis < array->rank; axis++)
        printf("%s%zu", axis == 0 ? " " : ",", array->axes[axis].count);
    putchar('\n');
    print_axes("axes", array->axes, array->rank);
    print_axes("dropped axes", array->dropped, array->dropped_count);
    printf("cells: %zu\n", table->rows);

    hslab_print_facts(&table->facts);
    hslab_print_columns(table, "fields");
    printf("derived:");
    for (size_t c = array->field_count; c < table->column_count; c++)
        if (table->columns[c].derived)
            printf(" %s", table->columns[c].name);
    putchar('\n');
}
