#include "io/stored/filters.h"

#include <blosc.h>
#include <libdeflate.h>
#include <limits.h>
#include <lzf.h>
#include <zstd.h>

#include "kernel/kernel.h"

/* The numbers that The HDF Group has registered for these filters. */
enum { FILTER_LZF = 32000, FILTER_BLOSC = 32001, FILTER_ZSTD = 32015 };

#define CHECKSUM_BYTES 4
#define CHECKSUM_MODULUS 65535
#define WORDS_BETWEEN_REMAINDERS 65536 /* few enough that sums of 64 bits cannot overflow */
#define LONGEST_FILTER_NAME 40

/* One filter's work on one chunk. */
struct step {
    const char *in;
    size_t in_size;
    char *out;
    size_t capacity; /* of out */
};

/* Each undo function returns the number of bytes that it wrote, or 0 on failure. */

/* libdeflate is several times as fast as HDF5's zlib. */
static size_t undo_deflate(struct step step)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return 0;
    size_t size;
    const enum libdeflate_result result = libdeflate_zlib_decompress(
        decompressor, step.in, step.in_size, step.out, step.capacity, &size);
    libdeflate_free_decompressor(decompressor);
    return result == LIBDEFLATE_SUCCESS ? size : 0;
}

static size_t undo_shuffle(struct step step, size_t element_size)
{
    if (element_size == 0 || step.in_size > step.capacity)
        return 0;
    const size_t n = step.in_size / element_size;
    const size_t shuffled = n * element_size;
    hslab_kernels->unshuffle(step.out, step.in, n, element_size);
    memcpy(step.out + shuffled, step.in + shuffled, step.in_size - shuffled);
    return step.in_size;
}

static size_t undo_lzf(struct step step)
{
    const size_t capacity = hslab_min(step.capacity, UINT_MAX);
    return lzf_decompress(step.in, (unsigned)step.in_size, step.out, (unsigned)capacity);
}

static size_t undo_blosc(struct step step)
{
    size_t size;
    if (blosc_cbuffer_validate(step.in, step.in_size, &size) < 0 || size > step.capacity)
        return 0;
    return blosc_decompress_ctx(step.in, step.out, size, 1) > 0 ? size : 0;
}

static size_t undo_zstd(struct step step)
{
    const size_t size = ZSTD_decompress(step.out, step.capacity, step.in, step.in_size);
    return ZSTD_isError(size) ? 0 : size;
}

static size_t undo_filter(struct hslab_filter filter, struct step step)
{
    switch (filter.id) {
    case H5Z_FILTER_DEFLATE:
        return undo_deflate(step);
    case H5Z_FILTER_SHUFFLE:
        return undo_shuffle(step, filter.parameter);
    case FILTER_LZF:
        return undo_lzf(step);
    case FILTER_BLOSC:
        return undo_blosc(step);
    default:
        return undo_zstd(step);
    }
}

/*
 * Whether a chunk ends in the right Fletcher checksum: the sum of its big-endian 16-bit words, and
 * the sum of those sums. HDF5 does not export its own function for this.
 */
static bool has_right_checksum(struct hslab_encoded_chunk chunk)
{
    if (chunk.size <= CHECKSUM_BYTES)
        return false;
    const unsigned char *bytes = (const unsigned char *)chunk.data;
    const size_t size = chunk.size - CHECKSUM_BYTES;
    uint64_t sum = 0;
    uint64_t sum_of_sums = 0;
    for (size_t first = 0; first < size / 2; first += WORDS_BETWEEN_REMAINDERS) {
        const size_t end = hslab_min(size / 2, first + WORDS_BETWEEN_REMAINDERS);
        for (size_t i = first; i < end; i++) {
            sum += (uint64_t)bytes[2 * i] << CHAR_BIT | bytes[2 * i + 1];
            sum_of_sums += sum;
        }
        sum %= CHECKSUM_MODULUS;
        sum_of_sums %= CHECKSUM_MODULUS;
    }
    if (size % 2 != 0) {
        sum += (uint64_t)bytes[size - 1] << CHAR_BIT;
        sum_of_sums += sum;
    }

    uint16_t recorded[2];
    memcpy(recorded, bytes + size, sizeof recorded);
    return sum % CHECKSUM_MODULUS == recorded[0] % CHECKSUM_MODULUS &&
           sum_of_sums % CHECKSUM_MODULUS == recorded[1] % CHECKSUM_MODULUS;
}

static bool was_applied(struct hslab_encoded_chunk chunk, size_t filter)
{
    return (chunk.skipped >> filter & 1) == 0;
}

enum hslab_status hslab_filters_undo(const struct hslab_filters *filters,
                                     struct hslab_encoded_chunk chunk, char *out, size_t size,
                                     struct hslab_buffer *spare, size_t *decoded,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_buffer own[2] = {0};
    struct hslab_buffer *between = spare ? spare : &own[0]; /* for the next filter's result */
    *decoded = 0;
    size_t first_applied = 0;
    while (first_applied < filters->count && !was_applied(chunk, first_applied))
        first_applied++;

    for (size_t f = filters->count; f-- > 0;) {
        if (!was_applied(chunk, f))
            continue;
        if (filters->items[f].id == H5Z_FILTER_FLETCHER32) {
            if (!has_right_checksum(chunk))
                return HSLAB_OK;
            chunk.size -= CHECKSUM_BYTES;
            continue;
        }

        struct step step = {.in = chunk.data, .in_size = chunk.size, .out = out, .capacity = size};
        if (f != first_applied) {
            step.capacity += CHECKSUM_BYTES;
            if (hslab_reserve(&local, between, step.capacity, err))
                return HSLAB_FAILED;
            step.out = between->data;
            between = between == &own[0] ? &own[1] : &own[0];
        }
        chunk.data = step.out;
        chunk.size = undo_filter(filters->items[f], step);
        if (chunk.size == 0)
            return HSLAB_OK;
    }

    *decoded = chunk.size;
    if (chunk.data != out)
        memcpy(out, chunk.data, hslab_min(chunk.size, size));
    return HSLAB_OK;
}

