/* Writing one cell of a table as text, in TSV or in JSON. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

void hslab_put_json_string(FILE *out, const char *text, size_t length);

/*
 * Quotes the text, as CSV does, wherever hslab or a spreadsheet would read back something else.
 * alone says that it is the only cell of its line, where any usual separator would split it.
 */
void hslab_put_tsv_string(FILE *out, const char *text, size_t length, bool alone);

/* Write a number that is text already. JSON has no NaN and no infinity, so those become null. */
void hslab_put_number(FILE *out, const char *text, bool json);

/* Start a member of a JSON object, and the object itself if this is its first. */
void hslab_put_json_key(FILE *out, const char *name, bool first);
