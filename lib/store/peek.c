/* The layouts are those of the HDF5 File Format Specification, sections II.A and IV.A. */
#include "store/peek.h"

enum { DATASPACE = 1, DATATYPE = 3, SHARED_MESSAGE = 2, COMPOUND_CLASS = 6 };

static size_t number(const struct hslab_file *file, size_t at, size_t bytes)
{
    size_t value = 0;
    if (at > file->size || file->size - at < bytes)
        return SIZE_MAX;
    memcpy(&value, file->data + at, bytes);
    return value;
}

bool hslab_is_empty_column(const struct hslab_file *file, size_t address)
{
    /* Addresses count from the superblock, and the size of a length is in it. */
    if (!hslab_file_starts_with(file, "\211HDF\r\n\032\n") ||
        number(file, number(file, 8, 1) < 2 ? 14 : 10, 1) != 8 || address > file->size)
        return false;
    const bool old = number(file, address, 1) == 1;
    const size_t flags = old ? 0 : number(file, address + 5, 1),
                 width = old ? 4 : (size_t)1 << (flags & 3);
    const size_t length_at =
        address + (old ? 8 : 6 + (flags & 0x20 ? 16U : 0) + (flags & 0x10 ? 4U : 0));
    const size_t type_bytes = old ? 2 : 1, head = old ? 8 : flags & 4 ? 6 : 4;
    size_t at = old ? address + 16 : length_at + width;
    const size_t end = hslab_min(hslab_plus(at, number(file, length_at, width)), file->size);
    bool empty = false, simple = false;
    if (!old && number(file, address, 4) != 0x5244484f) /* OHDR */
        return false;
    for (; at + head + 16 <= end; at += head + number(file, at + type_bytes, 2)) {
        const size_t type = number(file, at + type_bytes + 2, 1) & SHARED_MESSAGE
                                ? 0
                                : number(file, at, type_bytes),
                     body = at + head;
        if (type == DATASPACE)
            empty = number(file, body + 1, 1) &&
                    !number(file, body + (number(file, body, 1) == 1 ? 8 : 4), 8);
        if (type == DATATYPE)
            simple = (number(file, body, 1) & 15) != COMPOUND_CLASS;
    }
    return empty && simple;
}
