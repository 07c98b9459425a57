#include "table/expr/hash.h"

#include "base/random.h"

#define WORD_OF_MISSING 0x7ff8000000000000U /* the bits of a NaN */

struct hslab_node *hslab_node_hash(struct hslab_table *table, struct hslab_node *value,
                                   struct hslab_node *earlier, struct hslab_error *err)
{
    if (!value)
        return NULL;
    const struct hslab_node node = {.code = HSLAB_HASH, .in = {value, earlier}};
    return hslab_node_add(table, node, err);
}

/* A whole number stands for its low 64 bits, whatever its type. */
static uint64_t word_of_integer(__int128_t value)
{
    return value == HSLAB_WIDE_MISSING ? WORD_OF_MISSING : (uint64_t)value;
}

static uint64_t word_of_real(double value)
{
    if (isnan(value))
        return WORD_OF_MISSING;
    if (fabs(value) < 0x1p64 && value == floor(value))
        return value < 0 ? -(uint64_t)-value : (uint64_t)value;

    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t word_of_text(const char *text, size_t room)
{
    const size_t length = strnlen(text, room);
    uint64_t word = WORD_OF_MISSING;
    for (size_t done = 0; done < length; done += sizeof word) {
        uint64_t piece = 0;
        memcpy(&piece, text + done, hslab_min(length - done, sizeof piece));
        word = hslab_random(word, piece);
    }
    return word;
}

static uint64_t word_of_row(const struct hslab_node *node, size_t row)
{
    if (node->text)
        return word_of_text(node->text, node->text_bytes);
    if (node->text_bytes)
        return word_of_text((const char *)node->values + row * node->text_bytes, node->text_bytes);
    if (node->wide)
        return word_of_integer(((const __int128_t *)node->values)[row]);
    return word_of_real(((const double *)node->values)[row]);
}

void hslab_compute_hash(const struct hslab_node *node, size_t n)
{
    const double *earlier = node->in[1] ? node->in[1]->values : NULL;
    double *out = node->buffer;
    for (size_t i = 0; i < n; i++) {
        const uint64_t stream = earlier ? (uint64_t)(earlier[i] * 0x1p53) : 0;
        out[i] = hslab_random_uniform(stream, word_of_row(node->in[0], i));
    }
}
