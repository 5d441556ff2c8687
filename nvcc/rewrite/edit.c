/* Attaching text to a token. */
#include "rewrite/edit.h"

#include "base/site.h"

void edit(rewriter *in, size_t index, edit_place place, const char *format, ...)
{
    if (index >= in->tokens.count)
        return;
    token *edited = &in->tokens.items[index];
    SCOPED_TEXT(added);
    if (place == EDIT_AFTER && edited->after)
        text_add(&added, "%s ", edited->after);
    TEXT_ADD_VARIADIC(&added, format);
    if (place == EDIT_BEFORE && edited->before)
        text_add(&added, " %s", edited->before);
    in->failed |= added.failed;
    const char **slots[] = {[EDIT_BEFORE] = &edited->before,
                            [EDIT_REPLACE] = &edited->replacement,
                            [EDIT_AFTER] = &edited->after};
    *slots[place] = string_intern(text_string(&added));
}

void erase_all(rewriter *in, size_t first, size_t end)
{
    for (size_t i = first; i < end && i < in->tokens.count; i++) {
        token *erased = &in->tokens.items[i];
        erased->before = erased->after = NULL;
        erased->replacement = "";
    }
}

void add_tokens(text *out, const token_list *tokens, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const token *each = token_at(tokens, i);
        bool is_apart = each->blanks || each->line != token_at(tokens, i - 1)->line;
        if (each->kind != TOKEN_DIRECTIVE && !memchr(each->start, '\n', each->length))
            text_add(out, "%s%.*s", is_apart ? " " : "", (int)each->length, each->start);
    }
}
