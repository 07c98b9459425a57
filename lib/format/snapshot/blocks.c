#include "format/snapshot/blocks.h"

#include <ctype.h>
#include <math.h>

#define MOST_RECORDS 256
#define SAMPLED_VALUES 1024 /* of a block, to tell integers from floats */

/* Sets of types of particle. WITH_MASSES stands for those whose masses are not in the header. */
enum { GAS = 1, STARS = 1 << 4, BLACK_HOLES = 1 << 5, ALL = (1 << 6) - 1, WITH_MASSES = 1 << 6 };

enum quantity {
    POSITIONS,
    VELOCITIES,
    IDS,
    MASSES,
    FIRST_OPTIONAL,
    ENERGY = FIRST_OPTIONAL,
    DENSITY,
    ELECTRONS,
    HYDROGEN,
    SMOOTHING
};

static const struct {
    const char *label, *name;
    unsigned types;
    size_t components;
} quantities[] = {
    [POSITIONS] = {"POS", "Coordinates", ALL, 3},
    [VELOCITIES] = {"VEL", "Velocities", ALL, 3},
    [IDS] = {"ID", "ParticleIDs", ALL, 1},
    [MASSES] = {"MASS", "Masses", WITH_MASSES, 1},
    [ENERGY] = {"U", "InternalEnergy", GAS, 1},
    [DENSITY] = {"RHO", "Density", GAS, 1},
    [ELECTRONS] = {"NE", "ElectronAbundance", GAS, 1},
    [HYDROGEN] = {"NH", "NeutralHydrogenAbundance", GAS, 1},
    [SMOOTHING] = {"HSML", "SmoothingLength", GAS, 1},
    {"SFR", "StarFormationRate", GAS, 1},
    {"AGE", "StellarFormationTime", STARS, 1},
    {"Z", "Metallicity", GAS | STARS, 1},
    {"POT", "Potential", ALL, 1},
    {"ACCE", "Acceleration", ALL, 3},
    {"ENDT", "RateOfChangeOfEntropy", GAS, 1},
    {"TSTP", "TimeStep", ALL, 1},
};

struct parser {
    struct hslab_pool *pool;
    struct hslab_gadget_blocks *blocks;
    struct hslab_gadget_record records[MOST_RECORDS];
    size_t record_count;
};

size_t hslab_gadget_count(const struct hslab_gadget_header *header, unsigned types)
{
    size_t count = 0;
    for (size_t type = 0; type < HSLAB_GADGET_TYPES; type++)
        if (types & (1U << type))
            count += header->counts[type];
    return count;
}

/* Those of a set of types that the file has. */
static unsigned present(const struct parser *parser, unsigned types)
{
    const struct hslab_gadget_header *header = &parser->blocks->header;
    unsigned found = 0;
    for (size_t type = 0; type < HSLAB_GADGET_TYPES; type++) {
        const bool wanted = types == WITH_MASSES ? header->masses[type] == 0 : (types >> type) & 1;
        if (wanted && header->counts[type] > 0)
            found |= 1U << type;
    }
    return found;
}

static size_t value_count(const struct parser *parser, size_t quantity)
{
    const unsigned types = present(parser, quantities[quantity].types);
    return hslab_gadget_count(&parser->blocks->header, types) * quantities[quantity].components;
}

/* The bytes of each value if record r exists and has the length for a quantity, or else 0. */
static size_t width_for(const struct parser *parser, size_t r, size_t quantity)
{
    const size_t values = value_count(parser, quantity);
    for (size_t width = 4; width <= 8 && r < parser->record_count && values > 0; width *= 2)
        if (parser->records[r].bytes == values * width)
            return width;
    return 0;
}

static enum hslab_status add_block(struct parser *parser, struct hslab_gadget_block block,
                                   struct hslab_error *err)
{
    struct hslab_gadget_blocks *blocks = parser->blocks;
    if (HSLAB_GROW(parser->pool, blocks->items, blocks->count, err))
        return HSLAB_FAILED;
    blocks->items[blocks->count++] = block;
    return HSLAB_OK;
}

/* Take record r as a quantity. */
static enum hslab_status add_named(struct parser *parser, size_t r, size_t quantity,
                                   struct hslab_error *err)
{
    const size_t width = width_for(parser, r, quantity);
    if (width == 0)
        return hslab_fail(err, "%s: its %s block has %zu bytes, but its header implies %zu values",
                          parser->blocks->cursor.file->name, quantities[quantity].label,
                          parser->records[r].bytes, value_count(parser, quantity));

