#include "events/form.h"

#include "io/hdf5/variable.h"

const struct hslab_special *hslab_form_special(const struct hslab_form *form, const char *name)
{
    const size_t s = HSLAB_INDEX_OF(name, form->specials, form->special_count);
    return s < form->special_count ? &form->specials[s] : NULL;
}

hid_t hslab_type_to_hash(const struct hslab_form *form, const char *name)
{
    const struct hslab_special *special = hslab_form_special(form, name);
    if (!special || special->kind == HSLAB_ORDINARY)
        return H5I_INVALID_HID;
    return H5Tdecode2(special->type.data, special->type.bytes);
}

uint64_t hslab_hash_row(uint64_t seed, const struct hslab_column *column, hid_t type,
                        const void *row)
{
    if (type >= 0)
        return hslab_h5_hash_values(seed, type, row, column->components);
    return hslab_hash_bytes(seed, row, hslab_column_bytes(column));
}

static bool same_encoded_type(struct hslab_span a, struct hslab_span b)
{
    if (a.bytes == b.bytes && memcmp(a.data, b.data, a.bytes) == 0)
        return true;
    HSLAB_H5 type_a = H5Tdecode2(a.data, a.bytes);
    HSLAB_H5 type_b = H5Tdecode2(b.data, b.bytes);
    return H5Tequal(type_a, type_b) > 0;
}

bool hslab_same_special(const struct hslab_special *a, const struct hslab_special *b)
{
    const enum hslab_special_kind kind = a ? a->kind : HSLAB_ORDINARY;
    if (kind != (b ? b->kind : HSLAB_ORDINARY))
        return false;
    if (kind == HSLAB_ORDINARY || hslab_holds_text(a))
        return true;
    return same_encoded_type(a->type, b->type);
}

static const char *describe_special(const struct hslab_special *special)
{
    static const char *const phrases[] = {
        [HSLAB_ORDINARY] = "numbers or text of a fixed length",
        [HSLAB_OPAQUE] = "values of a type of its own",
        [HSLAB_RAGGED] = "ragged values",
        [HSLAB_ANY_TEXT] = "text of variable length",
        [HSLAB_OBJECT_REFERENCES] = "references to objects",
        [HSLAB_REGION_REFERENCES] = "region references",
    };
    return phrases[special ? special->kind : HSLAB_ORDINARY];
}

/* Fail unless each special column of one form is of the same kind in the other. */
static enum hslab_status compare_specials(const struct hslab_form *a, const char *a_name,
                                          const struct hslab_form *b, const char *b_name,
                                          struct hslab_error *err)
{
    for (size_t s = 0; s < a->special_count; s++) {
        const struct hslab_special *own = &a->specials[s];
        const struct hslab_special *other = hslab_form_special(b, own->name);
        if (hslab_same_special(own, other))
            continue;
        if (other && other->kind == own->kind)
            return hslab_fail(err, "%s: '%s' has another type than in %s", a_name, own->name,
                              b_name);
        return hslab_fail(err, "%s: '%s' holds %s, but in %s it is missing or holds %s", a_name,
                          own->name, describe_special(own), b_name, describe_special(other));
    }
    return HSLAB_OK;
}

static bool is_table(enum hslab_stored_as storage)
{
    return storage == HSLAB_GROUP || storage == HSLAB_RECORDS;
}

enum hslab_status hslab_form_merge(struct hslab_pool *pool, struct hslab_form *form,
                                   const char *first, const struct hslab_form *other,
                                   const char *other_name, struct hslab_error *err)
{
    if (form->storage != other->storage && !(is_table(form->storage) && is_table(other->storage)))
        return hslab_fail(err, "%s is not the same kind of object as %s", other_name, first);
    if (compare_specials(form, first, other, other_name, err) ||
        compare_specials(other, other_name, form, first, err))
        return HSLAB_FAILED;
    if (form->storage == HSLAB_GROUP) {
        form->storage = other->storage;
        form->record_type = other->record_type;
    }
    if (form->special_count == 0)
        return HSLAB_OK;

    /* Ordinary columns keep their stored type only if all the parts have it. */
    struct hslab_special *kept;
    size_t count = 0;
    if (HSLAB_NEW(pool, kept, form->special_count, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < form->special_count; s++) {
        struct hslab_special special = form->specials[s];
        const struct hslab_special *namesake = hslab_form_special(other, special.name);
        if (!namesake)
            continue;
        if (special.kind == HSLAB_ORDINARY && !same_encoded_type(special.type, namesake->type))
            continue;
        if (!special.target)
            special.target = namesake->target;
        kept[count++] = special;
    }
    form->specials = kept;
    form->special_count = count;
    return HSLAB_OK;
}

static void pack_span(struct hslab_packer *packer, struct hslab_span span)
{
    HSLAB_PACK(packer, span.bytes);
    hslab_pack(packer, span.data, span.bytes);
}

static struct hslab_span unpack_span(struct hslab_unpacker *unpacker)
{
    struct hslab_span span;
    HSLAB_UNPACK(unpacker, span.bytes);
    span.data = (void *)unpacker->next;
    unpacker->next += span.bytes;
    return span;
}

void hslab_pack_form(struct hslab_packer *packer, const struct hslab_form *form)
{
    HSLAB_PACK(packer, form->storage);
    pack_span(packer, form->record_type);
    hslab_pack_text(packer, form->counts);
    hslab_pack_text(packer, form->indexed);
    HSLAB_PACK(packer, form->special_count);
    for (size_t s = 0; s < form->special_count; s++) {
        const struct hslab_special *special = &form->specials[s];
        hslab_pack_text(packer, special->name);
        HSLAB_PACK(packer, special->kind);
        pack_span(packer, special->type);
        hslab_pack_text(packer, special->target);
        HSLAB_PACK(packer, special->longest);
    }
}

enum hslab_status hslab_unpack_form(struct hslab_pool *pool, struct hslab_unpacker *unpacker,
                                    struct hslab_form *form, struct hslab_error *err)
{
    *form = (struct hslab_form){0};
    HSLAB_UNPACK(unpacker, form->storage);
    form->record_type = unpack_span(unpacker);
    form->counts = hslab_unpack_text(unpacker);
    form->indexed = hslab_unpack_text(unpacker);
    HSLAB_UNPACK(unpacker, form->special_count);
    if (form->special_count > 0 && HSLAB_NEW(pool, form->specials, form->special_count, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < form->special_count; s++) {
        struct hslab_special *special = &form->specials[s];
        special->name = hslab_unpack_text(unpacker);
        HSLAB_UNPACK(unpacker, special->kind);
        special->type = unpack_span(unpacker);
        special->target = hslab_unpack_text(unpacker);
        HSLAB_UNPACK(unpacker, special->longest);
    }
    return HSLAB_OK;
}
