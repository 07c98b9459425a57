/* The table of kernels for the instruction set that this file is being compiled for. */
#include "kernel/vector/vector.h"

const struct hslab_kernels KERNEL(kernels) = {
#if defined(__AVX512F__)
    .name = "x86-64-v4",
#elif defined(__AVX2__)
    .name = "x86-64-v3",
#else
    .name = "baseline",
#endif
    .widen = KERNEL(widen),
    .swap = KERNEL(swap),
    .shuffle = KERNEL(shuffle),
    .unshuffle = KERNEL(unshuffle),
    .split_sum = KERNEL(split_sum),
    .extremes = KERNEL(extremes),
    .moderate = KERNEL(moderate),
    .operate = KERNEL(operate),
    .distances = KERNEL(distances),
    .exceed = KERNEL(exceed),
    .diffuse = KERNEL(diffuse),
    .attract = KERNEL(attract),
    .smooth = KERNEL(smooth),
    .modulate = KERNEL(modulate),
    .multiply = KERNEL(multiply),
    .recur = KERNEL(recur),
};