    const struct hslab_gadget_block block = {
        .name = quantities[quantity].name,
        .types = present(parser, quantities[quantity].types),
        .components = quantities[quantity].components,
        .type = {.kind = quantity == IDS ? HSLAB_UINT : HSLAB_FLOAT, .size = width},
        .offset = parser->records[r].offset,
    };
    return add_block(parser, block, err);
}

/* The class, such as FP_NORMAL, of value i of record r if it is read as a float. */
static int classify_value(const struct parser *parser, size_t r, size_t i, size_t width)
{
    const struct hslab_gadget_cursor *cursor = &parser->blocks->cursor;
    const size_t offset = parser->records[r].offset + i * width;
    if (width == sizeof(float)) {
        float single;
        hslab_gadget_load(cursor, &single, offset, 1, width);
        return fpclassify(single);
    }
    double real;
    hslab_gadget_load(cursor, &real, offset, 1, width);
    return fpclassify(real);
}

/* Whether record r starts with small integers, which would be subnormal if they were floats. */
static bool holds_integers(const struct parser *parser, size_t r, size_t width)
{
    const size_t count = hslab_min(parser->records[r].bytes / width, SAMPLED_VALUES);
    bool any_subnormal = false;
    for (size_t i = 0; i < count; i++) {
        const int class = classify_value(parser, r, i, width);
        if (class == FP_NORMAL)
            return false;
        any_subnormal |= class == FP_SUBNORMAL;
    }
    return any_subnormal;
}

/* The type of the values of record r, which are taken to be as wide as those of the first block. */
static struct hslab_type guess_type(const struct parser *parser, size_t r)
{
    const struct hslab_gadget_blocks *blocks = parser->blocks;
    const size_t width = blocks->count > 0 ? blocks->items[0].type.size : sizeof(float);
    struct hslab_type type = {.kind = HSLAB_FLOAT, .size = width};
    if (hslab_starts_with(parser->records[r].label, "ID"))
        type.kind = HSLAB_UINT;
    else if (holds_integers(parser, r, width))
        type.kind = HSLAB_INT;
    return type;
}

/* Whether the label of record r can name a column: it is a word, and no earlier record has it. */
static bool has_usable_label(const struct parser *parser, size_t r)
{
    const char *label = parser->records[r].label;
    for (const char *at = label; *at; at++)
        if (!isgraph((unsigned char)*at))
            return false;
    for (size_t earlier = 0; earlier < r; earlier++)
        if (strcmp(parser->records[earlier].label, label) == 0)
            return false;
    return true;
}

/* Take record r as numbers or vectors, for whichever types of particle its length fits. */
static enum hslab_status add_unnamed(struct parser *parser, size_t r, struct hslab_error *err)
{
    static const unsigned choices[] = {ALL, WITH_MASSES, GAS, STARS, GAS | STARS, BLACK_HOLES};
    struct hslab_gadget_block block = {.type = guess_type(parser, r),
                                       .offset = parser->records[r].offset};
    if (has_usable_label(parser, r))
        memcpy(block.label, parser->records[r].label, sizeof block.label);

    bool ambiguous = false;
    for (size_t i = 0; i < HSLAB_LENGTH(choices); i++) {
        const unsigned types = present(parser, choices[i]);
        const size_t bytes = hslab_gadget_count(&parser->blocks->header, types) * block.type.size;
        for (size_t components = 1; components <= 3; components += 2) {
            if (bytes * components != parser->records[r].bytes)
                continue;
            ambiguous |= block.types != 0 && block.types != types;
            block.types |= types;
            block.components = components;
        }
    }

    if (ambiguous)
        block.components = 0;
    return add_block(parser, block, err);
}

/* Format 2. Blocks with other labels or shapes than Gadget-2's come last. */
static enum hslab_status name_by_labels(struct parser *parser, struct hslab_error *err)
{
    bool taken[HSLAB_LENGTH(quantities)] = {0};
    bool named[MOST_RECORDS] = {0};
    for (size_t r = 0; r < parser->record_count; r++) {
        const size_t quantity =
            HSLAB_INDEX_OF(parser->records[r].label, quantities, HSLAB_LENGTH(quantities));
        if (quantity == HSLAB_LENGTH(quantities) || taken[quantity])
            continue;
        if (quantity >= FIRST_OPTIONAL && width_for(parser, r, quantity) == 0)
            continue;
        taken[quantity] = true;
        named[r] = true;
        if (add_named(parser, r, quantity, err))
            return HSLAB_FAILED;
    }

