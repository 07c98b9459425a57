#include "events/index/repeats.h"

#include "events/naming.h"
#include "par/collective.h"

/* The runs that one source gives to the key. */
struct block {
    size_t source;
    const struct hslab_row_run *runs;
    size_t run_count;
    bool is_hashed;
    uint64_t hash;
    bool dropped;
};

struct judging {
    struct hslab_events *events;
    struct hslab_kinship *kinship;
    struct hslab_product *product;
    const struct hslab_event_key *key;
    bool has_totals;
    struct hslab_rows rows;
};

static enum hslab_status hash_run(struct judging *judging, const struct hslab_column *column,
                                  hid_t type, struct hslab_range run, uint64_t *hash,
                                  struct hslab_error *err)
{
    const size_t width = hslab_column_bytes(column);
    for (size_t first = run.begin, n = 0; first < run.end; first += n) {
        n = hslab_min(hslab_heap_next_batch(judging->events->heap, n), run.end - first);
        n = hslab_min(n, hslab_batch_rows(width));
        if (hslab_table_read(&judging->product->table, column, first, n, &judging->rows, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++)
            *hash =
                hslab_hash_row(*hash, column, type, (const char *)judging->rows.values + i * width);
    }
    return HSLAB_OK;
}

static enum hslab_status hash_block(struct judging *judging, struct block *block,
                                    struct hslab_error *err)
{
    const struct hslab_table *table = &judging->product->table;
    for (size_t c = 0; c < table->chosen_count && !block->is_hashed; c++) {
        const struct hslab_column *column = &table->chosen[c];
        HSLAB_H5 type = hslab_type_to_hash(&judging->product->form, column->name);
        for (size_t r = 0; r < block->run_count; r++)
            if (hash_run(judging, column, type, block->runs[r].rows, &block->hash, err))
                return HSLAB_FAILED;
    }
    block->is_hashed = true;
    return HSLAB_OK;
}

static enum hslab_status compare_blocks(struct judging *judging, struct block *a, struct block *b,
                                        bool *same, struct hslab_error *err)
{
    if (hash_block(judging, a, err) || hash_block(judging, b, err))
        return HSLAB_FAILED;
    *same = a->hash == b->hash;
    return HSLAB_OK;
}

/* Whether a column is one of records, as a scalar may be, and some member is a total. */
static bool has_total_member(const struct hslab_product *product, const char *column)
{
    HSLAB_H5 type = hslab_type_to_hash(&product->form, column);
    if (type < 0 || H5Tget_class(type) != H5T_COMPOUND)
        return false;
    bool found = false;
    for (int m = 0; m < H5Tget_nmembers(type) && !found; m++) {
        char *name = H5Tget_member_name(type, (unsigned)m);
        found = name && hslab_names_a_total(name);
        H5free_memory(name);
    }
    return found;
}

static bool has_totals(const struct hslab_product *product)
{
    const struct hslab_table *table = &product->table;
    bool found = hslab_names_a_total(hslab_base_name(product->name));
    for (size_t c = 0; c < table->chosen_count && !found; c++) {
        const char *column = table->chosen[c].name;
        found = hslab_names_a_total(column) || has_total_member(product, column);
    }
    return found;
}

static const char *source_name(const struct judging *judging, const struct block *block)
{
    return judging->events->operands[block->source].name;
}

static enum hslab_status judge_event(struct judging *judging, struct block *earlier,
                                     struct block *block, struct hslab_error *err)
{
    if (compare_blocks(judging, earlier, block, &block->dropped, err))
        return HSLAB_FAILED;
    if (block->dropped)
        return HSLAB_OK;
    return hslab_fail(err, "event %s is in both %s and %s, with other rows of %s",
                      hslab_key_text(judging->key).text, source_name(judging, earlier),
                      source_name(judging, block), judging->product->name);
}

static enum hslab_status judge_relatives(struct judging *judging, enum hslab_relation relation,
                                         struct block *earlier, struct block *block,
                                         struct hslab_error *err)
{
    bool same;
    if (compare_blocks(judging, earlier, block, &same, err))
        return HSLAB_FAILED;

    /* The rows of the file do not show which of a set's origins each came from. */
    const bool of_file = hslab_key_level(judging->key) == 0;
    const bool is_doubtful = relation == HSLAB_SOME_ORIGINS && of_file && judging->has_totals;
    block->dropped = same && (!is_doubtful || judging->events->repeats == HSLAB_REPEATS_ONCE);
    if (block->dropped || judging->events->repeats != HSLAB_JUDGE_REPEATS)
        return HSLAB_OK;
    if (relation == HSLAB_SAME_EVENTS && of_file && !judging->has_totals)
        return HSLAB_OK; /* each program has recorded its own settings */
    return hslab_fail(err,
                      "%s: %s and %s come from some of the same files, so their rows for %s may "
                      "overlap; keep both with --repeated each",
                      judging->product->name, source_name(judging, earlier),
                      source_name(judging, block), hslab_key_text(judging->key).text);
}

/*
 * Each file has its own rows of the file. The same settings of a run are kept once. But the same
 * exposure, or the same rows of one subrun, could be copies or equal shares, so the user has to
 * say.
 */
static enum hslab_status judge_unrelated(struct judging *judging, struct block *earlier,
                                         struct block *block, struct hslab_error *err)
{
    const enum hslab_repeats choice = judging->events->repeats;
    const size_t level = hslab_key_level(judging->key);
    if (compare_blocks(judging, earlier, block, &block->dropped, err))
        return HSLAB_FAILED;
    if (!block->dropped || choice == HSLAB_REPEATS_ONCE || (level == 1 && !judging->has_totals))
        return HSLAB_OK;
    return hslab_fail(err,
                      "%s: %s and %s have the same rows for %s; use --repeated once if they are "
                      "copies, or --repeated each if they add up",
                      judging->product->name, source_name(judging, earlier),
                      source_name(judging, block), hslab_key_text(judging->key).text);
}

/* Compare block b with the earlier ones that are kept. */
static enum hslab_status judge_block(struct judging *judging, struct block *blocks, size_t b,
                                     struct hslab_error *err)
{
    struct block *block = &blocks[b];
    const enum hslab_repeats choice = judging->events->repeats;
    const bool of_file = hslab_key_level(judging->key) == 0;
    const bool keeps_unrelated =
        choice == HSLAB_REPEATS_EACH || (of_file && choice == HSLAB_JUDGE_REPEATS);

