#include "report/cycles_table.h"

#include "report/sampling.h"

static void add_outcome(const Answers *answers, Columns *table, int kernel, bool whole)
{
    const KernelSummary *outcome = &answers->summaries[kernel];
    bool is_suite = kernel == answers->suite;
    const char *name = is_suite ? "(geometric mean)" : answers->study->kernels[kernel];
    g_autoptr(Remarks) doubts = doubts_of_summary(answers, kernel);
    const char *weight = !is_suite && answers->study->weights[kernel] == 0 ? "(weight 0)" : "";
    const char *mark = remarks_are_about(doubts, ABOUT_KERNEL) ? remarks_mark(doubts) : "";
    g_autofree char *limit = NULL;
    if (outcome->limit_axis != NOWHERE) {
        const Axis *axis = &answers->axes[outcome->limit_axis];
        limit = g_strdup_printf("%s=%s %s", axis->name, curve_word(axis, outcome->limit_at).text,
                                change_word(outcome->limit_loss).text);
    }
    Word baseline = isnan(outcome->baseline) ? (Word){"failed"}
                                             : cycles_word(outcome->baseline / outcome->divisor);
    if (answers->study->parameter_count == 0)
        columns_add(table, name, baseline.text, error_word(outcome->error).text, "", "", "", "", "",
                    weight, mark);
    else
        columns_add(table, name, baseline.text, error_word(outcome->error).text,
                    cycles_word(outcome->best / outcome->divisor).text,
                    change_word(outcome->best / outcome->baseline - 1).text,
                    cycles_word(outcome->worst / outcome->divisor).text,
                    change_word(outcome->worst / outcome->baseline - 1).text, limit ? limit : "",
                    weight, mark);
    g_autofree char *text = remarks_text(doubts, ABOUT_ALTERNATIVE, true);
    g_autofree char *line = g_strconcat("? ", text, NULL);
    if (whole && *text)
        columns_annotate(table, line, G_MAXINT);
}

Columns *cycles_table(const Answers *answers, const int *kernels, int count, bool whole)
{
    Columns *table = columns_new("lrrrRrRlll", !whole);
    columns_add(table, "kernel", "baseline", "error", "best", "", "worst", "", "gains most from",
                "", "");
    for (int i = 0; i < count; i++)
        add_outcome(answers, table, kernels ? kernels[i] : i, whole);
    if (answers->suite > 1)
        add_outcome(answers, table, answers->suite, whole);
    return table;
}

const char *cycles_title(const Answers *answers)
{
    return answers->recording_count == 0 ? "Cycles per iteration"
           : answers->recording_count == answers->suite
               ? "Cycles per instruction"
               : "Cycles per iteration, or per instruction of a recording";
}

bool has_estimates(const Answers *answers)
{
    for (int k = 0; k < answers->suite; k++)
        if (answers->summaries[k].error != 0)
            return true;
    return false;
}
