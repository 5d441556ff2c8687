/* Tests `ferry report` on synthetic, stored and fresh profiles: the text and CSV views, damaged input,
 * escaping, merging of ranks, and the HTML page in headless Chromium. */
#include "support/profiles.h"

static void write_usual(void)
{
    write_profile("run.json", "",
                  ROWS(region_json("step/push", 10, 30, 25, ""), region_json("step", 10, 100, 10, ""),
                       region_json("step/field", 20, 60, 60, ""),
                       region_json("step/push/ferry.kernel.add", 10, 5, 5, ""),
                       region_json("output", 1, 7, 7, "")),
                  ROWS(transfer_json("to_host", "output", 1, 800, 7, ""),
                       transfer_json("to_device", "step/push", 2, 16, 8, "")));
}

static const char *names_with(const char *flags)
{
    return SUCCEEDS("ferry report --csv %s run.json | cut -d, -f1 | tr -d '\"' | tr '\\n' ' '", flags).out;
}

TEST("ferry report prints a tree, a flat view and the transfers, sorted and filtered as asked")
{
    write_usual();
    const char *report = SUCCEEDS("ferry report run.json").out;
    CONTAINS(report, "    push                   10  30.0 ms  25.0 ms   3.0%");
    CONTAINS(report, "By region, most self time first");
    CONTAINS(report, "Transfers: 2 to_device (16 B), 1 to_host (800 B)");
    CONTAINS(names_with(""), "region step step/field step/push step/push/ferry.kernel.add output ");
    CONTAINS(names_with("--sort name"), "region output step step/field ");
    CONTAINS(names_with("--show flat"), "region field push step output ferry.kernel.add ");
    CONTAINS(names_with("--show flat --sort calls"), "region field ");
    CHECK(strcmp(names_with("--filter push"), "region step step/push step/push/ferry.kernel.add ") == 0);
    CHECK(strcmp(names_with("--tag -ferry --depth 2"), "region step step/field step/push output ") == 0);
    CHECK(strcmp(names_with("--tag ferry.kernel"), "region step step/push step/push/ferry.kernel.add ") == 0);
    CHECK(strcmp(names_with("--show transfers --filter sim.c:7"), "region output ") == 0);
    CONTAINS(SUCCEEDS("ferry report run.json --top 1").out, "... and 4 more, which `--all` lists");
    CONTAINS(shell("ferry report --sotr name run.json").err, "the nearest is --sort");
    CONTAINS(shell("ferry report --html run.json -o ./run.json").err, "will not replace");
}

static const char *report_of_sample(const char *name, const char *flags)
{
    return SUCCEEDS("ferry report %s $SOURCE/tests/samples/%s.json", flags, name).out;
}

