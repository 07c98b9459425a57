#include "spectra/pair_list.h"

#include "base/name_index.h"

const char *const hslab_pair_choice_names[HSLAB_PAIR_CHOICES] = {"all", "auto", "within"};

/* Number the groups that the sets name, in order of their first sets. */
static enum hslab_status number_named_groups(struct hslab_pairs *pairs,
                                             const struct hslab_set *sets, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_name_index names = {0};
    size_t *group_of_name;
    if (HSLAB_NEW(&local, group_of_name, pairs->set_count, err))
        return HSLAB_FAILED;

    for (size_t s = 0; s < pairs->set_count; s++) {
        const char *name = sets[s].group;
        const size_t known = name ? hslab_name_index_find(&names, name) : HSLAB_NO_NAME;
        if (known != HSLAB_NO_NAME) {
            pairs->group[s] = group_of_name[known];
            continue;
        }
        pairs->group[s] = pairs->group_count++;
        if (!name)
            continue;
        group_of_name[names.count] = pairs->group[s];
        if (hslab_name_index_add(&local, &names, name, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status number_groups(struct hslab_pairs *pairs, const struct hslab_set *sets,
                                       struct hslab_error *err)
{
    if (pairs->choice == HSLAB_PAIRS_WITHIN)
        return number_named_groups(pairs, sets, err);
    const bool one_group = pairs->choice == HSLAB_PAIRS_ALL;
    for (size_t s = 0; s < pairs->set_count; s++)
        pairs->group[s] = one_group ? 0 : s;
    pairs->group_count = one_group ? 1 : pairs->set_count;
    return HSLAB_OK;
}

/* Sort the sets by group, and number their pairs. */
static void list_members(struct hslab_pairs *pairs)
{
    /* Count each group's sets. Until the groups' starts are known, place is within the group. */
    size_t *starts = pairs->group_starts;
    for (size_t s = 0; s < pairs->set_count; s++)
        pairs->place[s] = starts[pairs->group[s] + 1]++;
    for (size_t g = 0; g < pairs->group_count; g++)
        starts[g + 1] += starts[g];

    for (size_t s = 0; s < pairs->set_count; s++) {
        const struct hslab_range places = hslab_group_places(pairs, pairs->group[s]);
        pairs->place[s] += places.begin;
        pairs->members[pairs->place[s]] = s;
        pairs->own_pair[s] = pairs->count;
        pairs->count += places.end - pairs->place[s];
    }
}

enum hslab_status hslab_pairs_create(struct hslab_pool *pool, struct hslab_pairs *pairs,
                                     enum hslab_pair_choice choice, const struct hslab_set *sets,
                                     size_t count, struct hslab_error *err)
{
    *pairs = (struct hslab_pairs){.choice = choice, .set_count = count};
    size_t **const by_set[] = {&pairs->members, &pairs->group, &pairs->place, &pairs->own_pair};
    for (size_t i = 0; i < HSLAB_LENGTH(by_set); i++) {
        if (HSLAB_NEW(pool, *by_set[i], count, err))
            return HSLAB_FAILED;
    }
    if (number_groups(pairs, sets, err) ||
        HSLAB_NEW(pool, pairs->group_starts, pairs->group_count + 1, err))
        return HSLAB_FAILED;
    list_members(pairs);
    return HSLAB_OK;
}

struct hslab_pair hslab_pair_at(const struct hslab_pairs *pairs, size_t number)
{
    const size_t first = hslab_find_interval(pairs->own_pair, pairs->set_count, number);
    const size_t place = pairs->place[first] + number - pairs->own_pair[first];
    return (struct hslab_pair){.first = first, .second = pairs->members[place]};
}
