/* The layouts are those of the HDF5 File Format Specification, sections II.A, III and IV.A. */
#include "io/hdf5/object_header.h"

#define SIGNATURE_BYTES 4
#define ADDRESS_BYTES 8

/* The types of the header messages that are read here. */
enum {
    DATASPACE_MESSAGE = 1,
    DATATYPE_MESSAGE = 3,
    LAYOUT_MESSAGE = 8,
    ATTRIBUTE_MESSAGE = 12,
    CONTINUATION_MESSAGE = 16,
    SYMBOL_TABLE_MESSAGE = 17
};

#define MESSAGE_IS_SHARED 0x02 /* a flag of a message whose body is stored elsewhere */
#define SHORTEST_BODY 16       /* messages with fewer bytes left in their block are not examined */
#define DATATYPE_CLASS_MASK 0x0f
#define COMPOUND_CLASS 6
#define VIRTUAL_CLASS 3 /* of a layout, from version 4 on */

/* The flags of an object header of version 2. */
enum {
    LENGTH_WIDTH_MASK = 0x03, /* the block's length takes 1, 2, 4 or 8 bytes */
    HAS_CREATION_ORDER = 0x04,
    HAS_ATTRIBUTE_LIMITS = 0x10,
    HAS_TIMES = 0x20
};

/* Offsets in a node of a group's B-tree, and in the lists of symbols that it points to. */
enum { TREE_TYPE_AND_LEVEL = 4, TREE_COUNT = 6, TREE_FIRST_CHILD = 32, TREE_ENTRY_BYTES = 16 };
enum { LIST_COUNT = 6, LIST_FIRST_ADDRESS = 16, LIST_ENTRY_BYTES = 40 };

/* The first block of messages of an object header. */
struct message_block {
    size_t begin, end;   /* offsets in the file */
    size_t type_bytes;   /* a message starts with its type, 2 bytes of size and 1 of flags */
    size_t prefix_bytes; /* from the start of a message to its body */
};

/* Read a little-endian number. Returns SIZE_MAX beyond the end of the file. */
static size_t read_number(const struct hslab_file *file, size_t offset, size_t bytes)
{
    if (offset > file->size || file->size - offset < bytes)
        return SIZE_MAX;
    size_t value = 0;
    memcpy(&value, file->data + offset, bytes);
    return value;
}

static bool has_signature(const struct hslab_file *file, size_t offset, const char *signature)
{
    if (read_number(file, offset, SIGNATURE_BYTES) == SIZE_MAX)
        return false;
    return memcmp(file->data + offset, signature, SIGNATURE_BYTES) == 0;
}

/* Whether addresses count from the start of the file, and they and lengths take 8 bytes each. */
static bool has_usual_superblock(const struct hslab_file *file)
{
    if (!hslab_file_starts_with(file, HSLAB_HDF5_SIGNATURE))
        return false;
    const size_t version = read_number(file, 8, 1);
    const size_t sizes_offset = version < 2 ? 13 : 9;
    return read_number(file, sizes_offset, 2) == 0x0808;
}

/* Returns false if there is no object header of version 1 or 2 at the address. */
static bool find_first_block(const struct hslab_file *file, size_t address,
                             struct message_block *block)
{
    size_t length;
    if (read_number(file, address, 1) == 1) {
        length = read_number(file, address + 8, 4);
        *block = (struct message_block){.begin = address + 16, .type_bytes = 2, .prefix_bytes = 8};
    } else if (has_signature(file, address, "OHDR")) {
        const size_t flags = read_number(file, address + 5, 1);
        size_t length_offset = address + 6;
        if (flags & HAS_TIMES)
            length_offset += 16;
        if (flags & HAS_ATTRIBUTE_LIMITS)
            length_offset += 4;
        const size_t length_bytes = (size_t)1 << (flags & LENGTH_WIDTH_MASK);
        length = read_number(file, length_offset, length_bytes);
        *block = (struct message_block){
            .begin = length_offset + length_bytes,
            .type_bytes = 1,
            .prefix_bytes = (flags & HAS_CREATION_ORDER) ? 6 : 4,
        };
    } else {
        return false;
    }
    block->end = hslab_min(hslab_saturating_sum(block->begin, length), file->size);
    return true;
}

