/* The lines of info that show a schema: columns and their meanings, the box, and the facts. */
#pragma once

#include "table/table.h"

/* Print some text and then a number, with no line break. */
void hslab_print_real(const char *before, double value);

/* Print the name of a type, such as int64 or bool, with no line break. */
void hslab_print_type(struct hslab_type type, const struct hslab_meaning *meaning);

/* Print a heading, and a line for each chosen column. */
void hslab_print_columns(const struct hslab_table *table, const char *heading);

/* Print the periodic box, if there is one. */
void hslab_print_box(const struct hslab_table *table);

/* Print a line for each inference, with some text before it. */
void hslab_print_inferences(const struct hslab_facts *facts, const char *before);

/* Print the time and redshift, the number of constants, and what was inferred. */
void hslab_print_facts(const struct hslab_facts *facts);

/* Print a line for each constant. */
void hslab_print_constants(const struct hslab_facts *facts);
