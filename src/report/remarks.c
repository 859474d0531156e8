#include "report/remarks.h"

#include "report/json_stream.h"

static void remark_clear(void *remark)
{
    g_free(((Remark *)remark)->text);
}

void remarks_add(Remarks **remarks, Topic topic, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!*remarks) {
        *remarks = g_array_new(FALSE, FALSE, sizeof(Remark));
        g_array_set_clear_func(*remarks, remark_clear);
    }
    guint place = 0;
    for (; place < (*remarks)->len && remark_at(*remarks, place)->topic <= topic; place++)
        if (g_str_equal(remark_at(*remarks, place)->text, text))
            return;
    Remark remark = {topic, g_intern_string(kind), g_steal_pointer(&text)};
    g_array_insert_val(*remarks, place, remark);
}

void remarks_free(Remarks *remarks)
{
    if (remarks)
        g_array_unref(remarks);
}

guint remarks_count(const Remarks *remarks)
{
    return remarks ? remarks->len : 0;
}

const Remark *remark_at(const Remarks *remarks, guint index)
{
    return &g_array_index(remarks, Remark, index);
}

bool remarks_are_about(const Remarks *remarks, Topic topic)
{
    for (guint i = 0; i < remarks_count(remarks); i++)
        if (remark_at(remarks, i)->topic == topic)
            return true;
    return false;
}

const char *remarks_mark(const Remarks *remarks)
{
    if (remarks_count(remarks) == 0)
        return "";
    g_autofree char *mark = g_strconcat("? ", remark_at(remarks, 0)->kind, NULL);
    return g_intern_string(mark);
}

char *remarks_text(const Remarks *remarks, Topic last, bool whole)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < remarks_count(remarks) && remark_at(remarks, i)->topic <= last; i++) {
        const Remark *remark = remark_at(remarks, i);
        if (whole || i == 0 || remark->topic != ABOUT_KERNEL)
            g_string_append_printf(text, "%s%s", i > 0 ? "; " : "", remark->text);
        else if (i == 1)
            g_string_append(text, " (and more)");
    }
    return g_string_free(text, FALSE);
}

json_t *remarks_json(const Remarks *remarks)
{
    json_t *list = json_array();
    for (guint i = 0; i < remarks_count(remarks); i++)
        json_array_append_new(list, text_json(remark_at(remarks, i)->text));
    return list;
}

void remarks_add_all(Remarks **remarks, const Remarks *others)
{
    for (guint i = 0; i < remarks_count(others); i++) {
        const Remark *remark = remark_at(others, i);
        remarks_add(remarks, remark->topic, remark->kind, "%s", remark->text);
    }
}

void remarks_drop(Remarks **remarks, const char *kind)
{
    for (guint i = remarks_count(*remarks); i-- > 0;)
        if (g_strcmp0(remark_at(*remarks, i)->kind, kind) == 0)
            g_array_remove_index(*remarks, i);
    if (remarks_count(*remarks) == 0)
        g_clear_pointer(remarks, remarks_free);
}
