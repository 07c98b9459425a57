#include "table/schema/merge_column.h"

#include <math.h>

/* How far apart two factors to cgs may be, if one file has its own in single precision. */
#define FACTOR_ROUNDING 1e-6

struct merging {
    struct hslab_pool *pool;
    struct hslab_column *merged;
    struct hslab_part_column *parts; /* those in which the column has a type */
    size_t count;
    bool strict;
    struct hslab_error *err;
};

/* Record that the column is one thing in part p and another in part q, unless it has a conflict. */
static enum hslab_status conflict(const struct merging *merging, size_t p, const char *in_p,
                                  size_t q, const char *in_q)
{
    struct hslab_column *merged = merging->merged;
    if (merged->conflict)
        return HSLAB_OK;
    return HSLAB_FORMAT(merging->pool, merged->conflict, merging->err, "%s: '%s' %s, but %s in %s",
                        merging->parts[p].part, merged->name, in_p, in_q, merging->parts[q].part);
}

static const char *type_phrase(struct hslab_pool *pool, const struct hslab_column *column,
                               struct hslab_error *err)
{
    if (column->references)
        return "references";
    if (column->meaning.logical == HSLAB_ENUM)
        return "an enumeration";
    if (column->meaning.logical == HSLAB_BOOL)
        return "bool";
    return hslab_format(pool, err, "%s", hslab_type_name(column->type).text);
}

static bool types_can_join(const struct hslab_column *a, const struct hslab_column *b, bool strict)
{
    if (a->references != b->references)
        return false;
    if ((a->meaning.logical == HSLAB_ENUM) != (b->meaning.logical == HSLAB_ENUM))
        return false;
    if (a->type.kind == b->type.kind)
        return true;
    return !strict && a->type.kind != HSLAB_STRING && b->type.kind != HSLAB_STRING;
}

static enum hslab_status compare_types(const struct merging *merging, size_t p)
{
    const struct hslab_column *first = merging->parts[0].column;
    const struct hslab_column *own = merging->parts[p].column;
    if (types_can_join(first, own, merging->strict))
        return HSLAB_OK;

    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *in_first = type_phrase(&local, first, merging->err);
    const char *in_own = type_phrase(&local, own, merging->err);
    if (!in_first || !in_own || HSLAB_FORMAT(&local, in_own, merging->err, "is %s", in_own))
        return HSLAB_FAILED;
    return conflict(merging, p, in_own, 0, in_first);
}

static enum hslab_status compare_shapes(const struct merging *merging, size_t p)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_column *merged = merging->merged;
    const struct hslab_column *own = merging->parts[p].column;
    if (own->components != merged->components) {
        const char *in_own, *in_first;
        if (HSLAB_FORMAT(&local, in_own, merging->err, "has %zu components", own->components) ||
            HSLAB_FORMAT(&local, in_first, merging->err, "%zu", merged->components))
            return HSLAB_FAILED;
        return conflict(merging, p, in_own, 0, in_first);
    }

    bool same = own->rank == merged->rank;
    for (size_t axis = 1; same && axis < own->rank; axis++)
        same = own->shape[axis] == merged->shape[axis];
    if (same)
        return HSLAB_OK;
    if (own->components != 1)
        return conflict(merging, p, "has rows of one shape", 0, "of another");
    merged->rank = 1; /* (n, 1) beside (n) */
    return HSLAB_OK;
}

/* The narrowest type that has the values of all the parts, or that comes nearest to it. */
static struct hslab_type widest_type(const struct merging *merging)
{
    size_t sizes[HSLAB_STRING + 1] = {0}; /* the largest of each kind */
    for (size_t p = 0; p < merging->count; p++) {
        const struct hslab_type type = merging->parts[p].column->type;
        sizes[type.kind] = hslab_max(sizes[type.kind], type.size);
    }

