#include "mesh/ghost/retype.h"

#include "kernel/kernel.h"
#include "table/schema/convert.h"

/* The context of a retyped field's producer. */
struct retyping {
    struct hslab_mesh *mesh;
    size_t original;
    struct hslab_column from, to;
};

static enum hslab_status fill_retyped(void *context, size_t field, size_t block,
                                      const struct hslab_patch *patch, struct hslab_error *err)
{
    (void)field;
    const struct retyping *retyping = context;
    struct hslab_mesh *mesh = retyping->mesh;
    const struct hslab_patch narrow =
        hslab_patch_over(patch->data, &patch->box, mesh->axes, retyping->from.type.size);
    if (hslab_mesh_read_into(mesh, retyping->original, block, &narrow, err))
        return HSLAB_FAILED;

    uint64_t lost;
    if (hslab_convert_rows(patch->data, &retyping->to, narrow.data, &retyping->from,
                           hslab_box_volume(&patch->box), &lost))
        return HSLAB_OK;
    const char *problem = retyping->to.type.kind == HSLAB_FLOAT
                              ? "that float64 would round"
                              : "that is needed to mark the missing cells";
    return hslab_fail(err, "%s: '%s' has an integer %s; leave it out with -f", mesh->name,
                      retyping->to.name, problem);
}

static enum hslab_status add_retyped(struct hslab_mesh *mesh, size_t *field, struct hslab_type type,
                                     struct hslab_meaning meaning, struct hslab_error *err)
{
    const struct hslab_field *original = &mesh->fields[*field];
    struct retyping *retyping;
    if (HSLAB_NEW(mesh->pool, retyping, 1, err))
        return HSLAB_FAILED;
    *retyping = (struct retyping){
        .mesh = mesh,
        .original = *field,
        .from = hslab_column(original->name, original->type, 1),
        .to = hslab_column(original->name, type, 1),
    };
    retyping->from.meaning = original->meaning;
    retyping->to.meaning = meaning;

    const struct hslab_field retyped = {
        .name = original->name,
        .type = type,
        .meaning = meaning,
        .deposit = original->deposit,
        .lower_faces = original->lower_faces,
        .producer = {.fill = fill_retyped, .context = retyping},
    };
    *field = mesh->field_count;
    return hslab_mesh_append_field(mesh, retyped, err);
}

enum hslab_status hslab_field_as_doubles(struct hslab_mesh *mesh, size_t *field,
                                         struct hslab_error *err)
{
    const struct hslab_meaning meaning = hslab_meaning_as_doubles(mesh->fields[*field].meaning);
    return add_retyped(mesh, field, HSLAB_F64, meaning, err);
}

enum hslab_status hslab_field_with_missing(struct hslab_mesh *mesh, size_t *field,
                                           struct hslab_error *err)
{
    struct hslab_type type = mesh->fields[*field].type;
    struct hslab_meaning meaning = mesh->fields[*field].meaning;
    if (type.kind == HSLAB_FLOAT || meaning.has_missing)
        return HSLAB_OK;

    meaning.has_missing = true;
    const bool is_narrow = type.size < sizeof(uint64_t);
    if (is_narrow && meaning.logical == HSLAB_PLAIN)
        return add_retyped(mesh, field, HSLAB_F64, meaning, err);
    if (is_narrow && meaning.logical == HSLAB_ENUM)
        type.size *= 2; /* so that no value of the field is the usual missing one */
    meaning.missing_integer = hslab_usual_missing_integer(type);
    return add_retyped(mesh, field, type, meaning, err);
}

void hslab_field_load(const struct hslab_field *field, const void *values, size_t n, double *out)
{
    hslab_load_doubles(out, &field->meaning, field->type, values, n);
}

void hslab_field_store(const struct hslab_field *field, const double *values, size_t n, void *out)
{
    hslab_narrow(out, field->type, values, n);
    if (!hslab_is_masked_integer(&field->meaning, field->type))
        return;
    for (size_t i = 0; i < n; i++)
        if (isnan(values[i]))
            hslab_store_missing(&field->meaning, field->type, (char *)out + i * field->type.size);
}

bool hslab_field_holds(const struct hslab_field *field, double value)
{
    if (field->type.kind == HSLAB_FLOAT)
        return true;
    uint64_t stored;
    double again;
    hslab_field_store(field, &value, 1, &stored);
    hslab_field_load(field, &stored, 1, &again);
    return again == value || (isnan(again) && isnan(value));
}
