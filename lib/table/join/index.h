/*
 * An index of the right table's keys, in one process's memory, which threads build and search.
 *
 * The rows are sorted by a hash of their keys, so those of one key lie together and in order,
 * however many they are. A directory says where the hashes with each value of the top bits start.
 * It has about a slot for each row, so a search touches two places in memory.
 */
#pragma once

#include "table/join/keys.h"

#define HSLAB_MOST_INDEXED_ROWS ((size_t)1 << 31)
#define HSLAB_KEYS_AT_ONCE ((size_t)4096) /* that one call searches for */

struct hslab_join_index {
    const struct hslab_join_keys *keys;
    size_t bits; /* that number the slots; they are enough for the number of any row too */

    /* The slot is the top bits of a hash, and an entry is its other bits above a row's number. */
    uint64_t *entries;
    uint32_t *directory; /* each slot's first entry, and then the number of entries */

    /*
     * A hash stands for one key of one word. Longer keys are kept here, row after row, to be
     * compared. If two of them have the same hash, the index cannot be used.
     */
    uint64_t *long_keys;
    bool usable;
};

/* The rows that match one key. */
struct hslab_match_list {
    uint32_t count;
    uint32_t first; /* the row if there is just one, and otherwise the entry of the first */
};

/* The most bytes that building an index takes for each row. */
size_t hslab_join_index_row_bytes(const struct hslab_join_keys *keys);

/* Build the index of a table in pool. */
HSLAB_NODISCARD enum hslab_status hslab_join_index_build(struct hslab_pool *pool,
                                                         struct hslab_join_index *index,
                                                         struct hslab_table *right,
                                                         const struct hslab_join_keys *keys,
                                                         size_t threads, struct hslab_error *err);

/*
 * Find the matches of n rows, from offset on, among the left keys that have been read. words is
 * working memory, with room for their words. Any thread may call.
 */
void hslab_join_index_search(const struct hslab_join_index *index,
                             const struct hslab_key_values *left, size_t offset, size_t n,
                             uint64_t *words, struct hslab_match_list *matches);

/* Row i of a list of matches. */
static inline uint32_t hslab_matching_row(const struct hslab_join_index *index,
                                          struct hslab_match_list list, size_t i)
{
    if (list.count == 1)
        return list.first;
    return (uint32_t)(index->entries[list.first + i] & (((uint64_t)1 << index->bits) - 1));
}
