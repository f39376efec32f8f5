/* A program made of cases: `program NAME [ARGUMENT]` runs one. No case cleans up at its end.
 *
 * A case prints what it saw, as lines of "fact NAME NUMBER" and "used NAME BYTES". The tests find a
 * call by the comment "site: NAME" on its line. */
#ifndef CMT_CASE_H
#define CMT_CASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

typedef struct {
    const char *name;
    void (*run)(void);
} Case;

#define CASE(name)                                                                                 \
    static void name(void);                                                                        \
    static const Case name##_case __attribute__((section("cmt_cases"), used)) = {#name, name};     \
    static void name(void)

/* Ends the program unless the call returns 0. */
#define MUST(call) cmt_case_must((int)(call), #call)
void cmt_case_must(int result, const char *call);

/* ARGUMENT, or "". */
const char *cmt_case_argument(void);
/* Whether ARGUMENT is "mended": the case then follows the advice that its finding gives. */
bool cmt_case_mended(void);

void cmt_case_fact(const char *name, uint64_t value);
/* Prints "ready", and returns when standard input ends. */
void cmt_case_wait(void);

/* Defined in device.c, through the runtime or straight on the driver: */

/* Makes the device's primary context current, and creates it if need be. */
void cmt_case_select(int device);
/* Prints what is in use on the current device, and returns what is free. */
size_t cmt_case_read(const char *name);

#ifdef __cplusplus
}
#endif

#endif
