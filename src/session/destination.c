#include "session/destination.h"

#include "base/settings.h"
#include "base/units.h"
#include "session/cancel.h"
#include "session/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define USUAL_NAME "cumemtrace.%e.%p.json"

static uint64_t run_hash(void)
{
    const char *id = cmt_process_run_id();
    return cmt_hash(id, strlen(id));
}

static uint64_t journal_cap(void)
{
    const char *text = getenv("CUMEMTRACE_JOURNAL_MAX");
    uint64_t cap = 0;
    const char *rest = text && *text ? cmt_parse_size(text, &cap) : NULL;
    if (rest && !*rest) {
        return cap;
    }
    if (text && *text) {
        cmt_complain("CUMEMTRACE_JOURNAL_MAX=%s is not a size such as 64MiB; ignored", text);
    }
    return 64 * CMT_MIB;
}

static void append(char path[PATH_MAX], const char *text)
{
    size_t length = strlen(path);
    snprintf(path + length, PATH_MAX - length, "%s", text);
}

static void append_expanded(char path[PATH_MAX], const char *pattern)
{
    for (; *pattern; pattern++) {
        char piece[NAME_MAX + 1] = {*pattern};
        if (*pattern == '%' && pattern[1] && strchr("pehr%", pattern[1])) {
            pattern++;
            if (*pattern == 'p') {
                snprintf(piece, sizeof piece, "%d", getpid());
            } else if (*pattern == 'e') {
                snprintf(piece, sizeof piece, "%.128s", program_invocation_short_name);
            } else if (*pattern == 'h') {
                gethostname(piece, sizeof piece - 1);
            } else if (*pattern == 'r') {
                snprintf(piece, sizeof piece, "%ld",
                         cmt_process_rank() < 0 ? 0 : cmt_process_rank());
            }
        }
        append(path, piece);
    }
}

static void make_path(char path[PATH_MAX], const char *pattern)
{
    *path = '\0';
    if (*pattern != '/') {
        append(path, cmt_process_start_directory());
        append(path, "/");
    }
    append_expanded(path, pattern);
    struct stat status;
    bool ends_in_slash = path[strlen(path) - 1] == '/';
    if (ends_in_slash || (stat(path, &status) == 0 && S_ISDIR(status.st_mode))) {
        append_expanded(path, ends_in_slash ? USUAL_NAME : "/" USUAL_NAME);
    }
}

static void make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

/* r.json becomes r.1234.json. */
static void add_pid(char path[PATH_MAX], long pid)
{
    size_t length = strlen(path);
    bool is_json =
        length > strlen(".json") && strcmp(path + length - strlen(".json"), ".json") == 0;
    length -= is_json ? strlen(".json") : 0;
    snprintf(path + length, PATH_MAX - length, ".%ld%s", pid, is_json ? ".json" : "");
}

/* Written by an earlier process of this run, or by any since this one started. */
static bool is_fresh_report(const char *path)
{
    static char start[64 << 10];
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return false;
    }
    ssize_t size = fstat(file, &status) == 0 ? read(file, start, sizeof start) : -1;
    close(file);
    if (size <= 0) {
        return false;
    }
    char field[256];
    snprintf(field, sizeof field, "\"run_id\":\"%s\"", cmt_process_run_id());
    struct timespec born = cmt_process_start_time();
    return memmem(start, (size_t)size, field, strlen(field)) ||
           (status.st_mtim.tv_sec - born.tv_sec) * 1000000000 + status.st_mtim.tv_nsec >
               born.tv_nsec;
}

/* The journal of a process that died in an earlier run may be all that is left of it. */
static void set_old_journal_aside(const char *report, const char *journal)
{
    int file = open(journal, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return;
    }
    JournalHeader header;
    if (read(file, &header, sizeof header) == sizeof header &&
        memcmp(header.magic, JOURNAL_MAGIC, sizeof header.magic) == 0 && header.run != run_hash() &&
        flock(file, LOCK_EX | LOCK_NB) == 0) {
        static char aside[PATH_MAX];
        *aside = '\0';
        append(aside, report);
        add_pid(aside, header.pid);
        append(aside, CMT_JOURNAL_SUFFIX);
        /* Another process may have just moved this one and made its own. */
        struct stat opened, named;
        if (fstat(file, &opened) == 0 && stat(journal, &named) == 0 &&
            opened.st_ino == named.st_ino && access(aside, F_OK) != 0) {
            rename(journal, aside);
        }
    }
    close(file);
}

