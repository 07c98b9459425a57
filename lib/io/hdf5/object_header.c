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
#define CONTIGUOUS_CLASS 1 /* of a layout */
#define VIRTUAL_CLASS 3    /* the same, from version 4 on */
#define MOST_BLOCKS 8      /* of an object's header that are searched */

/* The flags of an object header of version 2. */
enum {
    LENGTH_WIDTH_MASK = 0x03, /* the block's length takes 1, 2, 4 or 8 bytes */
    HAS_CREATION_ORDER = 0x04,
    HAS_ATTRIBUTE_LIMITS = 0x10,
    HAS_TIMES = 0x20
};

/* Offsets in a superblock of version 0. */
enum { SUPER_VERSION = 8, SUPER_BASE = 24, SUPER_END = 40, SUPER_DRIVER = 48, SUPER_ROOT = 64 };

/* Offsets in the local heap that has the names of a group's members. */
enum { HEAP_SIZE = 8, HEAP_DATA = 24 };

/* Offsets in a node of a group's B-tree, and in the lists of symbols that it points to. */
enum {
    TREE_TYPE_AND_LEVEL = 4,
    TREE_LEVEL = 5,
    TREE_COUNT = 6,
    TREE_FIRST_CHILD = 32,
    TREE_ENTRY_BYTES = 16
};
enum { LIST_COUNT = 6, LIST_FIRST_ADDRESS = 16, LIST_ENTRY_BYTES = 40 };

/* A block of messages of an object header. */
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

/* The offset of the body of a message in a block, or 0. */
static size_t find_in_block(const struct hslab_file *file, const struct message_block *block,
                            size_t wanted_type)
{
    size_t message = block->begin;
    while (message + block->prefix_bytes + SHORTEST_BODY <= block->end) {
        const size_t body = message + block->prefix_bytes;
        if (read_number(file, message, block->type_bytes) == wanted_type) {
            const size_t flags = read_number(file, message + block->type_bytes + 2, 1);
            return (flags & MESSAGE_IS_SHARED) ? 0 : body;
        }
        message = body + read_number(file, message + block->type_bytes, 2);
    }
    return 0;
}

/* The same in the first block of an object's header. */
static size_t find_message(const struct hslab_file *file, size_t address, size_t wanted_type)
{
    struct message_block block;
    return find_first_block(file, address, &block) ? find_in_block(file, &block, wanted_type) : 0;
}

