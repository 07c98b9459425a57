#include "format/snapshot/records.h"

#include "kernel/kernel.h"

#define WORD ((size_t)4)
#define HEADER_BYTES 256
#define LABEL_BYTES 8 /* four letters, and the length of the next record with its frame */
#define LENGTH_MODULUS ((size_t)1 << 32)

void hslab_gadget_load(const struct hslab_gadget_cursor *cursor, void *out, size_t offset,
                       size_t count, size_t size)
{
    if (cursor->swapped)
        hslab_kernels->swap(out, cursor->file->data + offset, count, size);
    else
        memcpy(out, cursor->file->data + offset, count * size);
}

/* Whether the file has a word with this value at an offset. */
static bool has_word(const struct hslab_gadget_cursor *cursor, size_t offset, uint32_t value)
{
    if (offset > cursor->file->size || cursor->file->size - offset < WORD)
        return false;
    uint32_t word;
    hslab_gadget_load(cursor, &word, offset, 1, WORD);
    return word == value;
}

/* Whether a whole record of so many bytes starts at the cursor. */
static bool has_record(const struct hslab_gadget_cursor *cursor, size_t bytes)
{
    return has_word(cursor, cursor->offset, (uint32_t)bytes) &&
           has_word(cursor, cursor->offset + WORD + bytes, (uint32_t)bytes);
}

/* Find the format and the byte order from the first record. Returns false if none fits. */
static bool start_cursor(struct hslab_gadget_cursor *cursor, const struct hslab_file *file)
{
    for (size_t order = 0; order < 2; order++) {
        *cursor = (struct hslab_gadget_cursor){.file = file, .swapped = order == 1};
        if (has_record(cursor, HEADER_BYTES))
            return true;
        cursor->labelled = true;
        if (has_record(cursor, LABEL_BYTES) && memcmp(file->data + WORD, "HEAD", WORD) == 0)
            return true;
    }
    return false;
}

bool hslab_is_gadget_binary(const struct hslab_file *file)
{
    struct hslab_gadget_cursor cursor;
    return start_cursor(&cursor, file);
}

static enum hslab_status fail_broken(const struct hslab_gadget_cursor *cursor,
                                     struct hslab_error *err)
{
    return hslab_fail(err, "%s: is cut short or damaged: the block at byte %zu does not end",
                      cursor->file->name, cursor->offset);
}

static enum hslab_status read_label(struct hslab_gadget_cursor *cursor,
                                    struct hslab_gadget_record *record, struct hslab_error *err)
{
    if (!has_record(cursor, LABEL_BYTES))
        return fail_broken(cursor, err);
    memcpy(record->label, cursor->file->data + cursor->offset + WORD, WORD);
    record->label[strcspn(record->label, " ")] = '\0';
    cursor->offset += WORD + LABEL_BYTES + WORD;
    return HSLAB_OK;
}

enum hslab_status hslab_gadget_next_record(struct hslab_gadget_cursor *cursor,
                                           struct hslab_gadget_record *record, size_t least,
                                           struct hslab_error *err)
{
    *record = (struct hslab_gadget_record){0};
    if (cursor->labelled && read_label(cursor, record, err))
        return HSLAB_FAILED;
    const size_t left = cursor->file->size - cursor->offset;
    if (left < WORD)
        return fail_broken(cursor, err);

    /* Of the lengths that the word can stand for, take the first at which the record ends. */
    uint32_t word;
    hslab_gadget_load(cursor, &word, cursor->offset, 1, WORD);
    size_t bytes = word + least / LENGTH_MODULUS * LENGTH_MODULUS;
    while (bytes < left && !has_record(cursor, bytes))
        bytes += LENGTH_MODULUS;
    if (bytes >= left)
        return fail_broken(cursor, err);

    record->offset = cursor->offset + WORD;
    record->bytes = bytes;
    cursor->offset += WORD + bytes + WORD;
    return HSLAB_OK;
}

enum hslab_status hslab_gadget_read_header(struct hslab_gadget_cursor *cursor,
                                           struct hslab_gadget_header *header,
                                           const struct hslab_file *file, struct hslab_error *err)
{
    struct hslab_gadget_record record;
    if (!start_cursor(cursor, file))
        return hslab_fail(err, "%s: is not one of Gadget's binary files", file->name);
    if (hslab_gadget_next_record(cursor, &record, 0, err))
        return HSLAB_FAILED;
    if (record.bytes != HEADER_BYTES)
        return hslab_fail(err,
                          "%s: has a header of %zu bytes, not Gadget-2's %d; hslab reads the "
                          "snapshots of Gadget-4 only in HDF5",
                          file->name, record.bytes, HEADER_BYTES);

    /* The members lie as they do in the file, in runs of one width. */
    static const struct {
        size_t offset, count, size;
    } runs[] = {{0, 6, 4}, {24, 8, 8}, {88, 10, 4}, {128, 4, 8}};
    _Static_assert(sizeof *header == 160, "the header has no padding");
    for (size_t r = 0; r < HSLAB_LENGTH(runs); r++)
        hslab_gadget_load(cursor, (char *)header + runs[r].offset, record.offset + runs[r].offset,
                          runs[r].count, runs[r].size);
    return HSLAB_OK;
}
