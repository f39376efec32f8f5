/* Writing profiles, which only the command does. */
#ifndef CMT_PROFILE_JSON_H
#define CMT_PROFILE_JSON_H

#include "base/arena.h"
#include "plan/profile.h"

#include <cjson/cJSON.h>

/* The object that a profile's file holds. Its texts live in `arena`. */
cJSON *cmt_profile_json(Arena *arena, const Profile *profile);

#endif
