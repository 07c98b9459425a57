#include "events/relations/owners.h"

#include "events/naming.h"
#include "events/relations/declared.h"
#include "events/relations/search.h"

static bool is_users(const struct hslab_part *part)
{
    return part->source->layout == HSLAB_NO_LAYOUT && part->table->rows > 0;
}

static bool has_users_rows(const struct hslab_product *product)
{
    for (size_t i = 0; i < product->part_count; i++)
        if (is_users(&product->parts[i]))
            return true;
    return false;
}

bool hslab_needs_other_tables(const struct hslab_events *events)
{
    if (events->wanted.count == 0)
        return false;
    for (size_t p = 0; p < events->product_count; p++) {
        const struct hslab_product *product = &events->products[p];
        if (product->wanted && product->keys.found < HSLAB_KEY_PARTS && has_users_rows(product))
            return true;
    }
    return false;
}

/* Whether the keys of a product's rows are known by now to be those of events. */
static bool is_of_events(const struct hslab_product *product)
{
    return hslab_has_event_column(&product->keys) || product->relations.step != 0;
}

static bool lacks_keys(const struct hslab_product *product)
{
    if (product->keys.found > 0 || is_of_events(product) || product->form.storage == HSLAB_SCALAR)
        return false;
    return has_users_rows(product);
}

/* Set a product's referrer, if some table of events has region references to it. */
static void find_referrer(struct hslab_events *events, struct hslab_product *product)
{
    for (size_t p = 0; p < events->product_count; p++) {
        struct hslab_product *holder = &events->products[p];
        if (!is_of_events(holder) || holder->relations.step == events->relation_step)
            continue;
        for (size_t s = 0; s < holder->form.special_count; s++) {
            const struct hslab_special *special = &holder->form.specials[s];
            if (special->kind != HSLAB_REGION_REFERENCES || !special->target)
                continue;
            if (hslab_product_at(events, special->target) != product)
                continue;
            product->relations.referrer = holder;
            product->relations.references = special->name;
            return;
        }
    }
}

/* Whether a pointer's ranges could give the keys of a product. */
static bool points_to(const struct hslab_pointer *pointer, const struct hslab_product *product)
{
    if (pointer->target != product || pointer->holder == product)
        return false;
    return pointer->kind != HSLAB_SINGLE_ROWS && (pointer->certain || !product->whole);
}

/* What may give a product keys, from the strongest evidence to the weakest. */
enum evidence {
    POINTERS_TO_IT,
    LENGTH_OF_AN_INDEX, /* equal lengths, but only for a table that may then give keys to others */
    EQUAL_LENGTHS,
    ITS_OWN_POINTERS,
    KINDS_OF_EVIDENCE
};

/* Whether the rows that a product's pointer leads to could give the keys of its own. */
static bool points_to_events(const struct hslab_pointer *pointer,
                             const struct hslab_product *product, enum evidence weakest)
{
    if (pointer->holder != product || !pointer->names_rows || pointer->columns[0].components != 1)
        return false;
    if (pointer->base != 0 || !is_of_events(pointer->target))
        return false;
    if (pointer->declared || hslab_names_an_event_list(pointer->target->name))
        return true;
    return weakest == ITS_OWN_POINTERS && !product->whole;
}

static enum hslab_status find_pointers_to(struct hslab_events *events,
                                          struct hslab_product *product, enum evidence weakest,
                                          struct hslab_error *err)
{
    struct hslab_relations *relations = &product->relations;
    for (size_t i = 0; i < events->pointer_count; i++) {
        const struct hslab_pointer *pointer = &events->pointers[i];
        if (!relations->to_events && points_to_events(pointer, product, weakest))
            relations->to_events = pointer;
        if (!points_to(pointer, product) || !is_of_events(pointer->holder))
            continue;

        relations->pointers = hslab_grow(events->pool, (void *)relations->pointers,
                                         relations->pointer_count, sizeof(void *), err);
        if (!relations->pointers)
            return HSLAB_FAILED;
        relations->pointers[relations->pointer_count++] = pointer;
    }
    return HSLAB_OK;
}