    const size_t integer_size = hslab_max(sizes[HSLAB_INT], sizes[HSLAB_UINT]);
    if (sizes[HSLAB_STRING] > 0)
        return HSLAB_TYPE(HSLAB_STRING, sizes[HSLAB_STRING]);
    if (sizes[HSLAB_FLOAT] > 0)
        return integer_size > 0 ? HSLAB_F64 : HSLAB_TYPE(HSLAB_FLOAT, sizes[HSLAB_FLOAT]);
    if (sizes[HSLAB_INT] == 0 || sizes[HSLAB_UINT] == sizeof(uint64_t))
        return HSLAB_TYPE(HSLAB_UINT, integer_size);
    return HSLAB_TYPE(HSLAB_INT, hslab_max(sizes[HSLAB_INT], 2 * sizes[HSLAB_UINT]));
}

/*
 * Choose the integer that stands for a missing one. The parts' own is safe only if all use it. In a
 * type that is twice as wide, the usual one is no part's value. In 64 bits it has to be checked.
 */
static void choose_missing_integer(const struct merging *merging)
{
    struct hslab_column *merged = merging->merged;
    struct hslab_meaning *meaning = &merged->meaning;
    bool all_use_it = true;
    for (size_t p = 0; p < merging->count; p++) {
        const struct hslab_column *own = merging->parts[p].column;
        if (!own->meaning.has_missing || own->type.kind != merged->type.kind ||
            own->meaning.missing_integer != meaning->missing_integer)
            all_use_it = false;
    }
    if (all_use_it)
        return;

    if (meaning->logical != HSLAB_BOOL && merged->type.size < sizeof(uint64_t))
        merged->type.size *= 2;
    meaning->missing_integer = hslab_usual_missing_integer(merged->type);
}

static bool same_enumeration(const struct hslab_enumeration *a, const struct hslab_enumeration *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->values[i] != b->values[i] || strcmp(a->names[i], b->names[i]) != 0)
            return false;
    return true;
}

/* Add part p's names to the merged enumeration. A name must have one value, and the reverse. */
static enum hslab_status unite_enumerations(const struct merging *merging, size_t p)
{
    const struct hslab_enumeration *known = merging->merged->meaning.enumeration;
    const struct hslab_enumeration *own = merging->parts[p].column->meaning.enumeration;
    if (same_enumeration(known, own))
        return HSLAB_OK;

    struct hslab_enumeration *all;
    const size_t most = known->count + own->count;
    if (HSLAB_NEW(merging->pool, all, 1, merging->err) ||
        HSLAB_NEW(merging->pool, all->names, most, merging->err) ||
        HSLAB_NEW(merging->pool, all->values, most, merging->err))
        return HSLAB_FAILED;
    for (; all->count < known->count; all->count++) {
        all->names[all->count] = known->names[all->count];
        all->values[all->count] = known->values[all->count];
    }

    for (size_t i = 0; i < own->count; i++) {
        const size_t by_name = HSLAB_INDEX_OF(own->names[i], known->names, known->count);
        size_t by_value = 0;
        while (by_value < known->count && known->values[by_value] != own->values[i])
            by_value++;
        if (by_name != by_value)
            return conflict(merging, p, "gives its names some values", 0, "others");
        if (by_name < known->count)
            continue;
        all->names[all->count] = own->names[i];
        all->values[all->count++] = own->values[i];
    }
    merging->merged->meaning.enumeration = all;
    return HSLAB_OK;
}

/*
 * Merge a text such as the unit, which lies at the offset member in a meaning. Parts that have one
 * must have the same, and it holds for the whole only if all have it. verb introduces it in a
 * conflict.
 */
static enum hslab_status merge_labels(const struct merging *merging, size_t member,
                                      const char *verb)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char **merged = (const char **)((char *)&merging->merged->meaning + member);
    const char *known = NULL;
    size_t named_in = 0;
    for (size_t p = 0; p < merging->count; p++) {
        const char *meaning = (const char *)&merging->parts[p].column->meaning;
        const char *label = *(const char *const *)(meaning + member);
        if (!label) {
            *merged = NULL;
        } else if (!known) {
            known = label;
            named_in = p;
        } else if (strcmp(label, known) != 0) {
            const char *in_own;
            return HSLAB_FORMAT(&local, in_own, merging->err, "%s %s", verb, label) ||
                   conflict(merging, p, in_own, named_in, known);
        }
    }
    return HSLAB_OK;
}

