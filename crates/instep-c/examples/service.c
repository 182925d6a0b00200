// Hosts a small siege of one player against a bot, records match.replay, and verifies it. It prints
// the tickets, the events, the last report and the verdict, as JSON. Arguments: [LAST_TICK]

#include "sample.h"

int main(int count, char **arguments) {
    static char json[1 << 16], word[64];
    InstepBuffer answer = {.data = json, .capacity = sizeof json};
    InstepServer *server;
    setvbuf(stdout, NULL, _IOLBF, 0);

    check(instep_check_version(INSTEP_VERSION));
    snprintf(json, sizeof json,
             "{\"arguments\": [\"--agents=200\"], \"bot_seats\": [1], \"last_tick\": %d,"
             " \"record\": \"match.replay\"}",
             count > 1 ? atoi(arguments[1]) : 600);
    check(instep_server_start(json, &server));
    check(instep_server_tickets(server, &answer));
    puts(json);

    InstepStatus status;
    do {
        wait_a_frame();
        check(instep_server_status(server, &status));
        while (check(instep_server_poll_event(server, &answer)), answer.length > 0) {
            puts(json);
        }
    } while (status != INSTEP_STATUS_OVER && status != INSTEP_STATUS_FAILED);
    check(instep_server_report(server, &answer));
    puts(json);
    // This finishes the replay.
    check(instep_server_free(server));

    check(instep_verify_file("match.replay", &answer));
    puts(json);
    return strcmp(text_at(json, "verdict", &word), "verified") == 0 ? 0 : 1;
}
