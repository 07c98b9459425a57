/*
 * A structured array in a .npy file, as a table. The header lists the members of a record in
 * Python's notation, with a name, a type and perhaps a shape for each:
 *
 *     {'descr': [('id', '<i8'), ('', '|V4'), ('v', '<f4', (3,))], ..., 'shape': (100,), }
 */
#include <ctype.h>
#include <stdlib.h>

#include "format/array/npy.h"
#include "format/format.h"
#include "kernel/kernel.h"
#include "kernel/move.h"

/* Where a column lies in each record. */
struct member {
    size_t offset;
    size_t size; /* of one value in the file */
    bool swapped;
};

struct records {
    const char *values;
    size_t bytes; /* of a record */
    struct member *members;
};

/* A header that is being parsed. After a surprise, parsing goes on to no purpose, and then fails.
 */
struct parser {
    const char *at;
    bool is_latin1;
    bool surprised;
};

/* Pass over a character and any spaces around it, if it is next. */
static bool take(struct parser *parser, char wanted)
{
    parser->at += strspn(parser->at, " ");
    if (*parser->at != wanted)
        return false;
    parser->at++;
    parser->at += strspn(parser->at, " ");
    return true;
}

static void expect(struct parser *parser, char wanted)
{
    if (!take(parser, wanted))
        parser->surprised = true;
}

/* Go to the value of a key, which is searched for from the current place on. */
static void find_key(struct parser *parser, const char *key)
{
    const char *found = strstr(parser->at, key);
    if (found)
        parser->at = found + strlen(key);
    else
        parser->surprised = true;
    expect(parser, ':');
}

/* Read what follows a backslash, and return the Latin-1 character that it stands for. */
static unsigned char read_escape(struct parser *parser)
{
    const char letter = *parser->at++;
    if (letter == 'x' && isxdigit((unsigned char)parser->at[0]) &&
        isxdigit((unsigned char)parser->at[1])) {
        const char digits[] = {parser->at[0], parser->at[1], '\0'};
        parser->at += 2;
        return (unsigned char)strtoul(digits, NULL, 16);
    }
    const char *letters = "nrt";
    const char *found = strchr(letters, letter);
    return (unsigned char)(found ? "\n\r\t"[found - letters] : letter);
}

/* Read a string in quotes, as UTF-8. NULL on failure. */
static char *read_string(struct hslab_pool *pool, struct parser *parser, struct hslab_error *err)
{
    const char quote = *parser->at;
    if (quote != '\'' && quote != '"') {
        parser->surprised = true;
        return hslab_alloc(pool, 1, 1, err);
    }
    const char *end = parser->at + 1;
    while (*end != quote && *end != '\0')
        end += end[0] == '\\' && end[1] != '\0' ? 2 : 1;
    char *text;
    if (HSLAB_NEW(pool, text, 2 * (size_t)(end - parser->at), err))
        return NULL;

    char *out = text;
    parser->at++;
    while (parser->at < end) {
        unsigned char byte = (unsigned char)*parser->at++;
        const bool escaped = byte == '\\' && parser->at < end;
        if (escaped)
            byte = read_escape(parser);
        if (byte >= 0x80 && (escaped || parser->is_latin1)) {
            *out++ = (char)(0xc0 | byte >> 6);
            byte &= 0xbf;
        }
        *out++ = (char)byte;
    }
    expect(parser, quote);
    return text;
}

/* Append the numbers of a tuple to a shape, and return their product. */
static size_t read_shape(struct parser *parser, size_t *shape, size_t *rank)
{
    size_t product = 1;
    expect(parser, '(');
    while (*rank < HSLAB_MAX_RANK && isdigit((unsigned char)*parser->at)) {
        char *end;
        shape[*rank] = strtoull(parser->at, &end, 10);
        product = hslab_saturating_product(product, shape[*rank]);
        (*rank)++;
        parser->at = end + strspn(end, "L, "); /* Python 2 ends a long integer with L */
    }
    expect(parser, ')');
    return product;
}

/* Apply a type such as <f8 to a column and its member. Returns false if hslab has no such values.
 */
