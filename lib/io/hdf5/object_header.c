/* The layouts are those of the HDF5 File Format Specification, sections II.A, III and IV.A. */
#include "io/hdf5/object_header.h"

enum { DATASPACE = 1, DATATYPE = 3, SYMBOL_TABLE = 17, SHARED_MESSAGE = 2, COMPOUND_CLASS = 6 };

/* SIZE_MAX beyond the end of the file. */
static size_t number(const struct hslab_file *file, size_t at, size_t bytes)
{
    size_t value = 0;
    if (at > file->size || file->size - at < bytes)
        return SIZE_MAX;
    memcpy(&value, file->data + at, bytes);
    return value;
}

static bool is_marked(const struct hslab_file *file, size_t at, const char *mark)
{
    return number(file, at, 4) != SIZE_MAX && !memcmp(file->data + at, mark, 4);
}

/* Where the body of a message in the first block of an object's header is, or 0. */
static size_t find_message(const struct hslab_file *file, size_t address, size_t wanted)
{
    /* Addresses count from the superblock, and their size and that of a length are in it. */
    if (!hslab_file_starts_with(file, HSLAB_HDF5_SIGNATURE) ||
        number(file, number(file, 8, 1) < 2 ? 13 : 9, 2) != 0x0808)
        return 0;
    const bool old = number(file, address, 1) == 1;
    if (!old && !is_marked(file, address, "OHDR"))
        return 0;
    const size_t flags = old ? 0 : number(file, address + 5, 1),
                 width = old ? 4 : (size_t)1 << (flags & 3);
    const size_t length_at =
        address + (old ? 8 : 6 + (flags & 0x20 ? 16U : 0) + (flags & 0x10 ? 4U : 0));
    const size_t type_bytes = old ? 2 : 1, head = old ? 8 : flags & 4 ? 6 : 4;
    size_t at = old ? address + 16 : length_at + width;
    const size_t end =
        hslab_min(hslab_saturating_sum(at, number(file, length_at, width)), file->size);
    for (; at + head + 16 <= end; at += head + number(file, at + type_bytes, 2))
        if (number(file, at, type_bytes) == wanted)
            return number(file, at + type_bytes + 2, 1) & SHARED_MESSAGE ? 0 : at + head;
    return 0;
}

static enum hslab_object_outline peek_column(const struct hslab_file *file, size_t address)
{
    const size_t space = find_message(file, address, DATASPACE),
                 type = space ? find_message(file, address, DATATYPE) : 0;
    if (!type || !number(file, space + 1, 1) || (number(file, type, 1) & 15) == COMPOUND_CLASS)
        return HSLAB_UNKNOWN_OBJECT;
    return number(file, space + (number(file, space, 1) == 1 ? 8 : 4), 8) ? HSLAB_FULL_COLUMN
                                                                          : HSLAB_EMPTY_COLUMN;
}

/* Of a group in the original format, whose B-tree is one node with lists of 40-byte symbols. */
static bool has_only_empty_columns(const struct hslab_file *file, size_t address)
{
    const size_t table = find_message(file, address, SYMBOL_TABLE), tree = number(file, table, 8);
    if (!table || !is_marked(file, tree, "TREE") || number(file, tree + 4, 2))
        return false;
    for (size_t k = 0; k < number(file, tree + 6, 2); k++) {
        const size_t list = number(file, tree + 32 + 16 * k, 8);
        if (!is_marked(file, list, "SNOD"))
            return false;
        for (size_t i = 0; i < number(file, list + 6, 2); i++)
            if (peek_column(file, number(file, list + 16 + 40 * i, 8)) != HSLAB_EMPTY_COLUMN)
                return false;
    }
    return true;
}

enum hslab_object_outline hslab_peek(const struct hslab_file *file, size_t address)
{
    return has_only_empty_columns(file, address) ? HSLAB_EMPTY_TABLE : peek_column(file, address);
}
