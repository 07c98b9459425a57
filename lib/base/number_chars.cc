#include "base/number_chars.h"

#include <charconv>

static std::chars_format notation(bool fixed)
{
    return fixed ? std::chars_format::fixed : std::chars_format::scientific;
}

static const char *end_of(std::from_chars_result result)
{
    return result.ec == std::errc() ? result.ptr : nullptr;
}

char *hslab_double_to_chars(char *text, char *limit, double value, bool fixed)
{
    return std::to_chars(text, limit, value, notation(fixed)).ptr;
}

char *hslab_float_to_chars(char *text, char *limit, float value, bool fixed)
{
    return std::to_chars(text, limit, value, notation(fixed)).ptr;
}

char *hslab_uint64_to_chars(char *text, char *limit, uint64_t value)
{
    return std::to_chars(text, limit, value).ptr;
}

const char *hslab_double_from_chars(const char *text, const char *limit, double *value)
{
    return end_of(std::from_chars(text, limit, *value));
}

const char *hslab_uint64_from_chars(const char *text, const char *limit, uint64_t *value)
{
    return end_of(std::from_chars(text, limit, *value));
}
