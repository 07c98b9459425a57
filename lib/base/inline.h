/* For hot functions that are compiled anew for the constant arguments of each caller. */
#pragma once

#define INLINE static inline __attribute__((always_inline))
