/* What the C tests share. A failed check ends the program, and so the launcher ends the others. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/pool.h"
#include "base/random.h"
#include "par/blocks.h"

static struct hslab_pool pool;
static struct hslab_error err;

static inline void check(bool holds, const char *what, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: %s does not hold (last error: %s)\n", file, line, what, err.text);
    abort();
}

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

static inline void *room(size_t count, size_t size)
{
    void *memory = hslab_alloc(&pool, count, size, &err);
    CHECK(memory != NULL);
    return memory;
}
