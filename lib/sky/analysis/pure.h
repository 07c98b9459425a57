/*
 * Purifying B (Smith 2006), so that a smooth mask lets no E leak into it.
 *
 * Let w be the mask, and p = Q + iU the map before it is masked, with 0 at bad pixels. w1 is minus
 * the gradient of w, as theta + i phi. w2 is the Q + iU of a sky whose E is w / N and which has no
 * B, where N = 1 / sqrt((l + 2) (l + 1) l (l - 1)). Then the pure B is
 *
 *     B[w p] + 2 N sqrt(l (l + 1)) B[conj(w1) p] + N a[Im(conj(w2) p)],
 *
 * where the three analyses are of a polarisation, a vector and a scalar.
 */
#pragma once

#include "sky/analysis/batches.h"

/*
 * Add the last two terms to the B of this gang's masked maps, which have their coefficients and
 * those of their masks. analysis->transform has the limits of the masks. Collective over the gang.
 */
HSLAB_NODISCARD enum hslab_status hslab_purify(const struct hslab_analysis *analysis,
                                               struct hslab_error *err);
