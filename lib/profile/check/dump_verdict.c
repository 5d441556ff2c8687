/* Each process notes the files that it compared, and the verdict looks for those that none of them did. */
#include "profile/check/dump_verdict.h"

#include "base/dump_folder.h"
#include "base/job.h"
#include "base/settings.h"

typedef struct {
    record_head head;
    uint64_t hash; /* of the folder and the file's name */
} compared_record;

void dumps_note_compared(journal *shared, const char *folder, const char *name)
{
    compared_record fields = {.hash = hash_string(hash_string(0, folder), name)};
    (void)journal_add(shared, RECORD_COMPARED, &fields, sizeof fields, NULL);
}

static ferry_status check_folder(const hash_index *compared, const char *path)
{
    SCOPED(dump_folder_free) dump_folder folder = {0};
    text_add(&folder.path, "%s", path);
    REQUIRE_MEMORY(!folder.path.failed);
    TRY(dump_folder_read(&folder));
    size_t left_out = 0;
    const char *first = NULL;
    for (size_t i = 0; i < folder.files.count; i++) {
        const dump_file *file = folder.files.items[i];
        uint64_t hash = hash_string(hash_string(0, path), file->name);
        if (!file->is_earlier && !hash_index_find(compared, hash, NULL, NULL) && left_out++ == 0)
            first = file->name;
    }
    REQUIRE_OR(FERRY_ERR_MISMATCH, left_out == 0,
               "the run did not reach %zu array%s of %s, the first being %s: run as many steps as it did",
               left_out, plural(left_out), path, first);
    return FERRY_OK;
}

static ferry_status check_all_compared(const journal *shared)
{
    SCOPED(hash_index_free) hash_index compared = {0};
    REQUIRE_OR(FERRY_ERR_IO, !journal_has(shared, MARK_INCOMPLETE), RECORDS_LOST_FORMAT, JOURNAL_BYTES >> 20);
    FOR_RECORDS(compared_record, record, shared, RECORD_COMPARED)
        REQUIRE_MEMORY(hash_index_add(&compared, record->hash, (void *)record));
    REQUIRE_OR(FERRY_ERR_MISMATCH, compared.count > 0, "no process compared an array with %s",
               setting_text(SETTING_COMPARE));
    FOR_RECORDS(text_record, folder, shared, RECORD_REFERENCE)
        TRY(check_folder(&compared, folder->string));
    return FERRY_OK;
}

bool dumps_conclude(const journal *shared)
{
    if (journal_has(shared, MARK_DUMP_FAILED) || journal_has(shared, MARK_OUTPUT_LOST))
        return false; /* the process has said why */
    if (setting_text(SETTING_COMPARE) && check_all_compared(shared) != FERRY_OK) {
        print_message("the comparison FAILED: %s", ferry_last_error());
        return false;
    }
    /* A rank may leave the dumps to the others. */
    if (!setting_text(SETTING_DUMP) || journal_has(shared, MARK_DUMPED) ||
        has_other_ranks(job_position_get()))
        return true;
    print_message("nothing was dumped into %s: no process of the run %s", setting_text(SETTING_DUMP),
                  journal_has(shared, MARK_LOADED) ? "passed an array to ferry_dump" : "loaded Ferry");
    return false;
}
