/*
 * Which pairs of sets have spectra. The sets fall into groups, and a set pairs with every set of
 * its group, itself included. Pairs are numbered in the order (0,0), (0,1) ... (1,1), (1,2) ...,
 * leaving out those of two groups.
 */
#pragma once

#include "sky/sets.h"

/* Two sets, by their indices. In a list of pairs, first <= second. */
struct hslab_pair {
    size_t first, second;
};

enum hslab_pair_choice {
    HSLAB_PAIRS_ALL,    /* all sets are one group */
    HSLAB_PAIRS_AUTO,   /* each is a group of its own */
    HSLAB_PAIRS_WITHIN, /* the groups are those that the sets name; a set with none is alone */
    HSLAB_PAIR_CHOICES
};

/* "all", "auto" and "within". */
extern const char *const hslab_pair_choice_names[HSLAB_PAIR_CHOICES];

struct hslab_pairs {
    enum hslab_pair_choice choice;
    size_t set_count;
    size_t count; /* of pairs */

    /* Groups are in the order of their first sets. Group g starts at members[group_starts[g]]. */
    size_t group_count;
    size_t *group_starts; /* by group, then the number of sets */
    size_t *members;      /* the sets, by group and then in rising order */

    /* By set. */
    size_t *group;
    size_t *place;    /* in members */
    size_t *own_pair; /* the number of its pair with itself */
};

HSLAB_NODISCARD enum hslab_status hslab_pairs_create(struct hslab_pool *pool,
                                                     struct hslab_pairs *pairs,
                                                     enum hslab_pair_choice choice,
                                                     const struct hslab_set *sets, size_t count,
                                                     struct hslab_error *err);

/* The places in members of a group's sets. */
static inline struct hslab_range hslab_group_places(const struct hslab_pairs *pairs, size_t group)
{
    return (struct hslab_range){
        .begin = pairs->group_starts[group],
        .end = pairs->group_starts[group + 1],
    };
}

/* The number of a pair that is in the list. */
static inline size_t hslab_pair_number(const struct hslab_pairs *pairs, struct hslab_pair pair)
{
    return pairs->own_pair[pair.first] + pairs->place[pair.second] - pairs->place[pair.first];
}

/* The pair with a number. */
struct hslab_pair hslab_pair_at(const struct hslab_pairs *pairs, size_t number);
