#include "format/fits/fits.h"

#include <ctype.h>
#include <strings.h>

#include "base/number.h"
#include "format/fits/gzip.h"
#include "io/operand.h"
#include "pipe/paged.h"

#define FITS_SIGNATURE "SIMPLE  ="
#define EXTENSION_SIGNATURE "XTENSION"
#define MOST_COLUMNS 999
#define MOST_AXES 999
#define MOST_HEADER_BLOCKS 10000 /* so that a header with no END does not fill the memory */
#define BEST_GZIP_RATIO 1032     /* the limit of the deflate method */

/* Copy up to *bytes of the file's contents from an offset, and set *bytes to how many there are. */
static enum hslab_status fetch(const struct hslab_fits *fits, size_t offset, char *out,
                               size_t *bytes, struct hslab_error *err)
{
    if (fits->gzip)
        return hslab_gzip_read(fits->gzip, offset, out, bytes, err);
    const size_t start = hslab_min(offset, fits->file->size);
    *bytes = hslab_min(*bytes, fits->file->size - start);
    memcpy(out, fits->file->data + start, *bytes);
    return HSLAB_OK;
}

/* Start to read a file, and find whether it begins as FITS does. */
static enum hslab_status start_file(struct hslab_pool *pool, struct hslab_fits *fits,
                                    const struct hslab_file *file, bool *is_fits,
                                    struct hslab_error *err)
{
    *fits = (struct hslab_fits){.pool = pool, .name = file->name, .file = file};
    if (hslab_file_starts_with(file, HSLAB_GZIP_SIGNATURE)) {
        if (hslab_gzip_open(pool, &fits->gzip, file, err))
            return HSLAB_FAILED;
    }

    char start[sizeof FITS_SIGNATURE] = "";
    size_t bytes = strlen(FITS_SIGNATURE);
    if (fetch(fits, 0, start, &bytes, err))
        return HSLAB_FAILED;
    *is_fits = strcmp(start, FITS_SIGNATURE) == 0;
    return HSLAB_OK;
}

bool hslab_file_is_fits(const struct hslab_file *file)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_error ignored;
    struct hslab_fits fits;
    bool is_fits;
    if (start_file(&local, &fits, file, &is_fits, &ignored) == HSLAB_OK)
        return is_fits;

    /* The gzip is damaged. If its name says FITS, opening it will report that. */
    return strcasestr(hslab_base_name(file->name), ".fit") != NULL;
}

enum hslab_status hslab_fits_bad_keyword(const struct hslab_fits *fits, const char *key,
                                         struct hslab_error *err)
{
    const struct hslab_keyword value = hslab_fits_value(&fits->header, key);
    if (value.text[0] == '\0')
        return hslab_fail(err, "%s: damaged or truncated FITS file: header %zu has no %s",
                          fits->name, fits->number, key);
    return hslab_fail(err, "%s: damaged or truncated FITS file: header %zu has %s = %s", fits->name,
                      fits->number, key, value.text);
}

/* How many cards of a block come before END. If it has no END, that is all of them. */
static size_t cards_before_end(const char *block)
{
    size_t count = 0;
    for (size_t offset = 0; offset < HSLAB_FITS_BLOCK; offset += HSLAB_FITS_CARD) {
        if (memcmp(block + offset, "END     ", HSLAB_FITS_KEY) == 0)
            break;
        count++;
    }
    return count;
}

/*
 * Make the header at next_offset the current one, and set data_offset. *found is false if no header
 * starts there: the file has ended, or has stray bytes after its last part, as the standard allows.
 */
static enum hslab_status read_header(struct hslab_fits *fits, bool *found, struct hslab_error *err)
{
    const size_t start = fits->next_offset;
    char *cards = NULL;
    size_t count = 0;
    *found = false;
    for (size_t blocks = 0; blocks < MOST_HEADER_BLOCKS; blocks++) {
        cards = hslab_grow(fits->pool, cards, blocks, HSLAB_FITS_BLOCK, err);
        if (!cards)
            return HSLAB_FAILED;
        char *block = cards + blocks * HSLAB_FITS_BLOCK;
        size_t bytes = HSLAB_FITS_BLOCK;
        if (fetch(fits, start + blocks * HSLAB_FITS_BLOCK, block, &bytes, err))
            return HSLAB_FAILED;
        if (start > 0 && memcmp(cards, EXTENSION_SIGNATURE, HSLAB_FITS_KEY) != 0)
            return HSLAB_OK;
        if (bytes < HSLAB_FITS_BLOCK)
            break;

        const size_t in_block = cards_before_end(block);
        count += in_block;
        if (in_block * HSLAB_FITS_CARD < HSLAB_FITS_BLOCK) {
            fits->header = (struct hslab_fits_header){.cards = cards, .count = count};
            fits->data_offset = start + (blocks + 1) * HSLAB_FITS_BLOCK;
            *found = true;
            return HSLAB_OK;
        }
    }
    return hslab_fail(err, "%s: damaged or truncated FITS file: a header has no END", fits->name);
}

