/*
 * A form is how a product is stored in HDF5, as far as its table does not tell. A conversion stores
 * the product in the same form again.
 */
#pragma once

#include "par/pack.h"
#include "table/table.h"

enum hslab_stored_as {
    HSLAB_GROUP,   /* a group with a dataset for each column */
    HSLAB_RECORDS, /* a compound dataset with a member for each column */
    HSLAB_ARRAY,   /* a dataset that is in no table; it is the one column */
    HSLAB_SCALAR   /* likewise with no axes; a merge may give it a row for each source */
};

/* The attributes in which a set keeps what its objects do not show of a form. */
#define HSLAB_STORAGE_ATTRIBUTE "hslab_storage" /* "array" or "scalar" */
#define HSLAB_COUNTS_ATTRIBUTE "hslab_counts"
#define HSLAB_INDEXED_ATTRIBUTE "hslab_indexed"
#define HSLAB_REFERENCES_ATTRIBUTE "hslab_references:" /* and a column; "region" or "object" */

/* PyTables keeps the indices of a table in a group that has this before the table's name. */
#define HSLAB_PYTABLES_INDEX_PREFIX "_i_"

/* What a column has in memory, if it is not to be stored as its type and meaning say. */
enum hslab_special_kind {
    HSLAB_ORDINARY, /* the usual values; only HDF5's name for them differs, as for a field of bits
                     */
    HSLAB_OPAQUE,   /* the stored bytes, as of a nested record */

    /* The rest have pointers into a heap; see io/hdf5/variable.h. */
    HSLAB_RAGGED, /* any type with sequences or strings of variable length */
    HSLAB_ANY_TEXT,
    HSLAB_OBJECT_REFERENCES, /* as text; see io/hdf5/reference.h */
    HSLAB_REGION_REFERENCES
};

struct hslab_special {
    const char *name; /* the column's */
    enum hslab_special_kind kind;
    struct hslab_span type; /* of one value in memory, as HDF5 encodes it */
    const char *target;     /* for references: the path in the first that is not null, or NULL */
    size_t longest;         /* for text and references, when they are read as a table */
};

struct hslab_form {
    enum hslab_stored_as storage;
    struct hslab_span record_type; /* encoded, if the rows were read from records */
    struct hslab_special *specials;
    size_t special_count;
    const char *counts;  /* the name of its index KEY.seq_cnt, or NULL if it has none */
    const char *indexed; /* the columns that PyTables has indexed, with commas between, or NULL */
};

/* The special column with a name, or NULL. */
const struct hslab_special *hslab_form_special(const struct hslab_form *form, const char *name);

/* These take NULL for a column that is not special. */
static inline bool hslab_holds_pointers(const struct hslab_special *special)
{
    return special && special->kind >= HSLAB_RAGGED;
}

static inline bool hslab_holds_text(const struct hslab_special *special)
{
    return special && special->kind >= HSLAB_ANY_TEXT;
}

static inline bool hslab_holds_references(const struct hslab_special *special)
{
    return special && special->kind >= HSLAB_OBJECT_REFERENCES;
}

/* Value i of a column that holds text in that way. */
static inline const char *hslab_text_at(const void *values, size_t i)
{
    const char *text;
    memcpy((void *)&text, (const char *)values + i * sizeof text, sizeof text);
    return text ? text : "";
}

/* A hash of the content of one row of a column. type is the special's, decoded, if it has one. */
uint64_t hslab_hash_row(uint64_t seed, const struct hslab_column *column, hid_t type,
                        const void *row);

/* The type to give to hslab_hash_row(), which the caller closes. It is invalid for plain bytes. */
hid_t hslab_type_to_hash(const struct hslab_form *form, const char *name);

/* Whether two columns, either of which may not be special, hold the same kind of values. */
bool hslab_same_special(const struct hslab_special *a, const struct hslab_special *b);

/* Make *form, which is that of the table called first, suit another part too, or else fail. */
HSLAB_NODISCARD enum hslab_status hslab_form_merge(struct hslab_pool *pool, struct hslab_form *form,
                                                   const char *first,
                                                   const struct hslab_form *other,
                                                   const char *other_name, struct hslab_error *err);

void hslab_pack_form(struct hslab_packer *packer, const struct hslab_form *form);

/* The form points among the packed bytes. */
HSLAB_NODISCARD enum hslab_status hslab_unpack_form(struct hslab_pool *pool,
                                                    struct hslab_unpacker *unpacker,
                                                    struct hslab_form *form,
                                                    struct hslab_error *err);
