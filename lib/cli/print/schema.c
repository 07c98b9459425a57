#include "cli/print/schema.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"

void hslab_print_real(const char *before, double value)
{
    char text[HSLAB_NUMBER_TEXT];
    hslab_print_number(text, HSLAB_F64, &value);
    printf("%s%s", before, text);
}

void hslab_print_type(struct hslab_type type, const struct hslab_meaning *meaning)
{
    if (meaning->logical == HSLAB_BOOL)
        fputs("bool", stdout);
    else if (meaning->logical == HSLAB_HALF)
        fputs("float16", stdout);
    else if (meaning->logical == HSLAB_ENUM)
        printf("enumeration of %s", hslab_type_name(type).text);
    else
        fputs(hslab_type_name(type).text, stdout);
}

static void print_meaning(const struct hslab_meaning *meaning)
{
    static const char *const roles[] = {
        [HSLAB_POSITION] = "position",
        [HSLAB_VELOCITY] = "velocity",
        [HSLAB_MASS] = "mass",
        [HSLAB_ID] = "id",
    };
    if (meaning->logical == HSLAB_ENUM) {
        const struct hslab_enumeration *enumeration = meaning->enumeration;
        for (size_t i = 0; i < enumeration->count; i++)
            printf("%s%s=%" PRId64, i == 0 ? ": " : " ", enumeration->names[i],
                   enumeration->values[i]);
    }
    if (meaning->role != HSLAB_NO_ROLE)
        printf(", %s", roles[meaning->role]);
    if (meaning->unit)
        printf(", in %s", meaning->unit);
    if (meaning->to_cgs != 0)
        hslab_print_real(", cgs factor ", meaning->to_cgs);
    if (meaning->has_missing)
        fputs(", may be missing", stdout);
}

void hslab_print_columns(const struct hslab_table *table, const char *heading)
{
    size_t width = 0;
    for (size_t c = 0; c < table->chosen_count; c++)
        width = hslab_max(width, strlen(table->chosen[c].name));

    printf("%s:\n", heading);
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        printf("  %-*s  ", (int)width, column->name);
        if (column->conflict) {
            puts("differs between the files, or is not in all of them");
            continue;
        }
        if (column->unreadable) {
            puts(column->unreadable);
            continue;
        }
        hslab_print_type(column->type, &column->meaning);
        for (size_t axis = 1; axis < column->rank; axis++)
            printf("[%zu]", column->shape[axis]);
        print_meaning(&column->meaning);
        putchar('\n');
    }
}

void hslab_print_box(const struct hslab_table *table)
{
    if (table->box_conflict) {
        puts("periodic box: differs between the files");
        return;
    }
    size_t axes = 3;
    while (axes > 0 && table->period[axes - 1] == 0)
        axes--;
    if (axes == 0)
        return;

    fputs("periodic box: ", stdout);
    for (size_t axis = 0; axis < axes; axis++) {
        if (axis > 0)
            putchar(',');
        if (table->period[axis] == 0) {
            fputs("none", stdout);
            continue;
        }
        hslab_print_real("", table->box_low[axis]);
        hslab_print_real(":", table->box_low[axis] + table->period[axis]);
    }
    putchar('\n');
}

static void print_value(const struct hslab_constant *constant)
{
    if (constant->conflict)
        fputs("differs between the files", stdout);
    else
        hslab_print_real("", constant->value);
    putchar('\n');
}

void hslab_print_inferences(const struct hslab_facts *facts, const char *before)
{
    for (size_t i = 0; i < facts->inference_count; i++) {
        const struct hslab_inference *inference = &facts->inferences[i];
        printf("%s%s: %s", before, inference->name, inference->value);
        if (inference->option)
            printf(" (--%s)", inference->option);
        putchar('\n');
    }
}

void hslab_print_facts(const struct hslab_facts *facts)
{
    static const char *const always_shown[] = {"time", "redshift"};
    for (size_t i = 0; i < HSLAB_LENGTH(always_shown); i++) {
        const struct hslab_constant *constant = hslab_find_constant(facts, always_shown[i]);
        if (!constant)
            continue;
        printf("%s: ", constant->name);
        print_value(constant);
    }
    if (facts->constant_count > 0)
        printf("constants: %zu\n", facts->constant_count);

    if (facts->inference_count > 0)
        puts("inferred:");
    hslab_print_inferences(facts, "  ");
}

void hslab_print_constants(const struct hslab_facts *facts)
{
    for (size_t i = 0; i < facts->constant_count; i++) {
        printf("@%s\t", facts->constants[i].name);
        print_value(&facts->constants[i]);
    }
}
