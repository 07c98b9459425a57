/*
 * INLINE marks a hot function that is always inlined. A caller that passes it constants then gets a
 * copy that is compiled for those constants, with the tests on them removed.
 */
#pragma once

#define INLINE static inline __attribute__((always_inline))
