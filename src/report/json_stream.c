#include "report/json_stream.h"

#include <glib.h>
#include <math.h>

static void put_value(JsonStream *stream, json_t *value)
{
    json_dumpf(value, stream->out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(value);
}

static void end_list(JsonStream *stream)
{
    if (stream->in_list)
        fputs(stream->has_items ? "\n  ]" : "]", stream->out);
    stream->in_list = stream->has_items = false;
}

static void put_key(JsonStream *stream, const char *key)
{
    end_list(stream);
    fprintf(stream->out, "%s\n  \"%s\": ", stream->has_members ? "," : "{", key);
    stream->has_members = true;
}

void stream_member(JsonStream *stream, const char *key, json_t *value)
{
    put_key(stream, key);
    put_value(stream, value);
}

void stream_list(JsonStream *stream, const char *key)
{
    put_key(stream, key);
    fputc('[', stream->out);
    stream->in_list = true;
}

void stream_item(JsonStream *stream, json_t *item)
{
    fputs(stream->has_items ? ",\n    " : "\n    ", stream->out);
    stream->has_items = true;
    put_value(stream, item);
}

void stream_end(JsonStream *stream)
{
    end_list(stream);
    fputs("\n}\n", stream->out);
}

json_t *number_json(double value)
{
    if (!isfinite(value))
        return value > 0 ? json_string("unlimited") : json_null();
    return value == floor(value) && fabs(value) < 1e15 ? json_integer((json_int_t)value)
                                                       : json_real(value);
}

json_t *text_json(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

json_t *point_json(char *const *names, const Factor *factors, int count, int64_t point)
{
    json_t *values = json_object();
    for (int p = 0; p < count; p++)
        json_object_set_new(values, names[p], number_json(factor_value(&factors[p], point)));
    return values;
}
