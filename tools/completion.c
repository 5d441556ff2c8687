/* `ferry completion`: a script that completes subcommands, flags and their values in bash and zsh. It is
 * generated from the tables of flags, whose words need no quoting. */
#include "command.h"

#include "base/backends.h"

static void add_values(text *out, const setting *row)
{
    if (row == &settings[SETTING_BACKEND]) {
        for (int index = 0; index < BACKEND_COUNT; index++)
            text_add(out, "%s ", backends[index].name);
        text_add(out, "auto");
    }
    for (const char *letter = row->placeholder;
         *letter && (row->type == VALUE_CHOICE || row->type == VALUE_SET); letter++)
        text_add(out, "%c", *letter == '|' ? ' ' : *letter);
}

/* After a flag that takes a value, offer its choices. With none, the shell offers files. */
static void add_cases(text *out, const subcommand *of)
{
    for (size_t k = 0; k < of->flag_count; k++) {
        const setting *row = &of->flags[k];
        if (row->type == VALUE_SWITCH)
            continue;
        text_add(out, "    '%s --%s'", of->name, row->flag);
        if (row->letter)
            text_add(out, " | '%s -%c'", of->name, row->letter);
        text_add(out, ") offered='");
        add_values(out, row);
        text_add(out, "' ;;\n");
    }
    text_add(out, "    '%s '*) [[ $word == -* ]] && offered='--help", of->name);
    for (size_t k = 0; k < of->flag_count; k++)
        text_add(out, " --%s", of->flags[k].flag);
    text_add(out, "' ;;\n");
}

void print_completion(text *out, const subcommand *const *commands, size_t count)
{
    text_add(out, "# Completes the ferry command, in bash and zsh.\n"
                  "if [ -n \"${ZSH_VERSION:-}\" ]; then autoload -U +X bashcompinit && bashcompinit; fi\n"
                  "_ferry() {\n"
                  "    local word=${COMP_WORDS[COMP_CWORD]} offered=\n"
                  "    COMPREPLY=()\n"
                  "    [[ \" ${COMP_WORDS[*]:0:$COMP_CWORD} \" != *' -- '* ]] || return 0\n"
                  "    case \"${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD-1]}\" in\n");
    for (size_t i = 0; i < count; i++)
        add_cases(out, commands[i]);
    text_add(out, "    esac\n    [ \"$COMP_CWORD\" != 1 ] || offered='--help --man --version");
    for (size_t i = 0; i < count; i++)
        text_add(out, " %s", commands[i]->name);
    text_add(out, "'\n    COMPREPLY=($(compgen -W \"$offered\" -- \"$word\"))\n}\n"
                  "complete -o bashdefault -o default -F _ferry ferry\n");
}
