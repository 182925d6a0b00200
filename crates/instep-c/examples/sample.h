// What the two samples share. A real program would use a JSON library.
#ifndef SAMPLE_H
#define SAMPLE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "instep.h"

// Ends the program if a call has failed.
static inline void check(InstepCode code) {
    if (code != INSTEP_CODE_OK) {
        char text[1024];
        instep_last_error(&(InstepBuffer){.data = text, .capacity = sizeof text});
        fprintf(stderr, "error: %s\n", text);
        exit(2);
    }
}

// Copies the first text that has this key, such as "kind", or else an empty one.
static inline const char *text_at(const char *json, const char *key, char (*text)[64]) {
    char opening[64];
    int length = snprintf(opening, sizeof opening, "\"%s\":\"", key);
    const char *found = strstr(json, opening);
    return found && sscanf(found + length, "%63[^\"]", *text) == 1 ? *text : "";
}

static inline void wait_a_frame(void) {
    nanosleep(&(struct timespec){.tv_nsec = 16 * 1000 * 1000}, NULL);
}

#endif
