#include "format/join/align.h"

#include <math.h>
#include <stdlib.h>

#include "array/dates.h"
#include "array/distinct.h"
#include "kernel/kernel.h"

#define ROUNDING 1e-12              /* by which two files' float64 coordinates may differ */
#define TIME_ROUNDING 1e-4          /* in seconds, after a change of unit */
#define MOST_RUNS ((size_t)1 << 16) /* in a file */

/* A file that has the dimension. */
struct member {
    size_t file;
    const char *name;
    const struct hslab_axis *axis;
    struct hslab_clock clock;
    double *keys; /* its coordinates, made comparable with the others' */
};

struct aligner {
    struct hslab_pool *pool, *local;
    struct hslab_alignment *result;
    struct member *members;
    size_t count;
    double slack;
};

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static const char *calendar_of(const struct hslab_axis *axis)
{
    return hslab_attributes_text(axis->meaning.attributes, "calendar");
}

static bool has_same_unit(const struct hslab_axis *a, const struct hslab_axis *b)
{
    return same_text(a->meaning.unit, b->meaning.unit) && same_text(calendar_of(a), calendar_of(b));
}

bool hslab_same_coordinates(const struct hslab_axis *a, const struct hslab_axis *b)
{
    if (a->count != b->count || !a->values != !b->values)
        return false;
    if (!a->values)
        return true;
    if (!hslab_same_type(a->type, b->type) || !has_same_unit(a, b))
        return false;
    return a->values == b->values || memcmp(a->values, b->values, a->count * a->type.size) == 0;
}

static const struct hslab_axis *find_dimension(const struct hslab_variables *file, const char *name)
{
    for (size_t v = 0; v < file->count; v++) {
        const struct hslab_variable *variable = &file->items[v];
        const size_t axis = hslab_variable_axis(file, variable, name);
        if (axis < variable->rank)
            return &file->dimensions[variable->dimensions[axis]];
    }
    return NULL;
}

static enum hslab_status add_run(const struct aligner *aligner, const struct member *member,
                                 struct hslab_aligned_run run, struct hslab_error *err)
{
    struct hslab_aligned_runs *runs = &aligner->result->runs[member->file];
    if (runs->count == MOST_RUNS)
        return hslab_fail(err, "%s: its '%s' is too far out of order to align with the others",
                          member->name, member->axis->name);
    if (HSLAB_GROW(aligner->pool, runs->items, runs->count, err))
        return HSLAB_FAILED;
    runs->items[runs->count++] = run;
    return HSLAB_OK;
}

