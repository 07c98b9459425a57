/* Giving the columns of a text table their types, from what a survey found in them. */
#pragma once

#include "format/text/survey.h"
#include "table/table.h"

/* The decimal mark that a file's numbers have: a point unless they show otherwise. */
char hslab_infer_decimal_mark(const struct hslab_text_layout *layout,
                              const struct hslab_survey *survey);

/* A table that has been surveyed. */
struct hslab_surveyed_text {
    struct hslab_text_layout layout;
    struct hslab_survey survey;
    char decimal_mark;
};

/* Give column c, which has its name and is to join a table, the narrowest type that loses nothing.
 */
HSLAB_NODISCARD enum hslab_status hslab_infer_type(struct hslab_table *table,
                                                   struct hslab_column *column,
                                                   const struct hslab_surveyed_text *text, size_t c,
                                                   struct hslab_error *err);

/* Check column c against the type that its file declares, and add what that leaves open. */
HSLAB_NODISCARD enum hslab_status hslab_check_type(struct hslab_column *column,
                                                   const struct hslab_surveyed_text *text, size_t c,
                                                   struct hslab_error *err);

/* Cut up a row again, into a record that has the room, and find the line that it starts on. */
HSLAB_NODISCARD enum hslab_status hslab_find_row(const struct hslab_surveyed_text *text, size_t row,
                                                 struct hslab_record *record, size_t *line,
                                                 struct hslab_error *err);

/* Fail, naming a cell by its line, text and column. complaint is such as "is not a number". */
HSLAB_NODISCARD enum hslab_status hslab_fail_cell(const struct hslab_surveyed_text *text,
                                                  size_t row, size_t c, const char *column_name,
                                                  const char *complaint, struct hslab_error *err);