/* Whether a certain pointer, whose holder may yet turn out to be of events, points to a product. */
static bool has_certain_pointer(const struct hslab_events *events,
                                const struct hslab_product *product)
{
    for (size_t i = 0; i < events->pointer_count; i++)
        if (events->pointers[i].certain && points_to(&events->pointers[i], product))
            return true;
    return false;
}

static bool holds_ranges(const struct hslab_events *events, const struct hslab_product *product)
{
    for (size_t i = 0; i < events->pointer_count; i++) {
        const struct hslab_pointer *pointer = &events->pointers[i];
        if (pointer->holder == product && points_to(pointer, pointer->target))
            return true;
    }
    return false;
}

/* How the lengths of a product's parts in users' files compare with those of a possible leader. */
struct likeness {
    const struct hslab_part *unequal; /* the first part with another length, or NULL */
    size_t equal_parts;
    bool length_varies; /* among the product's own parts */
    size_t longest;
};

static struct likeness compare_lengths(const struct hslab_product *product,
                                       const struct hslab_product *leader)
{
    struct likeness likeness = {0};
    for (size_t i = 0; i < product->part_count; i++) {
        const struct hslab_part *part = &product->parts[i];
        if (!is_users(part))
            continue;
        const size_t rows = part->table->rows;
        const struct hslab_part *other = hslab_part_of_source(leader, part->source);
        if (other && other->table->rows == rows)
            likeness.equal_parts++;
        else if (!likeness.unequal)
            likeness.unequal = part;
        if (likeness.longest > 0 && rows != likeness.longest)
            likeness.length_varies = true;
        likeness.longest = hslab_max(likeness.longest, rows);
    }
    return likeness;
}

/* How good a leader is, among those that have the right lengths. */
enum fitness { NO_LEADER, SUBRUN_TABLE, ANY_TABLE, EVENT_LIST, SAME_GROUP, PARENT };

static enum fitness judge_leader(const struct hslab_product *product,
                                 const struct hslab_product *leader)
{
    const size_t length = strlen(leader->name);
    const bool is_inside =
        strncmp(product->name, leader->name, length) == 0 && product->name[length] == '/';
    if (is_inside && !hslab_ends_with(product->name, "/_indices"))
        return PARENT;
    if (strchr(product->name, '/') && hslab_in_same_group(product, leader))
        return SAME_GROUP;
    return hslab_names_an_event_list(leader->name) ? EVENT_LIST : ANY_TABLE;
}

/* One row in each file is usually about the file, if the file has more than one event. */
static bool may_have_one_event(const struct hslab_events *events)
{
    for (size_t p = 0; p < events->product_count; p++) {
        const struct hslab_product *product = &events->products[p];
        if (is_of_events(product) && hslab_names_an_event_list(product->name))
            return compare_lengths(product, product).longest <= 1;
    }
    return true;
}

static enum hslab_status add_leader(struct hslab_events *events, struct hslab_product *product,
                                    struct hslab_product *leader, struct hslab_error *err)
{
    struct hslab_relations *relations = &product->relations;
    relations->leaders =
        hslab_grow(events->pool, relations->leaders, relations->leader_count, sizeof(void *), err);
    if (!relations->leaders)
        return HSLAB_FAILED;
    relations->leaders[relations->leader_count++] = leader;
    return HSLAB_OK;
}

static enum hslab_status record_unequal(struct hslab_pool *pool, struct hslab_product *product,
                                        const struct hslab_product *leader, struct hslab_error *err)
{
    const struct hslab_part *part = compare_lengths(product, leader).unequal;
    const struct hslab_part *other = hslab_part_of_source(leader, part->source);
    return HSLAB_FORMAT(pool, product->relations.conflict, err,
                        "%s has no keys and %zu rows, but %s, which it follows elsewhere, has %zu; "
                        "if it belongs to no events, use --whole %s",
                        part->table->name, part->table->rows, leader->name,
                        other ? other->table->rows : 0, product->name);
}

