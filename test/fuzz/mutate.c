/* Most changes of bytes break a parser's first rule. So every other change makes a number odd. */
#include <ctype.h>
#include <string.h>

#include "base/error.h"
#include "base/random.h"

static const char *const odd_numbers[] = {
    "0",
    "1",
    "2",
    "3",
    "-1",
    "52",
    "65536",
    "2147483648",
    "4503599627370496",
    "9223372036854775807",
    "18446744073709551615",
    "-9223372036854775808",
    "1e308",
    "-1e308",
    "1e-320",
    "nan",
    "inf",
};

size_t LLVMFuzzerMutate(char *data, size_t size, size_t capacity);

size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t capacity, unsigned seed)
{
    const char *number = odd_numbers[hslab_random(seed, 0) % HSLAB_LENGTH(odd_numbers)];
    const size_t length = strlen(number);
    size_t begin = hslab_random(seed, 1) % (size + 1);
    while (begin < size && !isdigit((unsigned char)data[begin]))
        begin++;
    if (seed % 2 != 0 || begin == size || size + length > capacity)
        return LLVMFuzzerMutate(data, size, capacity);

    size_t end = begin;
    while (end < size && (isdigit((unsigned char)data[end]) || data[end] == '.'))
        end++;
    memmove(data + begin + length, data + end, size - end);
    memcpy(data + begin, number, length); /* NOLINT(bugprone-not-null-terminated-result) */
    return size - (end - begin) + length;
}