TEST("the stored samples of each version open whole")
{
    const char *names[] = {"profile-1", "profile-1-foreign", "profile-1-rank", "profile-1-job"};
    const char *tables[][2] = {{"tree", "regions"}, {"transfers", "transfers"}, {"kernels", "activities"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *sample = load_json(format("%s/tests/samples/%s.json", getenv("SOURCE"), names[i]));
        for (size_t k = 0; k < COUNT_OF(tables); k++)
            EQUAL(occurrences(report_of_sample(names[i], format("--csv --show %s", tables[k][0])), "\n"),
                  1 + json_array_size(json_object_get(sample, tables[k][1])));
    }
    CONTAINS(report_of_sample("profile-1-foreign", "--csv"), "\"step\",\"nvtx\",12,838790,252148,30527,");
    CONTAINS(report_of_sample("profile-1-foreign", "--csv --show kernels"),
             "\"DtoH\",memcpy,12,17601,1408,1729");
    CONTAINS(report_of_sample("profile-1-foreign", "--csv --show transfers"),
             "\"step\",to_host,foreign,12,96,178456,0,");
    CONTAINS(report_of_sample("profile-1-foreign", ""), "queued outside every region");
    const char *rank = report_of_sample("profile-1-rank", ""),
               *parts[] = {"of rank 1", "cuda:0 (shared by 2 ranks)", "1768 GB/s", "100  195 KiB",
                           "heat.c:55"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        CONTAINS(rank, parts[i]);
}

TEST("a saved profile prints as the run did")
{
    const char *live =
        SUCCEEDS("ferry run --device-time --save run.json -- $BUILD/examples/relax-planted").err;
    CONTAINS(live, "Findings");
    const char *saved = SUCCEEDS("ferry report --show tree,kernels,transfers,findings run.json").out;
    CONTAINS(saved, format("%.*s", (int)(strstr(live, "Findings") - live), live));
}

TEST("colour is for a terminal only, and NO_COLOR turns it off")
{
    SKIP_UNLESS(shell("command -v script").status == 0, "script, which makes a terminal, is not installed");
    write_usual();
    CONTAINS(SUCCEEDS("TERM=xterm NO_COLOR= script -qc 'ferry report run.json' /dev/null").out, "\033[1m");
    LACKS(SUCCEEDS("TERM=xterm NO_COLOR=1 script -qc 'ferry report run.json' /dev/null").out, "\033");
    LACKS(SUCCEEDS("TERM=xterm ferry report run.json").out, "\033");
}

TEST("a damaged or newer profile is refused, with its cause")
{
    const char *cases[][2] = {
        {"head -c 200", "damaged, or not JSON"},
        {"head -c 0", "damaged, or not JSON"},
        {"sed 's/\"version\": 1/\"version\": 2/'", "version 2, and this Ferry reads version 1"},
        {"sed s/ferry-profile/other/", "not a Ferry profile"},
        {"sed 's/\"calls\": 20/\"calls\": -1/'", "in row 3 of \"regions\", \"calls\" is not a number"},
        {"sed s/to_host/sideways/", "\"kind\" is not one of"},
        {"sed 's/\\[\"step\"\\]/[\"other\"]/'", "no row for the region around it"},
        {"gzip", "unpack it first"}};
    write_usual();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        outcome result = shell("%s <run.json >bad.json; ferry report bad.json", cases[i][0]);
        EQUAL(result.status, 2);
        CONTAINS(result.err, cases[i][1]);
        CHECK(!*result.out);
    }
    const char *clean = SUCCEEDS("ferry report run.json").out;
    CONTAINS(SUCCEEDS("sed 's/$/\\r/' run.json | iconv -t UTF-16 >saved.json; ferry report saved.json").out,
             clean);
    CONTAINS(
        SUCCEEDS("sed 's/\"version\"/\"later\": [1], &/' run.json >saved.json; ferry report saved.json").out,
        clean);
}

SCENARIO(hostile_names)
{
    const char *names[] = {"=1+1", "a,\"b\"\n\\", "\033[2J\xFF",
                           "</script><img src=x onerror=\"document.title='taken'\"><!--"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        FERRY_REGION(names[i], "app");
    }
}

TEST("names stay inert in CSV, the terminal and a diff")
{
    SUCCEEDS("ferry run --save run.json -- $SELF hostile_names");
    const char *table = SUCCEEDS("ferry report --csv run.json").out;
    CONTAINS(table, "\n\"'=1+1\",\"app\",1,");
    CONTAINS(table, "\n\"a,\"\"b\"\"\\x0A\\\",");
    EQUAL(occurrences(table, "\n"), 5);
    LACKS(format("%s%s", table, SUCCEEDS("ferry report run.json; ferry diff --all run.json run.json").out),
          "\033");
}

/* The HTML report's DOM in Chromium, after the page's own script and then `script` have run. */
static const char *page_after(const char *script)
{
    write_file("script.html", format("<script>%s</script>", script));
    return SUCCEEDS("ferry report --html run.json | cat - script.html >page.html && chromium --headless "
                    "--no-sandbox --disable-gpu "
                    "--disable-background-networking --user-data-dir=$PWD/browser --window-size=1366,768 "
                    "--dump-dom page.html | sed -n '/<title>/p; /<body>/,/id=\"data\"/p'")
        .out;
}

#define NEEDS_BROWSER()                                                        \
    SKIP_UNLESS(on_backend("sim") && shell("command -v chromium").status == 0, \
                "it needs Chromium, and runs once, with sim")

TEST("the page leads with the findings, draws both charts, zooms and sorts")
{
    NEEDS_BROWSER();
    SUCCEEDS("ferry run --device-time --save run.json -- $BUILD/examples/relax-planted");
    const char *page = page_after(
        "const canvas = document.querySelector('#device canvas'), box = canvas.getBoundingClientRect();"
        "const painted = canvas.getContext('2d').getImageData(3, 3, 1, 1).data[3];"
        "canvas.dispatchEvent(new MouseEvent('click', {clientX: box.x + 3, clientY: box.y + 3}));"
        "[...document.querySelectorAll('#regions th button')].find(b => b.textContent == 'Calls').click();"
        "document.title = `${painted}; ${document.querySelector('#trail').textContent}; "
        "${document.querySelector('#regions td.number').textContent}`;");
    CONTAINS(page, "<title>255; all / step; 50</title>");
    CHECK(strstr(page, "A download in every step") &&
          strstr(page, "A download in every step") < strstr(page, "<canvas"));
    CONTAINS(page, "Device memory's peak");
    LACKS(read_file("page.html"), "http:");
    LACKS(read_file("page.html"), "src=\"");
}

TEST("names stay text on the page")
{
    NEEDS_BROWSER();
    SUCCEEDS("ferry run --save run.json -- $SELF hostile_names");
    const char *page = page_after("document.title += ' ' + document.images.length;");
    CONTAINS(page, "<title>Ferry profile: run.json 0</title>");
    CONTAINS(page, "&lt;/script&gt;&lt;img src=x");
}

TEST("with 100,000 regions the page holds few elements, and its filter reaches them all")
{
    NEEDS_BROWSER();
    SUCCEEDS("ferry run --save run.json -- $SELF many_names");
    CONTAINS(
        page_after("const few = document.querySelectorAll('*').length < 5000, filter = "
                   "document.querySelector('#regions input');"
                   "filter.value = 'name 99999'; filter.dispatchEvent(new Event('input'));"
                   "document.title = `${few}; ${document.querySelector('#regions tbody').rows.length}`;"),
        "<title>true; 1</title>");
}

TEST("a job's profiles merge into the least, mean, most and slowest, and missing ranks are named")
{
    SUCCEEDS("mkdir job");
    for (int rank = 0; rank < 8; rank += rank == 1 ? 4 : 1)
        write_profile(format("job/%d.json", rank), format("\"rank\": %d, \"ranks\": 9", rank),
                      ROWS(region_json("step", 10, rank == 5 ? 600 : 100, 100, "")),
                      ROWS(transfer_json("to_host", "step", 1, 8, 7, "")));
    const char *report = SUCCEEDS("ferry report job/*.json").out;
    CONTAINS(report, "Ferry profile of 5 ranks");
    CONTAINS(report, "step       10  200 ms  100 ms  600 ms        5");
    CONTAINS(report, "Missing ranks: 2-4, 8 (4 of 9).");
    CONTAINS(report, "5 to_host (40 B)");
    CONTAINS(shell("ferry report job/0.json job/0.json").err, "rank 0 has a profile already");
}

/* Write the profiles of a job of 4 ranks, of which the first `downloading` download in every step. */
static void write_job(const char *name, int downloading)
{
    for (int rank = 0; rank < 4; rank++)
        write_profile(
            format("%s.%d.json", name, rank), format("\"rank\": %d, \"ranks\": 4", rank),
            ROWS(region_json("step", 50, 100, 100, ""), rank ? NULL : region_json("energy", 50, 8, 8, "")),
            rank < downloading
                ? ROWS(transfer_json("to_host", "energy", 50, 400, 7, "\"waited_ns\": 8000000"))
                : NO_ROWS);
}

TEST("a download that one rank alone makes is a finding of the job, and a diff of two jobs shows it")
{
    write_job("clean[1]", 0);
    write_job("planted", 1);
    const char *report = SUCCEEDS("ferry report planted.*.json").out;
    CONTAINS(report, "A download in every step: ~500 us by the model");
    CONTAINS(report, "50 copies of 8 B in 50 calls of \"energy\", on 1 of 4 ranks.");
    CONTAINS(report, "0  1 rank\n");
    outcome compared = shell("ferry diff 'clean[1].%%r.json' planted.%%r.json --threshold 10");
    EQUAL(compared.status, 1);
    CONTAINS(compared.out, "0 -> 50");
    CONTAINS(shell("ferry diff planted.0.json planted.%%r.json").err,
             "has 1 rank, and planted.%r.json has 4");
    SUCCEEDS("cp planted.0.json planted.0.4711.json; ferry diff planted.%%r.json planted.%%r.json; rm "
             "planted.2.json");
    CONTAINS(shell("ferry diff planted.%%r.json planted.%%r.json").err, "lacks 1 of the job's ranks");
    CONTAINS(shell("ferry diff none.%%r.json planted.%%r.json").err, "no rank has a file none.%r.json");
}

TEST("the bytes of weeks on a GPU are read, and a job's sum that outgrows 64 bits is left out")
{
    const char *weeks =
        "\"device_ns\": 5000000000000000, \"launches\": 9, \"device_bytes\": 10000000000000000000";
    for (int rank = 0; rank < 2; rank++)
        write_profile(format("weeks.%d.json", rank), format("\"device\": \"cuda\", \"rank\": %d", rank),
                      ROWS(region_json("ferry.kernel.add", 9, 1, 1, weeks)), NO_ROWS);
    CONTAINS(SUCCEEDS("ferry report weeks.0.json").out, " 2000\n");
    LACKS(SUCCEEDS("ferry report weeks.*.json").out, "GB/s");
}
