/* A small allocation and its free take a few hundred nanoseconds in this library, through a dozen
 * files. With link-time optimisation, a CMT_HOT function becomes one stretch of code in which each
 * event's type and size are constants. CMT_APART keeps out of it what is rare or large. */
#ifndef CMT_HOT_H
#define CMT_HOT_H

#define CMT_HOT __attribute__((flatten, hot))
#define CMT_APART __attribute__((noinline))

#endif
