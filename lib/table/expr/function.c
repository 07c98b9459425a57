#include "table/expr/function.h"

#include <math.h>

#include "base/names.h"

/* As in numpy, the remainder has the sign of the divisor. */
static double modulo(double a, double b)
{
    const double rest = fmod(a, b);
    const bool wrong_sign = rest != 0 && (rest < 0) != (b < 0);
    return wrong_sign ? rest + b : rest;
}

static double floor_divide(double a, double b)
{
    if (b == 0)
        return a / b;
    return rint((a - modulo(a, b)) / b);
}

static double is_nan(double a)
{
    return isnan(a) ? 1 : 0;
}

static double is_infinite(double a)
{
    return isinf(a) ? 1 : 0;
}

static double is_finite(double a)
{
    return isfinite(a) ? 1 : 0;
}

/* Rows for functions of the C library that keep their names. */
#define REAL_UNARY(f)                                                                      \
    {                                                                                      \
        .name = #f, .arity = 1, .kind = HSLAB_GIVES_REAL, .code = HSLAB_CALL, .unary = (f) \
    }
#define REAL_BINARY(f)                                                                      \
    {                                                                                       \
        .name = #f, .arity = 2, .kind = HSLAB_GIVES_REAL, .code = HSLAB_CALL, .binary = (f) \
    }

static const struct hslab_function functions[] = {
    {.name = "+", .arity = 2, .kind = HSLAB_KEEPS_INTEGERS, .code = HSLAB_ADD},
    {.name = "-", .arity = 2, .kind = HSLAB_KEEPS_INTEGERS, .code = HSLAB_SUBTRACT},
    {.name = "*", .arity = 2, .kind = HSLAB_KEEPS_INTEGERS, .code = HSLAB_MULTIPLY},
    {.name = "%", .arity = 2, .kind = HSLAB_KEEPS_INTEGERS, .code = HSLAB_MODULO, .binary = modulo},
    {.name = "//",
     .arity = 2,
     .kind = HSLAB_KEEPS_INTEGERS,
     .code = HSLAB_FLOOR_DIVIDE,
     .binary = floor_divide},
    {.name = "&", .arity = 2, .kind = HSLAB_KEEPS_INTEGERS, .code = HSLAB_BIT_AND},
    {.name = "|", .arity = 2, .kind = HSLAB_KEEPS_INTEGERS, .code = HSLAB_BIT_OR},
    {.name = "neg", .arity = 1, .kind = HSLAB_KEEPS_INTEGERS, .code = HSLAB_NEGATE},
    {.name = "abs", .arity = 1, .kind = HSLAB_KEEPS_INTEGERS, .code = HSLAB_ABSOLUTE},
    {.name = "min", .arity = 2, .kind = HSLAB_KEEPS_INTEGERS, .code = HSLAB_SMALLER},
    {.name = "max", .arity = 2, .kind = HSLAB_KEEPS_INTEGERS, .code = HSLAB_LARGER},
    {.name = "where", .arity = 3, .kind = HSLAB_KEEPS_INTEGERS, .code = HSLAB_CHOOSE},
    {.name = "<", .arity = 2, .kind = HSLAB_COMPARES, .code = HSLAB_BELOW},
    {.name = "<=", .arity = 2, .kind = HSLAB_COMPARES, .code = HSLAB_AT_MOST},
    {.name = "==", .arity = 2, .kind = HSLAB_COMPARES, .code = HSLAB_EQUAL},
    {.name = "!=", .arity = 2, .kind = HSLAB_COMPARES, .code = HSLAB_UNEQUAL},
    {.name = "&&", .arity = 2, .kind = HSLAB_TESTS, .code = HSLAB_BOTH},
    {.name = "||", .arity = 2, .kind = HSLAB_TESTS, .code = HSLAB_EITHER},
    {.name = "!", .arity = 1, .kind = HSLAB_TESTS, .code = HSLAB_NOT},
    {.name = "isnan", .arity = 1, .kind = HSLAB_CLASSIFIES, .code = HSLAB_CALL, .unary = is_nan},
    {.name = "isinf",
     .arity = 1,
     .kind = HSLAB_CLASSIFIES,
     .code = HSLAB_CALL,
     .unary = is_infinite},
    {.name = "isfinite",
     .arity = 1,
     .kind = HSLAB_CLASSIFIES,
     .code = HSLAB_CALL,
     .unary = is_finite},
    {.name = "floor", .arity = 1, .kind = HSLAB_ROUNDS, .code = HSLAB_CALL, .unary = floor},
    {.name = "ceil", .arity = 1, .kind = HSLAB_ROUNDS, .code = HSLAB_CALL, .unary = ceil},
    {.name = "round", .arity = 1, .kind = HSLAB_ROUNDS, .code = HSLAB_CALL, .unary = rint},
    {.name = "/", .arity = 2, .kind = HSLAB_GIVES_REAL, .code = HSLAB_DIVIDE},
    {.name = "sqrt", .arity = 1, .kind = HSLAB_GIVES_REAL, .code = HSLAB_ROOT},
    REAL_UNARY(cbrt),
    REAL_UNARY(exp),
    REAL_UNARY(log),
    REAL_UNARY(log2),
    REAL_UNARY(log10),
    REAL_UNARY(sin),
    REAL_UNARY(cos),
    REAL_UNARY(tan),
    REAL_UNARY(asin),
    REAL_UNARY(acos),
    REAL_UNARY(atan),
    REAL_UNARY(sinh),
    REAL_UNARY(cosh),
    REAL_UNARY(tanh),
    REAL_UNARY(asinh),
    REAL_UNARY(acosh),
    REAL_UNARY(atanh),
    REAL_BINARY(atan2),
    REAL_BINARY(hypot),
    REAL_BINARY(pow),
};

const struct hslab_function *hslab_function_find(const char *name, struct hslab_error *err)
{
    const size_t count = HSLAB_LENGTH(functions);
    const size_t found = HSLAB_INDEX_OF(name, functions, count);
    if (found < count)
        return &functions[found];

    hslab_name_unknown(err, NULL, "function", name, functions, count, sizeof *functions);
    err->cause = HSLAB_USAGE;
    return NULL;
}