/* All the files have the same coordinates, or some have none. */
static enum hslab_status align_by_position(const struct aligner *aligner, struct hslab_error *err)
{
    const struct hslab_aligned_run all = {.count = aligner->result->axis.count, .step = 1};
    for (size_t m = 0; m < aligner->count && all.count > 0; m++)
        if (add_run(aligner, &aligner->members[m], all, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status refuse_pair(const struct member *a, const struct member *b,
                                     const char *problem, struct hslab_error *err)
{
    return hslab_fail(err, "%s and %s cannot be aligned along '%s': %s", a->name, b->name,
                      a->axis->name, problem);
}

/* Units of angle have many spellings. A file that names no unit is taken to have the others'. */
static bool units_agree(const char *a, const char *b)
{
    if (!a || !b || strcmp(a, b) == 0)
        return true;
    return hslab_starts_with(a, "degree") && hslab_starts_with(b, "degree");
}

/* Whether the times of all files are better counted by one clock than by another. */
static bool is_better_clock(const struct member *a, const struct member *b)
{
    const double lead = hslab_clock_convert(&b->clock, &a->clock, 0);
    if (lead != 0)
        return lead < 0;
    if (a->clock.unit != b->clock.unit)
        return a->clock.unit < b->clock.unit;
    return a->clock.calendar < b->clock.calendar;
}

/* Find the file whose unit the axis gets, and say whether the others' times need converting. */
static enum hslab_status choose_model(struct aligner *aligner, const struct member **model,
                                      bool *converts, struct hslab_error *err)
{
    *model = &aligner->members[0];
    for (size_t m = 0; m < aligner->count; m++)
        if (aligner->members[m].axis->meaning.unit && !(*model)->axis->meaning.unit)
            *model = &aligner->members[m];
    *converts = false;
    for (size_t m = 0; m < aligner->count; m++) {
        const struct member *member = &aligner->members[m];
        const struct hslab_axis *axis = member->axis;
        if (hslab_is_time(&axis->meaning) != hslab_is_time(&(*model)->axis->meaning))
            return refuse_pair(*model, member, "only one gives dates", err);
        if (hslab_is_time(&axis->meaning))
            *converts |= !has_same_unit(axis, (*model)->axis);
        else if (!units_agree(axis->meaning.unit, (*model)->axis->meaning.unit))
            return refuse_pair(*model, member, "their units differ", err);
    }
    if (!*converts)
        return HSLAB_OK;

    for (size_t m = 0; m < aligner->count; m++) {
        struct member *member = &aligner->members[m];
        if (hslab_clock_start(&member->clock, &member->axis->meaning, err))
            return hslab_fail_within(err, "%s", member->name);
        if (!hslab_clocks_agree(&member->clock, &aligner->members[0].clock))
            return refuse_pair(&aligner->members[0], member, "their calendars differ", err);
        if (m == 0 || is_better_clock(member, *model))
            *model = member;
    }
    return HSLAB_OK;
}

/* The type of the axis. Beside float32, the other files' coordinates are rounded to it. */
static struct hslab_type common_type(const struct aligner *aligner, bool converts)
{
    struct hslab_type type = aligner->members[0].axis->type;
    bool has_float32 = false;
    bool all_same = true;
    for (size_t m = 0; m < aligner->count; m++) {
        has_float32 |= hslab_same_type(aligner->members[m].axis->type, HSLAB_F32);
        all_same &= hslab_same_type(aligner->members[m].axis->type, type);
    }
    if (all_same && !converts)
        return type;
    return has_float32 && !hslab_is_time(&aligner->members[0].axis->meaning) ? HSLAB_F32
                                                                             : HSLAB_F64;
}

static enum hslab_status make_keys(const struct aligner *aligner, struct member *member,
                                   const struct hslab_clock *clock, struct hslab_error *err)
{
    const struct hslab_axis *axis = member->axis;
    if (HSLAB_NEW(aligner->local, member->keys, axis->count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < axis->count; i++) {
        double key = hslab_axis_at(axis, i);
        uint64_t restored = 0;
        hslab_narrow(&restored, axis->type, &key, 1);
        const char *stored = (const char *)axis->values + i * axis->type.size;
        if (!isfinite(key) || memcmp(&restored, stored, axis->type.size) != 0)
            return hslab_fail(err,
                              "%s: its '%s' has a coordinate that is missing or too large to "
                              "align with the other files'",
                              member->name, axis->name);
        if (clock)
            key = hslab_clock_convert(clock, &member->clock, key);
        member->keys[i] = hslab_same_type(aligner->result->axis.type, HSLAB_F32) ? (float)key : key;
    }
    return HSLAB_OK;
}

/* List the distinct keys of all the files, rising. */
static enum hslab_status unite_keys(struct aligner *aligner, double **all, size_t *count,
                                    struct hslab_error *err)
{
    size_t total = 0;
    for (size_t m = 0; m < aligner->count; m++)
        total += aligner->members[m].axis->count;
    if (HSLAB_NEW(aligner->local, *all, total, err))
        return HSLAB_FAILED;
    double *keys = *all;
    total = 0;
    for (size_t m = 0; m < aligner->count; m++) {
        const struct member *member = &aligner->members[m];
        memcpy(keys + total, member->keys, member->axis->count * sizeof *keys);
        total += member->axis->count;
    }
    qsort(keys, total, sizeof *keys, hslab_compare_doubles);

    /* The slack stays far below the gaps within any one file. */
    if (total > 0 && aligner->result->axis.type.kind == HSLAB_FLOAT)
        aligner->slack += ROUNDING * fmax(fabs(keys[0]), fabs(keys[total - 1]));
    for (size_t m = 0; m < aligner->count; m++) {
        const struct member *member = &aligner->members[m];
        for (size_t i = 1; i < member->axis->count; i++)
            aligner->slack =
                fmin(aligner->slack, fabs(member->keys[i] - member->keys[i - 1]) / 1e3);
    }

    *count = 0;
    for (size_t i = 0; i < total; i++)
        if (i == 0 || keys[i] - keys[*count - 1] > aligner->slack)
            keys[(*count)++] = keys[i];
    return HSLAB_OK;
}

/* The axis falls if it does in every file that has two coordinates. */
static bool all_fall(const struct aligner *aligner)
{
    bool falls = false;
    for (size_t m = 0; m < aligner->count; m++) {
        const struct hslab_axis *axis = aligner->members[m].axis;
        if (axis->count < 2)
            continue;
        if (hslab_axis_direction(axis) != -1)
            return false;
        falls = true;
    }
    return falls;
}

/* Add the next index of a file, which has a place, to a run. Returns false if it is not next to it.
 */
static bool extend_run(struct hslab_aligned_run *run, size_t index, size_t place)
{
    if (place == run->place + run->count && run->step == 1) {
        run->count++;
        return true;
    }
    if (place + 1 != run->place || (run->step == 1 && run->count > 1))
        return false;
    *run = (struct hslab_aligned_run){
        .place = place, .count = run->count + 1, .stored = index, .step = -1};
    return true;
}

static enum hslab_status find_runs(const struct aligner *aligner, const struct member *member,
                                   const double *keys, bool falls, struct hslab_error *err)
{
    const size_t count = aligner->result->axis.count;
    struct hslab_aligned_runs *runs = &aligner->result->runs[member->file];
    for (size_t i = 0; i < member->axis->count; i++) {
        size_t place = hslab_find_real_interval(keys, count, member->keys[i]);
        if (falls)
            place = count - 1 - place;
        if (runs->count > 0 && extend_run(&runs->items[runs->count - 1], i, place))
            continue;
        const struct hslab_aligned_run run = {.place = place, .count = 1, .stored = i, .step = 1};
        if (add_run(aligner, member, run, err))
            return HSLAB_FAILED;
    }
    aligner->result->joins |= member->axis->count != count;
    return HSLAB_OK;
}

static enum hslab_status align_by_coordinate(struct aligner *aligner, struct hslab_error *err)
{
    const struct member *model;
    bool converts;
    if (choose_model(aligner, &model, &converts, err))
        return HSLAB_FAILED;
    struct hslab_axis *axis = &aligner->result->axis;
    *axis = *model->axis;
    axis->type = common_type(aligner, converts);
    axis->periodic = false;
    if (converts)
        aligner->slack = TIME_ROUNDING / model->clock.unit;
    for (size_t m = 0; m < aligner->count; m++)
        if (make_keys(aligner, &aligner->members[m], converts ? &model->clock : NULL, err))
            return HSLAB_FAILED;

    double *keys;
    if (unite_keys(aligner, &keys, &axis->count, err))
        return HSLAB_FAILED;
    const bool falls = all_fall(aligner);
    char *values = hslab_alloc(aligner->pool, axis->count, axis->type.size, err);
    if (!values)
        return HSLAB_FAILED;
    for (size_t i = 0; i < axis->count; i++)
        hslab_narrow(values + i * axis->type.size, axis->type,
                     &keys[falls ? axis->count - 1 - i : i], 1);
    axis->values = values;

    for (size_t m = 0; m < aligner->count; m++)
        if (find_runs(aligner, &aligner->members[m], keys, falls, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Give the axis the distinct texts of all the files, in the order of their bytes. */
static enum hslab_status unite_texts(const struct aligner *aligner, struct hslab_error *err)
{
    struct hslab_axis *axis = &aligner->result->axis;
    size_t total = 0;
    for (size_t m = 0; m < aligner->count; m++) {
        const struct hslab_axis *own = aligner->members[m].axis;
        if (own->type.size > axis->type.size)
            axis->type = own->type;
        total += own->count;
    }
    const size_t size = axis->type.size;
    char *texts = hslab_alloc(aligner->pool, total, size, err);
    if (!texts)
        return HSLAB_FAILED;
    char *next = texts;
    for (size_t m = 0; m < aligner->count; m++) {
        const struct hslab_axis *own = aligner->members[m].axis;
        for (size_t i = 0; i < own->count; i++, next += size)
            strncpy(next, (const char *)own->values + i * own->type.size, own->type.size);
    }
    axis->count = hslab_sort_distinct(texts, total, axis->type);
    axis->values = texts;
    return HSLAB_OK;
}

/* The key of a text is its place among the texts of all the files. */
static enum hslab_status align_by_text(struct aligner *aligner, struct hslab_error *err)
{
    const struct hslab_axis *axis = &aligner->result->axis;
    double *places;
    char *text; /* one of a file's, padded to the axis's width */
    if (unite_texts(aligner, err) || HSLAB_NEW(aligner->local, places, axis->count, err) ||
        HSLAB_NEW(aligner->local, text, axis->type.size, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < axis->count; i++)
        places[i] = (double)i;

    for (size_t m = 0; m < aligner->count; m++) {
        struct member *member = &aligner->members[m];
        if (HSLAB_NEW(aligner->local, member->keys, member->axis->count, err))
            return HSLAB_FAILED;
        const size_t size = member->axis->type.size;
        memset(text, 0, axis->type.size);
        for (size_t i = 0; i < member->axis->count; i++) {
            memcpy(text, (const char *)member->axis->values + i * size, size);
            member->keys[i] = (double)hslab_find_coordinate(axis, text, i);
        }
        if (find_runs(aligner, member, places, false, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The files all have coordinates, and some differ. */
static enum hslab_status align_differing(struct aligner *aligner, struct hslab_error *err)
{
    const struct member *first = &aligner->members[0];
    const bool is_text = first->axis->type.kind == HSLAB_STRING;
    for (size_t m = 1; m < aligner->count; m++)
        if ((aligner->members[m].axis->type.kind == HSLAB_STRING) != is_text)
            return refuse_pair(first, &aligner->members[m], "only one has text there", err);
    return is_text ? align_by_text(aligner, err) : align_by_coordinate(aligner, err);
}

/* These say where a file's own coordinates begin and end. */
static bool gives_extent(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, "actual_range") == 0;
}

enum hslab_status hslab_align(struct hslab_pool *pool, struct hslab_alignment *alignment,
                              const struct hslab_variables *files, size_t count, const char *name,
                              struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct aligner aligner = {.pool = pool, .local = &local, .result = alignment};
    *alignment = (struct hslab_alignment){0};
    if (HSLAB_NEW(&local, aligner.members, count, err) ||
        HSLAB_NEW(pool, alignment->runs, count, err))
        return HSLAB_FAILED;

    const struct member *bare = NULL;  /* one that has no coordinates */
    const struct member *model = NULL; /* one that has some, if any has */
    for (size_t f = 0; f < count; f++) {
        const struct hslab_axis *axis = find_dimension(&files[f], name);
        if (!axis)
            continue;
        struct member *member = &aligner.members[aligner.count++];
        *member = (struct member){.file = f, .name = files[f].source->name, .axis = axis};
        if (!axis->values)
            bare = member;
        if (!model || (axis->values && !model->axis->values))
            model = member;
    }
    HSLAB_ASSUME(model);

    alignment->axis = *model->axis;
    for (size_t m = 0; m < aligner.count; m++) {
        const struct member *member = &aligner.members[m];
        const bool fits = !member->axis->values && member->axis->count == model->axis->count;
        if (fits || hslab_same_coordinates(member->axis, model->axis))
            continue;
        if (bare)
            return refuse_pair(member, bare == member ? model : bare,
                               "it differs between the files, and one has no coordinates", err);
        return align_differing(&aligner, err) ||
               hslab_attributes_remove(pool, &alignment->axis.meaning.attributes, gives_extent,
                                       err);
    }
    return align_by_position(&aligner, err);
}
