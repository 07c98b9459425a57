/*
 * Building takes three loops, which threads share. The first counts how many rows of each stripe of
 * the table go to each partition, by the top bits of their hashes. The second deals them there. The
 * third sorts each partition, which fits in a core's cache, and fills in its part of the directory.
 */
#include "table/join/index.h"

#include "base/random.h"
#include "kernel/radix.h"
#include "par/threads.h"

#define PARTITION_SLOT_BITS 14
#define MOST_PARTITION_BITS 12 /* dealing to more partitions thrashes the cache */
#define LEAST_STRIPE_ROWS ((size_t)1 << 16)
#define SHORT_SLOT 4     /* entries that are searched all at once, with no branch */
#define PREFETCH_ROWS 24 /* how far ahead of a search its memory is asked for */
#define SORTING_BYTES 44 /* for each row of a partition: the radix sort's, an order and a copy */

/* Hash n keys, whose word w is words[w * n + i]. For keys of one word, each step can be undone. */
static void hash_keys(uint64_t *hashes, const uint64_t *words, size_t word_count, size_t n)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    for (size_t i = 0; i < n; i++)
        hashes[i] = (words[i] ^ (words[i] >> 32)) * golden_ratio;
    for (size_t w = 1; w < word_count; w++)
        for (size_t i = 0; i < n; i++)
            hashes[i] = hslab_random(hslab_random(hashes[i], 0), words[w * n + i]);
}

/* The top bits of a hash. There may be none. */
static inline size_t top_bits(uint64_t hash, size_t bits)
{
    return hash >> 1 >> (63 - bits);
}

/* Building. */

/* What one thread works with. */
struct workspace {
    uint64_t *words; /* of the keys in hand */

    /* For sorting a partition of up to capacity rows. They are in a pool of their own. */
    struct hslab_pool *sorting;
    size_t capacity;
    struct hslab_radix *radix;
    uint32_t *order;
    uint64_t *hashes;
    bool found_collision;
};

struct building {
    struct hslab_join_index *index;
    struct hslab_key_values values; /* of all the rows */
    size_t row_count;
    size_t step; /* the keys that are in hand at a time */
    size_t stripes, partitions, partition_bits;
    size_t *next;   /* by stripe and partition: a count, and later where its next row goes */
    size_t *starts; /* each partition's first entry, and then the number of entries */
    uint32_t *rows; /* until an entry is complete it is a whole hash, and its row is here */
    bool dealing;   /* the rows have been counted */
    struct workspace *workspaces;
};

/* Keep the long keys of n rows from first on, whose word w is words[w * n + i]. */
static void keep_long_keys(const struct hslab_join_index *index, const uint64_t *words,
                           size_t first, size_t n)
{
    const size_t word_count = index->keys->words;
    for (size_t i = 0; i < n; i++)
        for (size_t w = 0; w < word_count; w++)
            index->long_keys[(first + i) * word_count + w] = words[w * n + i];
}

/* Count the rows of a stripe, or deal them. Those whose key equals none are left out. */
static enum hslab_status pass_over_stripe(void *context, size_t stripe, size_t thread,
                                          struct hslab_error *err)
{
    (void)err;
    const struct building *building = context;
    const struct hslab_join_index *index = building->index;
    const struct hslab_range range = hslab_share(building->row_count, stripe, building->stripes);
    const size_t bits = building->partition_bits;
    size_t *next = building->next + stripe * building->partitions;
    uint64_t *words = building->workspaces[thread].words;
    uint64_t *entries = index->entries;
    uint32_t *rows = building->rows;

