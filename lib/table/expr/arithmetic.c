#include "table/expr/arithmetic.h"

#include <math.h>

#include "table/expr/hash.h"

/* Wide integers stay below this, so that adding two of them cannot overflow. */
#define WIDE_LIMIT ((__int128_t)1 << 125)

/* Converting 64 bits is one instruction, whereas 128 take a call. */
static inline double wide_to_double(__int128_t value)
{
    if (value == (int64_t)value)
        return (double)(int64_t)value;
    return value == HSLAB_WIDE_MISSING ? NAN : (double)value;
}

/* Each order_ function gives a number whose sign is that of its first operand minus its second. */

static inline double order_integers(__int128_t a, __int128_t b)
{
    return (a > b) - (a < b); /* with no branch, since the outcome differs from row to row */
}

/* NaN if real is. */
static inline double order_integer_and_real(__int128_t integer, double real)
{
    /* Rounding keeps order, so only a tie needs the digits that it lost. */
    const double rounded = wide_to_double(integer);
    if (rounded != real)
        return rounded - real;
    if (fabs(real) < 0x1p53)
        return 0;
    if (real >= 0x1p127)
        return -1;
    return order_integers(integer, (__int128_t)real);
}

static const char *text_of(const struct hslab_node *node, size_t row)
{
    return node->text ? node->text : (const char *)node->values + row * node->text_bytes;
}

static double order_texts(const struct hslab_node *a, const struct hslab_node *b, size_t row)
{
    const char *text_a = text_of(a, row);
    const char *text_b = text_of(b, row);
    const size_t length_a = strnlen(text_a, a->text_bytes);
    const size_t length_b = strnlen(text_b, b->text_bytes);

    const int sign = memcmp(text_a, text_b, hslab_min(length_a, length_b));
    if (sign != 0)
        return sign;
    return order_integers(length_a, length_b);
}

/* a and b are both text, or else at least one is wide. */
static void compute_order(double *out, const struct hslab_node *a, const struct hslab_node *b,
                          size_t n)
{
    const __int128_t *wide_a = a->values, *wide_b = b->values;
    const double *real_a = a->values, *real_b = b->values;

    if (a->text_bytes) {
        for (size_t i = 0; i < n; i++)
            out[i] = order_texts(a, b, i);
    } else if (a->wide && b->wide) {
        for (size_t i = 0; i < n; i++)
            out[i] = order_integers(wide_a[i], wide_b[i]);
    } else if (a->wide) {
        for (size_t i = 0; i < n; i++)
            out[i] = order_integer_and_real(wide_a[i], real_b[i]);
    } else {
        for (size_t i = 0; i < n; i++)
            out[i] = -order_integer_and_real(wide_b[i], real_a[i]);
    }
}

/* Compute a node whose values are doubles. in has the values of its arguments. */
static void compute_doubles(const struct hslab_node *node, const void *const *in, size_t n)
{
    const double *a = in[0], *b = in[1];
    double *out = node->buffer;

    if (node->code < HSLAB_MODULO) {
        const double *operands[] = {in[0], in[1], in[2]};
        hslab_kernels->operate((enum hslab_operator)node->code, out, operands, n);
    } else if (node->code == HSLAB_CONVERT) {
        const __int128_t *wide = in[0];
        for (size_t i = 0; i < n; i++)
            out[i] = wide_to_double(wide[i]);
    } else if (node->code == HSLAB_ORDER) {
        HSLAB_ASSUME(node->in[0] && node->in[1]);
        compute_order(out, node->in[0], node->in[1], n);
    } else if (node->code == HSLAB_HASH) {
        hslab_compute_hash(node, n);
    } else if (node->function->unary) {
        for (size_t i = 0; i < n; i++)
            out[i] = node->function->unary(a[i]);
    } else {
        for (size_t i = 0; i < n; i++)
            out[i] = node->function->binary(a[i], b[i]);
    }
}

/* The quotient or the remainder. As in Python, quotients round down. */
static __int128_t divide(__int128_t a, __int128_t b, bool want_remainder)
{
    if (b == 0)
        return HSLAB_WIDE_MISSING;

    __int128_t quotient = a / b;
    __int128_t remainder = a - quotient * b;
    if (remainder != 0 && (remainder < 0) != (b < 0)) {
        quotient--;
        remainder += b;
    }
    return want_remainder ? remainder : quotient;
}

/* Apply an operator to wide integers. A result that overflows is at least WIDE_LIMIT in size. */
static __int128_t operate_wide(int code, __int128_t a, __int128_t b)
{
    switch (code) {
    case HSLAB_ADD:
        return a + b;
    case HSLAB_SUBTRACT:
        return a - b;
    case HSLAB_MULTIPLY:
        return fabs((double)a * (double)b) > 0x1p126 ? WIDE_LIMIT : a * b;
    case HSLAB_NEGATE:
        return -a;
    case HSLAB_ABSOLUTE:
        return a < 0 ? -a : a;
    case HSLAB_SMALLER:
        return a < b ? a : b;
    case HSLAB_LARGER:
        return a < b ? b : a;
    case HSLAB_BIT_AND:
        return a & b;
    case HSLAB_BIT_OR:
        return a | b;
    default:
        return divide(a, b, code == HSLAB_MODULO);
    }
}

