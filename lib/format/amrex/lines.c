#include "format/amrex/lines.h"

#include <math.h>
#include <stdlib.h>

#include "base/names.h"

#define LARGEST_INTEGER 0x1p52 /* integers are parsed as doubles, which hold these exactly */

char *hslab_amrex_next_line(struct hslab_amrex_lines *lines)
{
    lines->line = "";
    while (lines->rest && lines->line[0] == '\0') {
        lines->line = hslab_trim(strsep(&lines->rest, "\n"));
        lines->number++;
    }
    return lines->line;
}

void hslab_amrex_skip_lines(struct hslab_amrex_lines *lines, size_t count)
{
    for (size_t i = 0; i < count && lines->rest; i++)
        hslab_amrex_next_line(lines);
}

enum hslab_status hslab_amrex_next_count(struct hslab_amrex_lines *lines, const char *wanted,
                                         size_t *count, struct hslab_error *err)
{
    int64_t value;
    hslab_amrex_next_line(lines);
    if (!hslab_amrex_scan_integers(&lines->line, &value, 1) || value < 0)
        return hslab_amrex_expected(lines, wanted, err);
    *count = (size_t)value;
    return HSLAB_OK;
}

bool hslab_amrex_scan_reals(char **text, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *start = *text + strspn(*text, "(), \t");
        values[i] = strtod(start, text);
        if (*text == start || !isfinite(values[i]))
            return false;
    }
    return true;
}

bool hslab_amrex_scan_integers(char **text, int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double value;
        if (!hslab_amrex_scan_reals(text, &value, 1))
            return false;
        if (value != rint(value) || fabs(value) > LARGEST_INTEGER)
            return false;
        values[i] = (int64_t)value;
    }
    return true;
}

/* A box is its first cell, its last cell, and for each axis 1 if it counts nodes and not cells. */
bool hslab_amrex_scan_box(char **text, struct hslab_box *box, size_t dimensions,
                          const int64_t *origin)
{
    int64_t first[3] = {0};
    int64_t last[3] = {0};
    int64_t nodal[3] = {0};
    if (!hslab_amrex_scan_integers(text, first, dimensions) ||
        !hslab_amrex_scan_integers(text, last, dimensions) ||
        !hslab_amrex_scan_integers(text, nodal, dimensions))
        return false;

    for (size_t axis = 0; axis < 3; axis++) {
        if (nodal[axis] != 0)
            return false;
        box->low[axis] = first[axis] - origin[axis];
        box->high[axis] = last[axis] + 1 - origin[axis];
    }
    return hslab_box_volume(box) > 0;
}
