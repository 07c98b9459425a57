/*
 * The eight layouts in which hslab stores a set of events; hslab-layouts(7) draws each of them.
 * This folder defines and writes them, starting from write.h, and ../readers reads them.
 *
 * A set is a main file and, in some layouts, companion files in a directory beside it. In every
 * layout but flat the main file has a catalogue, which lists the events and leads to each product's
 * columns and extents.
 */
#pragma once

#include <stddef.h>

enum hslab_layout {
    HSLAB_TREE,
    HSLAB_SQLITE,
    HSLAB_PER_PRODUCT,
    HSLAB_PER_SEQUENCE,
    HSLAB_SHARED,
    HSLAB_MASTER,
    HSLAB_SHARDED,
    HSLAB_FLAT,
    HSLAB_NO_LAYOUT /* a user's own file; this is also the number of layouts */
};

#define HSLAB_LAYOUT_CHOICES "tree|sqlite|per-product|per-sequence|shared|master|sharded|flat"

/* The name of a group that holds an index: the catalogue at the root, or a product's own. */
#define HSLAB_INDEX_GROUP "_index"

/* The group of the catalogue that has an entry, which is a group too, for each product. */
#define HSLAB_CATALOGUE_ENTRIES "/" HSLAB_INDEX_GROUP "/products"

/* The attribute that marks a key column as one that the flat layout added to a table. */
#define HSLAB_ADDED_ATTRIBUTE "hslab_added"

/* The name that manifests record. For HSLAB_NO_LAYOUT it is "groups". */
const char *hslab_layout_name(enum hslab_layout layout);

/* The layout with a name, which may be NULL, or else HSLAB_NO_LAYOUT. */
enum hslab_layout hslab_layout_named(const char *name);

/* The length of the name of a product's module: the product's name up to the first dot or slash. */
int hslab_module_length(const char *product);

/* The length of a key column's name without any [i], as the flat layout uses it. */
int hslab_key_stem_length(const char *column);
