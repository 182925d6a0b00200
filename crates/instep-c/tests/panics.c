// A game that panics, in each place where its code runs.

#include "suite.h"

// The places where a panic ends the match.
static const char *const TRAPS[][2] = {
    {JSON({"Set": "System"}), "a trap in a system"},
    {JSON({"Set": "Looks"}), "a trap in the looks"},
    {JSON({"Set": "Bot"}), "a trap in the bot"},
};

static void fail_in_a_step(const char *command, const char *words) {
    InstepMatch *match = start_stepped();
    InstepCode code = instep_match_submit(match, command);
    bool has_ticked;
    for (int tick = 0; tick < 3 && code == INSTEP_CODE_OK; tick++) {
        code = instep_match_step(match, &has_ticked);
    }
    EXPECT(INSTEP_CODE_PANIC, words, code);
    OK(instep_match_free(match));
}

static void fail_on_a_thread(const char *command, const char *words) {
    InstepMatch *match;
    InstepStatus status;
    OK(instep_match_start("", &match));
    UNTIL(status == INSTEP_STATUS_PLAYING, OK(instep_match_status(match, &status)));
    OK(instep_match_submit(match, command));
    UNTIL(status == INSTEP_STATUS_FAILED, OK(instep_match_status(match, &status)));
    EXPECT(INSTEP_CODE_PANIC, words, instep_match_submit(match, command));
    OK(instep_match_report(match, &answer));
    ANSWERED("\"cause\":\"fault\"");
    OK(instep_match_free(match));
}

static void fail_in_a_server(const char *command, const char *words) {
    InstepServer *server;
    InstepStatus status;
    OK(instep_server_start(JSON({"bot_seats": [0, 1]}), &server));
    OK(instep_server_submit(server, command));
    UNTIL(status == INSTEP_STATUS_FAILED, OK(instep_server_status(server, &status)));
    OK(instep_server_report(server, &answer));
    ANSWERED(words);
    EXPECT(INSTEP_CODE_PANIC, words, instep_server_state(server, "", &answer));
    EXPECT(INSTEP_CODE_PANIC, words, instep_server_submit(server, command));
    OK(instep_server_free(server));
}

void test_panics(void) {
    InstepMatch *bystander = start_stepped(), *match;
    InstepServer *server;
    EXPECT(INSTEP_CODE_PANIC, "in the setup", instep_match_start(JSON({"seed": 13}), &match));
    EXPECT(INSTEP_CODE_PANIC, "in the setup", instep_server_start(JSON({"seed": 13}), &server));
    for (size_t trap = 0; trap < LENGTH(TRAPS); trap++) {
        fail_in_a_step(TRAPS[trap][0], TRAPS[trap][1]);
        fail_on_a_thread(TRAPS[trap][0], TRAPS[trap][1]);
        // A server draws nothing.
        if (trap != 1) {
            fail_in_a_server(TRAPS[trap][0], TRAPS[trap][1]);
        }
    }

    // A command that panics is void, and an event that does is lost. The match goes on.
    play(bystander, "\"Stumble\"");
    UNTIL(strstr(answer.data, "\"command_voided\""), OK(instep_match_poll_event(bystander, &answer)));
    ANSWERED("a trap in a command");
    play(bystander, JSON({"Set": "Sentence"}));
    InstepCode code;
    UNTIL(code != INSTEP_CODE_OK, code = instep_match_poll_event(bystander, &answer));
    EXPECT(INSTEP_CODE_PANIC, "a trap in a sentence", code);
    play(bystander, JSON({"Set": "Nowhere"}));
    UNTIL(strstr(answer.data, "a trap is set"), instep_match_poll_event(bystander, &answer));
    OK(instep_match_free(bystander));
}