static bool names_bounds(const char *name)
{
    static const char *const words[] = {"offset", "start", "split", "bound",
                                        "index",  "idx",   "ptr",   "cum"};
    for (size_t i = 0; i < HSLAB_LENGTH(words); i++)
        if (strcasestr(name, words[i]))
            return true;
    return false;
}

/* Whether a product has the bounds between a leader's rows, as a sparse matrix's indptr has. */
static bool has_bounds_of(const struct hslab_product *product, const struct hslab_product *leader)
{
    for (size_t i = 0; i < product->part_count; i++) {
        const struct hslab_part *part = &product->parts[i];
        const struct hslab_part *other = hslab_part_of_source(leader, part->source);
        if (is_users(part) && (!other || other->table->rows + 1 != part->table->rows))
            return false;
    }
    for (size_t c = 0; c < product->table.column_count; c++) {
        const struct hslab_column *column = &product->table.columns[c];
        const bool is_named = names_bounds(column->name) || names_bounds(product->name);
        if (!hslab_is_integer(column->type) || !is_named)
            return false;
    }
    return true;
}

/* Whether a product has a row for each event of a list, but is in files that lack the list. */
static bool is_apart_from(const struct hslab_product *product, const struct hslab_product *list)
{
    if (!hslab_names_an_event_list(list->name) || list->table.rows < 2)
        return false;
    return product->table.rows == list->table.rows &&
           !hslab_part_of_source(list, product->parts[0].source);
}

/* Record if a product has no leader, and yet seems to depend on the order of some table's rows. */
static enum hslab_status record_dependence(struct hslab_events *events,
                                           struct hslab_product *product, struct hslab_error *err)
{
    for (size_t p = 0; p < events->product_count; p++) {
        const struct hslab_product *leader = &events->products[p];
        if (!is_of_events(leader))
            continue;
        if (has_bounds_of(product, leader))
            return HSLAB_FORMAT(events->pool, product->relations.conflict, err,
                                "%s has one row more than %s, as offsets do, and a merge cannot "
                                "keep those right; if it belongs to no events, use --whole %s",
                                product->name, leader->name, product->name);
        if (is_apart_from(product, leader))
            return HSLAB_FORMAT(events->pool, product->relations.conflict, err,
                                "%s has as many rows as %s, but its file has no keys for them; if "
                                "it belongs to no events, use --whole %s",
                                product->table.name, leader->name, product->name);
    }
    return HSLAB_OK;
}

/* Give a product all the leaders that are fittest. */
static enum hslab_status find_leaders(struct hslab_events *events, struct hslab_product *product,
                                      struct hslab_error *err)
{
    enum fitness best = NO_LEADER;
    const struct hslab_product *nearly = NULL;
    for (size_t p = 0; p < events->product_count; p++) {
        struct hslab_product *leader = &events->products[p];
        const bool has_keys = is_of_events(leader) || leader->keys.found > 0;
        if (!has_keys || leader->relations.leader_count > 0)
            continue;
        if (product->whole && !leader->whole)
            continue;
        const struct likeness likeness = compare_lengths(product, leader);
        enum fitness fitness = judge_leader(product, leader);
        if (!is_of_events(leader)) {
            /* Tables of subruns and runs are short, so their lengths are often equal by chance. */
            const bool is_near = fitness >= SAME_GROUP && likeness.longest > 1;
            if (!is_near && !likeness.length_varies)
                continue;
            fitness = SUBRUN_TABLE;
        }
        if (likeness.unequal) {
            if (likeness.equal_parts > 0 && likeness.length_varies && fitness > ANY_TABLE)
                nearly = leader;
            continue;
        }
        if (likeness.longest == 1 && fitness < SAME_GROUP && !may_have_one_event(events))
            continue;

        if (fitness > best) {
            best = fitness;
            product->relations.leaders = NULL;
            product->relations.leader_count = 0;
        }
        if (fitness == best && add_leader(events, product, leader, err))
            return HSLAB_FAILED;
    }
    if (best == NO_LEADER && nearly && product->wanted && product->relations.pointer_count == 0)
        return record_unequal(events->pool, product, nearly, err);
    if (best == NO_LEADER && product->wanted && !product->whole && !events->seeking)
        return record_dependence(events, product, err);
    return HSLAB_OK;
}

