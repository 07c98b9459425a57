/* The matrix product behind harmonic analysis, synthesis and all-pairs spectra. */
#include "kernel/vector/vector.h"

/* A tile of c stays in registers, with room left for a row of b and one element of a. */
#define TILE_ROWS (REGISTERS / 4)
#define TILE_VECTORS 3

INLINE void tile(const struct hslab_matrix_product *p, size_t row, size_t column, size_t vectors)
{
    const size_t a_row = p->a_row, a_depth = p->a_depth, b_depth = p->b_depth, c_row = p->c_row;
    const double *a = p->a + row * a_row, *b = p->b + column;
    double *c = p->c + row * c_row + column;
    vector sum[TILE_ROWS][TILE_VECTORS];
    UNROLL
    for (size_t i = 0; i < TILE_ROWS; i++) {
        UNROLL
        for (size_t j = 0; j < vectors; j++)
            sum[i][j] = load(c + i * c_row + j * WIDTH);
    }
    for (size_t k = p->depth; k; k--, a += a_depth, b += b_depth) {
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
    }
    UNROLL
    for (size_t i = 0; i < TILE_ROWS; i++) {
        UNROLL
        for (size_t j = 0; j < vectors; j++)
            store(c + i * c_row + j * WIDTH, sum[i][j]);
    }
}

void KERNEL(multiply)(const struct hslab_matrix_product *p)
{
    for (size_t column = 0; column < p->columns;) {
        /* Four vectors go as two and two: a tile of one cannot keep the multipliers busy. */
        const size_t left = (p->columns - column) / WIDTH;
        const size_t vectors = left == TILE_VECTORS + 1 ? 2 : hslab_min(left, TILE_VECTORS);
        for (size_t row = 0; row < p->rows; row += TILE_ROWS) {
            if (vectors == 3)
                tile(p, row, column, 3);
            else if (vectors == 2)
                tile(p, row, column, 2);
            else
                tile(p, row, column, 1);
        }
        column += vectors * WIDTH;
    }
}
