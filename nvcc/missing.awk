# awk -v folder=FOLDER -f missing.awk DECLARED missing.txt: add the table's stand-ins to the headers in that folder.
# DECLARED has the words of those headers, one a line. Such a word gets no stand-in.

# Add the words that the first braces in `word` stand for to names[1..count].
function expand(word,    open, at, depth) {
    if (!(open = index(word, "{"))) {
        names[++count] = word
        return
    }
    for (at = open; depth > 0 || at == open; at++)
        depth += (substr(word, at, 1) == "{") - (substr(word, at, 1) == "}")
    expand_choices(substr(word, 1, open - 1), substr(word, open + 1, at - open - 2) ",", substr(word, at))
}

function expand_choices(before, choices, after,    at, start, depth, letter) {
    for (start = at = 1; at <= length(choices); at++) {
        letter = substr(choices, at, 1)
        depth += (letter == "{") - (letter == "}")
        if (letter == "," && depth == 0) {
            expand(before substr(choices, start, at - start) after)
            start = at + 1
        }
    }
}

function is_new(name) {
    return !(name in declared) && (declared[name] = 1)
}

function write(text) {
    print text >out
}

# The first header gets the stand-ins, and the others include it.
function begin_library(    i, path) {
    out = folder "/ferry_cuda/missing/" names[1]
    write("#pragma once\n#pragma GCC system_header\n#include <ferry_cuda/missing.h>")
    for (i = 1; i <= count; i++) {
        path = folder "/" names[i]
        print "#include <" (i == 1 ? "ferry_cuda/missing/" : "") names[1] ">" >>path
        close(path)
    }
}

# Constants count from 0, so a status's first is its success. Those that a declared type lacks get numbers that no
# call of ours takes.
function write_enum(type,    i, list) {
    if (!is_new(type)) {
        for (i = 1; i <= count; i++)
            if (is_new(names[i]))
                write("#define " names[i] " ((" (type in tags ? "enum " : "") type ")" 1000 + i ")")
        return
    }
    for (i = 1; i <= count; i++)
        if (is_new(names[i]))
            list = list names[i] " = " i - 1 ", "
    write("typedef enum " type " { " list "ferry_cuda_last_" type " } " type ";")
}

function write_function(result, name, shown,    what, form) {
    what = "\"" shown " (" library ")\""
    form = takes_descriptors && name !~ /Destroy/ ? "WITH_DESCRIPTORS_" : "" # a deleter is called through a pointer
    write("FERRY_CUDA_MISSING_" form "(" result ", " name ", " what ")")
    write("#ifndef __cplusplus\n#define " name "(...) FERRY_CUDA_MISSING_CALL_(" name ", " what ", __VA_ARGS__)\n#endif")
}

function write_name(kind, detail, name) {
    if (kind == "include")
        write("#include <" name ">")
    else if (kind == "replace") {
        write("#undef " name "\n#define " name " ferry_cuda_legacy_" name)
        write_function(detail, "ferry_cuda_legacy_" name, name)
    } else if (kind == "suffix") {
        if (is_new(name detail))
            write("#define " name detail " " name)
    } else if (!is_new(name))
        return
    else if (kind == "function")
        write_function(detail, name, name)
    else if (kind == "template")
        write("FERRY_CUDA_MISSING_TEMPLATE_(" name ", \"" name " (" library ")\")")
    else if (kind == "number")
        write("FERRY_CUDA_MISSING_NUMBER_(" detail ", " name ", \"" name " (" library ")\")")
    else if (kind == "handle")
        write("typedef struct ferry_cuda_" name " *" name ";")
    else if (kind == "type")
        write("typedef " detail " " name ";")
    else if (kind == "struct")
        write("typedef struct " name " { " (detail ? detail : "char reserved[64];") " } " name ";")
    else if (kind == "define")
        write("#define " name " " detail)
    else {
        print "missing.txt: there is no kind of row called " kind >"/dev/stderr"
        exit 1
    }
}

function finish_row(    kind, detail, words, word_count, i) {
    if (!match(row, /:[^:]*$/))
        return
    detail = substr(row, 1, RSTART - 1)
    word_count = split(substr(row, RSTART + 1), words)
    kind = detail
    sub(/ .*/, "", kind)
    sub(/^[a-z]* */, "", detail)
    for (count = 0; i++ < word_count;)
        expand(words[i])
    if (kind == "library") {
        library = detail
        takes_descriptors = 0
        begin_library()
    } else if (kind == "descriptors")
        takes_descriptors = 1
    else if (kind == "part")
        library = detail
    else if (kind == "enum")
        write_enum(detail)
    else
        for (i = 1; i <= count; i++)
            write_name(kind, detail, names[i])
}

FNR == NR {
    declared[$0] = 1
    if (previous == "enum")
        tags[$0] = 1
    previous = $0
    next
}
/^#/ { next }
/^ / {
    sub(/^ */, row ~ /,$/ ? "" : " ")
    row = row $0
    next
}
{
    finish_row()
    row = $0
}
END { finish_row() }
