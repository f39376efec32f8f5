/* The table that ties each JSON field to its member in report.h, for reading and writing alike. */
#ifndef CMT_JSON_FIELDS_H
#define CMT_JSON_FIELDS_H

#include "report/report.h"

typedef enum {
    FIELD_BOOL,
    FIELD_SIGNED,
    FIELD_UNSIGNED,
    FIELD_SITE, /* this and the next two are indexes */
    FIELD_FRAME,
    FIELD_MODULE,
    FIELD_TEXT,
    FIELD_DATUM,  /* a ReportDatum */
    FIELD_OBJECT, /* a struct of `parts` */
    FIELD_TUPLE,  /* the same, as an array */
    FIELD_LIST,   /* a CMT_LIST of `parts[0]` */
    FIELD_MAP,    /* the same, as an object: an item's first member is its name */
} FieldType;

typedef enum {
    ABSENT_IS_NULL,
    ABSENT_IS_ZERO,
    ZERO_IS_ABSENT, /* both ways */
    REQUIRED,       /* neither absent nor null */
} Presence;

typedef struct Field {
    const char *name;
    FieldType type;
    size_t offset;
    Presence presence;
    const char *fallback;      /* for a text that is absent or null */
    const struct Field *parts; /* of an object or tuple: up to one with no name */
    size_t item_size;
} Field;

/* Every CMT_LIST has this layout; copy it in and out with memcpy. */
typedef CMT_LIST(char) AnyList;

extern const Field cmt_report_fields[];

#endif