static bool set_type(struct hslab_column *column, struct member *member, const char *type)
{
    const char letter = type[1];
    member->size = strtoull(type + 2, NULL, 10);
    member->swapped = type[0] == '>' && letter != 'S' && member->size > 1;
    if (letter == 'U')
        member->size = hslab_saturating_product(member->size, sizeof(uint32_t));

    struct hslab_type number;
    struct hslab_error unknown;
    if (letter == 'S' && member->size > 0) {
        column->type = (struct hslab_type){.kind = HSLAB_STRING, .size = member->size};
    } else if (strcmp(type + 1, "b1") == 0) {
        column->type = HSLAB_TYPE(HSLAB_INT, 1);
        column->meaning.logical = HSLAB_BOOL;
    } else if (strcmp(type + 1, "f2") == 0) {
        column->type = HSLAB_F32;
        column->meaning.logical = HSLAB_HALF;
    } else if (hslab_type_parse(type, &number, &member->swapped, &unknown) == HSLAB_OK) {
        column->type = number;
    } else {
        return false;
    }
    return true;
}

/* Read one member. It becomes a column, unless it has no name and so is only padding. */
static enum hslab_status read_member(struct hslab_table *table, struct records *records,
                                     struct parser *parser, struct hslab_error *err)
{
    struct hslab_column column = hslab_column(read_string(table->pool, parser, err), HSLAB_F64, 1);
    if (!column.name)
        return HSLAB_FAILED;
    expect(parser, ',');
    const char *type = read_string(table->pool, parser, err);
    if (!type)
        return HSLAB_FAILED;
    if (take(parser, ','))
        column.components = read_shape(parser, column.shape, &column.rank);
    expect(parser, ')');
    if (strlen(type) < strlen("<f8") || hslab_table_has(table, column.name))
        parser->surprised = true;
    if (parser->surprised)
        return HSLAB_OK;

    struct member member = {.offset = records->bytes};
    if (!set_type(&column, &member, type) &&
        HSLAB_FORMAT(table->pool, column.unreadable, err,
                     "holds '%s', not numbers or bytes; leave it out with -f", type))
        return HSLAB_FAILED;
    const size_t bytes = hslab_saturating_product(column.components, member.size);
    records->bytes = hslab_saturating_sum(records->bytes, bytes);
    if (*column.name == '\0')
        return HSLAB_OK;

    if (HSLAB_GROW(table->pool, records->members, table->column_count, err))
        return HSLAB_FAILED;
    records->members[table->column_count] = member;
    return hslab_table_add(table, column, err);
}

static enum hslab_status read_column(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values;
    (void)err;
    const struct records *records = table->reader;
    const struct member *member = &records->members[index];
    const struct hslab_column *column = &table->columns[index];
    const size_t bytes = column->components * member->size;
    const size_t count = n * column->components;
    const char *stored = records->values + first * records->bytes + member->offset;
    hslab_copy_strided(buffer, bytes, stored, records->bytes, n, bytes);
    if (member->swapped)
        hslab_kernels->swap(buffer, buffer, count, member->size);
    if (column->meaning.logical == HSLAB_HALF)
        hslab_npy_widen_in_place(buffer, count);
    return HSLAB_OK;
}

static enum hslab_status open_records(struct hslab_table *table,
                                      const struct hslab_part_request *request,
                                      struct hslab_error *err)
{
    const struct hslab_file *file = request->source->file;
    struct parser parser = {0};
    struct records *records;
    size_t offset;
    if (hslab_npy_read_header(table->pool, &parser.at, &offset, file, err) ||
        HSLAB_NEW(table->pool, records, 1, err))
        return HSLAB_FAILED;
    parser.is_latin1 = !hslab_npy_header_is_utf8(file);

    find_key(&parser, "'descr'");
    expect(&parser, '[');
    while (!parser.surprised && take(&parser, '(')) {
        if (read_member(table, records, &parser, err))
            return HSLAB_FAILED;
        take(&parser, ',');
    }
    expect(&parser, ']');
    find_key(&parser, "'shape'");
    size_t shape[HSLAB_MAX_RANK];
    size_t rank = 0;
    table->rows = read_shape(&parser, shape, &rank);
    if (parser.surprised || rank > 1 || table->column_count == 0 || records->bytes == 0)
        return hslab_fail(err, "%s: is not a list of records of plain numbers and bytes",
                          file->name);

    const size_t bytes = hslab_saturating_product(table->rows, records->bytes);
    const size_t implied_size = hslab_saturating_sum(offset, bytes);
    if (implied_size != file->size)
        return hslab_fail(err, "%s: has %zu bytes, but its header implies %zu", file->name,
                          file->size, implied_size);
    records->values = file->data + offset;
    table->read = read_column;
    table->reader = records;
    return HSLAB_OK;
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (evidence->path || !hslab_npy_holds_records(evidence->file))
        return HSLAB_NO_MATCH;
    return HSLAB_MATCH_SIGNATURE;
}

const struct hslab_format hslab_npy_records_format = {
    .name = "npy-records",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .open_part = open_records,
};
