/* Numbers as text: printing that reads back exactly, and parsing that refuses what is malformed. */
#include "base/number.h"
#include "base/half.h"
#include "base/utf8.h"
#include "check.h"

/* The text lasts until the next call. */
static const char *text_of(struct hslab_type type, const void *value)
{
    static char text[HSLAB_NUMBER_TEXT];
    const size_t length = hslab_print_number(text, type, value);
    CHECK(length == strlen(text));
    return text;
}

static void test_shortest_texts(void)
{
    /* With the digits of Python's repr(), in the notation of %g. */
    static const char *const shortest[] = {
        "0.1",
        "-0",
        "5e-324",
        "1e+23",
        "5.684341886080802e-14",
        "1.7976931348623157e+308",
        "2.2250738585072014e-308",
        "0.30000000000000004",
        "0.0001",
        "1e-05",
        "100000000000000",
        "1e+15",
        "9007199254740994",
        "inf",
        "nan",
    };
    for (size_t i = 0; i < HSLAB_LENGTH(shortest); i++) {
        double value;
        CHECK(hslab_parse_real(shortest[i], &value));
        CHECK(strcmp(text_of(HSLAB_F64, &value), shortest[i]) == 0);
    }

    const float tenth = 0.1F;
    const int8_t lowest = -128;
    CHECK(strcmp(text_of(HSLAB_F32, &tenth), "0.1") == 0);
    CHECK(strcmp(text_of(HSLAB_TYPE(HSLAB_INT, 1), &lowest), "-128") == 0);
}

static void test_random_bits_read_back(void)
{
    for (size_t i = 0; i < 100000; i++) {
        const uint64_t bits = hslab_random(1, i);
        double wide;
        float narrow;
        memcpy(&wide, &bits, sizeof wide);
        memcpy(&narrow, &bits, sizeof narrow);
        if (!isnan(wide))
            CHECK(strtod(text_of(HSLAB_F64, &wide), NULL) == wide);
        if (!isnan(narrow))
            CHECK(strtof(text_of(HSLAB_F32, &narrow), NULL) == narrow);
    }
}

static void test_halves_read_back(void)
{
    char text[HSLAB_NUMBER_TEXT];
    for (uint16_t bits = 0; bits <= HSLAB_HALF_INFINITY; bits++) {
        const float half = hslab_half_to_float(bits);
        hslab_print_half(text, half);
        CHECK(hslab_round_to_half(strtod(text, NULL)) == half);
    }

    /* As numpy prints them. */
    hslab_print_half(text, 0.0999755859375F);
    CHECK(strcmp(text, "0.1") == 0);
    hslab_print_half(text, -65504);
    CHECK(strcmp(text, "-65500") == 0);
    hslab_print_half(text, 0x1p-24F);
    CHECK(strcmp(text, "6e-08") == 0);
}

static void test_utf8(void)
{
    static const char *const invalid[] = {"caf\xe9", "\xc0\xaf", "\xed\xa0\x80",
                                          "\xf4\x90\x80\x80"};
    for (size_t i = 0; i < HSLAB_LENGTH(invalid); i++)
        CHECK(!hslab_is_utf8(invalid[i], strlen(invalid[i])));
    const char *valid = "a\u00e9\u20ac\U0001f600";
    CHECK(hslab_is_utf8(valid, strlen(valid)));
}

static void test_parsing(void)
{
    static const char *const not_numbers[] = {"", "1.2.3", "0x10", "1e999", "12abc", "d", "1,5"};
    double value;
    for (size_t i = 0; i < HSLAB_LENGTH(not_numbers); i++)
        CHECK(!hslab_parse_real(not_numbers[i], &value));

    size_t size;
    CHECK(hslab_parse_bytes("1.5GiB", &size));
    CHECK(size == 3 * HSLAB_GIB / 2);
    CHECK(!hslab_parse_bytes("-1K", &size));
    CHECK(!hslab_parse_bytes("4Q", &size));
    CHECK(!hslab_parse_count("18446744073709551616", &size));
    CHECK(!hslab_parse_count("-1", &size));
}

static void test_overflowing_allocation(void)
{
    CHECK(hslab_alloc(&pool, SIZE_MAX / 2, 4, &err) == NULL);
    CHECK(strstr(err.text, "out of memory"));
}

int main(void)
{
    test_shortest_texts();
    test_random_bits_read_back();
    test_halves_read_back();
    test_utf8();
    test_parsing();
    test_overflowing_allocation();
    return 0;
}
