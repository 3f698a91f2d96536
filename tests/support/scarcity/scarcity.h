/* Makes memory scarce. A program that links this has its own malloc, mmap, pthread_create and their kin, which the C
 * library and all other libraries call too, and arenas that make a request of each allocation. */
#ifndef SUPPORT_SCARCITY_H
#define SUPPORT_SCARCITY_H

#include <stdbool.h>

/* How many requests there have been, and how many blocks, pages and threads are now held. */
long scarcity_requests(void);
long scarcity_held(void);

/* Refuses the request that comes after so many more, and if it `lasts` all later ones too. */
void scarcity_begin(long granted, bool lasts);

/* Gives the number of requests refused. */
long scarcity_end(void);

/* Until scarcity_end, it is told of each request, counted from 0, and of the calls that led there, innermost first. It
 * must not allocate. */
typedef void (*Tracer)(long request, void *const *calls, int count);
void scarcity_trace(Tracer trace);

/* Prints the calls that led to the request first refused, for addr2line. */
void scarcity_print_refusal(void);

#endif
