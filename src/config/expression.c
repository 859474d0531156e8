/* muParser does the arithmetic. It is handed a copy of the text in which names are numbered, so
 * that they can hold dots, ignore letter case and get messages of their own. */
#include "config/expression.h"

#include <fenv.h>
#include <math.h>
#include <muParserDLL.h>
#include <stdatomic.h>
#include <string.h>

enum { EVALUATORS = 256, LONGEST_NUMBER = 40 };

/* A muParser handle serves one thread at a time. */
typedef struct {
    GMutex lock;
    muParserHandle_t parser;
    double *inputs;
    char keep_cache_lines_apart[104];
} ParserHandle;

struct Expression {
    GString *text;
    GString *numbered;
    GArray *operands;
    ParserHandle *evaluators;
};

typedef struct {
    Expression *expression;
    NameLookup lookup;
    const void *context;
    const char *at;
    int depth;
    bool in_call[MAX_EXPRESSION_DEPTH + 1];
    bool after_function;
    bool after_value;
} Scanner;

static const char *const FUNCTIONS[] = {"min",  "max",   "abs",  "sqrt",
                                        "log2", "floor", "ceil", "round"};

static void emit(Scanner *scanner, const char *shown, const char *numbered)
{
    g_string_append(scanner->expression->text, shown);
    g_string_append(scanner->expression->numbered, numbered);
}

static void emit_operator(Scanner *scanner, const char *symbol)
{
    g_autofree char *spaced = g_strdup_printf(scanner->after_value ? " %s " : "%s", symbol);
    emit(scanner, spaced, spaced);
    scanner->after_value = false;
}

static bool expect_value(Scanner *scanner, const char *word, GError **error)
{
    if (!scanner->after_value)
        return true;
    g_autofree char *shown = excerpt_text(word);
    return fail(error, ERROR_USAGE, "no operator before '%s'; add one, such as *", shown);
}

static void emit_operand(Scanner *scanner, Operand operand)
{
    GArray *operands = scanner->expression->operands;
    g_autofree char *numbered = g_strdup_printf("v%u", operands->len);
    emit(scanner, operand.name, numbered);
    g_array_append_val(operands, operand);
    scanner->after_value = true;
}

static bool scan_function(Scanner *scanner, const char *word, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++) {
        if (g_ascii_strcasecmp(word, FUNCTIONS[i]) == 0) {
            emit(scanner, FUNCTIONS[i], FUNCTIONS[i]);
            scanner->after_function = true;
            return true;
        }
    }
    g_autofree char *advice = spelling_advice(word, FUNCTIONS, G_N_ELEMENTS(FUNCTIONS), NULL);
    g_autofree char *shown = excerpt_text(word);
    return fail(error, ERROR_USAGE, "unknown function '%s'; %s", shown, advice);
}

static bool scan_word(Scanner *scanner, GError **error)
{
    const char *start = scanner->at;
    while (g_ascii_isalnum(*scanner->at) || *scanner->at == '_' || *scanner->at == '.')
        scanner->at++;
    g_autofree char *word = g_strndup(start, scanner->at - start);
    bool is_and = g_ascii_strcasecmp(word, "and") == 0;
    if (is_and || g_ascii_strcasecmp(word, "or") == 0) {
        emit_operator(scanner, is_and ? "&&" : "||");
        return true;
    }
    if (!expect_value(scanner, word, error))
        return false;
    if (scanner->at[strspn(scanner->at, " \t")] == '(')
        return scan_function(scanner, word, error);
    Operand operand = {.index = -1, .constant = INFINITY};
    if (g_ascii_strcasecmp(word, "unlimited") == 0 || g_ascii_strcasecmp(word, "inf") == 0)
        operand.name = g_strdup("unlimited");
    else if (!scanner->lookup(scanner->context, word, &operand, error))
        return false;
    emit_operand(scanner, operand);
    return true;
}

