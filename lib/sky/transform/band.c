#include "sky/transform/band.h"

#include "sky/transform/zone.h"

/* Every band streams all the sums through the cache once, so bands should not be thin. */
#define FEWEST_BAND_PAIRS (2 * HSLAB_ZONE_PAIRS)
#define FEWEST_PAIRS_PER_RANK 16

size_t hslab_pairs_per_band(size_t nside, size_t ranks)
{
    const size_t wanted = hslab_max(FEWEST_BAND_PAIRS, FEWEST_PAIRS_PER_RANK * ranks);
    return hslab_min(hslab_round_up(wanted, HSLAB_ZONE_PAIRS), 2 * nside);
}

enum hslab_status hslab_band_create(struct hslab_pool *pool, struct hslab_band *band,
                                    const struct hslab_world *world, size_t nside,
                                    struct hslab_error *err)
{
    const size_t ranks = world->size;
    *band = (struct hslab_band){.world = world, .most_pairs = hslab_pairs_per_band(nside, ranks)};
    if (HSLAB_NEW(pool, band->pair_spans, ranks, err) ||
        HSLAB_NEW(pool, band->order_spans, ranks, err))
        return HSLAB_FAILED;
    return HSLAB_NEW(pool, band->pair_offsets, band->most_pairs + ranks, err) ||
           HSLAB_NEW(pool, band->phases_by_pair, band->most_pairs, err);
}

enum hslab_status hslab_band_reserve(struct hslab_pool *pool, struct hslab_band *band, size_t mmax,
                                     size_t columns, struct hslab_error *err)
{
    const size_t ranks = band->world->size;
    const size_t my_orders = hslab_round_robin_count(mmax + 1, band->world->rank, ranks);
    const size_t most_own_pairs = hslab_ceil_div(band->most_pairs, ranks);
    const size_t most_other_pairs = band->most_pairs - band->most_pairs / ranks;
    const size_t row_bytes = columns * sizeof(double);
    return hslab_reserve(pool, &band->pair_phases, most_own_pairs * (mmax + 1) * row_bytes, err) ||
           hslab_reserve(pool, &band->order_phases, most_other_pairs * my_orders * row_bytes, err);
}

/* The phases of my pairs for my own m are not exchanged, so they are kept only in pair_phases. */
void hslab_band_lay_out(struct hslab_band *band, struct hslab_range pairs, const size_t *last_m,
                        size_t columns)
{
    const size_t ranks = band->world->size;
    const size_t me = band->world->rank;
    const size_t count = pairs.end - pairs.begin;
    band->pairs = pairs;
    double *pair_data = band->pair_phases.data;
    double *order_data = band->order_phases.data;

    for (size_t rank = 0; rank < ranks; rank++) {
        /* My pairs, with that rank's m. */
        size_t pair_doubles = 0;
        for (size_t i = me; i < count; i += ranks) {
            band->pair_offsets[i - me + rank] = pair_doubles;
            pair_doubles +=
                hslab_round_robin_count(last_m[pairs.begin + i] + 1, rank, ranks) * columns;
        }
        /* That rank's pairs, with my m. */
        double *first_phases = rank == me ? pair_data : order_data;
        size_t order_doubles = 0;
        for (size_t i = rank; i < count; i += ranks) {
            band->phases_by_pair[i] = first_phases + order_doubles;
            order_doubles +=
                hslab_round_robin_count(last_m[pairs.begin + i] + 1, me, ranks) * columns;
        }

        band->pair_spans[rank] =
            (struct hslab_span){.data = pair_data, .bytes = pair_doubles * sizeof(double)};
        band->order_spans[rank] =
            (struct hslab_span){.data = order_data, .bytes = order_doubles * sizeof(double)};
        pair_data += pair_doubles;
        if (rank != me)
            order_data += order_doubles;
    }
}

void hslab_band_find_pair(const struct hslab_band *band, size_t i, double **by_rank)
{
    const size_t *offsets = band->pair_offsets + (i - band->world->rank);
    for (size_t rank = 0; rank < band->world->size; rank++)
        by_rank[rank] = (double *)band->pair_spans[rank].data + offsets[rank];
}
