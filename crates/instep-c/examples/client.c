// Joins a siege, and runs a frame loop. Arguments: TICKET [TICK_TO_DESYNC_AT]

#include <inttypes.h>

#include "sample.h"

static const char *const STATUSES[] = {"connecting",  "waiting",      "playing", "repairing",
                                       "catching_up", "reconnecting", "over",    "failed"};
// The siege's looks from this one on are soldiers.
enum { FIRST_SOLDIER = 9 };

// Sends one of this player's soldiers ten metres on, if the frame has any.
static bool give_an_order(InstepMatch *match, const InstepFrameView *view) {
    int32_t seat;
    check(instep_match_seat(match, &seat));
    for (size_t row = 0; row < view->count; row++) {
        if (view->teams[row] == seat && view->looks[row] >= FIRST_SOLDIER) {
            char command[256];
            snprintf(command, sizeof command,
                     "{\"Order\": {\"soldiers\": [%" PRIu64 "], \"deed\": {\"Move\": [%f, %f]}}}",
                     view->ids[row], view->places[row][0], view->places[row][1] + 10);
            return instep_match_submit(match, command) == INSTEP_CODE_OK;
        }
    }
    return false;
}

int main(int count, char **arguments) {
    if (count < 2 || strpbrk(arguments[1], "\"\\")) {
        fputs("usage: client TICKET [TICK_TO_DESYNC_AT]\n", stderr);
        return 2;
    }
    long drill_tick = count > 2 ? atol(arguments[2]) : -1;
    static char json[1 << 16], word[64];
    InstepBuffer answer = {.data = json, .capacity = sizeof json};
    InstepMatch *match;
    InstepFrame *frame;

    check(instep_check_version(INSTEP_VERSION));
    snprintf(json, sizeof json, "{\"join\": \"%s\"}", arguments[1]);
    check(instep_match_start(json, &match));
    check(instep_frame_new(&frame));

    InstepStatus status = INSTEP_STATUS_CONNECTING;
    InstepFrameView view = {0};
    bool has_ordered = false;
    while (status != INSTEP_STATUS_OVER && status != INSTEP_STATUS_FAILED) {
        wait_a_frame();
        InstepStatus before = status;
        check(instep_match_status(match, &status));
        if (status != before) {
            printf("status %s\n", STATUSES[status]);
        }
        // A renderer would now draw view.count things, from view.places and view.looks.
        check(instep_match_take_frame(match, frame, &view));
        while (check(instep_match_poll_event(match, &answer)), answer.length > 0) {
            if (strcmp(text_at(json, "kind", &word), "game") != 0) {
                printf("event %s\n", word);
            }
        }
        if (status == INSTEP_STATUS_PLAYING) {
            has_ordered = has_ordered || give_an_order(match, &view);
        }
        if (drill_tick >= 0 && view.count > 0 && view.tick >= drill_tick) {
            check(instep_match_drill(match));
            drill_tick = -1;
        }
    }

    if (status == INSTEP_STATUS_OVER) {
        check(instep_match_state(match, "{}", &answer));
        printf("end %" PRIu32 " %s\n", view.tick, text_at(json, "hash", &word));
    } else {
        check(instep_match_report(match, &answer));
        fprintf(stderr, "%s\n", json);
    }
    check(instep_frame_free(frame));
    check(instep_match_free(match));
    return status == INSTEP_STATUS_OVER ? 0 : 1;
}
