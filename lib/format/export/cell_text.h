/*
 * One value as text. Each function that writes does so at out, which has the room, and returns the
 * end of what it wrote. There is no NUL. Any thread may call.
 */
#pragma once

#include "io/meaning.h"

enum hslab_text_style { HSLAB_STYLE_TSV, HSLAB_STYLE_CSV, HSLAB_STYLE_JSON };

struct hslab_cell_style {
    enum hslab_text_style style;
    bool alone;   /* it is the only cell of its line, where any usual separator would split it */
    bool is_name; /* it is in the header, where even a whole number needs quotes */
    bool in_file; /* it is written to be read again, so a missing number must not pass for NaN */
};

/* The room that a string of some length needs. */
size_t hslab_string_room(size_t length, enum hslab_text_style style);

/* Outside JSON it is quoted, as in CSV, wherever it would be read back as something else. */
char *hslab_put_string(char *out, const char *text, size_t length, struct hslab_cell_style style);

/* The room that any value of a column needs. */
size_t hslab_value_room(struct hslab_type type, const struct hslab_meaning *meaning,
                        enum hslab_text_style style);

/* Whether hslab_put_value() writes every value of a column just as hslab_print_number() does. */
static inline bool hslab_is_plain_number(struct hslab_type type,
                                         const struct hslab_meaning *meaning,
                                         struct hslab_cell_style style)
{
    if (type.kind == HSLAB_STRING || meaning->has_missing || meaning->logical != HSLAB_PLAIN)
        return false;
    return type.kind != HSLAB_FLOAT || style.style != HSLAB_STYLE_JSON;
}

/* A missing value is null in JSON and otherwise empty, except that a missing number is shown as nan
 * unless it is in a file. */
char *hslab_put_value(char *out, struct hslab_type type, const struct hslab_meaning *meaning,
                      const void *value, struct hslab_cell_style style);