    const bool has_relatives = judging->kinship->sources[block->source].has_relatives;
    for (size_t e = 0; e < b && has_relatives && !block->dropped; e++) {
        const enum hslab_relation relation =
            hslab_kinship_relation(judging->kinship, blocks[e].source, block->source);
        if (relation != HSLAB_UNRELATED &&
            judge_relatives(judging, relation, &blocks[e], block, err))
            return HSLAB_FAILED;
    }
    for (size_t e = 0; e < b && !keeps_unrelated && !block->dropped; e++) {
        const enum hslab_relation relation =
            hslab_kinship_relation(judging->kinship, blocks[e].source, block->source);
        if (relation == HSLAB_UNRELATED && judge_unrelated(judging, &blocks[e], block, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A scalar that is no total, and is the same in all the sources, stays one. *stays tells. */
static enum hslab_status judge_scalar(struct judging *judging, struct block *blocks, size_t count,
                                      bool *stays, struct hslab_error *err)
{
    *stays = judging->product->form.storage == HSLAB_SCALAR && !judging->has_totals &&
             judging->events->repeats != HSLAB_REPEATS_EACH;
    for (size_t b = 1; b < count && *stays; b++)
        if (compare_blocks(judging, &blocks[0], &blocks[b], stays, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status judge_blocks(struct judging *judging, struct block *blocks, size_t count,
                                      bool checked, struct hslab_error *err)
{
    const bool of_event = hslab_key_has_event(judging->key);
    bool only_first = checked;
    if (!of_event) {
        judging->has_totals = has_totals(judging->product);
        if (judge_scalar(judging, blocks, count, &only_first, err))
            return HSLAB_FAILED;
    }

    for (size_t b = 1; b < count; b++) {
        enum hslab_status status = HSLAB_OK;
        if (only_first)
            blocks[b].dropped = true;
        else if (of_event)
            status = judge_event(judging, &blocks[0], &blocks[b], err);
        else
            status = judge_block(judging, blocks, b, err);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_drop_repeats(const struct hslab_indexed_product *indexed,
                                     const struct hslab_event_key *key,
                                     const struct hslab_row_run *runs, size_t n, bool checked,
                                     bool *dropped, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct block *blocks;
    if (HSLAB_NEW(&local, blocks, n, err))
        return HSLAB_FAILED;
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        if (i == 0 || runs[i].source != runs[i - 1].source)
            blocks[count++] = (struct block){.source = runs[i].source, .runs = &runs[i]};
        blocks[count - 1].run_count++;
    }

    struct judging judging = {
        .events = indexed->index->events,
        .kinship = &indexed->index->kinship,
        .product = indexed->product,
        .key = key,
        .rows.pool = &local,
    };
    if (judge_blocks(&judging, blocks, count, checked, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < count; b++)
        for (size_t r = 0; r < blocks[b].run_count; r++)
            *dropped++ = blocks[b].dropped;
    return HSLAB_OK;
}

static enum hslab_status hash_my_parts(const struct hslab_indexed_product *indexed,
                                       uint64_t *hashes, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_events *events = indexed->index->events;
    struct hslab_product *product = indexed->product;
    struct judging judging = {.events = events, .product = product, .rows.pool = &local};
    const struct hslab_range mine = hslab_my_share(events->world, product->part_count);
    for (size_t i = mine.begin; i < mine.end; i++) {
        const struct hslab_row_run run = {.rows = product->parts[i].rows};
        struct block block = {.runs = &run, .run_count = 1};
        if (hash_block(&judging, &block, err))
            return HSLAB_FAILED;
        hashes[i] = block.hash;
    }
    return HSLAB_OK;
}

/* Whether two parts whose values have the same hash are copies. */
static bool are_copies(const struct hslab_indexed_product *indexed, size_t a, size_t b)
{
    const struct hslab_part *parts = indexed->product->parts;
    if (parts[a].table->rows != parts[b].table->rows)
        return false;
    if (!indexed->has_event_rows)
        return true;
    const struct hslab_event_source *sources = indexed->index->events->sources;
    return hslab_kinship_relation(&indexed->index->kinship, (size_t)(parts[a].source - sources),
                                  (size_t)(parts[b].source - sources)) == HSLAB_SAME_EVENTS;
}

enum hslab_status hslab_find_original_parts(struct hslab_indexed_product *indexed,
                                            struct hslab_error *err)
{
    if (indexed->originals)
        return HSLAB_OK;
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = indexed->index->events->world;
    const size_t count = indexed->product->part_count;
    uint64_t *hashes = NULL;
    const enum hslab_status status =
        HSLAB_NEW(indexed->index->pool, indexed->originals, count, err) ||
        HSLAB_NEW(&local, hashes, count, err) || hash_my_parts(indexed, hashes, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_all_reduce(world, hashes, count, HSLAB_SUM);

    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (first < i && !(hashes[first] == hashes[i] && are_copies(indexed, first, i)))
            first++;
        indexed->originals[i] = first;
    }
    return HSLAB_OK;
}
