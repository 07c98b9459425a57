/* The quick way of telling a cell's kind agrees with the general one, whatever follows the cell. */
#include "check.h"
#include "format/lines/usual_kinds.h"

#define LONGEST 40

static void check_cell(const char *text, size_t length, char follower)
{
    char line[LONGEST + 2 * HSLAB_KIND_BYTES];
    memset(line, follower, sizeof line);
    memcpy(line, text, length);
    const struct hslab_text_cell cell = {.text = line, .length = length};
    CHECK(hslab_cell_kind_before(cell, line + sizeof line) == hslab_cell_kind(text, length));
}

/* Digits of every length, in which up to three are replaced by what else numbers have. */
static void test_random_cells(void)
{
    static const char others[] = "--..00+,eE/: \xb5";
    for (size_t i = 0; i < 200000; i++) {
        char text[LONGEST];
        const size_t length = 1 + hslab_random(1, i) % (i % 2 ? LONGEST : 7);
        for (size_t k = 0; k < length; k++)
            text[k] = (char)('0' + hslab_random(i, k) % 10);
        for (size_t k = 0; k < hslab_random(2, i) % 4; k++) {
            const uint64_t bits = hslab_random(3 + k, i);
            const size_t place = bits % 3 == 0 ? 0 : (bits >> 8) % length;
            text[place] = others[(bits >> 32) % strlen(others)];
        }
        check_cell(text, length, i % 3 == 0 ? '7' : '.');
    }
}

int main(void)
{
    test_random_cells();
    return 0;
}