/* The same in a header of version 1, where attributes may have pushed it into a later block. */
static size_t find_moved_message(const struct hslab_file *file, size_t address, size_t wanted_type)
{
    struct message_block block;
    if (read_number(file, address, 1) != 1 || !find_first_block(file, address, &block))
        return 0;
    for (size_t searched = 0; searched < MOST_BLOCKS; searched++) {
        const size_t body = find_in_block(file, &block, wanted_type);
        if (body != 0)
            return body;
        const size_t next = find_in_block(file, &block, CONTINUATION_MESSAGE);
        if (next == 0)
            break;
        const size_t length = read_number(file, next + ADDRESS_BYTES, 8);
        block.begin = hslab_min(read_number(file, next, ADDRESS_BYTES), file->size);
        block.end = hslab_min(hslab_saturating_sum(block.begin, length), file->size);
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

/* A search for a name in a group of the original format. */
struct member_search {
    const struct hslab_file *file;
    const char *name; /* it need not end in a NUL */
    size_t length;
    size_t names, names_end; /* the offsets in the file between which the members' names lie */
};

/* Compare the name with a member's, as strcmp() does. key is where the place of that is stored. */
static int compare_name(const struct member_search *search, size_t key)
{
    const size_t start = hslab_saturating_sum(search->names, read_number(search->file, key, 8));
    if (start >= search->names_end)
        return 1;
    const char *stored = search->file->data + start;
    const size_t length = strnlen(stored, search->names_end - start);
    const int order = memcmp(search->name, stored, hslab_min(search->length, length));
    if (order != 0 || search->length == length)
        return order;
    return search->length < length ? -1 : 1;
}

/* The list of symbols under a B-tree that would have the name, or 0. */
static size_t find_list(const struct member_search *search, size_t node)
{
    const struct hslab_file *file = search->file;
    size_t level_above = SIZE_MAX;
    while (level_above > 0) {
        const size_t level = read_number(file, node + TREE_LEVEL, 1);
        if (!has_signature(file, node, "TREE") || level >= level_above)
            return 0;
        level_above = level;

        /* After each child's address comes the last name that is under it. */
        const size_t count = hslab_min(read_number(file, node + TREE_COUNT, 2), UINT16_MAX);
        const size_t end = node + TREE_FIRST_CHILD + TREE_ENTRY_BYTES * count;
        size_t entry = node + TREE_FIRST_CHILD;
        while (entry < end && compare_name(search, entry + ADDRESS_BYTES) > 0)
            entry += TREE_ENTRY_BYTES;
        if (entry == end)
            return 0;
        node = read_number(file, entry, ADDRESS_BYTES);
    }
    return has_signature(file, node, "SNOD") ? node : 0;
}

/* The address of a group's member, or 0. A soft link has one that is beyond the file. */
static size_t find_member(const struct hslab_file *file, size_t group, const char *name,
                          size_t length)
{
    const size_t symbol_table = find_moved_message(file, group, SYMBOL_TABLE_MESSAGE);
    const size_t heap = read_number(file, symbol_table + ADDRESS_BYTES, ADDRESS_BYTES);
    if (symbol_table == 0 || !has_signature(file, heap, "HEAP"))
        return 0;
    struct member_search search = {.file = file, .name = name, .length = length};
    search.names = read_number(file, heap + HEAP_DATA, ADDRESS_BYTES);
    const size_t heap_bytes = read_number(file, heap + HEAP_SIZE, 8);
    search.names_end = hslab_min(hslab_saturating_sum(search.names, heap_bytes), file->size);

    const size_t list = find_list(&search, read_number(file, symbol_table, ADDRESS_BYTES));
    if (list == 0)
        return 0;
    const size_t count = hslab_min(read_number(file, list + LIST_COUNT, 2), UINT16_MAX);
    for (size_t i = 0; i < count; i++) {
        const size_t entry = list + LIST_FIRST_ADDRESS + LIST_ENTRY_BYTES * i;
        if (compare_name(&search, entry - ADDRESS_BYTES) != 0)
            continue;
        const size_t address = read_number(file, entry, ADDRESS_BYTES);
        return address < file->size ? address : 0;
    }
    return 0;
}

size_t hslab_find_object_header(const struct hslab_file *file, const char *path)
{
    if (!has_usual_superblock(file) || read_number(file, SUPER_VERSION, 1) != 0)
        return 0;
    const bool is_one_file = read_number(file, SUPER_DRIVER, ADDRESS_BYTES) == SIZE_MAX;
    const bool is_whole = read_number(file, SUPER_END, ADDRESS_BYTES) <= file->size;
    if (!is_one_file || !is_whole || read_number(file, SUPER_BASE, ADDRESS_BYTES) != 0)
        return 0;

    size_t address = read_number(file, SUPER_ROOT, ADDRESS_BYTES);
    while (address != 0 && path[0] == '/') {
        const size_t length = strcspn(path + 1, "/");
        address = find_member(file, address, path + 1, length);
        path += 1 + length;
    }
    return address;
}

/* The size of a type that is a little-endian IEEE float32 or float64, or else 0. */
static size_t size_of_float(const struct hslab_file *file, size_t type)
{
    /* The class, flags and size, and then where the sign, the exponent and the mantissa lie. */
    static const unsigned char messages[2][20] = {
        {0x11, 0x20, 31, 0, 4, 0, 0, 0, 0, 0, 32, 0, 23, 8, 0, 23, 0x7f, 0, 0, 0},
        {0x11, 0x20, 63, 0, 8, 0, 0, 0, 0, 0, 64, 0, 52, 11, 0, 52, 0xff, 3, 0, 0},
    };
    if (file->size - type < sizeof messages[0])
        return 0;
    if (memcmp(file->data + type, messages[0], sizeof messages[0]) == 0)
        return sizeof(float);
    return memcmp(file->data + type, messages[1], sizeof messages[1]) == 0 ? sizeof(double) : 0;
}

bool hslab_describe_plain_floats(struct hslab_dataset *dataset, const struct hslab_file *file,
                                 size_t address)
{
    const size_t space = find_moved_message(file, address, DATASPACE_MESSAGE);
    const size_t type = find_moved_message(file, address, DATATYPE_MESSAGE);
    const size_t layout = find_moved_message(file, address, LAYOUT_MESSAGE);
    if (space == 0 || type == 0 || layout == 0)
        return false;
    const size_t rank = read_number(file, space + 1, 1);
    if (read_number(file, space, 1) != 1 || rank == 0 || rank > HSLAB_MAX_RANK)
        return false;
    if (read_number(file, layout, 1) != 3 || read_number(file, layout + 1, 1) != CONTIGUOUS_CLASS)
        return false;

    dataset->type = (struct hslab_type){.kind = HSLAB_FLOAT, .size = size_of_float(file, type)};
    dataset->rank = rank;
    size_t bytes = dataset->type.size;
    for (size_t axis = 0; axis < rank; axis++) {
        dataset->shape[axis] = read_number(file, space + 8 + 8 * axis, 8);
        bytes = hslab_saturating_product(bytes, dataset->shape[axis]);
    }

    /* Values that were never written, or lie in raw files, have an address beyond the file. */
    const size_t first = read_number(file, layout + 2, ADDRESS_BYTES);
    const size_t stored_bytes = read_number(file, layout + 2 + ADDRESS_BYTES, 8);
    if (bytes == 0 || bytes != stored_bytes || hslab_saturating_sum(first, bytes) > file->size)
        return false;
    dataset->mapped = file->data + first;
    return true;
}
