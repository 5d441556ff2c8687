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