static int claim_at(Destination *destination, const char *pattern, Ledger *ledger)
{
    enum {
        MOST_TRIES = 8
    };
    uint64_t cap = journal_cap();
    char *report = destination->report;
    make_path(report, pattern);
    make_parents(report);
    int failure = EEXIST;
    for (int tries = 0; failure == EEXIST && tries < MOST_TRIES; tries++) {
        if (tries > 0) {
            add_pid(report, getpid());
        }
        static char journal[PATH_MAX + sizeof CMT_JOURNAL_SUFFIX];
        snprintf(journal, sizeof journal, "%s" CMT_JOURNAL_SUFFIX, report);
        set_old_journal_aside(report, journal);
        failure = cmt_journal_create(&destination->journal, journal, run_hash(), cap, ledger);
        /* Only now: a process removes its journal after its report is in place. */
        if (!failure && is_fresh_report(report)) {
            unlink(journal);
            cmt_journal_unmap(&destination->journal);
            failure = EEXIST;
        }
    }
    return failure;
}

static void tell_run(const Destination *destination)
{
    const char *list = getenv(CMT_RUN_LIST_VARIABLE);
    int file = list ? open(list, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file >= 0) {
        const struct iovec paths[] = {
            {(void *)destination->journal.path, strlen(destination->journal.path) + 1},
            {(void *)destination->report, strlen(destination->report) + 1},
        };
        if (writev(file, paths, 2) < 0) {
            cmt_complain("cannot add to %s: %s", list, strerror(errno));
        }
        close(file);
    }
}

static bool is_standard_output(const char *path)
{
    struct stat named, output;
    return stat(path, &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
           named.st_dev == output.st_dev && named.st_ino == output.st_ino;
}

bool cmt_destination_claim(Destination *destination, Ledger *ledger)
{
    CMT_NOT_CANCELLABLE;
    const char *wanted = getenv("CUMEMTRACE_OUTPUT");
    wanted = !wanted || !*wanted ? USUAL_NAME : strcmp(wanted, "-") == 0 ? "/dev/stdout" : wanted;
    static char spare[PATH_MAX];
    const char *temporary = getenv("TMPDIR");
    snprintf(spare, sizeof spare, "%s/", temporary && *temporary ? temporary : P_tmpdir);

    /* A device or a pipe takes the report, but has no room for a journal beside it. */
    static char path[PATH_MAX];
    make_path(path, wanted);
    struct stat status;
    bool is_stream = strncmp(path, "/dev/", strlen("/dev/")) == 0 && lstat(path, &status) == 0
                         ? !S_ISREG(status.st_mode)
                         : stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    int failure = claim_at(destination, is_stream ? spare : wanted, ledger);
    if (failure && (is_stream || claim_at(destination, spare, ledger) != 0)) {
        cmt_complain("cannot write %s: %s; nothing will be recorded", path, strerror(failure));
        return false;
    }
    if (failure) {
        cmt_complain("cannot write %s: %s; the report will be %s", path, strerror(failure),
                     destination->report);
    }
    destination->is_stream = is_stream;
    if (is_stream) {
        /* Opened by name, a file that takes the program's output would be emptied. */
        snprintf(destination->report, PATH_MAX, "%s", is_standard_output(path) ? "-" : path);
    }
    tell_run(destination);
    return true;
}

bool cmt_destination_mend(Destination *destination, Ledger *ledger)
{
    struct stat status;
    if (stat(destination->journal.path, &status) == 0 &&
        status.st_ino == destination->journal.inode) {
        return true;
    }
    cmt_journal_unmap(&destination->journal);
    return cmt_destination_claim(destination, ledger);
}