/*
 * Undo a filter for HDF5, which hands over a buffer and takes back another. HDF5 does not say how
 * large the result is, so ever larger buffers are tried, up to the largest that a chunk can be.
 */
static size_t undo_for_hdf5(H5Z_filter_t id, unsigned flags, size_t size, size_t *capacity,
                            void **buffer)
{
    if (!(flags & H5Z_FLAG_REVERSE))
        return 0;
    struct step step = {.in = *buffer, .in_size = size, .capacity = 4 * size + HSLAB_KIB};
    for (; step.capacity / 4 <= UINT32_MAX; step.capacity *= 4) {
        step.out = H5allocate_memory(step.capacity, false);
        if (!step.out)
            return 0;
        const size_t decoded = undo_filter((struct hslab_filter){.id = id}, step);
        if (decoded > 0) {
            H5free_memory(*buffer);
            *buffer = H5resize_memory(step.out, decoded);
            *capacity = decoded;
            return *buffer ? decoded : 0;
        }
        H5free_memory(step.out);
    }
    return 0;
}

/* HDF5 does not tell a filter's function which filter it is called for. */
#define DEFINE_HDF5_FILTER(function, id)                                                          \
    static size_t function(unsigned flags, size_t count, const unsigned *parameters, size_t size, \
                           size_t *capacity, void **buffer)                                       \
    {                                                                                             \
        (void)count;                                                                              \
        (void)parameters;                                                                         \
        return undo_for_hdf5(id, flags, size, capacity, buffer);                                  \
    }

DEFINE_HDF5_FILTER(lzf_for_hdf5, FILTER_LZF)
DEFINE_HDF5_FILTER(blosc_for_hdf5, FILTER_BLOSC)
DEFINE_HDF5_FILTER(zstd_for_hdf5, FILTER_ZSTD)

static void teach_hdf5(H5Z_filter_t id, const char *name, H5Z_func_t function)
{
    const H5Z_class2_t filter = {.version = H5Z_CLASS_T_VERS,
                                 .id = id,
                                 .decoder_present = true,
                                 .name = name,
                                 .filter = function};
    H5Zregister(&filter);
}

/* Returns false if neither this file nor HDF5 can undo the filter. */
static bool add_filter(struct hslab_filters *filters, struct hslab_filter filter)
{
    switch (filter.id) {
    case H5Z_FILTER_DEFLATE:
    case H5Z_FILTER_SHUFFLE:
    case H5Z_FILTER_FLETCHER32:
        break;
    case FILTER_LZF:
        teach_hdf5(filter.id, "lzf", lzf_for_hdf5);
        break;
    case FILTER_BLOSC:
        teach_hdf5(filter.id, "blosc", blosc_for_hdf5);
        break;
    case FILTER_ZSTD:
        teach_hdf5(filter.id, "zstd", zstd_for_hdf5);
        break;
    case H5Z_FILTER_SZIP:
    case H5Z_FILTER_NBIT:
    case H5Z_FILTER_SCALEOFFSET:
        filters->need_hdf5 = true;
        return H5Zfilter_avail(filter.id) > 0;
    default:
        return false;
    }

    if (filters->count < HSLAB_MOST_FILTERS)
        filters->items[filters->count++] = filter;
    else
        filters->need_hdf5 = true;
    return true;
}

/* The name of a filter that a file records only by its number, or "unnamed". */
static const char *registered_name(H5Z_filter_t id)
{
    static const struct {
        H5Z_filter_t id;
        const char *name;
    } registered[] = {{H5Z_FILTER_SZIP, "szip"},
                      {305, "LZO"},
                      {307, "bzip2"},
                      {32003, "snappy"},
                      {32004, "LZ4"},
                      {32008, "bitshuffle"},
                      {32013, "ZFP"},
                      {32017, "SZ"},
                      {32018, "FCIDECOMP"},
                      {32024, "SZ3"},
                      {32026, "Blosc2"}};
    for (size_t i = 0; i < HSLAB_LENGTH(registered); i++)
        if (registered[i].id == id)
            return registered[i].name;
    return "unnamed";
}

enum hslab_status hslab_filters_list(struct hslab_pool *pool, struct hslab_filters *filters,
                                     hid_t creation, struct hslab_error *err)
{
    *filters = (struct hslab_filters){0};
    const int count = H5Pget_nfilters(creation);
    for (unsigned f = 0; (int)f < count; f++) {
        struct hslab_filter filter = {0};
        size_t parameter_count = 1;
        char name[LONGEST_FILTER_NAME + 1] = "";
        filter.id = H5Pget_filter2(creation, f, NULL, &parameter_count, &filter.parameter,
                                   sizeof name, name, NULL);
        if (add_filter(filters, filter))
            continue;

        name[strcspn(name, ";")] = '\0'; /* an address often follows */
        return HSLAB_FORMAT(pool, filters->unknown, err, "%s (%d)",
                            name[0] != '\0' ? name : registered_name(filter.id), filter.id);
    }
    return HSLAB_OK;
}
