#include "runs/blocks.h"

static int greatest_common_divisor(int a, int b)
{
    while (b != 0) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

void lf_equal_blocks(const lf_grid *grid, const int *ranks, int size, int block[LF_MAX_DIMENSIONS])
{
    for (int dimension = 0; dimension < grid->dimensions; dimension++) {
        int unit = lf_grid_stride(grid, dimension);
        block[dimension] = size;
        for (int i = 1; i < size && block[dimension] > 1; i++) {
            if (ranks[i] / unit != ranks[i - 1] / unit) {
                block[dimension] = greatest_common_divisor(block[dimension], i);
            }
        }
    }
}

int lf_doubling_core(int size)
{
    return 1 << (g_bit_storage((gulong)size) - 1);
}