    for (size_t first = range.begin; first < range.end; first += building->step) {
        const size_t n = hslab_min(range.end - first, building->step);
        uint64_t hashes[HSLAB_KEYS_AT_ONCE];
        bool left_out[HSLAB_KEYS_AT_ONCE];
        hslab_key_values_words(&building->values, first, n, words);
        hslab_key_values_mark(&building->values, first, n, left_out);
        hash_keys(hashes, words, index->keys->words, n);

        if (!building->dealing) {
            for (size_t i = 0; i < n; i++)
                next[top_bits(hashes[i], bits)] += left_out[i] ? 0 : 1;
            continue;
        }
        if (index->long_keys)
            keep_long_keys(index, words, first, n);
        for (size_t i = 0; i < n; i++) {
            if (left_out[i])
                continue;
            const size_t place = next[top_bits(hashes[i], bits)]++;
            entries[place] = hashes[i];
            rows[place] = (uint32_t)(first + i);
            __builtin_prefetch(&entries[place] + 8, 1);
            __builtin_prefetch(&rows[place] + 16, 1);
        }
    }
    return HSLAB_OK;
}

/* Turn the counts into places. Within a partition the stripes, and so the rows, are in order. */
static void place_partitions(const struct building *building)
{
    size_t place = 0;
    for (size_t p = 0; p < building->partitions; p++) {
        building->starts[p] = place;
        for (size_t stripe = 0; stripe < building->stripes; stripe++) {
            size_t *next = &building->next[stripe * building->partitions + p];
            const size_t count = *next;
            *next = place;
            place += count;
        }
    }
    building->starts[building->partitions] = place;
}

static enum hslab_status make_sorting_room(struct workspace *workspace, size_t rows,
                                           struct hslab_error *err)
{
    if (workspace->radix && rows <= workspace->capacity)
        return HSLAB_OK;
    struct hslab_pool *pool = workspace->sorting;
    hslab_pool_release(pool);
    workspace->capacity = rows + hslab_min(rows / 8, HSLAB_BATCH); /* the next is about as large */
    return hslab_radix_create(pool, &workspace->radix, workspace->capacity, err) ||
           HSLAB_BULK(pool, workspace->order, workspace->capacity, err) ||
           HSLAB_BULK(pool, workspace->hashes, workspace->capacity, err);
}

/* Whether two of n rows, which a workspace has sorted, have one hash and different long keys. */
static bool has_collision(const struct hslab_join_index *index, const struct workspace *workspace,
                          const uint32_t *rows, size_t n)
{
    const size_t words = index->keys->words;
    const uint32_t *order = workspace->order;
    for (size_t i = 1; i < n; i++) {
        if (workspace->hashes[order[i]] != workspace->hashes[order[i - 1]])
            continue;
        const uint64_t *key = index->long_keys + rows[order[i]] * words;
        const uint64_t *previous = index->long_keys + rows[order[i - 1]] * words;
        if (memcmp(key, previous, words * sizeof *key) != 0)
            return true;
    }
    return false;
}

/* Set the ends of the slots of a partition, whose n hashes will be the entries from first on. */
static void fill_directory(const struct building *building, size_t partition,
                           const uint64_t *hashes, size_t first, size_t n)
{
    const size_t bits = building->index->bits;
    const size_t slots = (size_t)1 << (bits - building->partition_bits);
    uint32_t *ends = building->index->directory + 1;
    uint32_t *own_ends = ends + partition * slots;

    memset(own_ends, 0, slots * sizeof *ends);
    for (size_t i = 0; i < n; i++)
        ends[top_bits(hashes[i], bits)]++;
    uint32_t end = (uint32_t)first;
    for (size_t slot = 0; slot < slots; slot++) {
        end += own_ends[slot];
        own_ends[slot] = end;
    }
}

static enum hslab_status sort_partition(void *context, size_t partition, size_t thread,
                                        struct hslab_error *err)
{
    const struct building *building = context;
    const struct hslab_join_index *index = building->index;
    struct workspace *workspace = &building->workspaces[thread];
    const size_t first = building->starts[partition];
    const size_t n = building->starts[partition + 1] - first;
    uint64_t *entries = index->entries + first;
    const uint32_t *rows = building->rows + first;
    if (make_sorting_room(workspace, n, err))
        return HSLAB_FAILED;

    const uint64_t *hashes = memcpy(workspace->hashes, entries, n * sizeof *entries);
    const uint32_t *order = workspace->order;
    const size_t bits = index->bits;
    fill_directory(building, partition, hashes, first, n);
    hslab_radix_order(workspace->radix, workspace->order, hashes, 1, n);
    for (size_t i = 0; i < n; i++)
        entries[i] = hashes[order[i]] << bits | rows[order[i]];

