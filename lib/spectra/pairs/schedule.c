#include "spectra/pairs/schedule.h"

static bool receives_at(size_t gangs, size_t gang, size_t step)
{
    const bool would_meet_twice = 2 * step == gangs;
    return !would_meet_twice || gang < gangs / 2;
}

struct hslab_gang_step hslab_schedule_step(size_t gangs, size_t gang, size_t number)
{
    const size_t host = (gang + number) % gangs;
    return (struct hslab_gang_step){
        .number = number,
        .receives = receives_at(gangs, gang, number),
        .visitor = (gang + gangs - number) % gangs,
        .sends = receives_at(gangs, host, number),
        .host = host,
    };
}

size_t hslab_gang_of_pair(const size_t *first_set, size_t gangs, struct hslab_pair pair)
{
    const size_t lower = hslab_find_interval(first_set, gangs, pair.first);
    const size_t upper = hslab_find_interval(first_set, gangs, pair.second);
    const bool lower_visits = 2 * (upper - lower) < gangs;
    return lower_visits ? upper : lower;
}

enum hslab_status hslab_share_sets(struct hslab_pool *pool, size_t **first_set, size_t sets,
                                   size_t gangs, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *first_set, hslab_saturating_sum(gangs, 1), err))
        return HSLAB_FAILED;
    for (size_t g = 0; g < gangs; g++)
        (*first_set)[g + 1] = hslab_share(sets, g, gangs).end;
    return HSLAB_OK;
}

/* The first of some places whose member is at least a set, or their end. */
static size_t first_place_from(const struct hslab_pairs *pairs, struct hslab_range places,
                               size_t set)
{
    const size_t *members = pairs->members + places.begin;
    if (members[0] >= set)
        return places.begin;
    return places.begin + hslab_find_interval(members, places.end - places.begin, set - 1) + 1;
}

/* The places of those members of a group that a gang holds. */
static struct hslab_range places_in_gang(const struct hslab_pairs *pairs, size_t group,
                                         const size_t *first_set, size_t gang)
{
    const struct hslab_range places = hslab_group_places(pairs, group);
    return (struct hslab_range){
        .begin = first_place_from(pairs, places, first_set[gang]),
        .end = first_place_from(pairs, places, first_set[gang + 1]),
    };
}

size_t hslab_list_tiles(struct hslab_pair_tile *tiles, const struct hslab_pairs *pairs,
                        const size_t *first_set, size_t gang, const struct hslab_gang_step *step)
{
    if (!step->receives)
        return 0;
    size_t count = 0;
    for (size_t s = first_set[gang]; s < first_set[gang + 1]; s++) {
        struct hslab_pair_tile tile = {
            .own = places_in_gang(pairs, pairs->group[s], first_set, gang),
            .visiting = places_in_gang(pairs, pairs->group[s], first_set, step->visitor),
        };
        const size_t own = tile.own.end - tile.own.begin;
        const size_t visiting = tile.visiting.end - tile.visiting.begin;
        tile.pair_count = step->number == 0 ? own * (own + 1) / 2 : own * visiting;

        const bool group_is_new = tile.own.begin == pairs->place[s];
        if (group_is_new && tile.pair_count > 0)
            tiles[count++] = tile;
    }
    return count;
}

/* Store the pairs of a tile at a step. */
static void list_tile(struct hslab_pair *list, const struct hslab_pairs *pairs,
                      const struct hslab_pair_tile *tile, size_t step)
{
    for (size_t own = tile->own.begin; own < tile->own.end; own++) {
        const size_t first_other = step == 0 ? own : tile->visiting.begin;
        for (size_t other = first_other; other < tile->visiting.end; other++) {
            *list++ = (struct hslab_pair){
                .first = pairs->members[hslab_min(own, other)],
                .second = pairs->members[hslab_max(own, other)],
            };
        }
    }
}

enum hslab_status hslab_schedule(struct hslab_pool *pool, struct hslab_pair **list, size_t *count,
                                 const struct hslab_pairs *pairs, const size_t *first_set,
                                 size_t gangs, size_t gang, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    size_t most_pairs = 0;
    for (size_t s = first_set[gang]; s < first_set[gang + 1]; s++) {
        const struct hslab_range places = hslab_group_places(pairs, pairs->group[s]);
        most_pairs += places.end - places.begin;
    }
    struct hslab_pair_tile *tiles;
    if (HSLAB_NEW(&local, tiles, first_set[gang + 1] - first_set[gang], err) ||
        HSLAB_BULK(pool, *list, most_pairs, err))
        return HSLAB_FAILED;

    *count = 0;
    for (size_t number = 0; number < hslab_schedule_steps(gangs); number++) {
        const struct hslab_gang_step step = hslab_schedule_step(gangs, gang, number);
        const size_t tile_count = hslab_list_tiles(tiles, pairs, first_set, gang, &step);
        for (size_t t = 0; t < tile_count; t++) {
            list_tile(*list + *count, pairs, &tiles[t], number);
            *count += tiles[t].pair_count;
        }
    }
    return HSLAB_OK;
}