/* Numbers are operands too, or muParser would fold a division by zero away. */
static bool scan_number(Scanner *scanner, GError **error)
{
    char *end;
    double value = g_ascii_strtod(scanner->at, &end);
    g_autofree char *word = g_strndup(scanner->at, CLAMP(end - scanner->at, 1, LONGEST_NUMBER));
    if (end == scanner->at || !isfinite(value))
        return fail(error, ERROR_USAGE, "'%s' is not a usable number; write one like 1.5", word);
    if (!expect_value(scanner, word, error))
        return false;
    const char *unit_end = end;
    while (g_ascii_isalpha(*unit_end))
        unit_end++;
    g_autofree char *with_unit = g_strndup(scanner->at, unit_end - scanner->at);
    double bytes;
    const bool has_unit = unit_end > end && parse_binary_number(with_unit, &bytes);
    value = has_unit ? bytes : value;
    scanner->at = has_unit ? unit_end : end;
    char buffer[NUMBER_TEXT_SIZE];
    emit_operand(scanner, (Operand){g_strdup(format_number(buffer, value)), -1, .constant = value});
    return true;
}

static bool scan_punctuation(Scanner *scanner, GError **error)
{
    char symbol = *scanner->at++;
    if (symbol == '(') {
        if (!expect_value(scanner, "(", error))
            return false;
        if (scanner->depth == MAX_EXPRESSION_DEPTH)
            return fail(error, ERROR_USAGE, "parentheses nest past the limit of %d; simplify them",
                        MAX_EXPRESSION_DEPTH);
        scanner->in_call[++scanner->depth] = scanner->after_function;
        scanner->after_function = false;
    } else if (symbol == ')' && scanner->depth-- == 0) {
        return fail(error, ERROR_USAGE, "a ')' closes nothing; remove it or add a '('");
    } else if (symbol == ',' && !scanner->in_call[scanner->depth]) {
        return fail(error, ERROR_USAGE,
                    "a comma parts only a function's arguments; write decimals with a point, as in "
                    "1.5, and join conditions with &&");
    }
    const char *text = symbol == '(' ? "(" : symbol == ')' ? ")" : ", ";
    emit(scanner, text, text);
    scanner->after_value = symbol == ')';
    return true;
}

static bool scan_operator(Scanner *scanner, GError **error)
{
    static const char *const operators[] = {"<=", ">=", "==", "!=", "&&", "||", "<", ">",
                                            "+",  "-",  "*",  "/",  "^",  "?",  ":"};
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (g_str_has_prefix(scanner->at, operators[i])) {
            scanner->at += strlen(operators[i]);
            emit_operator(scanner, operators[i]);
            return true;
        }
    }
    if (*scanner->at == '=')
        return fail(error, ERROR_USAGE, "a lone '=' compares nothing; write ==, <= or >=");
    g_autofree char *rest = excerpt_text(scanner->at);
    return fail(error, ERROR_USAGE,
                "cannot read the expression from '%s' on; the operators are + - * / ^ < <= > >= == "
                "!= && || and ?:",
                rest);
}

static bool scan(Scanner *scanner, GError **error)
{
    bool good = true;
    while (good && *scanner->at) {
        char next = *scanner->at;
        if (g_ascii_isspace(next))
            scanner->at++;
        else if (g_ascii_isalpha(next) || next == '_')
            good = scan_word(scanner, error);
        else if (g_ascii_isdigit(next) || next == '.')
            good = scan_number(scanner, error);
        else if (strchr("(),", next))
            good = scan_punctuation(scanner, error);
        else
            good = scan_operator(scanner, error);
    }
    if (good && scanner->depth > 0)
        return fail(error, ERROR_USAGE, "a '(' is never closed; add a ')'");
    if (good && !scanner->after_value)
        return fail(error, ERROR_USAGE, "the expression ends too early; complete it");
    return good;
}

static void start_evaluator(const Expression *expression, ParserHandle *evaluator)
{
    evaluator->parser = mupCreate(muBASETYPE_FLOAT);
    evaluator->inputs = g_new0(double, expression->operands->len);
    mupDefineFun1(evaluator->parser, "floor", floor, false);
    mupDefineFun1(evaluator->parser, "ceil", ceil, false);
    mupDefineFun1(evaluator->parser, "round", round, false);
    mupDefineFun1(evaluator->parser, "log2", log2, false);
    for (guint i = 0; i < expression->operands->len; i++) {
        g_autofree char *name = g_strdup_printf("v%u", i);
        evaluator->inputs[i] = g_array_index(expression->operands, Operand, i).constant;
        mupDefineVar(evaluator->parser, name, &evaluator->inputs[i]);
    }
    mupSetExpr(evaluator->parser, expression->numbered->str);
    mupEval(evaluator->parser);
}

