#include "report/doubts.h"

#include "analysis/curve.h"
#include "model/doubt.h"
#include "report/wording.h"
#include "support/text.h"

static void remark_on(Remarks **remarks, const char *kernel, const char *kind, const char *text)
{
    g_autofree char *name = excerpt_text(kernel);
    remarks_add(remarks, ABOUT_KERNEL, kind, "%s: %s", name, text);
}

void doubts_record(Doubts *doubts, int kernel, const char *kind, const char *text)
{
    if (kernel == NOWHERE)
        remarks_add(&doubts->shared, ABOUT_MODEL, kind, "%s", text);
    else
        remark_on(&doubts->of_kernel[kernel], doubts->study->kernels[kernel], kind, text);
}

void doubts_free(Doubts *doubts)
{
    if (!doubts)
        return;
    for (int k = 0; k < doubts->study->kernel_count; k++)
        remarks_free(doubts->of_kernel[k]);
    g_free((void *)doubts->of_kernel);
    remarks_free(doubts->shared);
    g_free(doubts);
}

bool is_doubted(const Doubts *doubts, int kernel)
{
    return doubts->of_kernel[kernel] != NULL;
}

void tell_shared_doubts(Remarks **remarks, const Doubts *doubts)
{
    remarks_add_all(remarks, doubts->shared);
}

void tell_kernel_doubts(Remarks **remarks, const Doubts *doubts, int kernel, bool unsteady)
{
    remarks_add_all(remarks, doubts->of_kernel[kernel]);
    if (unsteady)
        remark_on(remarks, doubts->study->kernels[kernel], DOUBT_NAMES[DOUBT_UNSTEADY],
                  NO_STEADY_STATE);
}

Remarks *doubts_of_kernel(const Doubts *doubts, int kernel, bool unsteady)
{
    Remarks *remarks = NULL;
    tell_kernel_doubts(&remarks, doubts, kernel, unsteady);
    tell_shared_doubts(&remarks, doubts);
    return remarks;
}

bool add_suspect(Suspects *suspects, const char *name)
{
    if (suspects->count == 0)
        suspects->first = name;
    return suspects->count++ < MOST_SUSPECTS_NAMED;
}

void tell_alternative(Remarks **remarks, Suspects suspects, const char *answer)
{
    if (suspects.count == 0)
        return;
    g_autofree char *first = excerpt_text(suspects.first);
    g_autofree char *names =
        suspects.count == 1
            ? g_strdup(first)
            : g_strdup_printf("%s and %s", first,
                              count_word(suspects.count - 1, "other doubted kernel").text);
    remarks_add(remarks, ABOUT_ALTERNATIVE, NULL, "without %s, %s", names,
                answer ? answer : "no kernel is left to decide");
}
