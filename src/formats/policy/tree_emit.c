/* From a tree to YAML text. */
#include "formats/policy/tree.h"

#include <yaml.h>

static int add_scalar(yaml_document_t *document, const char *text, bool quoted)
{
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1,
                                    quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                           : YAML_PLAIN_SCALAR_STYLE);
}

static int add_tree(yaml_document_t *document, const struct tree *tree)
{
    if (tree->kind == TREE_TEXT)
        return add_scalar(document, tree->text, !*tree->text || tree_spells_null(tree->text));
    if (tree->kind == TREE_BLANK || tree->kind == TREE_NULL)
        return add_scalar(document, tree->kind == TREE_NULL ? "null" : "", false);
    int id = tree->kind == TREE_MAP
                 ? yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE)
                 : yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
    tree_foreach (child, tree) {
        int value_id = add_tree(document, child);
        if (child->key)
            yaml_document_append_mapping_pair(document, id, add_scalar(document, child->key, false),
                                              value_id);
        else
            yaml_document_append_sequence_item(document, id, value_id);
    }
    return id;
}

static int append_output(void *out, unsigned char *bytes, size_t length)
{
    g_string_append_len(out, (const char *)bytes, (gssize)length);
    return 1;
}

char *tree_to_yaml(const struct tree *tree)
{
    GString *out = g_string_new(NULL);
    yaml_document_t document;
    yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
    add_tree(&document, tree);

    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append_output, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_dump(&emitter, &document); /* which deletes the document */
    yaml_emitter_close(&emitter);
    yaml_emitter_delete(&emitter);
    return g_string_free(out, false);
}