static enum hslab_status need_count(const struct hslab_fits *fits, const char *key, size_t most,
                                    size_t *count, struct hslab_error *err)
{
    if (!hslab_fits_count_of(&fits->header, key, count) || *count > most)
        return hslab_fits_bad_keyword(fits, key, err);
    return HSLAB_OK;
}

static bool has_value(const struct hslab_fits *fits, const char *key, const char *wanted)
{
    const struct hslab_keyword value = hslab_fits_value(&fits->header, key);
    return strcasecmp(value.text, wanted) == 0;
}

/* Count the values in the current part's array. */
static enum hslab_status count_values(const struct hslab_fits *fits, size_t *values,
                                      struct hslab_error *err)
{
    size_t axes;
    if (need_count(fits, "NAXIS", MOST_AXES, &axes, err))
        return HSLAB_FAILED;
    *values = axes > 0 ? 1 : 0;

    /* Radio data in "random groups" has a first axis of 0, which does not count. */
    for (size_t axis = has_value(fits, "GROUPS", "T") ? 1 : 0; axis < axes; axis++) {
        const struct hslab_keyword key = hslab_fits_numbered("NAXIS", axis);
        size_t extent;
        if (need_count(fits, key.text, SIZE_MAX, &extent, err))
            return HSLAB_FAILED;
        *values = hslab_saturating_product(*values, extent);
    }
    return HSLAB_OK;
}

/* Set next_offset from the size of the current part's data. */
static enum hslab_status find_next_offset(struct hslab_fits *fits, struct hslab_error *err)
{
    const struct hslab_keyword bitpix = hslab_fits_value(&fits->header, "BITPIX");
    size_t bits;
    if (!hslab_parse_count(bitpix.text + strspn(bitpix.text, "+-"), &bits) || bits % 8 != 0)
        return hslab_fits_bad_keyword(fits, "BITPIX", err);
    size_t values;
    if (count_values(fits, &values, err))
        return HSLAB_FAILED;

    size_t heap;
    size_t groups;
    if (!hslab_fits_count_of(&fits->header, "PCOUNT", &heap))
        heap = 0;
    if (!hslab_fits_count_of(&fits->header, "GCOUNT", &groups))
        groups = 1;
    values = hslab_saturating_product(hslab_saturating_sum(values, heap), groups);

    /* No file is as long as this limit, which keeps sums of offsets from overflowing. */
    const size_t bytes = hslab_min(hslab_saturating_product(values, bits / 8), SIZE_MAX / 4);
    fits->next_offset = fits->data_offset + hslab_round_up(bytes, HSLAB_FITS_BLOCK);
    return HSLAB_OK;
}

/* Move on to the next extension, of any kind. */
static enum hslab_status next_extension(struct hslab_fits *fits, bool *found,
                                        struct hslab_error *err)
{
    if (read_header(fits, found, err))
        return HSLAB_FAILED;
    if (!*found)
        return HSLAB_OK;
    fits->number++;
    return find_next_offset(fits, err);
}

static bool is_table(const struct hslab_fits *fits)
{
    if (has_value(fits, "ZIMAGE", "T"))
        return false; /* a compressed image, which is stored as if it were a table */
    return has_value(fits, "XTENSION", "BINTABLE") || has_value(fits, "XTENSION", "TABLE") ||
           has_value(fits, "XTENSION", "A3DTABLE"); /* an old name for BINTABLE */
}

static size_t table_end(const struct hslab_fits *fits)
{
    const size_t bytes = hslab_saturating_product(fits->rows, fits->row_bytes);
    return hslab_saturating_sum(fits->data_offset, bytes);
}

static enum hslab_status refuse_short(const struct hslab_fits *fits, size_t size,
                                      struct hslab_error *err)
{
    return hslab_fail(err, "%s: truncated: has %zu bytes, but its table needs %zu", fits->name,
                      size, table_end(fits));
}

/* Set the rows and columns of the current table, and check that the file can hold it. */
static enum hslab_status measure_table(struct hslab_fits *fits, struct hslab_error *err)
{
    if (has_value(fits, "ZTABLE", "T"))
        return hslab_fail(err, "%s: is a tile-compressed table; unpack it with funpack",
                          fits->name);
    fits->is_ascii = has_value(fits, "XTENSION", "TABLE");
    if (need_count(fits, "NAXIS1", SIZE_MAX, &fits->row_bytes, err) ||
        need_count(fits, "NAXIS2", SIZE_MAX, &fits->rows, err) ||
        need_count(fits, "TFIELDS", MOST_COLUMNS, &fits->columns, err))
        return HSLAB_FAILED;
    if (fits->row_bytes == 0)
        return hslab_fail(err, "%s: its table has no columns", fits->name);

