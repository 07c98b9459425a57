#include "base/utf8.h"

#include <stdint.h>

size_t hslab_utf8_length(const char *text, size_t length)
{
    static const uint32_t least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t count = 2;
    if (bytes[0] >= 0xe0)
        count = bytes[0] < 0xf0 ? 3 : 4;
    if (count > length)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> count);
    for (size_t i = 1; i < count; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }

    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least_code[count] || code > 0x10ffff || is_surrogate ? 0 : count;
}

bool hslab_is_utf8(const char *text, size_t length)
{
    for (size_t i = 0; i < length;) {
        const size_t count = hslab_utf8_length(text + i, length - i);
        if (count == 0)
            return false;
        i += count;
    }
    return true;
}
