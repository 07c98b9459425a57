#include "pipe/guard/file_set.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"

/*
 * The text is the newest time, a colon, and words of 16 bits in hexadecimal. While that is shorter,
 * the words are the numbers of the bits that are set. Otherwise they are all the bits themselves.
 * A question mark comes first if the set has unknown members.
 */
enum { WORD_BITS = 16, WORD_DIGITS = 4, ALL_WORDS = HSLAB_FILE_SET_BITS / WORD_BITS };
enum { BITS_PER_FILE = 4, LONGEST_TIME = 21 };

static bool has_bit(const struct hslab_file_set *set, size_t bit)
{
    return (set->bits[bit / 8] >> (bit % 8)) & 1;
}

static void set_bit(struct hslab_file_set *set, size_t bit)
{
    if (has_bit(set, bit))
        return;
    set->bits[bit / 8] |= (uint8_t)(1 << (bit % 8));
    set->bits_set++;
}

/* A file's bit number i. Size and time are part of it because a deleted file's inode is reused. */
static size_t bit_of(const struct hslab_stamp *stamp, size_t i)
{
    uint64_t hash = hslab_random(stamp->inode, stamp->size);
    hash = hslab_random(hash, (uint64_t)stamp->seconds);
    hash = hslab_random(hash, (uint64_t)stamp->nanoseconds);
    return hslab_random(hash, i) % HSLAB_FILE_SET_BITS;
}

static void include_time(struct hslab_file_set *set, int64_t seconds)
{
    if (seconds > set->newest)
        set->newest = seconds;
}

void hslab_file_set_add(struct hslab_file_set *set, const struct hslab_stamp *stamp)
{
    if (!stamp->exists)
        return;
    include_time(set, stamp->seconds);
    for (size_t i = 0; i < BITS_PER_FILE; i++)
        set_bit(set, bit_of(stamp, i));
}

bool hslab_file_set_has(const struct hslab_file_set *set, const struct hslab_stamp *stamp)
{
    if (!stamp->exists || stamp->seconds > set->newest)
        return false;
    for (size_t i = 0; i < BITS_PER_FILE; i++)
        if (!has_bit(set, bit_of(stamp, i)))
            return false;
    return true;
}

bool hslab_file_set_is_crowded(const struct hslab_file_set *set)
{
    return set->bits_set >= ALL_WORDS;
}

/* Append a word at *end, which has room for it and a terminator. */
static void put_word(char **end, size_t word)
{
    *end += snprintf(*end, WORD_DIGITS + 1, "%04x", (unsigned)(uint16_t)word);
}

enum hslab_status hslab_file_set_text(struct hslab_pool *pool, const char **text,
                                      const struct hslab_file_set *set, struct hslab_error *err)
{
    *text = NULL;
    if (set->bits_set == 0 && !set->has_unknown)
        return HSLAB_OK;
    char *end;
    const size_t words = hslab_min(set->bits_set, ALL_WORDS);
    if (HSLAB_NEW(pool, end, 1 + LONGEST_TIME + words * WORD_DIGITS + 1, err))
        return HSLAB_FAILED;
    *text = end;
    if (set->has_unknown)
        *end++ = '?';
    end += snprintf(end, LONGEST_TIME + 1, "%" PRId64 ":", set->newest);

    if (words == ALL_WORDS) {
        for (size_t w = 0; w < ALL_WORDS; w++)
            put_word(&end, set->bits[2 * w] + ((size_t)set->bits[2 * w + 1] << 8));
        return HSLAB_OK;
    }
    for (size_t bit = 0; bit < HSLAB_FILE_SET_BITS; bit++)
        if (has_bit(set, bit))
            put_word(&end, bit);
    return HSLAB_OK;
}

static size_t get_word(const char *digits, size_t w)
{
    char word[WORD_DIGITS + 1] = "";
    memcpy(word, digits + w * WORD_DIGITS, WORD_DIGITS);
    return strtoul(word, NULL, 16);
}

static bool is_list_of_words(const char *digits)
{
    const size_t length = strspn(digits, "0123456789abcdef");
    return digits[length] == '\0' && length % WORD_DIGITS == 0 && length / WORD_DIGITS <= ALL_WORDS;
}

enum hslab_status hslab_file_set_parse(struct hslab_file_set *set, const char *text,
                                       struct hslab_error *err)
{
    if (!text)
        return HSLAB_OK;
    if (*text == '?') {
        set->has_unknown = true;
        text++;
    }
    char *colon;
    include_time(set, strtoll(text, &colon, 10));
    if (*colon != ':' || !is_list_of_words(colon + 1))
        return hslab_fail(err, "broken manifest: \"read\" is malformed");

    const char *digits = colon + 1;
    const size_t words = strlen(digits) / WORD_DIGITS;
    for (size_t w = 0; w < words; w++) {
        const size_t word = get_word(digits, w);
        if (words < ALL_WORDS) {
            set_bit(set, word);
            continue;
        }
        for (size_t bit = 0; bit < WORD_BITS; bit++)
            if ((word >> bit) & 1)
                set_bit(set, w * WORD_BITS + bit);
    }
    return HSLAB_OK;
}