/*
 * A comoving unit has another factor to cgs at each time, which leaves the whole with none. But if
 * no unit is named, the factors are all that shows whether the values are comparable.
 */
static enum hslab_status merge_factors(const struct merging *merging)
{
    struct hslab_meaning *meaning = &merging->merged->meaning;
    double known = 0;
    size_t given_in = 0;
    for (size_t p = 0; p < merging->count; p++) {
        const double factor = merging->parts[p].column->meaning.to_cgs;
        if (factor != meaning->to_cgs)
            meaning->to_cgs = 0;
        if (factor == 0 || meaning->unit)
            continue;
        if (known == 0) {
            known = factor;
            given_in = p;
        } else if (fabs(factor / known - 1) > FACTOR_ROUNDING) {
            return conflict(merging, p, "has one factor to cgs", given_in, "another");
        }
    }
    return HSLAB_OK;
}

static enum hslab_status merge_part(const struct merging *merging, size_t p)
{
    struct hslab_meaning *meaning = &merging->merged->meaning;
    const struct hslab_meaning *own = &merging->parts[p].column->meaning;
    if (compare_types(merging, p) || compare_shapes(merging, p))
        return HSLAB_FAILED;

    if (own->role != meaning->role || own->role_axis != meaning->role_axis) {
        meaning->role = HSLAB_NO_ROLE;
        meaning->role_axis = 0;
    }
    if (own->logical != meaning->logical) {
        meaning->logical = HSLAB_PLAIN;
        meaning->enumeration = NULL;
    }
    if (meaning->logical == HSLAB_ENUM && unite_enumerations(merging, p))
        return HSLAB_FAILED;
    return hslab_attributes_intersect(merging->pool, &meaning->attributes, own->attributes,
                                      merging->err);
}

/* Merge what holds if it holds in any part, or in all, with or without a type. */
static void merge_marks(struct hslab_column *merged, const struct hslab_column *own)
{
    merged->derived = merged->derived && own->derived;
    merged->nested = merged->nested || own->nested;
    merged->meaning.has_missing = merged->meaning.has_missing || own->meaning.has_missing;
    if (!merged->unreadable)
        merged->unreadable = own->unreadable;
    if (!merged->suspect)
        merged->suspect = own->suspect;
    if (!merged->conflict)
        merged->conflict = own->conflict;
}

enum hslab_status hslab_merge_column(struct hslab_pool *pool, struct hslab_column *merged,
                                     const struct hslab_part_column *parts, size_t count,
                                     bool strict, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct merging merging = {.pool = pool, .merged = merged, .strict = strict, .err = err};
    if (HSLAB_NEW(&local, merging.parts, count, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < count; p++)
        if (!parts[p].column->untyped)
            merging.parts[merging.count++] = parts[p];
    if (merging.count == 0) {
        for (size_t p = 0; p < count; p++)
            merging.parts[merging.count++] = parts[p];
    }

    *merged = *merging.parts[0].column;
    merged->component = 0;
    merged->stored_components = 0;
    for (size_t p = 0; p < count; p++) {
        merge_marks(merged, parts[p].column);
        if (parts[p].column->untyped)
            merged->meaning.has_missing = true;
    }
    if (merged->unreadable || merged->untyped)
        return HSLAB_OK;

    for (size_t p = 1; p < merging.count; p++)
        if (merge_part(&merging, p))
            return HSLAB_FAILED;
    merged->type = widest_type(&merging);
    if (hslab_is_masked_integer(&merged->meaning, merged->type))
        choose_missing_integer(&merging);
    return merge_labels(&merging, offsetof(struct hslab_meaning, unit), "has the unit") ||
           merge_labels(&merging, offsetof(struct hslab_meaning, quantity), "holds") ||
           merge_factors(&merging);
}