    if (index->long_keys && has_collision(index, workspace, rows, n))
        workspace->found_collision = true;
    return HSLAB_OK;
}

static enum hslab_status start_index(struct hslab_pool *pool, struct hslab_join_index *index,
                                     const struct hslab_join_keys *keys, size_t rows,
                                     struct hslab_error *err)
{
    *index = (struct hslab_join_index){.keys = keys, .bits = 1, .usable = true};
    while ((size_t)1 << index->bits < rows)
        index->bits++;
    if (HSLAB_BULK(pool, index->entries, rows + SHORT_SLOT, err) ||
        HSLAB_BULK(pool, index->directory, ((size_t)1 << index->bits) + 1, err))
        return HSLAB_FAILED;
    index->directory[0] = 0;
    if (keys->words == 1)
        return HSLAB_OK;
    return HSLAB_BULK(pool, index->long_keys, rows * keys->words, err);
}

static enum hslab_status start_building(struct hslab_pool *pool, struct building *building,
                                        size_t threads, struct hslab_error *err)
{
    const struct hslab_join_index *index = building->index;
    const size_t words = index->keys->words;
    const size_t spare_bits = index->bits - hslab_min(index->bits, PARTITION_SLOT_BITS);
    building->partition_bits = hslab_min(spare_bits, MOST_PARTITION_BITS);
    building->partitions = (size_t)1 << building->partition_bits;
    building->stripes = hslab_min(building->row_count / LEAST_STRIPE_ROWS + 1, 2 * threads);
    building->step = hslab_ceil_div(HSLAB_KEYS_AT_ONCE, words);

    if (HSLAB_NEW(pool, building->next, building->stripes * building->partitions, err) ||
        HSLAB_NEW(pool, building->starts, building->partitions + 1, err) ||
        HSLAB_BULK(pool, building->rows, building->row_count, err) ||
        HSLAB_NEW(pool, building->workspaces, threads, err))
        return HSLAB_FAILED;
    for (size_t t = 0; t < threads; t++) {
        struct workspace *workspace = &building->workspaces[t];
        workspace->sorting = hslab_subpool(pool, err);
        if (!workspace->sorting || HSLAB_BULK(pool, workspace->words, building->step * words, err))
            return HSLAB_FAILED;
    }
    return hslab_key_values_start(pool, &building->values, index->keys, HSLAB_RIGHT, err);
}

/* One key may have all the rows, which then make one partition. */
size_t hslab_join_index_row_bytes(const struct hslab_join_keys *keys)
{
    const size_t entry = sizeof(uint64_t) + sizeof(uint32_t);
    const size_t directory = 2 * sizeof(uint32_t);
    const size_t long_key = keys->words > 1 ? keys->words * sizeof(uint64_t) : 0;
    return entry + directory + long_key + hslab_join_keys_bytes(keys, HSLAB_RIGHT) + SORTING_BYTES;
}

enum hslab_status hslab_join_index_build(struct hslab_pool *pool, struct hslab_join_index *index,
                                         struct hslab_table *right,
                                         const struct hslab_join_keys *keys, size_t threads,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    threads = hslab_min(threads, right->rows / LEAST_STRIPE_ROWS + 1);
    struct building building = {.index = index, .row_count = right->rows};
    if (start_index(pool, index, keys, right->rows, err) ||
        start_building(&local, &building, threads, err) ||
        hslab_key_values_read(&building.values, right, 0, right->rows, err))
        return HSLAB_FAILED;

    if (hslab_parallel_for(threads, building.stripes, pass_over_stripe, &building, err))
        return HSLAB_FAILED;
    place_partitions(&building);
    building.dealing = true;
    if (hslab_parallel_for(threads, building.stripes, pass_over_stripe, &building, err))
        return HSLAB_FAILED;
    if (hslab_parallel_for(threads, building.partitions, sort_partition, &building, err))
        return HSLAB_FAILED;

    uint64_t *end = index->entries + building.starts[building.partitions];
    memset(end, 0, SHORT_SLOT * sizeof *end); /* a search of the last slots reads these */
    for (size_t t = 0; t < threads; t++)
        if (building.workspaces[t].found_collision)
            index->usable = false;
    return HSLAB_OK;
}