    const size_t size = fits->file->size;
    if (table_end(fits) > (fits->gzip ? size * BEST_GZIP_RATIO : size))
        return refuse_short(fits, size, err);
    return HSLAB_OK;
}

enum hslab_status hslab_fits_next(struct hslab_fits *fits, bool *found, struct hslab_error *err)
{
    struct hslab_fits moved = *fits;
    do {
        if (next_extension(&moved, found, err))
            return HSLAB_FAILED;
        if (!*found)
            return HSLAB_OK;
    } while (!is_table(&moved));
    *fits = moved;
    return measure_table(fits, err);
}

const char *hslab_fits_extension_name(struct hslab_pool *pool, const struct hslab_fits *fits,
                                      struct hslab_error *err)
{
    const struct hslab_keyword name = hslab_fits_value(&fits->header, "EXTNAME");
    if (name.text[0] == '\0')
        return hslab_format(pool, err, "%zu", fits->number);
    return hslab_format(pool, err, "%zu (%s)", fits->number, name.text);
}

/* Move from the primary header to the table with a number or a name. */
static enum hslab_status find_table(struct hslab_fits *fits, const char *wanted,
                                    struct hslab_error *err)
{
    size_t number;
    const bool by_number = hslab_parse_count(wanted, &number);
    const char *tables = ""; /* those that were passed, for the error */
    while (by_number ? fits->number != number : !has_value(fits, "EXTNAME", wanted)) {
        if (is_table(fits)) {
            const char *name = hslab_fits_extension_name(fits->pool, fits, err);
            if (!name)
                return HSLAB_FAILED;
            if (HSLAB_FORMAT(fits->pool, tables, err, "%.200s%s%s", tables, *tables ? ", " : "",
                             name))
                return HSLAB_FAILED;
        }
        bool found;
        if (next_extension(fits, &found, err))
            return HSLAB_FAILED;
        if (!found)
            return hslab_fail(err, "%s: has no extension '%s'; its tables are: %s",
                              fits->file->name, wanted, *tables ? tables : "none");
    }
    if (!is_table(fits))
        return hslab_fail(err, "%s: is no FITS table: it is an image, or has no data", fits->name);
    return measure_table(fits, err);
}

enum hslab_status hslab_fits_open(struct hslab_pool *pool, struct hslab_fits **fits,
                                  const struct hslab_file *file, const char *path,
                                  struct hslab_error *err)
{
    bool found;
    if (HSLAB_NEW(pool, *fits, 1, err) || start_file(pool, *fits, file, &found, err))
        return HSLAB_FAILED;
    if (!found)
        return hslab_fail(err, "%s: not a FITS file", file->name);

    struct hslab_fits *opened = *fits;
    if (read_header(opened, &found, err) || find_next_offset(opened, err))
        return HSLAB_FAILED;
    opened->primary = opened->header;

    const char *wanted = path ? path + strspn(path, "/") : "";
    opened->chosen = wanted[0] != '\0';
    if (opened->chosen)
        return HSLAB_FORMAT(pool, opened->name, err, "%s:/%s", file->name, wanted) ||
               find_table(opened, wanted, err);

    if (hslab_fits_next(opened, &found, err))
        return HSLAB_FAILED;
    if (!found)
        return hslab_fail(err, "%s: has no FITS table: it is an image, or is truncated",
                          file->name);
    return HSLAB_OK;
}

enum hslab_status hslab_fits_open_named(struct hslab_pool *pool, struct hslab_fits **fits,
                                        const char *name, struct hslab_error *err)
{
    const char *file_name;
    const char *path;
    struct hslab_file *file;
    return hslab_split_operand(pool, name, &file_name, &path, err) ||
           hslab_file_open(pool, &file, file_name, err) ||
           hslab_fits_open(pool, fits, file, path, err);
}

enum hslab_status hslab_fits_load(struct hslab_fits *fits, size_t memory, struct hslab_error *err)
{
    if (!fits->gzip) {
        fits->contents = fits->file->data;
        return HSLAB_OK;
    }

    struct hslab_paged inflated;
    size_t bytes = table_end(fits);
    if (hslab_paged_create(fits->pool, &inflated, bytes, memory, err) ||
        hslab_gzip_read(fits->gzip, 0, inflated.data, &bytes, err) ||
        hslab_gzip_verify(fits->gzip, err))
        return HSLAB_FAILED;
    if (bytes < inflated.bytes)
        return refuse_short(fits, bytes, err);
    hslab_paged_drop(&inflated);
    fits->contents = inflated.data;
    return HSLAB_OK;
}

struct hslab_keyword hslab_fits_keyword(const struct hslab_fits *fits, const char *key)
{
    struct hslab_keyword value = hslab_fits_value(&fits->header, key);
    if (value.text[0] == '\0')
        value = hslab_fits_value(&fits->primary, key);
    for (char *c = value.text; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return value;
}