/* Apply one --follow TABLE=LEADER. */
static enum hslab_status follow_as_told(struct hslab_events *events, const char *text,
                                        struct hslab_error *err)
{
    struct hslab_names names = {0};
    if (hslab_names_split(events->pool, &names, text, '=', err))
        return HSLAB_FAILED;
    if (names.count != 2)
        return hslab_misuse(err, "--follow needs TABLE=LEADER, not '%s'", text);
    struct hslab_product *pair[2];
    for (size_t i = 0; i < 2; i++) {
        pair[i] = hslab_events_find(events, names.items[i]);
        if (!pair[i])
            return hslab_fail_unknown(err, "--follow", "product", names.items[i], events->products,
                                      events->product_count);
    }

    const bool leader_has_keys = pair[1]->keys.found > 0 || hslab_has_event_column(&pair[1]->keys);
    if (pair[0]->keys.found > 0 || is_of_events(pair[0]) || !leader_has_keys)
        return hslab_fail(err, "--follow %s: the table must have no keys, and its leader some",
                          text);
    const struct hslab_part *unequal = compare_lengths(pair[0], pair[1]).unequal;
    if (unequal)
        return hslab_fail(err, "--follow %s: %s has not the rows of its leader", text,
                          unequal->table->name);
    pair[0]->relations.step = events->relation_step;
    return add_leader(events, pair[0], pair[1], err);
}

static enum hslab_status relate(struct hslab_events *events, struct hslab_product *product,
                                enum evidence weakest, struct hslab_error *err)
{
    struct hslab_relations *relations = &product->relations;
    find_referrer(events, product);
    if (!relations->referrer && find_pointers_to(events, product, weakest, err))
        return HSLAB_FAILED;

    /* A leader also stands by for pointers that are only guessed. */
    const bool is_settled = relations->referrer || has_certain_pointer(events, product);
    const bool has_guess = relations->pointer_count > 0 || relations->to_events;
    const bool may_follow = weakest == EQUAL_LENGTHS ||
                            (weakest == LENGTH_OF_AN_INDEX && holds_ranges(events, product));
    if (!is_settled && (may_follow || has_guess) && find_leaders(events, product, err))
        return HSLAB_FAILED;
    if (relations->referrer || has_guess || relations->leader_count > 0)
        relations->step = events->relation_step;
    return HSLAB_OK;
}

/* Try to relate each product that still lacks keys. *progress tells whether any has been. */
static enum hslab_status relate_all(struct hslab_events *events, enum evidence weakest,
                                    bool *progress, struct hslab_error *err)
{
    events->relation_step++;
    *progress = false;
    for (size_t p = 0; p < events->product_count; p++) {
        struct hslab_product *product = &events->products[p];
        if (!lacks_keys(product))
            continue;
        if (relate(events, product, weakest, err))
            return HSLAB_FAILED;
        *progress = *progress || product->relations.step != 0;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_relate_products(struct hslab_events *events, struct hslab_error *err)
{
    if (hslab_find_pointers(events, err) || hslab_declare_pointers(events, err))
        return HSLAB_FAILED;
    events->relation_step = 1;
    for (size_t i = 0; i < events->follows.count; i++)
        if (follow_as_told(events, events->follows.items[i], err))
            return HSLAB_FAILED;

    /* A table that gets keys may give them to others, so each success starts the search anew. */
    enum evidence weakest = POINTERS_TO_IT;
    while (weakest < KINDS_OF_EVIDENCE) {
        bool progress;
        if (relate_all(events, weakest, &progress, err))
            return HSLAB_FAILED;
        weakest = progress ? POINTERS_TO_IT : weakest + 1;
    }

    /* A skim has to cut a table and its follower alike. */
    for (size_t p = 0; p < events->product_count; p++) {
        struct hslab_product *product = &events->products[p];
        if (hslab_only_follows(product) && product->relations.leaders[0]->whole)
            product->whole = true;
    }
    return HSLAB_OK;
}
