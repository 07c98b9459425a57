/* The hash table has a power of two of slots, is at most half full, and is probed linearly. */
#include "table/sort/keyset.h"

#include "base/inline.h"

#define STRETCH 512
#define TRIAL 16
#define FEWEST_GUESSED 256 /* among fewer keys, a guess is right by chance too often to predict */

/* Those functions that take words, which is set->words, are faster where it is a constant. */

/* Whether the key with a number equals another, whose word w is key[w * stride]. */
INLINE bool is_same_key(const struct hslab_keyset *set, size_t number, const uint64_t *key,
                        size_t stride, size_t words)
{
    const uint64_t *known = set->keys + number * words;
    for (size_t w = 0; w < words; w++)
        if (known[w] != key[w * stride])
            return false;
    return true;
}

/* Mix a word into a hash. Every bit of the word reaches the low bits, through the high half. */
INLINE uint64_t mix(uint64_t hash, uint64_t word)
{
    const __uint128_t product = (__uint128_t)(hash ^ word) * 0x9e3779b97f4a7c15U;
    return ((uint64_t)product >> 32 | (uint64_t)product << 32) ^ (uint64_t)(product >> 64);
}

/* The slot that has a key, or else the empty slot where it belongs. */
INLINE uint32_t *find_slot(const struct hslab_keyset *set, const uint64_t *key, size_t stride,
                           size_t words)
{
    uint64_t hash = 0;
    for (size_t w = 0; w < words; w++)
        hash = mix(hash, key[w * stride]);

    uint32_t *slots = set->slots.data;
    const size_t mask = set->slots.bytes / sizeof *slots - 1;
    size_t place = hash & mask;
    while (slots[place] != 0 && !is_same_key(set, slots[place] - 1, key, stride, words))
        place = (place + 1) & mask;
    return &slots[place];
}

/* Make the hash table large enough for count keys. */
static enum hslab_status make_room(struct hslab_keyset *set, size_t count, struct hslab_error *err)
{
    if (count >= UINT32_MAX)
        return hslab_fail(err, "over %zu distinct keys are too many for one rank", set->count);

    size_t bytes = hslab_max(set->slots.bytes, sizeof(uint32_t));
    while (bytes < 2 * count * sizeof(uint32_t))
        bytes *= 2;
    if (bytes == set->slots.bytes)
        return HSLAB_OK;

    if (hslab_reserve(set->pool, &set->slots, bytes, err))
        return HSLAB_FAILED;
    memset(set->slots.data, 0, bytes);
    for (size_t number = 0; number < set->count; number++) {
        uint32_t *slot = find_slot(set, set->keys + number * set->words, 1, set->words);
        *slot = (uint32_t)number + 1;
    }
    return HSLAB_OK;
}

/* Give the next number to a key whose word w is key[w * stride]. */
static enum hslab_status append_key(struct hslab_keyset *set, const uint64_t *key, size_t stride,
                                    struct hslab_error *err)
{
    set->keys = hslab_grow(set->pool, set->keys, set->count, set->words * sizeof *key, err);
    if (!set->keys)
        return HSLAB_FAILED;

    for (size_t w = 0; w < set->words; w++)
        set->keys[set->count * set->words + w] = key[w * stride];
    set->count++;
    return HSLAB_OK;
}

/*
 * Keys often repeat in runs, or come round again in the order in which they were first seen, as the
 * cells of a grid do. If key i goes on as the two before it did, number it with no search.
 */
INLINE bool continues_pattern(const struct hslab_keyset *set, uint32_t *numbers,
                              const uint64_t *keys, size_t i, size_t n, size_t words)
{
    const uint32_t step = numbers[i - 1] - numbers[i - 2];
    const uint32_t guess = numbers[i - 1] + step;
    if (step > 1 || guess >= set->count || !is_same_key(set, guess, keys + i, n, words))
        return false;
    numbers[i] = guess;
    return true;
}

/* Number a range of the n keys. Unless guessed is NULL, try guessing, and count the successes. */
INLINE enum hslab_status number_range(struct hslab_keyset *set, uint32_t *numbers,
                                      const uint64_t *keys, size_t n, struct hslab_range range,
                                      size_t words, size_t *guessed, struct hslab_error *err)
{
    for (size_t i = range.begin; i < range.end; i++) {
        if (guessed && i >= 2 && continues_pattern(set, numbers, keys, i, n, words)) {
            *guessed += 1;
            continue;
        }
        uint32_t *slot = find_slot(set, keys + i, n, words);
        if (__builtin_expect(*slot == 0, 0)) {
            if (append_key(set, keys + i, n, err))
                return HSLAB_FAILED;
            *slot = (uint32_t)set->count;
        }
        numbers[i] = *slot - 1;
    }
    return HSLAB_OK;
}

/* The first few keys of each stretch show whether guessing is worth while for the rest. */
INLINE enum hslab_status number_keys(struct hslab_keyset *set, uint32_t *numbers,
                                     const uint64_t *keys, size_t n, size_t words,
                                     struct hslab_error *err)
{
    for (size_t first = 0; first < n; first += STRETCH) {
        const struct hslab_range trial = {.begin = first, .end = hslab_min(first + TRIAL, n)};
        const struct hslab_range rest = {.begin = trial.end, .end = hslab_min(first + STRETCH, n)};
        size_t guessed = 0;
        if (number_range(set, numbers, keys, n, trial, words, &guessed, err))
            return HSLAB_FAILED;
        const bool guesses = set->count >= FEWEST_GUESSED && guessed > TRIAL / 4;
        if (guesses ? number_range(set, numbers, keys, n, rest, words, &guessed, err)
                    : number_range(set, numbers, keys, n, rest, words, NULL, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_keyset_number(struct hslab_keyset *set, uint32_t *numbers,
                                      const uint64_t *keys, size_t n, struct hslab_error *err)
{
    if (make_room(set, set->count + n, err))
        return HSLAB_FAILED;
    if (set->words == 1)
        return number_keys(set, numbers, keys, n, 1, err);
    return number_keys(set, numbers, keys, n, set->words, err);
}

bool hslab_keyset_find(const struct hslab_keyset *set, uint32_t *numbers, const uint64_t *keys,
                       size_t n)
{
    if (set->count == 0)
        return n == 0;
    for (size_t i = 0; i < n; i++) {
        const uint32_t slot = *find_slot(set, keys + i, n, set->words);
        if (slot == 0)
            return false;
        numbers[i] = slot - 1;
    }
    return true;
}
