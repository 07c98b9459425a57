/* The matrix product behind harmonic analysis, synthesis and all-pairs spectra. */
#include "kernel/vector/vector.h"

/* A tile of c stays in registers, with room left for a row of b and one element of a. */
#define TILE_ROWS (REGISTERS / 4)
#define TILE_VECTORS 3

/* Compute the tile of c that starts at a row and column, and is vectors * WIDTH columns wide. */
INLINE void multiply_tile(const struct hslab_matrix_product *product, size_t row, size_t column,
                          size_t vectors)
{
    const size_t a_row = product->a_row;
    const size_t a_depth = product->a_depth;
    const size_t b_depth = product->b_depth;
    const size_t c_row = product->c_row;
    const double *a = product->a + row * a_row;
    const double *b = product->b + column;
    double *c = product->c + row * c_row + column;

    vector sum[TILE_ROWS][TILE_VECTORS];
    UNROLL
    for (size_t i = 0; i < TILE_ROWS; i++) {
        UNROLL
        for (size_t j = 0; j < vectors; j++)
            sum[i][j] = load(c + i * c_row + j * WIDTH);
    }

    /* The next tile cannot start before its part of c arrives, which may be from main memory. */
    if (row + TILE_ROWS < product->rows) {
        const double *next = c + TILE_ROWS * c_row;
        UNROLL
        for (size_t i = 0; i < TILE_ROWS; i++) {
            __builtin_prefetch(next + i * c_row);
            __builtin_prefetch(next + i * c_row + vectors * WIDTH - 1);
        }
    }

    /* Each pass adds the product of one column of a and one row of b. */
    for (size_t remaining = product->depth; remaining > 0; remaining--) {
        vector right[TILE_VECTORS];
        UNROLL
        for (size_t j = 0; j < vectors; j++)
            right[j] = load(b + j * WIDTH);
        UNROLL
        for (size_t i = 0; i < TILE_ROWS; i++) {
            const vector left = splat(a[i * a_row]);
            UNROLL
            for (size_t j = 0; j < vectors; j++)
                sum[i][j] = multiply_add(left, right[j], sum[i][j]);
        }
        a += a_depth;
        b += b_depth;
    }

    UNROLL
    for (size_t i = 0; i < TILE_ROWS; i++) {
        UNROLL
        for (size_t j = 0; j < vectors; j++)
            store(c + i * c_row + j * WIDTH, sum[i][j]);
    }
}

void KERNEL(multiply)(const struct hslab_matrix_product *product)
{
    size_t column = 0;
    while (column < product->columns) {
        /* Four vectors go as two and two, because a tile of one cannot keep the multipliers busy.
         */
        const size_t remaining = (product->columns - column) / WIDTH;
        const size_t vectors =
            remaining == TILE_VECTORS + 1 ? 2 : hslab_min(remaining, TILE_VECTORS);
        for (size_t row = 0; row < product->rows; row += TILE_ROWS) {
            if (vectors == 3)
                multiply_tile(product, row, column, 3);
            else if (vectors == 2)
                multiply_tile(product, row, column, 2);
            else
                multiply_tile(product, row, column, 1);
        }
        column += vectors * WIDTH;
    }
}
