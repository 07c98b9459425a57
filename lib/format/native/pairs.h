/* The short form of near's result, as a file that refers to near's input. See hslab-formats(5). */
#pragma once

#include "particle/near/near.h"
#include "pipe/result.h"

struct hslab_pairs_and_base {
    struct hslab_near *near;           /* which one rank has made */
    const struct hslab_manifest *base; /* of its input, whose files will outlast the next stage */
};

struct hslab_result hslab_short_pairs_result(struct hslab_pairs_and_base *pairs);