Expression *expression_new(const char *text, NameLookup lookup, const void *context, GError **error)
{
    g_autoptr(Expression) expression = g_new0(Expression, 1);
    expression->text = g_string_new(NULL);
    expression->numbered = g_string_new(NULL);
    expression->operands = g_array_new(FALSE, FALSE, sizeof(Operand));
    expression->evaluators = g_new0(ParserHandle, EVALUATORS);
    Scanner scanner = {.expression = expression, .lookup = lookup, .context = context, .at = text};
    if (strlen(text) <= MAX_EXPRESSION_LENGTH && !scan(&scanner, error))
        return NULL;
    if (MAX(strlen(text), expression->text->len) > MAX_EXPRESSION_LENGTH) {
        fail(error, ERROR_USAGE, "the expression is past the limit of %d characters; shorten it",
             MAX_EXPRESSION_LENGTH);
        return NULL;
    }
    start_evaluator(expression, &expression->evaluators[0]);
    if (mupError(expression->evaluators[0].parser)) {
        g_autofree char *shown = excerpt_text(expression->text->str);
        fail(error, ERROR_USAGE,
             "'%s' is not well formed; check its operators and its functions' arguments", shown);
        return NULL;
    }
    return g_steal_pointer(&expression);
}

typedef struct {
    const char *const *names;
    size_t count;
} NameList;

static bool look_in_list(const void *context, const char *name, Operand *operand, GError **error)
{
    const NameList *list = context;
    for (size_t i = 0; i < list->count; i++) {
        if (g_ascii_strcasecmp(name, list->names[i]) == 0) {
            *operand = (Operand){g_strdup(list->names[i]), (int)i, .constant = 1};
            return true;
        }
    }
    g_autofree char *advice = spelling_advice(name, list->names, list->count, NULL);
    g_autofree char *shown = excerpt_text(name);
    return fail(error, ERROR_USAGE, "unknown name '%s'; %s", shown, advice);
}

Expression *expression_over_names(const char *text, const char *const *names, size_t count,
                                  GError **error)
{
    return expression_new(text, look_in_list, &(NameList){names, count}, error);
}

void expression_free(Expression *expression)
{
    if (!expression)
        return;
    for (int i = 0; i < EVALUATORS; i++) {
        if (expression->evaluators[i].parser)
            mupRelease(expression->evaluators[i].parser);
        g_free(expression->evaluators[i].inputs);
    }
    for (guint i = 0; i < expression->operands->len; i++)
        g_free(g_array_index(expression->operands, Operand, i).name);
    g_free(expression->evaluators);
    g_array_unref(expression->operands);
    g_string_free(expression->text, TRUE);
    g_string_free(expression->numbered, TRUE);
    g_free(expression);
}

static unsigned thread_number(void)
{
    static atomic_uint threads;
    static _Thread_local unsigned number;
    if (number == 0)
        number = ++threads;
    return number - 1;
}

double expression_value(const Expression *expression, const double *values)
{
    ParserHandle *evaluator = &expression->evaluators[thread_number() % EVALUATORS];
    g_mutex_lock(&evaluator->lock);
    if (!evaluator->parser)
        start_evaluator(expression, evaluator);
    /* The flags tell x / 0 from "unlimited", and catch 0 / 0 inside a comparison. */
    int faults = FE_DIVBYZERO | FE_INVALID;
    for (guint i = 0; i < expression->operands->len; i++) {
        const Operand *operand = &g_array_index(expression->operands, Operand, i);
        if (operand->index >= 0)
            evaluator->inputs[i] = values[operand->index];
        else if (operand->formula.value)
            evaluator->inputs[i] = operand->formula.value(operand->formula.context, values);
        if (isnan(evaluator->inputs[i]))
            faults = FE_DIVBYZERO;
    }
    /* Testing is much cheaper than clearing. */
    if (fetestexcept(faults))
        feclearexcept(faults);
    double value = mupEval(evaluator->parser);
    g_mutex_unlock(&evaluator->lock);
    return fetestexcept(faults) ? NAN : value;
}

bool expression_holds(const Expression *expression, const double *values)
{
    double value = expression_value(expression, values);
    return value != 0 && !isnan(value);
}

bool expression_reads(const Expression *expression, int index)
{
    for (guint i = 0; i < expression->operands->len; i++) {
        const Operand *operand = &g_array_index(expression->operands, Operand, i);
        if (operand->index == index ||
            (operand->formula.reads && operand->formula.reads(operand->formula.context, index)))
            return true;
    }
    return false;
}

const char *expression_text(const Expression *expression)
{
    return expression->text->str;
}
