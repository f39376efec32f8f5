/* What `probe` measured on a card: the JSON of profiles/schema.json as a struct.
 * This is part of the planning library, so nothing here prints or exits. */
#ifndef CMT_PROFILE_H
#define CMT_PROFILE_H

#include "base/units.h"

#include <stddef.h>

#define CMT_PROFILE_FAMILY "cumemtrace-profile/"
#define CMT_PROFILE_SCHEMA CMT_PROFILE_FAMILY "1"
#define CMT_PROFILE_MOST_BYTES (1 << 20)

/* X(field, label) */
#define CMT_PROFILE_TEXTS(X)                                                                       \
    X(name, "card")                                                                                \
    X(kernel_driver_version, "kernel driver")                                                      \
    X(libcuda_version, "driver library")                                                           \
    X(cuda_version, "CUDA")

/* What belongs to the card and its driver. */
#define CMT_PROFILE_TRAITS(X)                                                                      \
    X(total_bytes, "total")                                                                        \
    X(driver_reserved_bytes, "reserved by the driver")                                             \
    X(cuda_total_bytes, "total that CUDA reports")                                                 \
    X(context_bytes, "a context")                                                                  \
    X(alignment_bytes, "alignment")                                                                \
    X(block_bytes, "block that small requests share")                                              \
    X(large_step_bytes, "rounding of large requests")                                              \
    X(pool_chunk_bytes, "pool chunk")                                                              \
    X(stack_limit_bytes, "default stack limit")                                                    \
    X(stack_byte_cost_bytes, "cost of a byte of stack")                                            \
    X(unallocatable_bytes, "free but never allocatable")

/* What belongs to the moment of the probe. */
#define CMT_PROFILE_READINGS(X)                                                                    \
    X(other_processes_bytes, "other processes")                                                    \
    X(free_bytes, "free")                                                                          \
    X(largest_request_bytes, "largest request")                                                    \
    X(checked_calls, "calls checked")                                                              \
    X(matched_calls, "calls matched")

enum {
    CMT_PROFILE_TEXT_SIZE = 256
};

#define CMT_AS_PROFILE_TEXT(field, label) char field[CMT_PROFILE_TEXT_SIZE];
#define CMT_AS_PROFILE_FIGURE(field, label) int64_t field;

/* JSON's null is CMT_UNKNOWN in a figure and "" in a text. */
typedef struct {
    CMT_PROFILE_TEXTS(CMT_AS_PROFILE_TEXT)
    CMT_PROFILE_TRAITS(CMT_AS_PROFILE_FIGURE)
    CMT_PROFILE_READINGS(CMT_AS_PROFILE_FIGURE)
    bool simulated;
} Profile;

typedef struct {
    const char *name;
    const char *json;
} BuiltinProfile;

/* Made from the files in profiles/; ends with a NULL name. */
extern const BuiltinProfile cmt_builtin_profiles[];

/* Finds a built-in profile by its own name or its card's, in any letter case. */
bool cmt_profile_builtin(Profile *profile, const char *name);

/* The same, or else reads a file. On failure `error` names the file and the cause. */
bool cmt_profile_load(Profile *profile, const char *name_or_path, char *error, size_t error_size);

/* NULL if the model can work with the profile, or else why not. */
const char *cmt_profile_fault(const Profile *profile);

/* The part of the free figure that a plan leaves alone: two blocks where it was not measured. */
static inline int64_t cmt_profile_margin(const Profile *profile)
{
    bool measured = profile->unallocatable_bytes != CMT_UNKNOWN;
    return measured ? profile->unallocatable_bytes : 2 * profile->block_bytes;
}

/* Free memory with one context and nothing else on the card. */
static inline int64_t cmt_profile_idle_free(const Profile *profile)
{
    return profile->cuda_total_bytes - profile->context_bytes;
}

#endif
