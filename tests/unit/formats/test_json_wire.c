/* The quick reader and writer against Jansson's own. */
#include "formats/json_wire.h"
#include "support/check.h"
#include "support/seeds.h"

#include <string.h>

#define CHANGES_A_SEED 200

static const char *const samples[] = {
    "{\"a\":[1,0,-5,2.5,1e3,true,false,null],\"b\":{\"c\":\"d\",\"e\":[[],{}]},\"\":\"\"}",
    " [ \"x\\n\\\"y\\\\\" , \"\\u00e9\\ud83d\\ude00\",\t\"gr\xc3\xb6\xc3\x9f\x7f\" ,\r\n10 ] ",
    "{\"k\\t\":999999999999999999,\"k\":9223372036854775807,\"l\":[100,-0,0.0,1E-2]}",
};

static bool agrees(const char *text, size_t length)
{
    g_autoptr(Json) expected = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL);
    /* A copy of the exact size shows a sanitizer any read past the end. */
    g_autofree char *copy = g_memdup2(text, MAX(length, 1));
    g_autoptr(Json) parsed = json_parse(copy, length);
    if (!expected || !parsed)
        return expected == parsed;
    g_autofree char *dumped = json_dumps(expected, JSON_COMPACT);
    g_autoptr(GString) written = g_string_new(NULL);
    json_append(written, parsed);
    return json_equal(parsed, expected) && strcmp(written->str, dumped) == 0;
}

static void edges_are_read_alike(void **state G_GNUC_UNUSED)
{
    static const char *const texts[] = {
        "",
        "1",
        "\"a\"",
        "[",
        "[]",
        "[,]",
        "[1,]",
        "[01]",
        "[1 2]",
        "[1]]",
        "[9223372036854775808]",
        "{\"a\":1,\"a\":2}",
        "{\"a\":1,\"\\u0061\":2}",
        "{\"a\"}",
        "{\"a\":}",
        "{1:2}",
        "[\"\xff\"]",
        "[\"\\u0000\"]",
        "[\"\n\"]",
        "[\"a",
        "[truex]",
        "[1\xc3\xa9]",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (!agrees(texts[i], strlen(texts[i])))
            fail_msg("%s", texts[i]);
    assert_null(json_parse("[]\0", 3));
    g_autofree char *deep = g_strnfill(100000, '[');
    assert_null(json_parse(deep, strlen(deep)));
}

static void damaged_texts_are_read_alike(void **state)
{
    static const char bytes[] = "{}[]\",:\\ \n019-.eEtnu\xc3\xff\x01";
    for (struct seeds *seeds = *state; seeds_next(seeds, 100);) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seeds->current);
        for (int i = 0; i < CHANGES_A_SEED; i++) {
            g_autoptr(GString) text = g_string_new(samples[i % G_N_ELEMENTS(samples)]);
            for (int changes = i % 4; changes > 0; changes--) {
                gssize at = g_rand_int_range(dice, 0, (gint32)text->len);
                g_string_erase(text, at, g_rand_boolean(dice));
                if (g_rand_boolean(dice))
                    g_string_insert_c(text, at, bytes[g_rand_int_range(dice, 0, sizeof bytes - 1)]);
            }
            if (!agrees(text->str, text->len))
                fail_msg("%s", text->str);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_are_read_alike),
        seeded_test(damaged_texts_are_read_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
