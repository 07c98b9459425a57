/*
 * A FAB's line has the layout of a number's bits, the order of its bytes, the box, and the number
 * of fields. The two lists each start with their length:
 *
 *     FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1)))((0,0) (15,15) (0,0)) 3
 */
#include "format/amrex/fab.h"

#include <stdlib.h>

#include "base/names.h"
#include "format/amrex/lines.h"

#define KEYWORD "FAB"
#define LONGEST_LINE 512
#define LAYOUT_NUMBERS 9 /* the length of the list, and then its 8 items */
#define LAYOUT_BITS 1    /* the place among them of the bits in a value */

/* Scan the two lists that describe a value. Returns whether it is a float32 or a float64. */
static bool scan_value_format(char **text, struct hslab_fab_header *header)
{
    int64_t layout[LAYOUT_NUMBERS];
    int64_t size;
    if (!hslab_amrex_scan_integers(text, layout, LAYOUT_NUMBERS) ||
        !hslab_amrex_scan_integers(text, &size, 1))
        return false;
    if (size != sizeof(float) && size != sizeof(double))
        return false;
    if (layout[LAYOUT_BITS] != 8 * size)
        return false;

    /* The bytes must be in ascending or descending order. Byte 1 is the most significant. */
    int64_t order[sizeof(double)] = {0};
    if (!hslab_amrex_scan_integers(text, order, (size_t)size))
        return false;
    if (labs(order[size - 1] - order[0]) != size - 1)
        return false;

    header->value_size = (size_t)size;
    header->big_endian = order[0] == 1;
    return true;
}

static bool scan_line(char *line, struct hslab_fab_header *header, size_t dimensions,
                      const int64_t *origin)
{
    if (!hslab_starts_with(line, KEYWORD))
        return false;

    char *text = line + strlen(KEYWORD);
    int64_t field_count;
    if (!scan_value_format(&text, header) ||
        !hslab_amrex_scan_box(&text, &header->box, dimensions, origin) ||
        !hslab_amrex_scan_integers(&text, &field_count, 1))
        return false;
    header->field_count = (size_t)field_count;
    return true;
}

enum hslab_status hslab_fab_read_header(struct hslab_fab_header *header,
                                        const struct hslab_file *file, size_t offset,
                                        size_t dimensions, const int64_t *origin,
                                        struct hslab_error *err)
{
    /* The file's mapping is not a string, so scan a copy. */
    char line[LONGEST_LINE] = "";
    if (offset < file->size)
        memcpy(line, file->data + offset, hslab_min(file->size - offset, sizeof line - 1));
    const size_t length = strcspn(line, "\n");
    line[length] = '\0';

    if (!scan_line(line, header, dimensions, origin))
        return hslab_fail(err, "%s: has no FAB of IEEE numbers at byte %zu", file->name, offset);
    header->values_offset = offset + length + 1;
    return HSLAB_OK;
}