    for (size_t r = 0; r < parser->record_count; r++) {
        const bool lists_blocks = strcmp(parser->records[r].label, "INFO") == 0;
        if (!named[r] && !lists_blocks && add_unnamed(parser, r, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Whether record r starts with a number that is no small integer read as a float. */
static bool starts_with_float(const struct parser *parser, size_t r, size_t width)
{
    return classify_value(parser, r, 0, width) == FP_NORMAL;
}

/* Whether record r, which follows the ids, has the masses. GIZMO puts two more of ids there. */
static bool holds_masses(const struct parser *parser, size_t r)
{
    const size_t width = width_for(parser, r, MASSES);
    if (width == 0)
        return false;
    if (present(parser, GAS) && r + 1 < parser->record_count && !width_for(parser, r + 1, ENERGY))
        return false;
    const bool may_be_ids = width_for(parser, r, IDS) && width_for(parser, r + 1, IDS) &&
                            width_for(parser, r + 2, MASSES);
    return !may_be_ids || starts_with_float(parser, r, width);
}

/* Name the blocks of gas that start at record *next, as far as their number fits the flags. */
static enum hslab_status name_gas_blocks(struct parser *parser, size_t *next,
                                         struct hslab_error *err)
{
    static const size_t plain[] = {ENERGY, DENSITY, SMOOTHING};
    static const size_t cooling[] = {ENERGY, DENSITY, ELECTRONS, HYDROGEN, SMOOTHING};
    const struct hslab_gadget_header *header = &parser->blocks->header;
    const size_t *order = header->has_cooling ? cooling : plain;
    const size_t standard = header->has_cooling ? HSLAB_LENGTH(cooling) : HSLAB_LENGTH(plain);

    size_t found = 0;
    while (width_for(parser, *next + found, ENERGY))
        found++;

    /* One optional block of that length may follow, and the rate of star formation. */
    const size_t most = standard + 1 + (header->has_star_formation ? 1 : 0);
    size_t named = standard;
    if (found < standard || found > most)
        named = hslab_min(found, 2); /* what variants add comes after the density */

    /* Unless there is only gas and no block of masses, when the first two may be GIZMO's ids. */
    const bool may_be_ids = found > 2 && width_for(parser, *next, IDS) && *next == MASSES;
    if (may_be_ids && !starts_with_float(parser, *next, width_for(parser, *next, ENERGY)))
        named = 0;

    for (size_t i = 0; i < named; i++)
        if (add_named(parser, (*next)++, order[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Format 1. */
static enum hslab_status name_by_order(struct parser *parser, struct hslab_error *err)
{
    size_t next = 0;
    for (; next <= IDS && next < parser->record_count; next++)
        if (add_named(parser, next, next, err))
            return HSLAB_FAILED;

    const bool needs_masses = present(parser, WITH_MASSES) != 0;
    const bool standard = !needs_masses || holds_masses(parser, next);
    if (standard && needs_masses && add_named(parser, next++, MASSES, err))
        return HSLAB_FAILED;
    if (standard && name_gas_blocks(parser, &next, err))
        return HSLAB_FAILED;

    for (; next < parser->record_count; next++)
        if (add_unnamed(parser, next, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status list_records(struct parser *parser, struct hslab_error *err)
{
    struct hslab_gadget_cursor *cursor = &parser->blocks->cursor;
    while (cursor->offset < cursor->file->size) {
        const size_t r = parser->record_count;
        if (r == MOST_RECORDS)
            return hslab_fail(err, "%s: has more than %d blocks", cursor->file->name, MOST_RECORDS);
        const size_t least = r <= IDS && !cursor->labelled ? value_count(parser, r) * 4 : 0;
        if (hslab_gadget_next_record(cursor, &parser->records[r], least, err))
            return HSLAB_FAILED;
        if (parser->records[r].bytes > 0)
            parser->record_count++;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_gadget_find_blocks(struct hslab_pool *pool,
                                           struct hslab_gadget_blocks *blocks,
                                           const struct hslab_file *file, struct hslab_error *err)
{
    *blocks = (struct hslab_gadget_blocks){0};
    struct parser parser = {.pool = pool, .blocks = blocks};
    if (hslab_gadget_read_header(&blocks->cursor, &blocks->header, file, err) ||
        list_records(&parser, err))
        return HSLAB_FAILED;
    if (blocks->cursor.labelled)
        return name_by_labels(&parser, err);
    return name_by_order(&parser, err);
}