/* The offset of the body of a message in the first block of an object's header, or 0. */
static size_t find_message(const struct hslab_file *file, size_t address, size_t wanted_type)
{
    struct message_block block;
    if (!find_first_block(file, address, &block))
        return 0;

    size_t message = block.begin;
    while (message + block.prefix_bytes + SHORTEST_BODY <= block.end) {
        const size_t body = message + block.prefix_bytes;
        if (read_number(file, message, block.type_bytes) == wanted_type) {
            const size_t flags = read_number(file, message + block.type_bytes + 2, 1);
            return (flags & MESSAGE_IS_SHARED) ? 0 : body;
        }
        message = body + read_number(file, message + block.type_bytes, 2);
    }
    return 0;
}

/* The header of a virtual dataset has the size that its sources had when it was made. */
static bool may_be_virtual(const struct hslab_file *file, size_t address)
{
    const size_t layout = find_message(file, address, LAYOUT_MESSAGE);
    if (layout == 0)
        return true;
    return read_number(file, layout, 1) >= 4 && read_number(file, layout + 1, 1) == VIRTUAL_CLASS;
}

static enum hslab_object_class classify_column(const struct hslab_file *file, size_t address)
{
    const size_t space = find_message(file, address, DATASPACE_MESSAGE);
    if (space == 0)
        return HSLAB_UNKNOWN_OBJECT;
    const size_t type = find_message(file, address, DATATYPE_MESSAGE);
    if (type == 0)
        return HSLAB_UNKNOWN_OBJECT;

    const size_t rank = read_number(file, space + 1, 1);
    const size_t type_class = read_number(file, type, 1) & DATATYPE_CLASS_MASK;
    if (rank == 0 || type_class == COMPOUND_CLASS)
        return HSLAB_UNKNOWN_OBJECT;

    const size_t space_version = read_number(file, space, 1);
    const size_t shape = space + (space_version == 1 ? 8 : 4);
    const size_t rows = read_number(file, shape, 8);
    if (rows > 0 || may_be_virtual(file, address))
        return HSLAB_COLUMN;
    return HSLAB_EMPTY_COLUMN;
}

static bool lists_only_empty_columns(const struct hslab_file *file, size_t list)
{
    if (!has_signature(file, list, "SNOD"))
        return false;
    const size_t count = read_number(file, list + LIST_COUNT, 2);
    for (size_t i = 0; i < count; i++) {
        const size_t entry = list + LIST_FIRST_ADDRESS + LIST_ENTRY_BYTES * i;
        if (classify_column(file, read_number(file, entry, ADDRESS_BYTES)) != HSLAB_EMPTY_COLUMN)
            return false;
    }
    return true;
}

static bool may_have_attributes(const struct hslab_file *file, size_t address)
{
    return find_message(file, address, ATTRIBUTE_MESSAGE) != 0 ||
           find_message(file, address, CONTINUATION_MESSAGE) != 0;
}

/* This recognises only a group in the original format whose B-tree is a single node. */
static bool is_empty_table(const struct hslab_file *file, size_t address)
{
    const size_t symbol_table = find_message(file, address, SYMBOL_TABLE_MESSAGE);
    if (symbol_table == 0 || may_have_attributes(file, address))
        return false;
    const size_t tree = read_number(file, symbol_table, ADDRESS_BYTES);
    if (!has_signature(file, tree, "TREE"))
        return false;
    if (read_number(file, tree + TREE_TYPE_AND_LEVEL, 2) != 0)
        return false;

    const size_t count = read_number(file, tree + TREE_COUNT, 2);
    for (size_t i = 0; i < count; i++) {
        const size_t entry = tree + TREE_FIRST_CHILD + TREE_ENTRY_BYTES * i;
        if (!lists_only_empty_columns(file, read_number(file, entry, ADDRESS_BYTES)))
            return false;
    }
    return true;
}

enum hslab_object_class hslab_classify_object(const struct hslab_file *file, size_t address)
{
    if (!has_usual_superblock(file))
        return HSLAB_UNKNOWN_OBJECT;
    if (is_empty_table(file, address))
        return HSLAB_EMPTY_TABLE;
    return classify_column(file, address);
}