/* Compute a node whose values are wide. Returns false on overflow. */
static bool compute_wide(const struct hslab_node *node, const void *const *in, size_t n)
{
    const int code = node->code;
    __int128_t *out = node->buffer;

    if (code == HSLAB_CONVERT) {
        const double *real = in[0];
        for (size_t i = 0; i < n; i++)
            out[i] = isnan(real[i]) ? HSLAB_WIDE_MISSING : (int64_t)real[i];
        return true;
    }

    if (code == HSLAB_CHOOSE) {
        const double *condition = in[0];
        const __int128_t *if_true = in[1], *if_false = in[2];
        const bool masked = node->in[0]->masked;
        for (size_t i = 0; i < n; i++)
            out[i] = hslab_is_true(condition[i], masked) ? if_true[i] : if_false[i];
        return true;
    }

    const __int128_t *a = in[0], *b = in[1];
    for (size_t i = 0; i < n; i++) {
        if (node->masked && (a[i] == HSLAB_WIDE_MISSING || b[i] == HSLAB_WIDE_MISSING)) {
            out[i] = HSLAB_WIDE_MISSING;
            continue;
        }
        out[i] = operate_wide(code, a[i], b[i]);
        const bool too_large = out[i] <= -WIDE_LIMIT || out[i] >= WIDE_LIMIT;
        if (too_large && out[i] != HSLAB_WIDE_MISSING)
            return false;
    }
    return true;
}

/* Put NaN in out wherever an argument is missing. */
static void copy_missing(double *out, const struct hslab_node *argument, size_t n)
{
    if (argument->wide) {
        const __int128_t *wide = argument->values;
        for (size_t i = 0; i < n; i++)
            out[i] = wide[i] == HSLAB_WIDE_MISSING ? NAN : out[i];
    } else {
        const double *real = argument->values;
        for (size_t i = 0; i < n; i++)
            out[i] = isnan(real[i]) ? NAN : out[i];
    }
}

/* As in SQL, false && missing is false, and true || missing is true. */
static void correct_logic(const struct hslab_node *node, size_t n)
{
    const struct hslab_node *left = node->in[0], *right = node->in[1];
    HSLAB_ASSUME(left && right);
    const double *a = left->values, *b = right->values;
    const bool decisive = node->code == HSLAB_EITHER; /* the truth that settles it alone */
    double *out = node->buffer;
    for (size_t i = 0; i < n; i++) {
        const bool a_missing = left->masked && isnan(a[i]);
        const bool b_missing = right->masked && isnan(b[i]);
        const bool a_settles = !a_missing && (a[i] != 0) == decisive;
        const bool b_settles = !b_missing && (b[i] != 0) == decisive;
        if ((a_missing || b_missing) && !a_settles && !b_settles)
            out[i] = NAN;
    }
}

/* where() takes a missing condition as false. */
static void correct_choice(const struct hslab_node *node, size_t n)
{
    HSLAB_ASSUME(node->in[2]);
    const double *condition = node->in[0]->values;
    const double *if_false = node->in[2]->values;
    double *out = node->buffer;
    for (size_t i = 0; i < n; i++)
        out[i] = isnan(condition[i]) ? if_false[i] : out[i];
}

/* Whether an operation on doubles gives NaN for NaN by itself. */
static bool passes_nan_on(int code)
{
    return code <= HSLAB_LARGER || code == HSLAB_CONVERT;
}

/* Correct the doubles that a node has computed, in the rows where an argument is missing. */
static void correct_for_missing(const struct hslab_node *node, size_t n)
{
    if (node->code == HSLAB_CHOOSE) {
        if (node->in[0]->masked)
            correct_choice(node, n);
        return;
    }
    if (!node->masked || passes_nan_on(node->code))
        return;
    if (node->code == HSLAB_BOTH || node->code == HSLAB_EITHER) {
        correct_logic(node, n);
        return;
    }
    for (size_t i = 0; i < HSLAB_MOST_ARGUMENTS && node->in[i]; i++)
        if (node->in[i]->masked)
            copy_missing(node->buffer, node->in[i], n);
}

bool hslab_node_compute(const struct hslab_node *node, size_t n)
{
    /* The loops read a fixed number of arrays, so the first stands in for those that are absent. */
    const void *in[HSLAB_MOST_ARGUMENTS];
    HSLAB_ASSUME(node->in[0]);
    for (size_t i = 0; i < HSLAB_MOST_ARGUMENTS; i++)
        in[i] = node->in[i] ? node->in[i]->values : node->in[0]->values;

    if (node->wide)
        return compute_wide(node, in, n);
    compute_doubles(node, in, n);
    correct_for_missing(node, n);
    return true;
}