/* Searching. */

/* How many of n ascending entries have less than some value above their bits for the row. */
static size_t count_below(const uint64_t *entries, size_t n, size_t bits, uint64_t value)
{
    size_t low = 0;
    while (low < n) {
        const size_t middle = (low + n) / 2;
        if (entries[middle] >> bits < value)
            low = middle + 1;
        else
            n = middle;
    }
    return low;
}

/* Narrow a list of the entries of a slot to those with a hash. */
static inline struct hslab_match_list search_slot(const uint64_t *all_entries, size_t bits,
                                                  struct hslab_match_list slot, uint64_t hash)
{
    const uint64_t *entries = all_entries + slot.first;
    const uint64_t wanted = hash << bits >> bits;
    size_t below = 0;
    size_t equal = 0;
    if (slot.count <= SHORT_SLOT) {
        for (size_t i = 0; i < SHORT_SLOT; i++) {
            const uint64_t beyond = -(uint64_t)(i >= slot.count); /* all ones, or 0 */
            const uint64_t own = entries[i] >> bits | beyond;
            below += own < wanted ? 1 : 0;
            equal += own == wanted ? 1 : 0;
        }
    } else {
        below = count_below(entries, slot.count, bits, wanted);
        equal = count_below(entries, slot.count, bits, wanted + 1) - below;
    }

    const uint64_t row = entries[below] & (((uint64_t)1 << bits) - 1);
    const size_t first = equal == 1 ? row : slot.first + below;
    return (struct hslab_match_list){.count = (uint32_t)equal, .first = (uint32_t)first};
}

/* Empty the lists whose rows have another long key than the one that was searched for. */
static void compare_long_keys(const struct hslab_join_index *index, const uint64_t *words, size_t n,
                              struct hslab_match_list *matches)
{
    const size_t word_count = index->keys->words;
    for (size_t i = 0; i < n; i++) {
        if (matches[i].count == 0)
            continue;
        const uint64_t *key =
            index->long_keys + hslab_matching_row(index, matches[i], 0) * word_count;
        for (size_t w = 0; w < word_count; w++)
            if (key[w] != words[w * n + i])
                matches[i].count = 0;
    }
}

/* Nearly every access misses the cache, so each loop asks for its memory well ahead. */
void hslab_join_index_search(const struct hslab_join_index *index,
                             const struct hslab_key_values *left, size_t offset, size_t n,
                             uint64_t *words, struct hslab_match_list *matches)
{
    uint64_t hashes[HSLAB_KEYS_AT_ONCE];
    bool equals_none[HSLAB_KEYS_AT_ONCE];
    hslab_key_values_words(left, offset, n, words);
    hslab_key_values_mark(left, offset, n, equals_none);
    hash_keys(hashes, words, index->keys->words, n);

    const size_t bits = index->bits;
    const uint32_t *directory = index->directory;
    const uint64_t *entries = index->entries;
    for (size_t i = 0; i < n; i++) {
        if (i + PREFETCH_ROWS < n)
            __builtin_prefetch(&directory[top_bits(hashes[i + PREFETCH_ROWS], bits)]);
        const uint32_t *slot = &directory[top_bits(hashes[i], bits)];
        matches[i].first = slot[0];
        matches[i].count = equals_none[i] ? 0 : slot[1] - slot[0];
    }
    for (size_t i = 0; i < n; i++) {
        if (i + PREFETCH_ROWS < n) {
            const uint64_t *ahead = &entries[matches[i + PREFETCH_ROWS].first];
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + SHORT_SLOT - 1);
        }
        matches[i] = search_slot(entries, bits, matches[i], hashes[i]);
    }
    if (index->long_keys)
        compare_long_keys(index, words, n, matches);
}
