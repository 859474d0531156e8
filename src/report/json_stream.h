/* Writes one JSON object a member at a time, and its lists an item at a time, so that a list of a
 * million items is never in memory. Every json_t passed is consumed. */
#ifndef MCA_SWEEP_REPORT_JSON_STREAM_H
#define MCA_SWEEP_REPORT_JSON_STREAM_H

#include <jansson.h>
#include <stdbool.h>

#include "analysis/factor.h"

typedef struct {
    FILE *out;
    bool has_members, in_list, has_items;
} JsonStream;

void stream_member(JsonStream *stream, const char *key, json_t *value);
void stream_list(JsonStream *stream, const char *key);
void stream_item(JsonStream *stream, json_t *item);
void stream_end(JsonStream *stream);

/* An integer if it is whole; null for NaN; "unlimited" for infinity, which JSON lacks. */
json_t *number_json(double value);

/* Bytes that are not UTF-8, as a path may have, become U+FFFD. */
json_t *text_json(const char *text);

/* {name: value} of one point. */
json_t *point_json(char *const *names, const Factor *factors, int count, int64_t point);

#endif
